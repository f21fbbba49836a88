"""The tree of `cmake --install`, after it has been moved."""

import os
import re

import pytest
from delivery import BUILD, FAULTY, MENDED, run, write, write_database
from lsp import Client


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_the_tree_needs_nothing_of_the_checkout(prefix, tmp_path):
    assert [path for path in prefix.rglob("*") if path.is_symlink()] == []
    write(tmp_path, {"a.cu": FAULTY})
    write_database(tmp_path)
    program = prefix / "bin/cuda-tidy"
    assert "[cuda-const-parameter]" in run(program, cwd=tmp_path, status=1)

    run(program, "--export-compile-commands", "exported", cwd=tmp_path)
    exported = (tmp_path / "exported/compile_commands.json").read_text()
    assert str(prefix) in exported
    assert str(BUILD) not in exported

    plugin = run(program, "--print-plugin-path").strip()
    assert plugin.startswith(str(prefix))
    stock = [os.environ["CLANG_TIDY"], "--load", plugin, "--checks=-*,cuda-*"]
    assert "[cuda-const-parameter]" in run(
        *stock, "-p", "exported", "a.cu", cwd=tmp_path
    )


def test_the_language_server_finds_its_headers(prefix, tmp_path):
    write(tmp_path, {"a.cu": FAULTY})
    editor = Client(prefix / "bin/cuda-tidy-clangd", tmp_path)
    found = editor.open(tmp_path / "a.cu")
    editor.close()
    assert [each["code"] for each in found] == ["cuda-const-parameter"]


def test_the_cmake_package_lints_one_target(prefix, tmp_path):
    lists = """\
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 80)
project(User LANGUAGES CUDA)
find_package(CudaTidy 0.1 REQUIRED)
add_library(other other.cu)
add_subdirectory(lib)
"""
    library = """\
add_library(linted first.cu)
cuda_tidy(linted ARGS --checks=-cuda-restrict-member)
target_sources(linted PRIVATE late.cpp $<$<BOOL:1>:chosen.cu> $<$<BOOL:0>:absent.cu>)
set_source_files_properties(late.cpp PROPERTIES LANGUAGE CUDA)
"""
    ignored = "struct Ignored { float *__restrict__ data; };\n"
    names = ["lib/chosen.cu", "lib/first.cu", "lib/late.cpp"]
    write(tmp_path, {"CMakeLists.txt": lists, "lib/CMakeLists.txt": library})
    write(tmp_path, dict.fromkeys([*names, "other.cu"], FAULTY + ignored))
    run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)

    build = ["cmake", "--build", "build", "--target"]
    output = run(*build, "linted-cuda-tidy", cwd=tmp_path, status=1)
    warned = re.findall(r"([\w.]+):\d+:\d+: warning", output)
    assert warned == [name.removeprefix("lib/") for name in names]
    write(tmp_path, dict.fromkeys(names, MENDED))
    run(*build, "cuda-tidy", cwd=tmp_path)
