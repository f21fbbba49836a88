"""Every C++ caller is found, and one that cannot be read is named."""

import json

import pytest
from project import ALIASING, build

LIBRARY = {
    "lib/api.h": "void add_int(int *to, const int *from);\n",
    "k.cu": "__global__ void add(int *__restrict__ to, const int *__restrict__ from) { to[threadIdx.x] = *from; }\n"
    "void add_int(int *to, const int *from) { add<<<1, 32>>>(to, from); }\n",
}
CALL = "#include <api.h>\nvoid app(int *p) { add_int(p, p); }\n"
# The text of app.cpp, the file that the database lists, and its flags.
CALLERS = {
    "unity-build": (CALL, "all.cxx", "-Ilib"),
    "system-folder": (CALL, "app.cpp", "-isystem lib"),
    "pasted-name": (
        "#include <api.h>\n#define ADD(T) add_##T\nvoid app(int *p) { ADD(int)(p, p); }\n",
        "app.cpp",
        "-Ilib",
    ),
    "local-extern": (
        "void app(int *p) {\nextern void add_int(int *, const int *);\nadd_int(p, p); }\n",
        "app.cpp",
        "",
    ),
}


@pytest.mark.parametrize("case", CALLERS)
def test_the_caller_is_found(project, case):
    text, listed, flags = CALLERS[case]
    project.write({**LIBRARY, "app.cpp": text, "all.cxx": '#include "app.cpp"\n'})
    project.database([("k.cu", "nvcc"), (listed, f"c++ {flags}")])
    line = text.count("\n")
    assert project.lint().findings == [f"app.cpp:{line}:{ALIASING}"]


def test_a_caller_that_does_not_parse_is_a_gap(project):
    project.write({**LIBRARY, "app.cpp": '#include "generated.h"\n' + CALL})
    project.database([("k.cu", "nvcc"), ("app.cpp", "c++ -Ilib")])
    [gap] = json.loads(project.lint("--output-format=json", status=0).out)["gaps"]
    assert (gap["file"], gap["function"]) == ("app.cpp", "")
    assert "generated.h" in gap["reason"]
    assert "app.cpp" in project.lint("--output-format=sarif", status=0).out
    assert "app.cpp" in project.lint("--strict", status=2).err


def test_a_changed_size_shows_the_fault_that_it_causes_elsewhere(project):
    caller = "void walk_all(int n);\nvoid app() {{ walk_all({}); }}\n".format
    kernels = (
        "__global__ void walk(int n) { for (int i = threadIdx.x; i < n; i += 64) __syncthreads(); __syncwarp(); }\n"
        "void walk_all(int n) { walk<<<1, 64>>>(n); }\n"
        "__global__ void unrelated(int *out, int *in) { out[threadIdx.x] = *in; }\n"
    )
    build(project, {"k.cu": kernels, "app.cpp": caller(128)})
    project.commit()
    project.write({"app.cpp": caller(192)})
    project.lint("--changed-since=HEAD", status=0)
    project.write({"app.cpp": caller(100)})
    found = project.lint("--changed-since=HEAD").findings
    assert found == ["k.cu:1:cuda-divergent-barrier"]


@pytest.mark.parametrize(("count", "status"), [("n + 1", 0), ("n", 1)])
def test_an_allocation_counts_in_another_file(project, count, status):
    build(
        project,
        {
            "k.cu": "__global__ void ends(int *p, int n) { p[0] = p[n]; }\n"
            "void wrap(int *p, int n) { ends<<<1, 1>>>(p, n); }\n",
            "app.cpp": "#include <cuda_runtime.h>\nvoid wrap(int *, int);\n"
            f"void app(int n) {{ int *p; cudaMalloc(&p, ({count}) * sizeof(int)); wrap(p, n); }}\n",
        },
    )
    found = project.lint(status=status).findings
    assert found == ["k.cu:1:cuda-out-of-bounds"] * status
