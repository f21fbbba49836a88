"""The user's functions, classes and modules."""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from sources import Source
from values import Abstract, Call, Method, Unknown, Value

Scope = ChainMap[str, Value]


@dataclass(eq=False)
class Function(Abstract):
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    source: Source
    scope: Scope
    defaults: dict[str, Value]
    owner: Class | None = None
    #: For a method, `self`.
    bound: tuple[Value, ...] = ()

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "lambda")

    def has_decorator(self, *names: str) -> bool:
        decorators = getattr(self.node, "decorator_list", [])
        return any(ast.unparse(each).rpartition(".")[2] in names for each in decorators)

    def bind(self, call: Call) -> dict[str, Value]:
        """A parameter that the call leaves out, and that has no default, is unknown."""
        form, given = self.node.args, [*self.bound, *call.arguments]
        names = [each.arg for each in form.posonlyargs + form.args]
        every = names + [each.arg for each in form.kwonlyargs]
        values: dict[str, Value] = {
            name: Unknown(name, is_free=not call.run.stack) for name in every
        }
        values |= {} if call.is_open else self.defaults
        values |= dict(zip(names, given, strict=False))
        values |= {name: value for name, value in call.named.items() if name in every}
        more = {name: value for name, value in call.named.items() if name not in every}
        for rest, value in (
            (form.vararg, tuple(given[len(names) :])),
            (form.kwarg, more),
        ):
            values |= (
                {rest.arg: Unknown(rest.arg) if call.is_open else value} if rest else {}
            )
        return values

    def call(self, call: Call) -> Value:
        return call.run.enter(self, call)


@dataclass(eq=False)
class Class(Abstract):
    bases: list[Value]
    members: dict[str, Value] = field(default_factory=dict)

    def find(self, name: str, for_object: Value = None) -> Value:
        """None if neither it nor a base has that member."""
        found = self.members.get(name)
        if isinstance(found, Function) and found.has_decorator("classmethod"):
            return replace(found, bound=(self,))
        if (
            isinstance(found, Function)
            and for_object
            and not found.has_decorator("staticmethod")
        ):
            return replace(found, bound=(for_object,))
        inherited = (
            each.find(name, for_object)
            for each in self.bases
            if isinstance(each, Class)
        )
        return (
            found
            if found is not None
            else next((each for each in inherited if each is not None), None)
        )

    def attribute(self, name: str) -> Value:
        # That is how torch.autograd.Function is called.
        if (
            name == "apply"
            and isinstance(forward := self.find("forward"), Function)
            and not self.find(name)
        ):
            return replace(forward, bound=(Unknown("ctx"),))
        return Unknown(name) if self.find(name) is None else self.find(name)

    def call(self, call: Call) -> Value:
        made = Instance(self)
        if start := self.find("__init__", made):
            call.run.call(start, call)
        return made


@dataclass(eq=False)
class Instance(Abstract):
    """It has what torch.nn.Module gives its subclasses."""

    of: Class
    fields: dict[str, Value] = field(default_factory=dict)

    def attribute(self, name: str) -> Value:
        if name in self.fields:
            return self.fields[name]
        if (found := self.of.find(name, self)) is not None:
            return found
        if name in ("register_buffer", "register_parameter", "add_module"):
            return Method(lambda call: self.fields.update({call.get(0): call.get(1)}))
        if name in ("cuda", "to", "eval", "train"):
            return Method(lambda _: self)
        return self.fields.setdefault(name, Unknown(name))

    def call(self, call: Call) -> Value:
        target = self.of.find("__call__", self) or self.of.find("forward", self)
        return call.run.call(target, call)


@dataclass(eq=False)
class Super(Abstract):
    bases: Class
    own: Value

    def attribute(self, name: str) -> Value:
        return self.bases.find(name, self.own) or Unknown(name)


@dataclass(eq=False)
class Module(Abstract):
    """Another file of the user's. It is read when a name in it is first used."""

    load: Callable[[], Scope]

    @cached_property
    def scope(self) -> Scope:
        return self.load()

    def attribute(self, name: str) -> Value:
        return resolved(self.scope.get(name, Unknown(name)))


@dataclass(eq=False)
class Imported:
    """What `from module import name` binds."""

    module: Module
    name: str


def resolved(value: Value) -> Value:
    return value.module.attribute(value.name) if isinstance(value, Imported) else value
