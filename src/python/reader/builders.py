"""What each library makes of a source: its files, its flags, and how it is launched."""

from __future__ import annotations

import ast
import os.path
import re
import shlex
from dataclasses import dataclass, field
from functools import partial

import launchers
import texts
from arrays import Model, dtype_of
from launchers import Launch
from numerals import Scalar
from programs import Extension, Part, Program
from values import Abstract, Call, Library, Method, Unknown, Value, is_known, strings_in

NVRTC = "-D__CUDACC_RTC__"
#: The options of NVRTC that change what a source means.
MEANINGFUL = re.compile(
    r"-[DUI]|--?(define-macro|undefine-macro|include-path|pre-include|include|std=c\+\+[12]|arch|gpu-architecture|rdc|relocatable|dc$|device-c$)"
)
TAKES_VALUE = re.compile(
    r"-[DUIt]|-X\w+|-gencode|-arch|-ccbin|-isystem|-include|--threads|--[-a-z]+-options"
)
DEFINITION = re.compile(r"""\.def\s*\(\s*"(\w+)"\s*,\s*&?\s*([\w:]+)\s*[,)]""")
#: A C++ part with nothing but these adds nothing to the CUDA part.
DECLARATIONS = re.compile(r"//.*|/\*(?s:.*?)\*/|PYBIND11_MODULE\s*\([^{}]*\{[^{}]*\}")


def words(flags: Value) -> list[str]:
    """A flag goes with its value, if that is not known."""
    found: list[str] = []
    for each in flags if isinstance(flags, list | tuple) else [flags]:
        if isinstance(each, str):
            found += shlex.split(each)
        elif found and TAKES_VALUE.fullmatch(found[-1]):
            found.pop()
    return found


def folders(paths: Value) -> list[str]:
    return [f'-I"{os.path.abspath(each)}"' for each in strings_in(paths)]


def for_nvrtc(options: Value) -> list[str]:
    kept = [each for each in strings_in(options) if MEANINGFUL.match(each)]
    return [NVRTC, *(word for each in kept for word in each.split(" ", 1))]


def build(
    call: Call, package: str, parts: list[Part], headers: dict[str, str] | None = None
) -> Program:
    return call.run.reading.add(
        Program(package, call.run.source.origin(call.node), parts, headers or {})
    )


def is_source(call: Call, *values: Value) -> bool:
    """Records a gap if one is not known."""
    known = all(isinstance(each, str) for each in values)
    call.run.reading.reach(call.run.source, call.node, known)
    return known


def element_nodes(node: Value) -> list[ast.expr]:
    """Those of a tuple that is written in the call."""
    return node.elts if isinstance(node, ast.Tuple | ast.List) else []


