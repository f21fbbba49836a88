"""The values of Python's expressions."""

from __future__ import annotations

import ast
from pathlib import PurePath
from typing import TYPE_CHECKING

import arrays
import builders
import layers
import numerals
import standard
import texts
from numerals import OPERATORS, Number, formula
from objects import Class, Function, Scope, Super, resolved
from sources import Source
from values import Abstract, Call, Library, Unknown, Value, is_known

if TYPE_CHECKING:
    from interpreter import Interpreter

#: What Python's own operations raise for a value that is not known, or is wrong.
FAILURES = (
    ArithmeticError,
    AttributeError,
    LookupError,
    OSError,
    StopIteration,
    TypeError,
    ValueError,
)
MAX_LENGTH = 1 << 22


class Evaluator:
    run: Interpreter
    source: Source
    scope: Scope

    def value(self, node: ast.expr) -> Value:
        self.run.reading.step()
        try:
            value = getattr(
                self, "of_" + type(node).__name__.lower(), lambda _: Unknown()
            )(node)
        except FAILURES:
            return Unknown()
        if isinstance(value, str | list) and not isinstance(
            node, ast.Name | ast.Constant
        ):
            self.run.reading.step(len(value) // 200)
        return standard.constant(value)

    def values(self, nodes: list[ast.expr]) -> tuple[list[Value], bool]:
        """Those up to the first `*` of unknown length, and whether there is one."""
        found: list[Value] = []
        for each in nodes:
            if not isinstance(each, ast.Starred):
                found.append(self.value(each))
            elif (more := standard.items_of(self.value(each.value))) is None:
                return found, True
            else:
                found += more
        return found, False

    def of_constant(self, node: ast.Constant) -> Value:
        return (
            self.source.parts(node)[0]
            if isinstance(node.value, str | bytes)
            else node.value
        )

    def of_joinedstr(self, node: ast.JoinedStr) -> Value:
        constants = iter(self.source.parts(node))
        return texts.join(
            next(constants) if isinstance(each, ast.Constant) else self.value(each)
            for each in node.values
        )

    def of_formattedvalue(self, node: ast.FormattedValue) -> Value:
        value = self.value(node.value)
        text = texts.written(
            str(value) if isinstance(value, PurePath) else value,
            self.value(node.format_spec) if node.format_spec else "",
        )
        return repr(value) if node.conversion == ord("r") else text

    def of_name(self, node: ast.Name) -> Value:
        return resolved(self.scope.get(node.id, Library(node.id)))

    def of_namedexpr(self, node: ast.NamedExpr) -> Value:
        self.run.assign(node.target, value := self.value(node.value))
        return value

    def of_yield(self, node: ast.Yield) -> Value:
        self.scope["<yield>"] = node.value and self.value(node.value)
        return Unknown()

    def of_tuple(self, node: ast.Tuple | ast.Set) -> Value:
        items, is_open = self.values(node.elts)
        return Unknown() if is_open else tuple(items)

    of_set = of_tuple

    def of_list(self, node: ast.List) -> Value:
        """It keeps what is known, as a list of flags is of use in part."""
        items: list[Value] = []
        for each in node.elts:
            more, is_open = self.values([each])
            items += [standard.MORE] if is_open else more
        return items

    def of_dict(self, node: ast.Dict) -> Value:
        made: dict[Value, Value] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            made.update(
                {self.value(key): self.value(value)} if key else self.value(value)
            )
        return made

    def comprehend(
        self, loops: list[ast.comprehension], parts: list[ast.expr]
    ) -> list[Value]:
        if not loops:
            return [tuple(map(self.value, parts))]
        found: list[Value] = []
        whole = self.value(loops[0].iter)
        items = standard.items_of(whole)
        for each in [standard.any_item(whole, self.run)] if items is None else items:
            self.run.assign(loops[0].target, each)
            if all(
                self.run.decide(self.run.condition(test), test) for test in loops[0].ifs
            ):
                found += self.comprehend(loops[1:], parts)
        return [(standard.MORE,) * len(parts)] if items is None else found

    def of_listcomp(self, node: ast.ListComp | ast.DictComp) -> Value:
        outer, self.scope = self.scope, self.scope.new_child()
        try:
            if isinstance(node, ast.DictComp):
                return dict(self.comprehend(node.generators, [node.key, node.value]))
            return [each for (each,) in self.comprehend(node.generators, [node.elt])]
        finally:
            self.scope = outer

    of_generatorexp = of_setcomp = of_dictcomp = of_listcomp

    def of_lambda(self, node: ast.Lambda) -> Value:
        return self.run.function(node)

    def of_ifexp(self, node: ast.IfExp) -> Value:
        return self.value(
            node.body
            if self.run.decide(self.run.condition(node.test), node)
            else node.orelse
        )

    def of_boolop(self, node: ast.BoolOp) -> Value:
        for each in node.values[:-1]:
            if self.run.decide(value := self.value(each), each) != isinstance(
                node.op, ast.And
            ):
                return value
        return self.value(node.values[-1])

    def of_unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            value = self.run.condition(node.operand)
            is_open = (
                isinstance(value, Unknown | Number | Library)
                and value not in self.run.answers
            )
            return (
                formula("!{}", value) if is_open else not self.run.decide(value, node)
            )
        value = self.value(node.operand)
        if isinstance(node.op, ast.UAdd) or isinstance(value, arrays.Array):
            return value
        return numerals.negative(value) if isinstance(node.op, ast.USub) else ~value

    def of_binop(self, node: ast.BinOp) -> Value:
        return self.operate(
            type(node.op), self.value(node.left), self.value(node.right)
        )

    def operate(self, kind: type, left: Value, right: Value) -> Value:
        try:
            if isinstance(left, arrays.Array) or isinstance(right, arrays.Array):
                return arrays.operate(kind, left, right)
            if kind is ast.Mod and isinstance(left, str):
                return texts.with_percent(left, right)
            if kind is ast.Add and (isinstance(left, list) or isinstance(right, list)):
                return [
                    item
                    for each in (left, right)
                    for item in (each if isinstance(each, list) else [standard.MORE])
                ]
            if not any(
                isinstance(each, str | tuple | list | dict | PurePath)
                for each in (left, right)
            ):
                if kind in (ast.Div, ast.FloorDiv, ast.Mod) and isinstance(
                    right, Unknown | Number
                ):
                    self.run.assume(formula("{} > 0", right))
                return numerals.compute(kind, left, right)
            if (
                kind is ast.Mult
                and max(each for each in (left, right) if isinstance(each, int))
                > 1 << 12
            ):
                return Unknown()
            value = OPERATORS[kind][1](left, right)
            if isinstance(value, str | tuple | list) and len(value) > MAX_LENGTH:
                return Unknown()
            return (
                texts.join([left, right])
                if isinstance(value, str) and kind is ast.Add
                else value
            )
        except FAILURES:
            return Unknown()

    def compare(self, kind: type, left: Value, right: Value) -> Value:
        if kind in (ast.NotIn, ast.IsNot):
            value = self.compare(ast.In if kind is ast.NotIn else ast.Is, left, right)
            return not value if isinstance(value, bool) else formula("!{}", value)
        if kind is ast.In:
            if isinstance(right, str):
                return left in right if isinstance(left, str) else Unknown()
            tests = [
                self.compare(ast.Eq, left, each)
                for each in standard.items_of(right) or []
            ]
            if all(isinstance(each, bool) for each in tests) or any(
                each is True for each in tests
            ):
                return (
                    any(each is True for each in tests)
                    if standard.items_of(right) is not None
                    else Unknown()
                )
            return formula(" || ".join(["{}"] * len(tests)), *tests)
        left, right = (
            arrays.dtype_of(each) or each if isinstance(each, Library) else each
            for each in (left, right)
        )
        if kind is ast.Is and right is None and not isinstance(left, Unknown | Library):
            return left is None
        if is_known(left) and is_known(right):
            return bool(OPERATORS[ast.Eq if kind is ast.Is else kind][1](left, right))
        if isinstance(left, tuple) and isinstance(right, tuple) and kind is ast.Eq:
            tests = [
                self.compare(kind, *pair) for pair in zip(left, right, strict=False)
            ]
            return len(left) == len(right) and formula(
                " && ".join(["{}"] * len(tests)), *tests
            )
        if isinstance(left, Unknown) and (right is None or isinstance(right, str)):
            # The same question gets the same answer.
            same = left.fields.setdefault(f"== {right}", Unknown())
            return (
                formula("!{}", same)
                if kind is ast.NotEq
                else same
                if kind in (ast.Eq, ast.Is)
                else Unknown()
            )
        return numerals.compute(kind, left, right)

    def of_compare(self, node: ast.Compare) -> Value:
        sides = [self.value(each) for each in (node.left, *node.comparators)]
        tests = [
            self.compare(type(sign), *sides[index : index + 2])
            for index, sign in enumerate(node.ops)
        ]
        if any(each is False for each in tests):
            return False
        tests = [each for each in tests if each is not True] or [True]
        return (
            tests[0]
            if len(tests) == 1
            else formula(" && ".join(["{}"] * len(tests)), *tests)
        )

    def of_attribute(self, node: ast.Attribute) -> Value:
        owner = self.value(node.value)
        if not isinstance(owner, Abstract):
            return standard.attribute(owner, node.attr)
        found = owner.attribute(node.attr)
        if (
            isinstance(found, Function)
            and found.bound
            and found.has_decorator("property", "cached_property")
        ):
            return found.call(Call(self.run, node, []))
        return found

    def of_slice(self, node: ast.Slice) -> Value:
        return slice(
            *(each and self.value(each) for each in (node.lower, node.upper, node.step))
        )

    def of_subscript(self, node: ast.Subscript) -> Value:
        owner, index = self.value(node.value), self.value(node.slice)
        if isinstance(owner, Abstract):
            return owner.item(index)
        if isinstance(owner, str) and isinstance(index, slice):
            return texts.Text(owner[index], texts.origins_of(owner)[index])
        if isinstance(owner, dict):
            return standard.entry(owner, index, Call(self.run, node, []))
        return (
            Unknown()
            if isinstance(owner, list) and standard.MORE in owner
            else owner[index]
        )

    def of_call(self, node: ast.Call) -> Value:
        target = self.value(node.func)
        arguments, is_open = self.values(node.args)
        call = Call(self.run, node, arguments, {}, is_open)
        for each in node.keywords:
            value = self.value(each.value)
            is_open = not each.arg and not isinstance(value, dict)
            call.named |= {} if is_open else {each.arg: value} if each.arg else value
            call.is_open |= is_open
        return self.call(target, call)

    def call(self, target: Value, call: Call) -> Value:
        if target == Library("super") and (method := self.run.stack[-1]).owner:
            return Super(Class(method.owner.bases), method.bound[0])
        # A builder is known by its name, also where its module is not: `xp.RawKernel`.
        if isinstance(target, Unknown) and target.name in builders.BUILDERS:
            target = Library(target.name)
        if isinstance(target, Library):
            model = (
                builders.model_of(target)
                or layers.model_of(target)
                or arrays.model_of(target)
                or standard.model_of(target)
            )
            return model(call) if model else Unknown()
        return target.call(call) if isinstance(target, Abstract) else Unknown()
