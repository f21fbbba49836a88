"""Each builder's flags and launches, and the flags of setup.py."""

import json

import pytest
from project import CONST, kernel

ARGUMENTS, BOUNDS = "cuda-launch-arguments", "cuda-out-of-bounds"
SCALE = """__global__ void scale(float *data, int n, float by) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] *= by;
}"""
HEAD = f"import cupy as cp, numpy as np\nsource = '''{SCALE}'''\n"
CUPY = HEAD + "scale = cp.RawKernel('extern \"C\" ' + source, 'scale')\n"
PYCUDA = (
    HEAD
    + "import pycuda.driver as drv\nfrom pycuda.compiler import SourceModule\nscale = SourceModule(source).get_function('scale')\n"
)
CORE = (
    HEAD
    + "from cuda.core import Program, LaunchConfig, launch\nscale = Program(source, 'c++').compile('cubin').get_kernel('scale')\n"
)
X, N, BY = "cp.ones(100, dtype=cp.float32)", "np.int32(100)", "np.float32(2)"


def found(project, text, *arguments):
    project.write({"a.py": text})
    report = json.loads(
        project.lint("a.py", "--output-format=json", *arguments, status=None).out
    )
    assert not report["gaps"]
    return [(each["check"], each["class"]) for each in report["findings"]]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (f"{X}, {N}, {BY}", None),
        (f"{X}.astype('f4'), np.uint32(100), cp.float32(2)", None),
        ("first(), second(), third()", None),
        ("*unknown(),", None),
        (f"{X}.data.ptr, {N} + 1 - 1, {BY} * 2", None),
        (f"cp.ones(100), {N}, {BY}", (ARGUMENTS, "fault")),
        (f"cp.arange(100), {N}, {BY}", (ARGUMENTS, "fault")),
        (f"{X}, {N}, 2.0", (ARGUMENTS, "fault")),
        (f"{X}, {N}, 2", (ARGUMENTS, "fault")),
        (f"{X}, {N}", (ARGUMENTS, "fault")),
        (f"{X}, 100, {BY}", (ARGUMENTS, "hazard")),
        (f"{X}, np.int32(101), {BY}", (BOUNDS, "fault")),
    ],
)
def test_cupy(project, arguments, expected):
    assert found(project, CUPY + f"scale((1,), (128,), ({arguments}))\n") == [
        expected
    ] * bool(expected)


@pytest.mark.parametrize(
    ("head", "launch", "expected"),
    [
        (
            PYCUDA,
            f"scale(drv.InOut(np.ones(100, 'f')), {N}, {BY}, block=(128, 1, 1))",
            None,
        ),
        (
            PYCUDA,
            f"scale(drv.InOut(np.ones(100, 'f')), 100, {BY}, block=(128, 1, 1))",
            ARGUMENTS,
        ),
        (
            PYCUDA,
            f"scale(drv.mem_alloc(100), {N}, {BY}, block=(128, 1, 1), grid=(1, 1))",
            BOUNDS,
        ),
        (
            PYCUDA,
            "scale.prepare('Pif')\nscale.prepared_call((1, 1), (128, 1, 1), drv.mem_alloc(400), 100, 2.0)",
            None,
        ),
        (
            PYCUDA,
            "scale.prepare('Pid')\nscale.prepared_call((1, 1), (128, 1, 1), drv.mem_alloc(400), 100, 2.0)",
            ARGUMENTS,
        ),
        (
            CORE,
            f"launch(stream, LaunchConfig(grid=1, block=128), scale, {X}.data.ptr, {N}, {BY})",
            None,
        ),
        (
            CORE,
            f"launch(stream, LaunchConfig(grid=1, block=2048), scale, {X}.data.ptr, {N}, {BY})",
            "cuda-launch-configuration",
        ),
    ],
    ids=lambda each: "head" if each in (PYCUDA, CORE) else None,
)
def test_other_builders(project, head, launch, expected):
    assert found(project, head + launch) == [(expected, "fault")] * bool(expected)


@pytest.mark.parametrize(
    "blocks",
    ["(n + 255) // 256", "-(-n // 256)", "math.ceil(n / 256)", "int(np.ceil(n / 256))"],
)
@pytest.mark.parametrize(
    "test", ["pass", "assert n % 256 == 0", "if n % 256: raise ValueError"]
)
def test_free_sizes_and_pythons_tests(project, blocks, test):
    text = CUPY.replace("if (i < n)", "") + (
        f"import math\ndef run(n):\n    {test}\n    scale(({blocks},), (256,), (cp.ones(n, 'f'), np.int32(n), {BY}))\n"
    )
    assert found(project, text) == [(BOUNDS, "fault")] * (test == "pass")