@dataclass(eq=False)
class Kernel(Abstract):
    program: Program
    name: Value
    is_cooperative: bool = False
    #: The types that PyCUDA's prepare() has given.
    prepared: list[str | None] | None = None

    def launch(
        self,
        call: Call,
        grid: Value,
        block: Value,
        shared: Value,
        arguments: Value,
        nodes: list[ast.expr],
    ) -> None:
        if isinstance(self.name, str):
            is_packed = self.program.package == "pycuda"
            launch = Launch(
                self.name,
                grid,
                block,
                shared,
                arguments,
                nodes,
                is_packed,
                self.is_cooperative,
            )
            launchers.launch_kernel(self.program.parts[0], launch, call)

    def call(self, call: Call) -> Value:
        written = getattr(call.node, "args", [])
        if self.program.package == "pycuda":
            given = None if call.is_open else call.arguments
            sizes = (
                call.get(None, "grid", 1),
                call.get(None, "block"),
                call.get(None, "shared", 0),
            )
            return self.launch(call, *sizes, given, written)
        nodes = written[2:3] + [
            each.value
            for each in getattr(call.node, "keywords", [])
            if each.arg == "args"
        ]
        sizes = (
            call.get(0, "grid"),
            call.get(1, "block"),
            call.get(None, "shared_mem", 0),
        )
        return self.launch(
            call, *sizes, call.get(2, "args"), element_nodes(nodes and nodes[0])
        )

    def prepare(self, call: Call) -> Value:
        types = call.get(0, "arg_types")
        is_listed = isinstance(types, list | tuple) or (
            isinstance(types, str) and types.isalpha()
        )
        self.prepared = [dtype_of(each) for each in types] if is_listed else None
        return self

    def prepared_call(self, first: int, call: Call) -> Value:
        """It converts each number to its prepared type."""
        values = call.arguments[first:]
        typed = [
            Scalar(dtype, each)
            if dtype and dtype != "int64"
            else each
            if hasattr(each, "dtype") and not isinstance(each, Scalar)
            else Unknown()
            for dtype, each in zip(
                self.prepared or [None] * len(values), values, strict=True
            )
        ]
        nodes = getattr(call.node, "args", [])[first:]
        return self.launch(
            call,
            call.get(0),
            call.get(1),
            call.get(None, "shared_size", 0),
            None if call.is_open else typed,
            nodes,
        )

    def attribute(self, name: str) -> Value:
        if name in ("prepared_call", "prepared_timed_call", "prepared_async_call"):
            return Method(partial(self.prepared_call, 3 if "async" in name else 2))
        return Method(self.prepare) if name == "prepare" else Unknown(name)


@dataclass(eq=False)
class Compiled(Abstract):
    program: Program
    is_cooperative: bool = False

    def attribute(self, name: str) -> Value:
        if name in ("get_function", "get_kernel"):
            return Method(
                lambda call: Kernel(
                    self.program, call.get(0, "name"), self.is_cooperative
                )
            )
        return (
            Method(lambda call: self.named(call.get(1, "name_expressions"), call))
            if name == "compile"
            else Unknown(name)
        )

    def named(self, expressions: Value, call: Call) -> Compiled:
        launchers.instantiate(self.program.parts[0], strings_in(expressions), call)
        return self


@dataclass(eq=False)
class TorchModule(Abstract):
    #: For each function that Python may call, its name in C++.
    functions: dict[str, str]
    caller: Part

    def call_function(self, name: str, call: Call) -> Value:
        launchers.call_function(self.caller, self.functions[name], call)
        return Unknown()

    def attribute(self, name: str) -> Value:
        return (
            Method(partial(self.call_function, name))
            if name in self.functions
            else Unknown(name)
        )


@dataclass(eq=False)
class Settings(Abstract):
    """ProgramOptions or LaunchConfig of cuda.core."""

    named: dict[str, Value] = field(default_factory=dict)


def cupy_module(call: Call, code: Value, first: int | None) -> Value:
    if not is_source(call, code):
        return Unknown()
    options = call.get(first, "options", ())
    flags = (
        words(options)
        if call.get(first and first + 1, "backend") == "nvcc"
        else for_nvrtc(options)
    )
    if call.named.get("translate_cucomplex") is True:
        code = texts.substitute(
            code,
            r"#\s*include\s*<\s*cuComplex\.h\s*>",
            lambda _: "#include <cupy/cuComplex_bridge.h>",
        )
        code = texts.join(
            [
                *(
                    f"#include <cupy/{each}.cuh>"
                    for each in ("complex", "carray", "atomics")
                ),
                code,
            ],
            "\n",
        )
    # Jitify gives NVRTC the standard headers.
    flags = flags[1:] if call.named.get("jitify") is True and NVRTC in flags else flags
    program = build(call, "cupy", [Part("cu", code, ["-std=c++17", *flags])])
    return Compiled(
        program, call.named.get("enable_cooperative_groups", False) is not False
    ).named(call.named.get("name_expressions"), call)


def raw_kernel(call: Call) -> Value:
    module = cupy_module(call, call.get(0, "code"), 2)
    return module.attribute("get_function").call(call.given(call.get(1, "name")))


