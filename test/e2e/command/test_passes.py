"""Code that only another pass of a command compiles is analysed, or named."""

import json

import pytest

BOTH = ["--", *(f"-gencode=arch=compute_{n},code=sm_{n}" for n in (75, 90))]
RELEASES = "void run() { int *p; cudaMalloc(&p, 4); cudaFree(p); cudaFree(p); }\n"
OLDER = """\
__global__ void count(int *total) {{
#if __CUDA_ARCH__ >= 800
  atomicAdd(total, threadIdx.x);
#else
  {}
#endif
}}
void run(int *total) {{ count<<<1, 64>>>(total); }}
""".format
# The text, its finding, and the pass that compiles it.
HIDDEN = {
    "older": (OLDER("*total += threadIdx.x;"), "a.cu:5:cuda-global-race", "sm_75"),
    "host": (
        f"#ifndef __CUDA_ARCH__\n{RELEASES}#endif\n",
        "a.cu:2:cuda-mismatched-free",
        "the host",
    ),
    "host-by-macro": (
        f"#ifdef __CUDA_ARCH__\n#define ON_GPU\n#endif\n#ifndef ON_GPU\n{RELEASES}#endif\n",
        "a.cu:5:cuda-mismatched-free",
        "the host",
    ),
}


def gaps(project, *options, status):
    run = project.lint("--output-format=json", *options, "a.cu", *BOTH, status=status)
    return [each["reason"] for each in json.loads(run.out)["gaps"]]


@pytest.mark.parametrize("case", HIDDEN)
def test_the_other_pass_is_analysed(project, case):
    text, finding, _ = HIDDEN[case]
    project.write({"a.cu": text})
    assert project.lint("--strict", "a.cu", *BOTH).findings == [finding]


@pytest.mark.parametrize("case", HIDDEN)
def test_one_that_is_left_out_is_named(project, case):
    text, _, name = HIDDEN[case]
    project.write({"a.cu": text})
    [reason] = gaps(project, "--passes=device", "--strict", status=2)
    assert f"the pass for {name}" in reason


def test_the_hosts_half_of_a_function_is_no_code_of_a_kernel(project):
    source = """\
__host__ __device__ void bump(int *total) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, 1);
#else
  *total += 1;
#endif
}
__global__ void count(int *total) { bump(total); }
void run(int *total) { count<<<1, 64>>>(total); }
"""
    project.write({"a.cu": source})
    [reason] = gaps(project, "--passes=all", status=0)
    assert "as the host's pass sees it" in reason


def test_one_that_does_not_parse_is_named(project):
    project.write({"a.cu": OLDER("undeclared(total);")})
    [reason] = gaps(project, status=0)
    assert "sm_75" in reason and "undeclared" in reason


@pytest.mark.parametrize(
    "text",
    [
        "#if __CUDA_ARCH__ >= 700\n__global__ void k() {}\n#endif\n",
        "__host__ __device__ int side() {\n#ifdef __CUDA_ARCH__\nreturn 1;\n#else\nreturn 0;\n#endif\n}\n",
    ],
)
def test_passes_with_the_same_cuda_code_are_no_gap(project, text):
    project.write({"a.cu": text})
    assert gaps(project, "--passes=device", "--strict", status=0) == []


BROKEN = "template <class T> struct Heap {};\ntemplate <class T> %s void k(T *p) { Heap<int>(p, 1, 2); int n = nothing; }\n"


def test_an_error_in_an_unused_template_fails_no_file(project):
    project.write({"a.cu": BROKEN % "__device__"})
    project.lint("--strict", status=0)


def test_an_unused_kernel_template_with_an_error_is_a_gap(project):
    project.write({"a.cu": BROKEN % "__global__"})
    [reason] = gaps(project, status=0)
    assert "Clang finds an error" in reason


@pytest.mark.parametrize("space", ["__global__", "__device__"])
def test_the_error_counts_once_the_template_is_used(project, space):
    use = f"template {space} void k<int>(int *);\n"
    project.write({"a.cu": BROKEN % space + use})
    assert "a.cu:2:" in project.lint(status=2).out
