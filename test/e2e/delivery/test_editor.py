"""cuda-tidy-clangd, over the language server protocol."""

import shutil
import time

import pytest
from delivery import ALIASED, FAULTY, MENDED, ROOT, run, write, write_database
from lsp import PATIENCE, apply_action


def codes(diagnostics):
    return sorted(each["code"] for each in diagnostics)


def test_a_finding_appears_while_typing_and_its_action_mends_it(editor, tmp_path):
    write(tmp_path, {"a.cu": MENDED})
    write_database(tmp_path)
    file = tmp_path / "a.cu"
    assert editor.open(file) == []
    [finding] = editor.change(file, FAULTY)
    assert finding["code"] == "cuda-const-parameter"
    fixed = apply_action(FAULTY, file, editor.actions(file, finding)[0])
    assert fixed == MENDED
    assert editor.change(file, fixed) == []


def test_notes_and_their_fixes_arrive_without_a_database(editor, tmp_path):
    write(tmp_path, {"a.cu": ALIASED})
    file = tmp_path / "a.cu"
    [finding] = editor.open(file)
    assert finding["code"] == "cuda-restrict-aliasing"
    assert finding["relatedInformation"]
    fixed = apply_action(ALIASED, file, editor.actions(file, finding)[0])
    assert fixed.count("__restrict__") < 2


def test_a_cmake_project_with_options_files(editor, tmp_path):
    project = tmp_path / "examples"
    shutil.copytree(ROOT / "examples", project, ignore=shutil.ignore_patterns("build"))
    run("cmake", "-G", "Unix Makefiles", "-B", "build", cwd=project)
    assert codes(editor.open(project / "src/norm.cu")) == [
        "cuda-const-parameter",
        "cuda-divergent-group",
    ]
    header = project / "include/block_sum.cuh"
    assert codes(editor.open(header)) == ["cuda-group-copy"]


@pytest.mark.parametrize("name", ["alone.cuh", "alone.h"])
def test_a_header_borrows_nvccs_flags(editor, tmp_path, name):
    header = "#pragma once\nstatic_assert(WIDTH == 8 && DEPTH == 2);\n" + FAULTY
    write(tmp_path, {"a.cu": "", name: header, "flags.rsp": "-DWIDTH=8"})
    write_database(tmp_path, "--options-file", "flags.rsp", "-Xcompiler", "-DDEPTH=2")
    assert "cuda-const-parameter" in codes(editor.open(tmp_path / name))
    assert [
        d for d in editor.change(tmp_path / name, header) if d["severity"] == 1
    ] == []


def test_nvccs_dialect_gives_no_false_errors(editor, tmp_path):
    text = """\
#include <cooperative_groups.h>
#include "lane.cuh"
__device__ int helper();
int helper() { return min(threadIdx.x, 3); }
__global__ void kernel(int *out) {
#pragma unroll
  asm("mov.u32 %0, %laneid;" : "=r"(out[0]));
  out[1] = helper() + lane();
}
void start(int *out) { kernel << <1, 1 >> > (out); }
"""
    lane = """\
__device__ inline int lane() { return threadIdx.x % 32; }
__global__ void idle() {}
inline auto start_idle() { idle << <1, 1 >> > (); }
"""
    write(tmp_path, {"a.cu": text, "lane.cuh": lane})
    write_database(tmp_path)
    file = tmp_path / "a.cu"
    assert [d for d in editor.open(file) if d["severity"] == 1] == []
    assert "undeclared_var_use" in codes(editor.change(file, text + "int x = y;\n"))


def test_clang_tidys_own_checks_run_in_cuda_files(editor, tmp_path):
    write(tmp_path, {"a.cu": "__device__ double half(int n) { return 1.0 * (n / 2); }"})
    assert codes(editor.open(tmp_path / "a.cu")) == ["bugprone-integer-division"]


def test_a_regenerated_database_is_followed(editor, tmp_path):
    text = f"#ifdef NEW\n{FAULTY}#endif\n"
    write(tmp_path, {"a.cu": text})
    write_database(tmp_path)
    assert editor.open(tmp_path / "a.cu") == []
    write_database(tmp_path, "-DNEW")
    # clangd looks at the database again every few seconds.
    for _ in range(PATIENCE):
        if found := editor.change(tmp_path / "a.cu", text):
            break
        time.sleep(1)
    assert codes(found) == ["cuda-const-parameter"]


def test_cpp_files_are_left_to_clangd(editor, tmp_path):
    text = "#include <cstddef>\nstatic_assert(sizeof(std::size_t));\nint x = threadIdx.x;\n"
    write(tmp_path, {"a.cpp": text + "double half(int n) { return 1.0 * (n / 2); }\n"})
    assert codes(editor.open(tmp_path / "a.cpp")) == [
        "bugprone-integer-division",
        "undeclared_var_use",
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".clang-tidy": "Checks: -*,bugprone-*"}, ["cuda-const-parameter"]),
        ({".clang-tidy": "Checks: -cuda-const-parameter"}, []),
        ({".clangd": "Diagnostics: {ClangTidy: {Remove: cuda-*}}"}, []),
        ({"compile_flags.txt": "-DQUIET\n"}, []),
    ],
)
def test_configuration(editor, tmp_path, files, expected):
    write(tmp_path, {"a.cu": f"#ifndef QUIET\n{FAULTY}#endif\n", **files})
    assert codes(editor.open(tmp_path / "a.cu")) == expected


def test_a_command_that_cannot_be_translated_shows_why(editor, tmp_path):
    write(tmp_path, {"a.cu": FAULTY})
    write_database(tmp_path, "--options-file", "gone.rsp")
    assert "gone.rsp" in editor.open(tmp_path / "a.cu")[0]["message"]


def test_a_python_file_has_its_findings_while_typing(editor, tmp_path):
    text = "import cupy\né = cupy.RawKernel({!r}, 'k')\n"
    write(tmp_path, {"a.py": text.format(MENDED)})
    file = tmp_path / "a.py"
    assert editor.open(file) == []
    [finding] = editor.change(file, text.format(FAULTY))
    assert (finding["code"], finding["severity"]) == ("cuda-const-parameter", 3)
    start, end = finding["range"]["start"], finding["range"]["end"]
    line = text.format(FAULTY).splitlines()[start["line"]]
    assert f"'{line[start['character'] : end['character']]}' is" in finding["message"]
    assert editor.ask_at("hover", file, 0, 0) is None
