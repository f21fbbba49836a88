"""What was not analysed is named."""

import json
import re

import pytest
from project import CONST, fixed, kernel

STEPS = "".join(
    f"s[threadIdx.x ^ {n % 1024}] = *p; __syncthreads();"
    f"*p = s[(threadIdx.x + {n}) % 1024]; __syncthreads();\n"
    for n in range(2500)
)
BARRIER = "__device__ void f0() { __syncthreads(); }\n"
TEMPLATE = "template <class T> __global__ void k(T *p) { *p = 0; }\n"


def chain(length, calls):
    return (
        BARRIER
        + "".join(
            f"__device__ void f{n + 1}() {{ {f'f{n}();' * calls} }}\n"
            for n in range(length)
        )
        + f"__global__ void k() {{ f{length}(); }}\n"
    )


def pointers(count, pattern):
    return ", ".join(pattern.format(n) for n in range(count))


GAPS = {
    "too many steps to simulate": f"__global__ void k(int *p) {{ __shared__ int s[1024];\n{STEPS}}}\n",
    "too many steps to follow": chain(20, 2),
    "calls are nested too deeply": chain(100, 1),
    "loops are nested too deeply": "__global__ void k(int n) {"
    + "while (n--) " * 40
    + "__syncthreads(); }\n",
    "a recursive call": "__device__ void f(int n) { __syncthreads(); if (n) f(n - 1); }\n"
    "__global__ void k(int n) { f(n); }\n",
    "too many pointers": f"__global__ void k({pointers(60, 'int *__restrict__ p{}')}) {{}}\n"
    f"void run(int *p) {{ k<<<1, 1>>>({pointers(60, 'p + {}')}); }}\n",
    "too many restrict promises": "__device__ void put(int *__restrict__ a, int *__restrict__ b) { *a = *b; }\n"
    + "__device__ void k(int *p, int *q) {"
    + "".join(f"put(p + {n}, q);" for n in range(70))
    + "}\n__global__ void caller(int *p, int *q) { k(p, q); }\n",
    "a template without an instance": TEMPLATE,
    "which threads of its three-dimensional block": "__global__ void k(int *p) {\n"
    "__shared__ int s[64];\n"
    "if (threadIdx.x + threadIdx.y == 0) s[threadIdx.z] = *p;\n"
    "__syncwarp(); p[threadIdx.y] = s[threadIdx.z]; }\n",
    "only in code that the preprocessor drops": "__device__ int k(int n) {\n"
    "return threadIdx.x < n ? __shfl_xor_sync(~0u, n, 1) : 0; }\n"
    "__global__ void caller(int *p) {\n#if __CUDA_ARCH__ >= 1000\n*p = k(32);\n#endif\n}\n",
}


@pytest.mark.parametrize("reason", GAPS)
def test_each_limit_names_its_function(project, reason):
    project.write({"a.cu": GAPS[reason]})
    arguments = ["--output-format=json", f"--checks=-{CONST},-cuda-global-race"]
    gaps = json.loads(project.lint(*arguments, status=0).out)["gaps"]
    assert any(
        (gap["file"], gap["function"]) == ("a.cu", "k") and reason in gap["reason"]
        for gap in gaps
    ), gaps


def test_the_summary_is_brief_and_verbose_is_not(project):
    project.write({"a.cu": "".join(TEMPLATE.replace(" k", f" k{n}") for n in range(5))})
    brief = project.lint(status=0).err
    assert "'k0' (a.cu:1)" in brief and "and 2 more" in brief
    assert "5 functions analysed only in part" in brief
    assert (
        "a.cu:5: 'k4' was analysed only in part"
        in project.lint("--verbose", status=0).err
    )


def test_strict_fails_on_a_gap_only(project):
    project.write({"a.cu": TEMPLATE, "b.cu": fixed()})
    assert "'k' (a.cu:1)" in project.lint("--strict", "--quiet", status=2).err
    project.lint("--strict", "b.cu", status=0)


