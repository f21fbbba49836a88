"""Without a database, a project is read as its build reads it."""

import pytest
from project import CONST, kernel

SIZED = "__global__ void k(int *out, int *in) { out[threadIdx.x] = in[WIDTH]; }\n"


def checkout(project, files):
    project.write(files)
    project.commit()


def test_a_cpp_file_is_host_code(project):
    checkout(
        project,
        {
            "api.h": "#ifndef __CUDACC__\n#include <cuda_runtime_api.h>\nusing Count = int;\n#endif\n",
            "a.cu": "__global__ void flip(int *p) {\n__shared__ int s[64];\n"
            "s[threadIdx.x] = p[threadIdx.x];\n__syncwarp();\n"
            "p[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x];\n}\n",
            "app.cpp": '#include "api.h"\nvoid flip(int *);\nvoid app(int *p, Count n) {\n'
            "void *list[] = {&p};\ncudaLaunchKernel((void *)flip, n, 32, list, 0, 0);\n}\n",
        },
    )
    assert "linked with 1 C++ file" in project.lint("--strict", status=0).err
    project.write({"app.cpp": project.read("app.cpp").replace("32", "64")})
    assert project.lint().findings == ["a.cu:5:cuda-shared-race"]


@pytest.mark.parametrize("flags", [[], ["--", "-std=c++17"]])
def test_a_cpp_file_with_a_kernel_is_cuda(project, flags):
    checkout(project, {"a.cpp": kernel()})
    assert project.lint("a.cpp", *flags).findings == [f"a.cpp:1:{CONST}"]


@pytest.mark.parametrize("folder", ["include", "includes", "inc"])
@pytest.mark.parametrize("name", ['"sizes.h"', "<sizes.h>"])
def test_a_guessed_folder_serves_and_hides_no_system_header(project, folder, name):
    checkout(
        project,
        {
            f"{folder}/sizes.h": "#define WIDTH 4\n",
            f"{folder}/math.h": "#error this is not the system's\n",
            "src/a.cu": f"#include <math.h>\n#include {name}\n{SIZED}",
        },
    )
    assert project.lint().findings == [f"src/a.cu:3:{CONST}"]


def test_a_guessed_folder_is_the_projects_own(project):
    checkout(project, {"inc/k.cuh": kernel(), "src/a.cu": "#include <k.cuh>\n"})
    assert project.lint("src/a.cu").findings == [f"inc/k.cuh:1:{CONST}"]


@pytest.mark.parametrize("where", ["option", "configuration"])
def test_a_relative_include_folder(project, where):
    files = {"config/sizes.h": "#define WIDTH 4\n"}
    files["src/a.cu"] = '#include "sizes.h"\n' + SIZED
    if where == "configuration":
        files[".clang-tidy"] = "ExtraArgs: [-Iconfig]\n"
    checkout(project, files)
    options = ["--extra-arg=-Iconfig"] if where == "option" else []
    assert project.lint(*options).findings == [f"src/a.cu:2:{CONST}"]


def test_a_cu_file_that_another_includes_is_a_part_of_it(project):
    whole = '#define WIDTH 4\n#include "part.cu"\n'
    checkout(project, {"part.cu": SIZED, "whole.cu": whole})
    for arguments in ([], ["part.cu"]):
        assert project.lint(*arguments).findings == [f"part.cu:1:{CONST}"]


def test_an_included_program_is_linted_alone_too(project):
    program = f"#ifndef TESTING\n{kernel()}int main() {{}}\n#endif\n"
    tests = '#define TESTING\n#include "train.cu"\n'
    checkout(project, {"train.cu": program, "test.cu": tests})
    assert project.lint().findings == [f"train.cu:2:{CONST}"]


def test_a_database_without_cuda_entries_says_how_to_get_them(project):
    project.write({"a.cu": kernel(), "main.cpp": "int main() {}\n"})
    project.database([("main.cpp", "c++")])
    said = project.lint().err
    assert "FindCUDA" in said and "bear -- make" in said


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        (SIZED, "--extra-arg=-DWIDTH=VALUE"),
        ("REAL half(REAL x);\n", "--extra-arg=-DREAL=VALUE"),
        (
            "#ifndef HAS_STDINT\ntypedef long long int64_t;\n#endif\n#include <vector>\nstd::vector<int> v;\n",
            "--extra-arg=-DHAS_STDINT",
        ),
    ],
)
def test_an_error_at_an_undefined_macro_suggests_defining_it(project, text, cure):
    project.write({"a.cu": text})
    said = project.lint(status=2).err
    assert cure in said and "NVRTC" not in said
