"""The host checks in C and C++ files, and what a call that is not followed leaves."""

import pytest
from project import build

KERNEL = "__global__ void fill(float *p) { p[threadIdx.x] = 1; }\n"
TWICE = """\
#include <cuda_runtime.h>
void run(void) {
  void *p;
  cudaMalloc(&p, 128);
  cudaFree(p);
  cudaFree(p);
}
"""


@pytest.mark.parametrize("name", ["host.cpp", "host.c"])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_plain_file_that_calls_the_runtime(project, name, is_named):
    build(project, {"kernel.cu": KERNEL, name: TWICE, "other.cpp": "broken"})
    run = project.lint(*[name] * is_named)
    assert run.findings == [f"{name}:6:cuda-mismatched-free"]
    assert "other.cpp" not in run.err


READS = (
    KERNEL
    + """\
void finish();
float run() {
  float *p;
  cudaMallocManaged(&p, 128);
  fill<<<1, 32>>>(p);
  finish();
  return p[0];
}
"""
)
UNDECIDED = "only if a call that is not followed waits"


def test_an_unknown_call_is_no_wait(project):
    build(project, {"a.cu": READS})
    run = project.lint("--strict", status=2)
    assert run.findings == []
    assert UNDECIDED in run.err


@pytest.mark.parametrize("name", ["b.cu", "b.cpp"])
def test_a_wait_in_another_file_decides_it(project, name):
    waits = "#include <cuda_runtime.h>\nvoid finish() { cudaDeviceSynchronize(); }\n"
    build(project, {"a.cu": READS, name: waits})
    assert UNDECIDED not in project.lint("--strict", status=0).err


COUNTS = (
    KERNEL
    + """\
void count(float *p, cudaStream_t stream) {
  cudaMemset(p, 0, 128);
  fill<<<1, 32, 0, stream>>>(p);
}
"""
)


@pytest.mark.parametrize(
    ("stream", "found"), [("nullptr", []), ("given", ["a.cu:3:cuda-stream-mismatch"])]
)
def test_callers_in_other_files_give_a_stream_its_value(project, stream, found):
    caller = (
        "#include <cuda_runtime.h>\nvoid count(float *, cudaStream_t);\n"
        "void first(float *p) { count(p, nullptr); }\n"
        f"void second(float *p, cudaStream_t given) {{ count(p, {stream}); }}\n"
    )
    build(project, {"a.cu": COUNTS, "b.cpp": caller})
    assert project.lint(status=len(found)).findings == found


def test_a_message_names_the_buffer_and_the_streams(project):
    races = """\
void run(float *cells) {
  cudaStream_t left, right;
  cudaStreamCreate(&left);
  cudaStreamCreate(&right);
  fill<<<1, 32, 0, left>>>(cells);
  fill<<<1, 32, 0, right>>>(cells);
}
"""
    build(project, {"a.cu": KERNEL + races})
    assert (
        "this writes 'cells' in the stream 'right' while the stream 'left' may still write it"
        in project.lint().out
    )
