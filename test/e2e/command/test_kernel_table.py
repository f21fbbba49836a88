"""Each kernel gets a verdict, in the summary, the table and JSON."""

import json

import pytest

KERNELS = """\
__device__ int elsewhere(int);
__global__ void right(int *p) { p[threadIdx.x] = 0; }
__global__ void racy(int *p) { *p += 1; }
__global__ void strided(int *p, int n) {
  for (int i = threadIdx.x; i < n; i += 64) __syncthreads();
  __syncthreads();
}
__global__ void hidden(int *p) { p[elsewhere(threadIdx.x)] = threadIdx.x; }
void run(int *p, int n) { cudaMalloc(&p, 256);
  right<<<1, 64>>>(p);
  racy<<<1, 64>>>(p);
  strided<<<1, 64>>>(p, n);
  hidden<<<1, 64>>>(p);
}
"""


def report(project, *arguments, status=1):
    return json.loads(
        project.lint("--output-format=json", *arguments, status=status).out
    )


def test_the_summary_counts_kernels(project):
    project.write({"a.cu": KERNELS})
    assert (
        "4 kernels: 1 checked, 1 with faults, 1 conditional, 1 undecided"
        in project.lint().err
    )


def test_the_table_names_launches_and_conditions(project):
    project.write({"a.cu": KERNELS})
    lines = project.lint("--kernels").out.splitlines()
    [row] = [n for n, line in enumerate(lines) if "strided (a.cu:4)" in line]
    assert lines[row].startswith("conditional")
    assert lines[row].endswith("launched at a.cu:12")
    assert lines[row + 1 : row + 3] == [
        "    contract: needs `n % 64 == 0`",
        "    barriers: right if 'n' is a multiple of 64",
    ]


CONTRACTS = {
    "rows": (
        "int r = blockIdx.x; if (r < rows) for (int c = threadIdx.x; c < cols; c += 64) y[r * cols + c] = x[c];",
        "reads `x[0, cols)`; writes `y[0, rows * cols)`",
    ),
    "asserted": (
        "assert(blockDim.x == 256 && cols % 4 == 0); y[threadIdx.x] = 0;",
        "needs `blockDim.x == 256` and `cols % 4 == 0`; writes `y[0, blockDim.x)`",
    ),
    "vectors": (
        "if (threadIdx.x < cols) ((float4 *)y)[threadIdx.x] = {};",
        "writes `y[0, cols * 4)`",
    ),
    "neighbours": (
        "int i = threadIdx.x; if (i > 0 && i < cols - 1) y[i] = x[i - 1] + x[i + 1];",
        "reads `x[?, cols)`; writes `y[0, cols - 1)`",
    ),
    "gathered": (
        "y[0] = x[(int)x[0]];",
        "needs `blockDim.x == 1`; reads `x[?]`; writes `y[0, 1)`",
    ),
    "array": (
        "float held[8]; for (int c = 0; c < cols; ++c) held[c] = 1; y[threadIdx.x] = held[0];",
        "needs `cols <= 8`; writes `y[0, blockDim.x)`",
    ),
}


@pytest.mark.parametrize("case", CONTRACTS)
def test_the_contract_says_what_a_kernel_needs_and_touches(project, case):
    body, contract = CONTRACTS[case]
    kernel = "__global__ void k(const float *x, float *y, int rows, int cols)"
    project.write({"a.cu": f"#include <cassert>\n{kernel} {{ {body} }}\n"})
    made = report(project, "--checks=-*,cuda-out-of-bounds", status=0)
    assert made["kernels"][0]["contract"] == contract


def test_json_has_verdicts_and_a_gap_for_the_undecided(project):
    project.write({"a.cu": KERNELS})
    made = report(project)
    verdicts = {each["name"]: each["verdicts"] for each in made["kernels"]}
    assert [*verdicts["racy"]] == ["barriers", "shared_races", "global_races", "bounds"]
    assert verdicts["racy"]["barriers"] == "proved"
    assert verdicts["racy"]["global_races"] == "fault"
    assert verdicts["hidden"]["global_races"] == "undecided"
    assert [gap["function"] for gap in made["gaps"]] == ["hidden"]


def test_a_broken_restrict_promise_counts_for_its_kernel(project):
    project.write(
        {
            "a.cu": "__global__ void shift(int *__restrict__ to, const int *from) {\n"
            "  to[threadIdx.x] = from[threadIdx.x + 32] + 1; }\n"
            "void run(int *p) { shift<<<1, 64>>>(p, p); }\n"
        }
    )
    made = report(project)
    assert [(f["check"], f["class"]) for f in made["findings"]] == [
        ("cuda-restrict-aliasing", "fault")
    ]
    assert made["kernels"][0]["verdicts"]["global_races"] == "fault"


def test_more_effort_decides_more(project):
    launches = "".join(f"  k<<<1, 64>>>(p, {n});\n" for n in range(200))
    project.write(
        {
            "a.cu": "__global__ void k(int *p, int n) { p[threadIdx.x * (n != 190)] = threadIdx.x; }\n"
            f"void run(int *p) {{\n{launches}}}\n"
        }
    )
    made = report(project, status=0)
    assert not made["findings"] and "too many ways" in made["gaps"][0]["reason"]
    made = report(project, "--effort=2")
    assert [f["check"] for f in made["findings"]] == ["cuda-global-race"]
    assert not made["gaps"]


def test_readers_that_do_not_write_lose_no_update(project):
    body = "const int old = *count; out[threadIdx.x] = old;\nif (threadIdx.x == 0) *count = old + 1;"
    project.write({"a.cu": f"__global__ void k(int *count, int *out) {{\n{body}\n}}\n"})
    out = project.lint().out
    assert "that another thread reads" in out and "updates are lost" not in out


def test_a_note_names_what_a_lambda_captures(project):
    source = """\
template <class F> __global__ void each(F f) { f(threadIdx.x); }
void run(float *out) {
  int rows = 2, step = 1;
  each<<<1, 64>>>([=] __device__(int i) { out[i / rows * step] = i; });
}
"""
    project.write({"a.cu": source})
    assert "f.rows = 2" in project.lint().out
