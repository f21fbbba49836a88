"""Which files are analysed, with which flags, and where findings are reported."""

import os

import pytest
from project import CONST, fixed, kernel


def test_a_cmake_project_needs_no_flags(project):
    project.write(
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\n"
            "set(CMAKE_CUDA_ARCHITECTURES 80)\nproject(p CUDA)\n"
            "add_library(p src/a.cu)\ntarget_include_directories(p PRIVATE include)\n"
            "target_compile_definitions(p PRIVATE ON=1)\n",
            "include/k.cuh": "#if ON && __CUDA_ARCH__ == 800\n" + kernel() + "#endif\n",
            "src/a.cu": "#include <k.cuh>\n",
        }
    )
    project.run("cmake", "-Bbuild", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    assert project.lint().findings == [f"include/k.cuh:2:{CONST}"]
    assert project.lint(cwd=project.root / "src").findings


def test_a_shared_header_is_reported_once_and_can_be_filtered(project):
    include = '#include "k.cuh"\n'
    project.write({"k.cuh": kernel(), "b.cu": include + kernel("b"), "a.cu": include})
    assert project.lint().findings == [f"b.cu:2:{CONST}", f"k.cuh:1:{CONST}"]
    assert project.lint("--header-filter=other").findings == [f"b.cu:2:{CONST}"]


def test_system_headers_are_not_reported(project):
    project.write({"lib/k.cuh": kernel(), "a.cu": "#include <k.cuh>\n"})
    project.lint("a.cu", "--", "-isystem", "lib", status=0)
    project.lint("a.cu", "--", "-Ilib")


def test_a_file_without_an_entry_borrows_flags(project):
    guarded = "#ifdef NEAR\n" + kernel() + "#endif\n"
    project.write(
        {"x/a.cu": "", "y/b.cu": "", "y/new.cu": guarded, "y/new.cuh": guarded}
    )
    project.database([("x/a.cu", "nvcc"), ("y/b.cu", "nvcc -DNEAR")])
    assert len(project.lint("y/new.cu", "y/new.cuh").findings) == 2


def test_a_named_header_is_checked_in_a_file_that_includes_it(project):
    source = 'using Int = int;\n#include "k.cuh"\n' + kernel("own")
    project.write({"k.cuh": kernel().replace("int", "Int"), "a.cu": source})
    assert project.lint("k.cuh").findings == [f"k.cuh:1:{CONST}"]


def test_a_named_header_that_an_if_leaves_out_is_still_checked(project):
    project.write({"k.cuh": kernel(), "a.cu": '#if 0\n#include "k.cuh"\n#endif\n'})
    assert project.lint("k.cuh").findings == [f"k.cuh:1:{CONST}"]


def test_all_passes(project):
    branches = ["#ifndef __CUDA_ARCH__\n", "#elif __CUDA_ARCH__ < 900\n", "#else\n"]
    text = "".join(line + kernel(f"k{n}") for n, line in enumerate(branches))
    project.write({"a.cu": text + "#endif\n" + kernel()})
    project.database([("a.cu", "nvcc -gencode arch=compute_80,code=sm_80 -arch=sm_90")])
    for passes, lines in (
        ("device", (6, 8)),
        ("needed", (4, 6, 8)),
        ("all", (2, 4, 6, 8)),
    ):
        found = project.lint(f"--passes={passes}").findings
        assert found == [f"a.cu:{n}:{CONST}" for n in lines]


@pytest.mark.parametrize("mode", ["--passes=all", "--no-shortcuts"])
def test_a_clang_database(project, mode):
    launch = "void start(int *a, int *b) { copy<<<1, 1>>>(a, b); }\n"
    files = ["a.cu", "b.cu"]
    project.write(dict.fromkeys(files, kernel() + launch))
    project.database(
        [(file, "clang++ -x cuda --cuda-gpu-arch=sm_80") for file in files]
    )
    found = project.lint(mode, f"--checks=-*,{CONST}").findings
    assert found == [f"{file}:1:{CONST}" for file in files]


def test_changed_since_takes_the_users_of_a_changed_header(project):
    project.write(
        {
            "inner.cuh": "",
            "outer.cuh": '#include "inner.cuh"\n',
            "user.cu": '#include "outer.cuh"\n' + kernel(),
            "other.cu": kernel(),
        }
    )
    project.commit()
    assert "in 0 files" in project.lint("--changed-since=HEAD", status=0).err
    project.write({"inner.cuh": "// edited\n", "new.cu": kernel()})
    found = project.lint("--changed-since=HEAD").findings
    assert found == [f"new.cu:1:{CONST}", f"user.cu:2:{CONST}"]
    assert (
        "no revision 'nowhere'" in project.lint("--changed-since=nowhere", status=2).err
    )


def test_shards_add_up(project):
    project.write({f"{name}.cu": kernel() for name in "abcde"})
    parts = [project.lint(f"--shard={k}/3").findings for k in (1, 2, 3)]
    assert sorted(sum(parts, [])) == project.lint().findings


def test_a_baseline_hides_only_old_findings(project):
    project.write({"a.cu": kernel("old")})
    project.lint("--write-baseline=base.json", status=0)
    project.write({"a.cu": kernel("fresh") + kernel("old")})
    assert project.lint("--baseline=base.json").findings == [f"a.cu:1:{CONST}"]
    project.lint("--baseline=base.json", "--fix", status=0)
    assert project.read("a.cu") == fixed("fresh") + kernel("old")


def test_stock_clang_tidy_reads_the_exported_database(project):
    project.write({"a.cu": "#include <cuda_fp16.h>\n" + kernel()})
    project.database([("a.cu", "nvcc -arch=sm_90 --extended-lambda")])
    project.lint("--export-compile-commands=out", status=0)
    plugin = project.lint("--print-plugin-path", status=0).out.strip()
    tidy = [os.environ["CLANG_TIDY"], "-p", "out", "a.cu"]
    assert (
        f"[{CONST}]" in project.run(*tidy, "--load", plugin, f"--checks=-*,{CONST}").out
    )
    assert project.run(*tidy, "--checks=-*,misc-unused-parameters").out == ""
    assert (
        "own database" in project.lint("--export-compile-commands=build", status=2).err
    )