def test_sarif_has_a_notification(project):
    project.write({"a.cu": TEMPLATE})
    log = json.loads(project.lint("--quiet", "--output-format=sarif", status=0).out)
    [note] = log["runs"][0]["invocations"][0]["toolExecutionNotifications"]
    assert "'k' was analysed only in part" in note["message"]["text"]
    assert note["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a.cu"


def test_an_instance_in_another_file_closes_the_gap(project):
    include = '#include "k.cuh"\n'
    launch = "void run(int *p) { k<<<1, 1>>>(p); }\n"
    project.write({"k.cuh": TEMPLATE, "a.cu": include, "b.cu": include + launch})
    project.lint("--strict", status=0)


def test_a_folder_covers_headers_of_any_extension(project):
    headers = ["a.h", "b.hpp", "c.inl", "d.kernels"]
    project.write({name: kernel() for name in [*headers, "notes.md", "make.py.in"]})
    project.write({"declares.h": "__global__ void k(Unknown *);\n", "m.cu": ""})
    assert project.lint().findings == [f"{name}:1:{CONST}" for name in headers]


def test_a_header_that_the_database_never_reaches_is_named(project):
    project.write({"src/a.cu": fixed(), "src/unused.hpp": kernel()})
    project.database([("src/a.cu", "nvcc")])
    assert "unused.hpp" in project.lint("src", status=0).err


DEPENDENCY = """namespace dep {
__device__ inline void meet() { __syncthreads(); }
template <class T> __device__ T from_first(T v) { return __shfl_sync(~0u, v, 0); }
template <class T> __device__ void put(T *to, T v) { *to = v; }
__device__ inline void faulty() { if (threadIdx.x % 2) __syncthreads(); }
template <class T> struct Cursor { T *at; __device__ Cursor(T *to) : at(to) {} };
template <class T> struct Tagged : Cursor<T> { using Cursor<T>::Cursor; };
}
"""
USER = """#include <dep.cuh>
__global__ void fine(int *p) { __shared__ int s[64]; s[threadIdx.x] = 1; dep::meet(); p[threadIdx.x] = s[63 - threadIdx.x]; }
__global__ void hangs(int *p) { if (threadIdx.x < 9) dep::meet(); *p = 0; }
__global__ void lanes(int *p) { if (threadIdx.x < 9) *p = dep::from_first(1); __syncthreads(); }
__global__ void races(int *p) { __shared__ int s[64]; p[threadIdx.x] = s[63 - threadIdx.x]; dep::put(s + threadIdx.x, 1); }
__global__ void theirs() { dep::faulty(); }
__global__ void inherits(int *p) { __shared__ int s[64]; p[threadIdx.x] = s[63 - threadIdx.x]; dep::Tagged<int> t(s); t.at[threadIdx.x] = 1; }
"""


@pytest.mark.parametrize("shortcuts", [[], ["--no-shortcuts"]])
@pytest.mark.parametrize("flag", ["-isystem=x/_deps/dep", "-Ix/_deps/dep"])
def test_a_dependencys_device_code_is_followed(project, flag, shortcuts):
    project.write({"x/_deps/dep/dep.cuh": DEPENDENCY, "a.cu": USER})
    assert project.lint("a.cu", *shortcuts, "--", flag).findings == [
        "a.cu:3:cuda-divergent-barrier",
        "a.cu:4:cuda-divergent-warp-sync",
        "a.cu:5:cuda-shared-race",
        "a.cu:7:cuda-shared-race",
    ]


def test_every_pass_is_run_though_only_a_library_tests_the_architecture(project):
    project.write({"lib/old.h": "#if __CUDA_ARCH__ == 750\n#define OLD\n#endif\n"})
    project.write({"a.cu": f"#include <old.h>\n#ifdef OLD\n{kernel()}#endif\n"})
    flags = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (75, 90)]
    run = project.lint("--passes=all", "a.cu", "--", "-isystem", "lib", *flags)
    assert run.findings == [f"a.cu:3:{CONST}"]


def test_a_lone_carriage_return_ends_a_nolint(project):
    project.write({"a.cu": kernel().strip() + "\rint other; // NOLINT\r"})
    assert project.lint().findings == [f"a.cu:1:{CONST}"]


def test_a_changed_submodule_counts_by_its_files(project):
    def git(*words):
        identity = ["-c", "user.name=T", "-c", "user.email=t@example.org"]
        project.run("git", *identity, *words)

    project.write({"lib/one.cuh": fixed("one"), "lib/two.cuh": kernel("two")})
    project.write(
        {"a.cu": '#include "lib/one.cuh"\n', "b.cu": '#include "lib/two.cuh"\n'}
    )
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "T"]):
        git("-C", "lib", *words)
    project.commit()
    project.write({"lib/one.cuh": kernel("one")})
    expected = [f"lib/one.cuh:1:{CONST}"]
    assert project.lint("--changed-since=HEAD").findings == expected
    git("-C", "lib", "commit", "-qam", "T")
    git("commit", "-qam", "T")
    assert project.lint("--changed-since=HEAD~").findings == expected


def test_control_characters_in_a_name_reach_no_log(project):
    project.write({"e\x1b[1m\n::error::.cu": '#include "gone.h"\n'})
    run = project.lint("--output-format=github", status=2)
    assert "\x1b" not in run.out + run.err
    assert not re.search("^::error::", run.out + run.err, re.M)


def test_the_operands_of_generated_ptx_are_read(project):
    filler = "mov.u32 %0, %0;" * 4000
    project.write(
        {
            "a.cu": "__global__ void k(int *p) {\nif (threadIdx.x < 32)\n"
            f'asm volatile("{filler} bar.sync %1;" : "+r"(*p) : "n"(0));\n'
            "__syncthreads_or(1); }\n"
        }
    )
    assert "a.cu:3:cuda-divergent-barrier" in project.lint().findings
