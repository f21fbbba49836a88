"""Follows one path through Python code, without running any of it.

Where a test is not known, a list of choices says which way to go.
"""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import standard
from expressions import Evaluator
from numerals import Number, formula, is_integer, plain
from objects import Class, Function, Imported, Instance, Module, Scope
from sources import Source
from values import Abstract, Call, Library, Sizes, Unknown, Value, is_known

if TYPE_CHECKING:
    from reading import Reading

MAX_DEPTH, MAX_ITERATIONS = 24, 256


class Returned(Exception):
    pass


class Raised(Exception):
    pass


class Broke(Exception):
    pass


class Continued(Exception):
    pass


class Interpreter(Evaluator):
    def __init__(
        self, reading: Reading, source: Source, script: tuple[bool, ...] = ()
    ) -> None:
        self.reading, self.source, self.script = reading, source, script
        self.scope: Scope = ChainMap({"__name__": "__main__", "__file__": source.path})
        self.run = self
        #: The unknown tests so far, with the way that each went.
        self.choices: list[tuple[Hashable, bool]] = []
        self.answers: dict[Value, bool] = {}
        #: What those tests, and the assertions, say of unknown integers.
        self.facts: list[Number] = []
        self.stack: list[Function] = []
        self.defined: list[Function] = []
        #: How many of the loops around this place run an unknown number of times.
        self.open_loops = 0

    def decide(self, value: Value, node: Hashable, prefers: bool = True) -> bool:
        value = plain(standard.constant(value))
        if isinstance(value, tuple | list | dict) or is_known(value):
            return bool(value)
        if not isinstance(value, Unknown | Number | Library):
            return True
        if value not in self.answers:
            index = len(self.choices)
            self.answers[value] = (
                self.script[index] if index < len(self.script) else prefers
            )
            self.choices.append((node, self.answers[value]))
            self.assume(value, self.answers[value])
        return self.answers[value]

    def assume(self, value: Value, holds: bool = True) -> None:
        if isinstance(fact := formula("{}" if holds else "!{}", value), Number):
            self.facts.append(fact)

    def enter(self, function: Function, call: Call) -> Value:
        if (
            len(self.stack) > MAX_DEPTH
            or sum(each.node is function.node for each in self.stack) > 2
        ):
            return Unknown()
        self.reading.entered.add(function.node)
        outer = self.source, self.scope
        self.source, self.scope = (
            function.source,
            function.scope.new_child(function.bind(call)),
        )
        self.stack.append(function)
        try:
            if isinstance(function.node, ast.Lambda):
                return self.value(function.node.body)
            self.block(function.node.body)
            return Unknown() if "<yield>" in self.scope.maps[0] else None
        except Returned as end:
            return end.args[0]
        finally:
            self.stack.pop()
            self.source, self.scope = outer

    def block(self, statements: list[ast.stmt]) -> None:
        for each in statements:
            self.reading.step()
            getattr(self, "do_" + type(each).__name__.lower(), lambda _: None)(each)

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            if isinstance(value, Abstract) and getattr(value, "name", None) == "":
                vars(value)["name"] = target.id
            is_global = target.id in self.scope.maps[0].get("<global>", ())
            self.scope.maps[-1 if is_global else 0][target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            self.unpack(target.elts, value)
        elif isinstance(target, ast.Attribute):
            owner = self.value(target.value)
            if isinstance(owner, Instance | Unknown | Class):
                (owner.members if isinstance(owner, Class) else owner.fields)[
                    target.attr
                ] = value
        elif isinstance(target, ast.Subscript):
            owner, index = self.value(target.value), self.value(target.slice)
            if isinstance(owner, dict | list):
                with suppress(TypeError, IndexError, ValueError):
                    owner[index] = value

    def unpack(self, targets: list[ast.expr], value: Value) -> None:
        stars = [
            index for index, each in enumerate(targets) if isinstance(each, ast.Starred)
        ]
        items = list(value) if isinstance(value, tuple | list) else []
        if stars and items:
            end = len(items) - (len(targets) - stars[0] - 1)
            items[stars[0] : end] = [items[stars[0] : end]]
        elif isinstance(value, Unknown) and not stars:
            items = [value.item(index) for index in range(len(targets))]
            if isinstance(value, Sizes):
                self.assume(
                    formula(
                        "{} == {}", value.array.measure("dim()", "dim"), len(targets)
                    )
                )
        if len(items) != len(targets):
            items = [Unknown() for _ in targets]
        for target, item in zip(targets, items, strict=True):
            self.assign(
                target.value if isinstance(target, ast.Starred) else target, item
            )

    def do_expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.value(node.value)

    def do_assign(self, node: ast.Assign) -> None:
        value = self.value(node.value)
        for target in node.targets:
            self.assign(target, value)

    def do_annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value))

    def do_augassign(self, node: ast.AugAssign) -> None:
        old, more = self.value(node.target), self.value(node.value)
        if isinstance(old, list) and isinstance(node.op, ast.Add):
            standard.extend(old, more, self)
        else:
            self.assign(node.target, self.operate(type(node.op), old, more))

    def do_global(self, node: ast.Global) -> None:
        self.scope.maps[0].setdefault("<global>", []).extend(node.names)

    def do_return(self, node: ast.Return) -> None:
        raise Returned(self.value(node.value) if node.value else None)

    def do_raise(self, _: ast.Raise) -> None:
        raise Raised

    def do_break(self, _: ast.Break) -> None:
        raise Broke

    def do_continue(self, _: ast.Continue) -> None:
        raise Continued

    def do_assert(self, node: ast.Assert) -> None:
        is_and = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
        for test in getattr(node.test, "values", []) if is_and else [node.test]:
            if (value := self.condition(test)) is False:
                raise Raised
            self.assume(value)

    def do_if(self, node: ast.If) -> None:
        is_guard = isinstance(node.body[-1], ast.Raise | ast.Return | ast.Continue)
        holds = self.decide(self.condition(node.test), node, prefers=not is_guard)
        self.block(node.body if holds else node.orelse)

    def do_match(self, node: ast.Match) -> None:
        subject = self.value(node.subject)
        for case in node.cases:
            test: Value = (
                isinstance(case.pattern, ast.MatchAs) and not case.guard or Unknown()
            )
            if isinstance(case.pattern, ast.MatchValue):
                test = self.compare(ast.Eq, subject, self.value(case.pattern.value))
            if self.decide(test, case):
                return self.block(case.body)

    def do_with(self, node: ast.With) -> None:
        for each in node.items:
            value = self.value(each.context_expr)
            if each.optional_vars:
                self.assign(
                    each.optional_vars,
                    value if isinstance(value, standard.File) else Unknown(),
                )
        self.block(node.body)

    def do_try(self, node: ast.Try) -> None:
        """A handler is taken as another way in place of the body."""
        taken = next(
            (
                each
                for each in node.handlers
                if self.decide(Unknown(), each, prefers=False)
            ),
            None,
        )
        try:
            self.block(taken.body if taken else node.body + node.orelse)
        except Raised:
            if taken or not node.handlers:
                raise
            self.block(node.handlers[0].body)
        self.block(node.finalbody)

    def iteration(self, body: list[ast.stmt]) -> bool:
        """Whether the loop goes on."""
        try:
            self.block(body)
        except (Broke, Continued) as jump:
            return isinstance(jump, Continued)
        return True

    def any_iteration(self, loop: ast.For | ast.While, item: Value = None) -> None:
        """One pass stands for all, so what the loop assigns is unknown in it and after it."""
        stored = (
            each
            for each in ast.walk(loop)
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
        )
        names = {
            each.id
            for each in stored
            if not isinstance(self.scope.get(each.id, []), list)
        }
        self.scope.update({name: Unknown(name) for name in names})
        known = len(self.facts)
        if isinstance(loop, ast.For):
            self.assign(loop.target, standard.any_item(item, self))
        else:
            self.assume(self.condition(loop.test))
        self.open_loops += 1
        try:
            self.iteration(loop.body)
        finally:
            self.open_loops -= 1
        del self.facts[known:]
        self.scope.update({name: Unknown(name) for name in names})

    def do_for(self, node: ast.For) -> None:
        value = self.value(node.iter)
        items = standard.items_of(value)
        if items is None:
            self.any_iteration(node, value)
        for each in items or []:
            known = len(self.choices)
            self.assign(node.target, each)
            if not self.iteration(node.body):
                return
            # A long loop that may end at an unknown test has no known count.
            if (
                len(self.choices) > known
                and isinstance(value, range)
                and len(value) > MAX_DEPTH
            ):
                return self.any_iteration(node, value)
        self.block(node.orelse)

    def do_while(self, node: ast.While) -> None:
        for _ in range(MAX_ITERATIONS):
            test = self.condition(node.test)
            if not is_known(test) or isinstance(node.test, ast.Constant):
                break
            if not test or not self.iteration(node.body):
                return
        self.any_iteration(node)

    def function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    ) -> Function:
        form = node.args
        plain = zip(
            reversed(form.posonlyargs + form.args),
            reversed(form.defaults),
            strict=False,
        )
        pairs = [*plain, *zip(form.kwonlyargs, form.kw_defaults, strict=True)]
        defaults = {name.arg: self.value(each) for name, each in pairs if each}
        # A method does not see the names of its class.
        owner = self.scope.maps[0].get("<class>")
        made = Function(
            node,
            self.source,
            self.scope.parents if owner else self.scope,
            defaults,
            owner,
        )
        self.defined.append(made)
        return made

    def do_functiondef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.scope[node.name] = self.function(node)

    def do_classdef(self, node: ast.ClassDef) -> None:
        made, outer = Class([self.value(each) for each in node.bases]), self.scope
        made.members["<class>"] = made
        self.scope = outer.new_child(made.members)
        try:
            self.block(node.body)
        finally:
            self.scope = outer
        self.scope[node.name] = made

    do_asyncfunctiondef, do_asyncwith, do_trystar = do_functiondef, do_with, do_try

    def module(self, name: str, level: int = 0) -> Module | None:
        """One that lies beside this file or in its package, or that a relative import names."""
        folders, parts = list(Path(self.source.path).parents), name.split(".")
        if not level and parts[0] in standard.LIBRARIES:
            return None
        tops = [each.parent for each in folders if each.name == parts[0]]
        for folder in folders[level - 1 : level] if level else [folders[0], *tops]:
            path = folder.joinpath(*parts)
            if found := self.reading.module(Path(f"{path}.py")) or self.reading.module(
                path / "__init__.py"
            ):
                return found
        return None

    def do_import(self, node: ast.Import) -> None:
        for each in node.names:
            name = each.name if each.asname else each.name.partition(".")[0]
            self.scope[each.asname or name] = self.module(name) or Library(name)

    def do_importfrom(self, node: ast.ImportFrom) -> None:
        name = node.module or ""
        module = self.module(name, node.level)
        for each in node.names:
            if each.name == "*":
                self.scope.update(
                    {key: value for key, value in module.scope.items() if key[0] != "_"}
                    if module
                    else {}
                )
                continue
            inner = (
                self.module(f"{name}.{each.name}", node.level)
                if name or node.level
                else None
            )
            other = (
                Imported(module, each.name)
                if module
                else Library(f"{name}.{each.name}")
            )
            self.scope[each.asname or each.name] = inner or other

    def condition(self, node: ast.expr) -> Value:
        """A test of unknown integers stays one formula, so that it can be a fact."""
        if not isinstance(node, ast.BoolOp):
            return self.value(node)
        is_and, unknown = isinstance(node.op, ast.And), []
        for each in node.values:
            value = standard.constant(self.condition(each))
            if (
                isinstance(value, Unknown | Number | Library)
                and value not in self.answers
            ):
                unknown.append(value if is_integer(value) else Unknown())
            elif self.decide(value, each) != is_and:
                return not is_and
        if len(unknown) < 2:
            return unknown[0] if unknown else is_and
        return formula(
            (" && " if is_and else " || ").join(["{}"] * len(unknown)), *unknown
        )