def raw_module(call: Call) -> Value:
    if call.get(None, "code") is None:
        is_source(call)
        return Unknown()
    return cupy_module(call, call.get(None, "code"), None)


def source_module(call: Call, is_relocatable: bool = False) -> Value:
    code = call.get(0, "source")
    if not is_source(call, code):
        return Unknown()
    if not call.run.decide(call.get(4, "no_extern_c", False), call.node):
        code = texts.join(['extern "C" {\n', code, "\n}\n"])
    flags = words(call.get(2, "options")) + folders(call.get(8, "include_dirs"))
    flags += [f"-arch={each}" for each in strings_in(call.get(5, "arch"))] + [
        "-rdc=true"
    ] * is_relocatable
    return Compiled(build(call, "pycuda", [Part("cu", code, flags)]))


def core_program(call: Call) -> Value:
    code, kind = call.get(0, "code"), call.get(1, "code_type")
    is_cpp = not isinstance(kind, str) or kind.lower() == "c++"
    if not is_source(call, *[code] * is_cpp) or not is_cpp:
        return Unknown()
    named = getattr(call.get(2, "options"), "named", {})
    macros = named.get("define_macro", [])
    flags = [
        "-D" + "=".join(strings_in(each))
        for each in (macros if isinstance(macros, list) else [macros])
        if is_known(each)
    ]
    for key, flag in {
        "undefine_macro": "-U",
        "include_path": "-I",
        "pre_include": "--pre-include=",
        "std": "-std=",
        "arch": "-arch=",
    }.items():
        flags += [flag + each for each in strings_in(named.get(key))]
    flags += ["-rdc=true"] * (named.get("relocatable_device_code") is True)
    return Compiled(
        build(call, "", [Part("cu", code, ["-std=c++17", *for_nvrtc(flags)])])
    )


def core_launch(call: Call) -> Value:
    """The stream is the first argument, or in early versions a part of the configuration."""
    settings = next(each for each in call.arguments if isinstance(each, Settings))
    kernel = next(each for each in call.arguments if isinstance(each, Kernel))
    first = max(map(call.arguments.index, (settings, kernel))) + 1
    named = settings.named
    own = Kernel(
        kernel.program,
        kernel.name,
        any(named.get(key) for key in ("is_cooperative", "cooperative_launch")),
    )
    # With clusters, the grid counts those.
    grid = Unknown() if named.get("cluster") else named.get("grid")
    given = None if call.is_open else call.arguments[first:]
    return own.launch(
        call,
        grid,
        named.get("block"),
        named.get("shmem_size") or 0,
        given,
        getattr(call.node, "args", [])[first:],
    )


def nvrtc_program(call: Call) -> Value:
    code, bodies, names = (
        call.get(0, "src"),
        call.get(3, "headers") or [],
        call.get(4, "includeNames") or [],
    )
    if not is_source(
        call, code, *(bodies if isinstance(bodies, list | tuple) else [bodies])
    ):
        return Unknown()
    headers = dict(zip(strings_in(names), bodies, strict=False))
    return Unknown("status"), Compiled(
        build(call, "", [Part("cu", code, ["-std=c++17", NVRTC])], headers)
    )


def nvrtc_compile(call: Call) -> Value:
    """Programs mostly take their handle out of its pair with a helper of their own."""
    handle = call.get(0, "prog")
    program = (
        handle.program if isinstance(handle, Compiled) else call.run.reading.latest
    )
    flags = program.parts[0].flags
    flags += [each for each in for_nvrtc(call.get(2, "options")) if each not in flags]
    return Unknown()


