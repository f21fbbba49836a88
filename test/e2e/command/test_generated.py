"""Kernels that a program generates: on the standard input, and for NVRTC."""

import pytest
from project import CONST, fixed, kernel

# What such sources declare, as NVRTC has no standard library.
OWN_LIBRARY = """\
typedef long long int int64_t;
typedef unsigned int uint32_t;
namespace std {
template <class T> struct is_integral { static constexpr bool value = false; };
template <class T> __device__ T max(T a, T b) { return a < b ? b : a; }
}
"""
USES_BUILT_INS = """\
extern "C" __global__ void scale(float *out, float *in, size_t n) {
  int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
  assert(i < n);
  float2 pair = make_float2(in[i], __shfl_down_sync(~0u, sqrtf(in[i]), 1));
  atomicAdd(out, std::max(pair.x, fminf(pair.y, 1)));
  printf("%d", min(warpSize, 3));
}
"""


def test_the_standard_input_is_linted_under_a_name(project):
    run = project.lint("--stdin-filename=made/up.cu", input="\n" + kernel())
    assert run.findings == [f"made/up.cu:2:{CONST}"]
    assert kernel() in run.out
    project.lint("--stdin-filename=made/up.cu", input=fixed(), status=0)
    assert list(project.root.iterdir()) == []


def test_it_takes_the_place_and_the_flags_of_a_file(project):
    project.write({"src/a.cu": fixed(), "src/near.h": "#define NEAR\n"})
    project.database([("src/a.cu", "nvcc -DLISTED")])
    project.lint(status=0)
    text = f'#include "near.h"\n#if defined NEAR && defined LISTED\n{kernel()}#endif\n'
    run = project.lint("--stdin-filename=src/a.cu", input=text)
    assert run.findings == [f"src/a.cu:3:{CONST}"]
    project.lint(status=0)


def test_its_fixes_are_a_patch_and_are_never_written(project):
    project.write({"a.cu": "// On disk.\n"})
    assert (
        f"+{fixed()}"
        in project.lint("--stdin-filename=a.cu", "--diff", input=kernel()).out
    )
    run = project.lint("--stdin-filename=a.cu", "--fix", input=kernel(), status=2)
    assert "do not go together" in run.err
    assert project.read("a.cu") == "// On disk.\n"


def test_a_source_with_its_own_library_is_read_as_nvrtc_does(project):
    run = project.lint("--stdin-filename=jit.cu", input=OWN_LIBRARY + USES_BUILT_INS)
    assert run.findings == [f"jit.cu:7:{CONST}"]


def test_an_error_that_nvrtc_would_give_too_stays_one(project):
    project.write({"a.cu": OWN_LIBRARY + "int x = undeclared;\n"})
    assert "undeclared" in project.lint(status=2).err
    assert "undeclared" in project.lint("--extra-arg=-D__CUDACC_RTC__", status=2).err


@pytest.mark.parametrize(
    "header",
    [
        "cuda_fp16.h",
        "cuda_bf16.h",
        "cuda_fp8.h",
        "mma.h",
        "cooperative_groups.h",
        "cuda/std/type_traits",
        "cuda/atomic",
        "cub/block/block_reduce.cuh",
    ],
)
def test_the_toolkits_headers_in_nvrtcs_mode(project, header):
    project.write({"a.cu": f"#include <{header}>\n" + kernel()})
    run = project.lint("--extra-arg=-D__CUDACC_RTC__")
    assert run.findings == [f"a.cu:2:{CONST}"]


def test_a_host_header_in_nvrtcs_mode_is_an_error(project):
    project.write({"a.cu": "#include <stdio.h>\n" + kernel()})
    run = project.lint("--extra-arg=-D__CUDACC_RTC__", status=2)
    assert "stdio.h" in run.err


def test_nvrtcs_options(project):
    helper = "int lane() { return threadIdx.x % 32; }\n"
    project.write({"a.cu": OWN_LIBRARY + helper + kernel()})
    flags = ["--gpu-architecture=compute_80", "-default-device", "--std=c++17"]
    assert project.lint("a.cu", "--", *flags).findings == [f"a.cu:8:{CONST}"]
