"""Writes a launch from Python as a C++ function, which the checks read as any caller.

What is not known becomes a parameter of that function. cuda_tidy_python.h declares what
it uses, so that it compiles whatever the kernel's signature is.
"""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

import texts
from arrays import Array, bytes_of
from numerals import Number, Scalar, is_integer, parts_of, product
from programs import Part
from texts import Origin, Text
from values import Call, Unknown, Value

MAX_WAYS = 32
TYPES = {
    "bool": "bool",
    "float16": "_Float16",
    "float32": "float",
    "float64": "double",
    **{
        f"int{bits}": f"signed {name}"
        for bits, name in ((8, "char"), (16, "short"), (32, "int"), (64, "long long"))
    },
    **{
        f"uint{bits}": f"unsigned {name}"
        for bits, name in ((8, "char"), (16, "short"), (32, "int"), (64, "long long"))
    },
}
KEYWORD = re.compile(
    "align(as|of)|asm|auto|bool|case|catch|char|concept|const|constexpr|decltype|default"
    "|defined|delete|do|double|enum|explicit|export|extern|false|float|friend|goto|inline"
    "|int|long|mutable|namespace|new|noexcept|nullptr|operator|private|protected|public"
    "|register|requires|short|signed|sizeof|static|struct|switch|template|this|throw|true"
    "|typedef|typename|union|unsigned|using|virtual|void|volatile|xor|cuda_tidy"
)


@dataclass
class Launch:
    kernel: str
    grid: Value
    block: Value
    shared: Value
    #: A tuple or a list, if their number is known.
    arguments: Value
    #: Where each is written, if that is in the call.
    nodes: list[ast.expr]
    #: Whether they are packed into one buffer, and not passed by their addresses.
    is_packed: bool
    is_cooperative: bool