def test_the_finding_is_at_the_argument_and_nolint_works_there(project):
    call = f"scale((1,), (128,), (\n    {X},\n    {N},\n    2.0,"
    project.write({"a.py": CUPY + call + "\n))\n"})
    assert "a.py:10:5: warning: this passes a Python float" in project.lint("a.py").out
    assert not found(project, CUPY + call + f"  # NOLINT({ARGUMENTS})\n))\n")


def test_a_kernel_that_the_source_lacks_is_no_parse_error(project):
    assert not found(
        project,
        CUPY.replace("'scale')", "'other')") + f"scale((1,), (1,), ({X}, unknown))\n",
    )


def test_named_instances_are_checked(project):
    source = "template <int N> __global__ void k() { __shared__ int s[N]; s[40] = 0; }"
    text = f"import cupy\ncupy.RawModule(code={source!r}, name_expressions=[f'k<{{n}}>' for n in (64, 32)])\n"
    assert found(project, text) == [(BOUNDS, "fault")]


MODE = "#ifndef __CUDACC_RTC__\n#error not NVRTC\n#endif\ntypedef long long int64_t;\n"
NEEDS = "static_assert(SIZE == 3);\n"


@pytest.mark.parametrize(
    ("source", "call"),
    [
        (
            MODE + NEEDS,
            "cupy.RawModule(code=source, options=('-DSIZE=3', '--use_fast_math'))",
        ),
        (
            "#include <vector>\n" + NEEDS,
            "cupy.RawKernel(source, 'copy', ('-D', 'SIZE=3'), 'nvcc')",
        ),
        (
            NEEDS + "#include <own.h>\n",
            "pycuda.compiler.SourceModule(source, options=['-DSIZE=3'], include_dirs=['some where'])",
        ),
        (
            "template <class T> struct S;\n",
            "pycuda.compiler.SourceModule(source, no_extern_c=True)",
        ),
        (
            MODE + NEEDS,
            "cuda.core.Program(source, 'c++', cuda.core.ProgramOptions(define_macro=('SIZE', '3')))",
        ),
        (
            MODE + '#include "given.h"\n',
            f"_, p = nvrtc.nvrtcCreateProgram(source.encode(), b'a.cu', 1, [{NEEDS.encode()}], [b'given.h'])\n"
            "nvrtc.nvrtcCompileProgram(p, 1, [b'-DSIZE=3'])",
        ),
    ],
)
def test_flags_headers_and_mode(project, source, call):
    project.write({"some where/own.h": ""})
    text = f"import cupy, pycuda.compiler, cuda.core\nfrom cuda.bindings import nvrtc\nsource = {source + kernel()!r}\n{call}\n"
    assert found(project, text) == [(CONST, "advice")]


SETUP = """\
import glob, os, sys, torch
from pathlib import Path
from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension

def extensions():
    macros, flags = [("SIZE", 3)], ["-O3", "-gencode", unknown()]
    if torch.cuda.is_available() or os.getenv("FORCE_CUDA") == "1":
        macros += [("WITH_CUDA", None)]
    if sys.platform == "win32" or torch.version.hip:
        macros.append(("OTHER", None))
    flags.append("-DFROM_NVCC")
    return [CUDAExtension("ext", glob.glob("csrc/*.cu"), include_dirs=[Path(__file__).parent / "third party"],
                          define_macros=macros, extra_compile_args={"cxx": ["-DOTHER"], "nvcc": flags})]

setup(ext_modules=extensions())
"""
LOAD = """\
from torch.utils import cpp_extension
cpp_extension.load("ext", ["csrc/a.cu"], extra_include_paths=["third party"],
                   extra_cuda_cflags=["-DSIZE=3 -DWITH_CUDA", "-DFROM_NVCC"])
"""


@pytest.mark.parametrize("name", ["setup.py", "build.py"])
def test_an_extensions_flags_come_from_python(project, name):
    source = "#include <own.h>\n#if defined OTHER || !defined WITH_CUDA || !defined FROM_NVCC\n#error\n#endif\n"
    project.write(
        {
            name: SETUP if name == "setup.py" else LOAD,
            "third party/own.h": NEEDS,
            "csrc/a.cu": source + kernel(),
        }
    )
    assert project.lint("csrc").findings == [f"csrc/a.cu:5:{CONST}"]
