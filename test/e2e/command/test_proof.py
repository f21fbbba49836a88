"""A fix that would harm another file or pass is withheld alone, with its reason."""

import pytest
from project import ALIASING, CONST, fixed, kernel

HEADER = "#pragma once\n#include <cuda_runtime.h>\n__global__ void copy(int *out, int *in);\n"
INCLUDE = '#include "k.h"\n'
TABLE = INCLUDE + "void (*table[])(int *, int *) = {copy};\n"
PUT = "__global__ void put(int *__restrict__ to, const int *__restrict__ from)"

# The file that is added to a.cu and k.h, its text, and a part of the reason.
OBSTACLES = {
    "table": ("m.cu", TABLE, "m.cu for sm_90 would not compile"),
    "table-in-c++": ("m.cpp", TABLE, "m.cpp would not compile"),
    "host-pass": ("m.cu", f"#ifndef __CUDA_ARCH__\n{TABLE}#endif\n", "for the host"),
    "unbuilt-architecture": (
        "a.cu",
        INCLUDE
        + "#if __CUDA_ARCH__ == 750\n__device__ int load(int *p) { return ++*p; }\n#endif\n"
        + "__device__ int load(const int *p) { return *p; }\n"
        + "__global__ void copy(int *out, int *in) { *out = load(in); }\n",
        "for sm_75, 'load' at a.cu:6 would mean another declaration",
    ),
    "better-overload": (
        "m.cu",
        INCLUDE
        + "template <class T> __global__ void copy(T *a, T *b) { *a = *b = 0; }\n"
        + "void run(int *p) { copy<<<1, 1>>>(p, p); }\n",
        "'copy' at m.cu:3 would mean another declaration",
    ),
    "other-program": (
        "m.cu",
        INCLUDE + "__global__ void copy(int *out, int *in) { *out = ++*in; }\n",
        "m.cu:2 would keep the old signature",
    ),
    "declared-in-c++": ("m.cpp", "void copy(int *, int *);\n", "m.cpp:1 would keep"),
    "declared-in-block": (
        "m.cpp",
        "void run(int *p) {\n  void copy(int *, int *);\n  copy(p, p);\n}\n",
        "m.cpp:2 would keep",
    ),
    "declared-by-macro": (
        "m.cpp",
        "#define DECLARE(name) void name(int *, int *)\nDECLARE(copy);\n",
        "m.cpp:2 would keep",
    ),
    "declared-in-dropped-code": (
        "m.cu",
        "#ifdef LEGACY\n__global__ void copy(int *, int *);\n#endif\n",
        "m.cu:2 names the function",
    ),
    "mangled": ("m.cpp", 'auto name = "_Z4copyPiS_";\n', "m.cpp:1 names the function"),
    "signature-exists": ("m.cu", fixed(), "m.cu:1 has the new signature already"),
}


def set_up(project, files):
    files = {"k.h": HEADER, "a.cu": INCLUDE + kernel(), **files}
    project.write(files)
    compilers = {"cu": "nvcc -arch=sm_90", "cpp": "g++"}
    project.database(
        (name, compilers[name.split(".")[1]]) for name in files if name != "k.h"
    )
    return files


@pytest.mark.parametrize("case", OBSTACLES)
def test_only_the_harmful_fix_is_withheld(project, case):
    name, text, reason = OBSTACLES[case]
    files = set_up(project, {name: text, "z.cu": kernel("innocent")})
    run = project.lint("--fix", "--verbose")
    assert reason in run.err and "1 fixed, 1 withheld" in run.err
    files["z.cu"] = fixed("innocent")
    assert {name: project.read(name) for name in files} == files


def test_other_fixes_in_the_same_file_go_ahead(project):
    def source(make):
        return INCLUDE + make("a") + make("b") + kernel() + make("c")

    set_up(project, {"a.cu": source(kernel), "m.cpp": TABLE})
    assert "3 fixed, 1 withheld (--verbose says why)" in project.lint("--fix").err
    assert project.read("a.cu") == source(fixed)


def test_a_patch_and_an_export_are_proved_too(project):
    set_up(project, {"m.cpp": TABLE})
    assert project.lint("--diff", "a.cu").out == ""
    project.lint("--export-fixes=fixes.yaml")
    assert CONST in project.read("fixes.yaml")
    assert "ReplacementText" not in project.read("fixes.yaml")


def test_a_header_that_another_program_takes_for_a_system_one(project):
    project.write({"lib/k.h": HEADER, "lib/a.cu": INCLUDE + kernel()})
    project.write({"m.cpp": TABLE + "void run(int *p) { ::copy(p, p); }\n"})
    project.database([("lib/a.cu", "nvcc"), ("m.cpp", "g++ -isystem lib")])
    project.lint("--fix")
    assert project.read("lib/k.h") == HEADER


def test_c_plus_plus_files_count_without_a_database(project):
    project.write({"k.h": HEADER, "a.cu": INCLUDE + kernel(), "m.cpp": TABLE})
    project.lint("--fix")
    assert project.read("k.h") == HEADER


def test_every_declaration_changes_and_the_program_links(project):
    main = INCLUDE + "int main() { return cudaFuncSetCacheConfig((void *)copy, {}); }\n"
    set_up(project, {"m.cpp": main})
    project.lint("--fix", status=0)
    assert "const int *in" in project.read("k.h")
    project.run("nvcc", "a.cu", "m.cpp")


def test_two_programs_with_one_header_change_together(project):
    set_up(project, {"b.cu": INCLUDE + kernel()})
    project.lint("--fix", status=0)
    assert project.read("k.h").count("const") == 1
    assert project.read("a.cu") == project.read("b.cu") == INCLUDE + fixed()


def test_another_program_may_have_the_new_signature(project):
    main = "int main() {}\n"
    project.write({"a.cu": kernel() + main, "b.cu": fixed() + main})
    project.lint("--fix", status=0)


def test_restrict_stays_if_the_definition_would_keep_it(project):
    files = set_up(
        project,
        {
            "k.h": PUT + ";\n",
            "a.cu": INCLUDE + PUT + " { *to = *from + 1; }\n",
            "m.cu": INCLUDE + "void run(int *p) { put<<<1, 1>>>(p, p); }\n",
        },
    )
    assert project.lint("--fix-notes").findings == [f"m.cu:2:{ALIASING}"]
    assert project.read("k.h") == files["k.h"]


def test_clang_tidys_own_fixes_may_change_names(project):
    project.write({"a.cu": kernel() + "int *none() { return 0; }\n"})
    project.lint("--fix", "--checks=modernize-use-nullptr", status=0)
    assert project.read("a.cu") == fixed() + "int *none() { return nullptr; }\n"


def test_the_plugin_leaves_a_header_to_a_note(project):
    set_up(project, {"a.cu": INCLUDE + kernel() + kernel("own")})
    run = project.plugin("--checks=-*,cuda-const-*", "--fix", "a.cu")
    assert "note: change it here and in the header" in run.out
    assert project.read("a.cu") == INCLUDE + kernel() + fixed("own")
