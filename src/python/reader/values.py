"""What the reader has in place of a value that only a run would give.

Constants, tuples, lists, dictionaries and paths stand for themselves.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import ast

    from interpreter import Interpreter

Value = Any


@dataclass
class Call:
    run: Interpreter
    node: ast.expr | ast.stmt
    arguments: list[Value]
    named: dict[str, Value] = field(default_factory=dict)
    #: Whether a `*` or `**` of unknown length adds to them.
    is_open: bool = False

    def get(self, position: int | None, name: str = "", default: Value = None) -> Value:
        if position is not None and position < len(self.arguments):
            return self.arguments[position]
        return self.named.get(name, Unknown(name) if self.is_open else default)

    def given(self, *arguments: Value) -> Call:
        return Call(self.run, self.node, list(arguments))


class Abstract:
    """By default, all that is asked of it is unknown."""

    def attribute(self, name: str) -> Value:
        return Unknown(name)

    def call(self, call: Call) -> Value:
        return Unknown()

    def item(self, index: Value) -> Value:
        return Unknown()


@dataclass(eq=False)
class Method(Abstract):
    body: Callable[[Call], Value]

    def call(self, call: Call) -> Value:
        return self.body(call)


@dataclass(frozen=True)
class Library(Abstract):
    """A name that is imported or built in, such as `cupy.float32`."""

    path: str

    @property
    def root(self) -> str:
        return self.path.partition(".")[0]

    @property
    def last(self) -> str:
        return self.path.rpartition(".")[2]

    def attribute(self, name: str) -> Value:
        return Library(f"{self.path}.{name}")


class Unknown(Abstract):
    """Any value. It may be an array, so its sizes stay the same when asked again."""

    def __init__(
        self, name: str = "", is_int: bool = False, is_free: bool = False
    ) -> None:
        self.name = name
        #: Whether a caller may choose it, and no code that was not followed computes it.
        self.is_free = is_free
        #: Whether it is known to be one of Python's own integers.
        self.is_int = is_int
        self.fields: dict[str, Value] = {}
        #: By the C++ that asks a tensor for them, as in `size(0)`.
        self.measures: dict[str, Unknown] = {}

    def measure(self, key: str, name: str) -> Unknown:
        return self.measures.setdefault(
            key, Unknown(f"{self.name}_{name}", True, self.is_free)
        )

    def attribute(self, name: str) -> Value:
        if name in ("contiguous", "cuda", "detach"):
            return Method(lambda _: self)
        if name in ("numel", "dim"):
            return Method(lambda _: self.measure(f"{name}()", name))
        if name in ("shape", "size"):
            return self.fields.setdefault(name, Sizes(self, name))
        return self.fields.setdefault(name, Unknown(name, name == "ndim", self.is_free))

    def item(self, index: Value) -> Value:
        key = f"[{index}]" if isinstance(index, int | str) else ""
        return (
            self.fields.setdefault(key, Unknown(self.name, is_free=self.is_free))
            if key
            else Unknown()
        )


class Sizes(Unknown):
    """`x.shape`, or `x.size`, which is a number in NumPy and a method in PyTorch."""

    def __init__(self, array: Unknown, name: str) -> None:
        super().__init__(f"{array.name}_{name}", name == "size", array.is_free)
        self.array = array

    def item(self, index: Value) -> Value:
        if not isinstance(index, int):
            return Unknown()
        return self.array.measure(f"size({index})", f"size{index}".replace("-", "_"))

    def call(self, call: Call) -> Value:
        axis = call.get(0, "dim")
        return self.array.attribute("shape") if axis is None else self.item(axis)


def is_known(value: Value) -> bool:
    if isinstance(value, tuple | list | set | frozenset):
        return all(map(is_known, value))
    if isinstance(value, dict):
        return is_known(list(value.items()))
    return value is None or isinstance(
        value, str | int | float | PurePath | range | slice
    )


def strings_in(value: Value) -> list[str]:
    """The known strings of a list of flags or paths."""
    items = value if isinstance(value, tuple | list) else [value]
    return [str(each) for each in items if isinstance(each, str | PurePath)]
