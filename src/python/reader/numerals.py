"""Integers that depend on unknown ones, as C++ expressions. Sizes are not negative."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass

from values import Abstract, Unknown, Value

MAX_PARTS = 200
OPERATORS: dict[type, tuple[str, Callable[[Value, Value], Value]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.FloorDiv: ("/", operator.floordiv),
    ast.Div: ("", operator.truediv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("", operator.pow),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
}


@dataclass(eq=False)
class Number(Abstract):
    #: C++ text, with the unknown integers between.
    parts: tuple[str | Unknown, ...]
    #: Whether it is known to be one of Python's own integers, and not NumPy's.
    is_int: bool = False


@dataclass(eq=False)
class Scalar(Abstract):
    """A number with a type, such as `numpy.int32(n)`. Without a width, that is not known."""

    dtype: str
    value: Value


@dataclass(eq=False)
class Ratio(Abstract):
    """`above / below`, which is of use once it is rounded."""

    above: Value
    below: Value


@dataclass(eq=False)
class Negated(Abstract):
    """Python rounds a quotient down, so `-(-n // 32)` rounds up."""

    value: Value


def is_integer(value: Value) -> bool:
    if isinstance(value, Scalar):
        return "int" in value.dtype
    return isinstance(value, Number | Unknown) or (
        isinstance(value, int) and abs(value) < 1 << 63
    )


def is_int(value: Value) -> bool:
    return isinstance(value, int) or getattr(value, "is_int", False)


def parts_of(value: Value) -> tuple[str | Unknown, ...]:
    if isinstance(value, Scalar):
        return parts_of(value.value)
    if isinstance(value, Number | Unknown):
        return value.parts if isinstance(value, Number) else (value,)
    return (f"{value:d}LL",) if is_integer(value) else (Unknown(),)


def formula(form: str, *operands: Value) -> Value:
    """Each `{}` of the C++ text is the next operand."""
    if not all(map(is_integer, operands)):
        return Unknown()
    first, *texts = f"({form})".split("{}")
    parts: list[str | Unknown] = [first]
    for operand, text in zip(operands, texts, strict=True):
        parts += [*parts_of(operand), text]
    return (
        Number(tuple(parts), all(map(is_int, operands)))
        if len(parts) < MAX_PARTS
        else Unknown()
    )


def plain(value: Value) -> Value:
    return plain(value.value) if isinstance(value, Scalar) else value


def compute(kind: type, left: Value, right: Value) -> Value:
    sign, function = OPERATORS.get(kind, ("", None))
    types = {each.dtype for each in (left, right) if isinstance(each, Scalar)}
    if types and all(isinstance(plain(each), int | float) for each in (left, right)):
        value = compute(kind, plain(left), plain(right))
        if type(value) is int:
            return Scalar(types.pop() if len(types) == 1 else "int", value)
        return Scalar("float", value) if isinstance(value, float) else value
    if function and isinstance(left, int | float) and isinstance(right, int | float):
        is_huge = (
            kind in (ast.Pow, ast.LShift) and right > 1024 or abs(left) > 1 << 1024
        )
        return Unknown() if is_huge else function(left, right)
    if kind is ast.Div:
        return Ratio(left, right)
    if kind is ast.FloorDiv and isinstance(left, Negated):
        return Negated(rounded_up(Ratio(left.value, right)))
    if kind is ast.FloorDiv and isinstance(right, int) and right < 0:
        return Negated(rounded_up(Ratio(left, -right)))
    if kind is ast.Add and isinstance(left, Ratio):
        return Ratio(formula("{} + {} * {}", left.above, right, left.below), left.below)
    if kind is ast.Pow and left == 2:
        return formula("{} << {}", 1, right)
    if kind is ast.Pow and isinstance(right, int) and 0 < right < 4:
        return formula(" * ".join(["{}"] * right), *[left] * right)
    return formula(f"{{}} {sign} {{}}", left, right) if sign else Unknown()


def negative(value: Value) -> Value:
    if isinstance(value, int | float):
        return -value
    return value.value if isinstance(value, Negated) else Negated(value)


def product(factors: Value) -> Value:
    if not isinstance(factors, tuple | list):
        return Unknown()
    total, *others = factors or [1]
    for each in others:
        total = compute(ast.Mult, total, each)
    return total


def rounded_up(value: Ratio) -> Value:
    return formula("({} + {} - 1) / {}", value.above, value.below, value.below)


def rounded_down(value: Ratio) -> Value:
    return formula("{} / {}", value.above, value.below)


def extreme(sign: str, values: list[Value]) -> Value:
    best, *others = values
    for each in others:
        best = formula(f"{{}} {sign} {{}} ? {{}} : {{}}", best, each, best, each)
    return best
