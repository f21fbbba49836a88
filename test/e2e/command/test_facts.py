"""Facts from --assume and .clang-tidy, and the assertions that fixes offer."""

import pytest

KERNEL = """\
__global__ void swap(float *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = i; k < n; k += 64) y[k] = __shfl_xor_sync(~0u, y[k], 16);
}
"""
PROGRAM = KERNEL + "void run(float *y, int n, int m) { swap<<<1, 64>>>(y, n + m); }\n"
OPTION = "CheckOptions:\n  cuda-divergent-barrier.Assume: '{}'\n".format


@pytest.fixture
def lint(project):
    project.write({"a.cu": PROGRAM})
    return project.lint


def test_a_fact_settles_a_hazard(lint):
    assert "(unless 'n' is a multiple of 32)" in lint().out
    lint("--assume=swap: n % 32 == 0", status=0)
    lint("--assume=swap: n % 16 == 0")


def test_the_command_adds_to_the_configuration(project, lint):
    project.write({".clang-tidy": OPTION("run: m == 0")})
    lint()
    lint("--assume=run: n % 32 == 0", status=0)


@pytest.mark.parametrize(
    ("fact", "cause"),
    [
        ("n % 32 == 0", "names no function"),
        ("swap: n % == 0", "'==' is not expected"),
        ("swap: (n % 32", "ends too early"),
        ("swap: count % 32 == 0", "'count' has no meaning there"),
    ],
)
def test_a_wrong_fact_is_an_error(project, lint, fact, cause):
    assert cause in lint(f"--assume={fact}", status=2).err
    project.write({".clang-tidy": OPTION(fact)})
    assert cause in lint(status=2).err


def test_a_fact_about_no_function_is_named(lint):
    assert "'swop'" in lint("--assume=swop: n % 32 == 0").err


@pytest.mark.parametrize(
    "top", ["", "// Licence\n#pragma once\n", "#ifndef K_H\n#define K_H\n"]
)
def test_the_fix_asserts_the_condition(project, top):
    end = "#endif\n" * ("#ifndef" in top)
    project.write(
        {
            "k.cuh": top + KERNEL + end,
            "a.cu": '#include "k.cuh"\nvoid run(float *y, int n) { swap<<<1, 64>>>(y, n); }\n',
        }
    )
    project.lint("--fix-notes", status=0)
    asserted = KERNEL.replace("{\n", "{\n  assert(n % 32 == 0);\n", 1)
    assert project.read("k.cuh") == top + "#include <cassert>\n" + asserted + end
    project.lint("--extra-arg=-DNDEBUG", status=0)


PAIRS = """\
__global__ void pairs(float *out, int width, int rotated) {
  extern __shared__ float s[];
  const int i = 2 * threadIdx.x;
  if (i < width && i < rotated) {
    s[i] = s[i + 1] = out[i];
    s[rotated + i] = out[i + 1];
    out[i] = 0;
  }
}
void run(float *out, int width, int rotated) {
  pairs<<<1, (width / 2 + 31) / 32 * 32, 8 * rotated + 8>>>(out, width, rotated);
}
"""


def test_a_guard_on_pairs_provides_for_even_sizes_only(project):
    project.write({"a.cu": PAIRS})
    assert "(unless 'rotated' is a multiple of 2) (hazard)" in project.lint().out
    project.lint("--assume=pairs: rotated % 2 == 0", status=0)


def test_a_guard_on_elements_provides_for_odd_sizes(project):
    project.write({"a.cu": PAIRS.replace("i < rotated", "i + 1 <= rotated")})
    assert "(fault) [cuda-shared-race]" in project.lint().out