def load_inline(call: Call) -> Value:
    cpp, cuda = (
        each if isinstance(each, list | tuple) else [each]
        for each in (
            call.get(1, "cpp_sources") or [],
            call.get(2, "cuda_sources") or [],
        )
    )
    if not is_source(call, *cuda, *(cpp if cuda else [])) or not any(cuda):
        return Unknown()
    is_bare = call.named.get("no_implicit_headers") is True
    shared = folders(call.get(None, "extra_include_paths"))
    headers = (
        []
        if is_bare
        else [
            "#include <torch/types.h>",
            "#include <cuda.h>",
            "#include <cuda_runtime.h>",
        ]
    )
    parts = [
        Part(
            "cu",
            texts.join([*headers, *cuda], "\n"),
            words(call.get(None, "extra_cuda_cflags")) + shared,
        )
    ]
    host = texts.join([*["#include <torch/extension.h>"] * (not is_bare), *cpp], "\n")
    if "{" in DECLARATIONS.sub("", host):
        parts.append(Part("cpp", host, words(call.get(None, "extra_cflags")) + shared))
    else:
        # A fix must not change a signature that it declares.
        parts[0].text = texts.join([parts[0].text, "#if 0", *cpp, "#endif"], "\n")
    # Later versions have sycl_sources before it.
    listed = call.get(4, "functions") or call.get(3)
    functions = {
        name: name
        for name in strings_in(list(listed) if isinstance(listed, dict) else listed)
    }
    functions |= dict(DEFINITION.findall(f"{parts[0].text}\n{host}"))
    return TorchModule(functions, build(call, "torch", parts).parts[-1])


def add_extension(
    call: Call, cuda_flags: Value, host_flags: Value, shared: list[str]
) -> Value:
    sources = call.get(1, "sources")
    paths = [os.path.realpath(each) for each in strings_in(sources)]
    # An older standard is for older versions of PyTorch, whose builder would choose it too.
    cuda, host = (
        [each for each in words(flags) if not re.match(r"--?std=c\+\+1", each)]
        for flags in (cuda_flags, host_flags)
    )
    call.run.reading.extensions.append(
        Extension(paths, not is_known(sources), shared + cuda, shared + host)
    )
    return Unknown()


def extension(call: Call) -> Value:
    macros, flags = (
        call.get(None, "define_macros") or [],
        call.get(None, "extra_compile_args"),
    )
    shared = folders(call.get(None, "include_dirs"))
    for each in macros if isinstance(macros, list | tuple) else []:
        shared += (
            ["-D" + "=".join(str(part) for part in each if part is not None)]
            if is_known(each)
            else []
        )
    shared += ["-U" + each for each in strings_in(call.get(None, "undef_macros"))]
    both = flags if isinstance(flags, dict) else {"nvcc": flags, "cxx": flags}
    return add_extension(call, both.get("nvcc"), both.get("cxx"), shared)


def load(call: Call) -> Value:
    shared = folders(call.get(None, "extra_include_paths"))
    return add_extension(
        call, call.get(3, "extra_cuda_cflags"), call.get(2, "extra_cflags"), shared
    )


#: Those that compile a source, by a name that no other library has.
BUILDERS: dict[str, Model] = {
    "DynamicSourceModule": partial(source_module, is_relocatable=True),
    "RawKernel": raw_kernel,
    "RawModule": raw_module,
    "SourceModule": source_module,
    "load_inline": load_inline,
    "nvrtcCreateProgram": nvrtc_program,
}
OTHERS: dict[str, Model] = {
    "CUDAExtension": extension,
    "CppExtension": extension,
    "nvrtcCompileProgram": nvrtc_compile,
}
CORE: dict[str, Model] = {
    "LaunchConfig": lambda call: Settings(
        dict(
            zip(
                ("grid", "cluster", "block", "shmem_size"), call.arguments, strict=False
            )
        )
        | call.named
    ),
    "Program": core_program,
    "ProgramOptions": lambda call: Settings(call.named),
    "launch": core_launch,
}


def model_of(name: Library) -> Model | None:
    if name.path.startswith("cuda.core."):
        return CORE.get(name.last)
    return (
        load
        if name.path.endswith("cpp_extension.load")
        else BUILDERS.get(name.last) or OTHERS.get(name.last)
    )