class Writer:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.site = self.origin(call.node)
        self.function = self.identifier(
            call.run.stack[-1].name if call.run.stack else "top_level"
        )
        self.names: dict[Value, str] = {}
        self.parameters: list[str] = []
        self.integers: set[Value] = set()
        #: The declarations of those that come from code that was not followed.
        self.computed: list[str] = []
        self.lines: list[Text] = []

    def origin(self, node: ast.expr | ast.stmt) -> Origin:
        return self.call.run.source.origin(node)._replace(is_launcher=True)

    @staticmethod
    def identifier(name: str) -> str:
        name = re.sub(r"\W", "_", name, flags=re.A).strip("_") or "value"
        return (
            f"{name}_"
            if KEYWORD.fullmatch(name)
            else f"_{name}"
            if name[0].isdigit()
            else name
        )

    def name(self, value: Value, wanted: str = "") -> str:
        name = self.identifier(getattr(value, "name", "") or wanted)
        while name in self.names.values():
            name += "_"
        return self.names.setdefault(value, name)

    def parameter(self, value: Value, kind: str, wanted: str = "") -> str:
        if value not in self.names:
            self.parameters.append(f"{kind} {self.name(value, wanted)}")
        return self.names[value]

    def spell(self, value: Value) -> str:
        return "".join(
            each if isinstance(each, str) else self.integer(each)
            for each in parts_of(value)
        )

    def integer(self, value: Unknown) -> str:
        if value in self.names:
            return self.names[value]
        self.integers.add(value)
        if value.is_free:
            return self.parameter(value, "cuda_tidy::integer")
        self.computed.append(
            f"cuda_tidy::integer {self.name(value)} = cuda_tidy::computed();\n"
        )
        return self.names[value]

    def add(self, line: str, node: ast.expr | None = None) -> None:
        self.lines.append(
            texts.placed(line + "\n", self.origin(node) if node else self.site)
        )

    def facts(self) -> list[str]:
        """Those about the integers that are used so far, and about theirs in turn."""
        found: list[str] = []
        left = self.call.run.facts
        while near := [
            each for each in left if not self.integers.isdisjoint(each.parts)
        ]:
            self.call.run.reading.step(len(left))
            left = [each for each in left if self.integers.isdisjoint(each.parts)]
            found += [
                self.spell(each)
                for each in near
                if self.names.keys() & each.parts <= self.integers
            ]
        return list(dict.fromkeys(found))

    def finish(self, part: Part, target: str, is_template: bool) -> None:
        """Each overload has a tag, so that a finding's function has the name that it has in Python."""
        self.call.run.reading.step(sum(map(len, self.lines)) // 4)
        facts = "".join(f"if (!{each}) return;\n" for each in self.facts())
        facts = "".join(self.computed) + facts
        key = (self.site, target, "".join([*self.parameters, facts, *self.lines]))
        if key in part.launchers:
            return
        if sum(site == self.site for site, _, _ in part.launchers) >= MAX_WAYS:
            self.call.run.reading.gap(
                self.site, f"Python launches it in more than {MAX_WAYS} ways"
            )
            return
        signature = f"{self.function}({', '.join([f'cuda_tidy::tag<{len(part.launchers)}>', *self.parameters])})"
        head = "".join(
            f"#undef {name}\n" for name in (self.function, *self.names.values())
        )
        head += f"namespace from_python {{ {'template <class F_> ' * is_template}void {signature} {{\n{facts}"
        instance = signature.replace(
            "(", f"<CUDA_TIDY_TYPE_OF(::{target})>(", 1
        ).replace("<F_,", f"<CUDA_TIDY_TYPE_OF(::{target}),")
        tail = f"}}{f' template void {instance};' * is_template} }}\n"
        part.launchers[key] = texts.join(
            [texts.placed(head, self.site), *self.lines, texts.placed(tail, self.site)]
        )


def sizes(value: Value, writer: Writer) -> list[str]:
    if isinstance(value, Unknown) and not value.is_int:
        value = [value.item(axis) for axis in range(3)]
    return [
        writer.spell(each)
        for each in (*(value if isinstance(value, tuple | list) else [value]), 1, 1, 1)[
            :3
        ]
    ]


def argument(
    writer: Writer, value: Value, position: int, launch: Launch, node: ast.expr | None
) -> str:
    """Declares it, and gives its name."""
    wanted = f"argument{position}"
    if isinstance(value, Array) and value in writer.names:
        return writer.names[value]
    if (
        isinstance(value, Array)
        and value.library != "numpy"
        and (kind := TYPES.get(value.dtype or ""))
    ):
        # A size that nothing else in the launch depends on says nothing about it.
        if value.is_view or not all(
            isinstance(each, str) or each in writer.names
            for each in parts_of(value.count())
        ):
            return writer.parameter(value, f"{kind} *", wanted)
        size, name = (
            writer.spell(product([value.count(), bytes_of(value.dtype or "")])),
            writer.name(value, wanted),
        )
        writer.add(
            f"{kind} *{name}; cuda_tidy::cudaMalloc((void **)&{name}, {size});", node
        )
        return name
    if isinstance(value, Scalar) and value.dtype in TYPES:
        kind, value = TYPES[value.dtype], value.value
    elif isinstance(value, Scalar) and value.dtype == "int":
        kind = "cuda_tidy::integer"
    elif isinstance(value, bool | None):
        kind, value = ("void *", 0) if value is None else ("bool", value)
    elif isinstance(value, float):
        kind = "cuda_tidy::python_float"
    elif isinstance(value, int | Number) or getattr(value, "is_int", False):
        kind = (
            "cuda_tidy::integer"
            if isinstance(value, Number) and not value.is_int
            else "cuda_tidy::python_int"
        )
    else:
        value = value if isinstance(value, Array | Unknown) else Unknown()
        return writer.parameter(
            value,
            f"cuda_tidy::parameter<CUDA_TIDY_TYPE_OF(::{launch.kernel}), {position}>",
            wanted,
        )
    is_real = "oat" in kind or kind == "double"
    if isinstance(value, int | float) and is_real and abs(value) < 1e38:
        text = repr(float(value))
    else:
        text = (
            writer.parameter(Unknown(), kind, wanted)
            if is_real
            else "nullptr"
            if "*" in kind
            else writer.spell(value)
        )
    name = writer.name(Unknown(), wanted)
    writer.add(f"{kind} {name} = {text};", node)
    return name


def launch_kernel(part: Part, launch: Launch, call: Call) -> None:
    name = re.fullmatch(r"(?:\w+::)*([A-Za-z_]\w*)\s*(<.*>)?", launch.kernel)
    if not name or (name[1] != launch.kernel and name[1] not in part.text):
        return
    writer = Writer(call)
    shape = [
        *sizes(launch.grid, writer),
        *sizes(launch.block, writer),
        writer.spell(launch.shared),
    ]
    values = launch.arguments if isinstance(launch.arguments, tuple | list) else None
    if values is None or any(getattr(each, "name", "") == "more" for each in values):
        array = writer.parameter(Unknown(), "void **", "arguments")
    else:
        is_listed = len(launch.nodes) == len(values) and not any(
            isinstance(each, ast.Starred) for each in launch.nodes
        )
        nodes: list[ast.expr | None] = (
            [*launch.nodes] if is_listed else [None] * len(values)
        )
        names = [""] * len(values)
        # An unknown value that counts an array's elements is an integer.
        counts = {
            part
            for each in values
            if isinstance(each, Array)
            for part in parts_of(each.count())
        }
        for each in values:
            if isinstance(each, Unknown) and each in counts:
                writer.spell(each)
        for index in sorted(
            range(len(values)), key=lambda index: isinstance(values[index], Array)
        ):
            names[index] = argument(writer, values[index], index, launch, nodes[index])
        array = writer.name(Unknown(), "arguments")
        writer.add(f"void *{array}[] = {{")
        for each, node in zip(names, nodes, strict=True):
            writer.add(f"(void *)&{each},", node)
        writer.add("nullptr};")
    function = (
        "cuLaunchCooperativeKernel"
        if launch.is_cooperative
        else "packed::cuLaunchKernel"
        if launch.is_packed
        else "cuLaunchKernel"
    )
    stream = writer.parameter(Unknown(), "void *", "stream")
    writer.add(
        f"cuda_tidy::{function}((const void *)::{launch.kernel}, {', '.join(shape)}, {stream}, {array});"
    )
    writer.finish(part, launch.kernel, is_template=False)
    part.described.add(launch.kernel)


def instantiate(part: Part, expressions: list[str], call: Call) -> None:
    """NVRTC makes an instance for each name that it is asked for."""
    writer = Writer(call)
    for each in expressions:
        if "<" in each:
            writer.add(f"(void)(const void *)::{each.removeprefix('&')};")
    if writer.lines:
        writer.finish(part, "", is_template=False)
        part.described.add("")


def measures_of(value: Value) -> dict[str, Value]:
    """What is known of a tensor, by the C++ that asks for it."""
    if isinstance(value, Array) and value.shape is not None:
        return {"dim()": len(value.shape)} | {
            f"size({axis})": each for axis, each in enumerate(value.shape)
        }
    return dict(
        value.rest.measures
        if isinstance(value, Array)
        else getattr(value, "measures", {})
    )


def call_function(part: Part, function: str, call: Call) -> None:
    """The call is in a template, and is dropped if pybind11 would refuse it."""
    if call.is_open or call.named or not call.arguments:
        return part.unfollowed.add(function)
    writer = Writer(call)
    names = [
        writer.parameter(
            Unknown(getattr(value, "name", "")),
            f"cuda_tidy::parameter<F_, {index}>",
            f"argument{index}",
        )
        for index, value in enumerate(call.arguments)
    ]
    for name, value in zip(names, call.arguments, strict=True):
        if tests := " && ".join(
            f"{name}.{key} == {writer.spell(size)}"
            for key, size in measures_of(value).items()
        ):
            writer.add(
                f"if constexpr (cuda_tidy::is_tensor<decltype({name})>) if (!({tests})) return;"
            )
        elif is_integer(value) and (not isinstance(value, Unknown) or value.is_int):
            writer.add(
                f"if constexpr (cuda_tidy::is_integer<decltype({name})>) {name} = {writer.spell(value)};"
            )
        elif isinstance(value, float) and abs(value) < 1e38:
            writer.add(
                f"if constexpr (cuda_tidy::is_real<decltype({name})>) {name} = {value!r};"
            )
    if writer.lines:
        part.described.add(function)
    writer.add(
        f"if constexpr (cuda_tidy::arity<F_> == {len(names)}) ::{function}({', '.join(names)});"
    )
    writer.finish(part, function, is_template=True)


def with_launchers(part: Part, site: Origin) -> str:
    """A name that the source does not declare finds a function that does nothing."""
    names = part.described - part.unfollowed
    kept = [text for (_, name, _), text in part.launchers.items() if name in names]
    if not kept:
        return part.text
    absent = "".join(
        f"void {name}(); " for name in sorted(names) if name.isidentifier()
    )
    head = f"\n#include <cuda_tidy_python.h>\nnamespace cuda_tidy_absent {{ {absent}}}\nusing namespace cuda_tidy_absent;\n"
    return texts.join(
        [part.text, "\n", texts.placed(head, site._replace(is_launcher=True)), *kept]
    )
