"""Databases, commands and configuration are read as nvcc and clang-tidy read them."""

import json
import os
import re
import resource

import pytest
from project import CONST, CUDA_TIDY, fixed, kernel

FOUND = [f"a.cu:2:{CONST}"]


def under(condition):
    return f"#if {condition}\n{kernel()}#endif\n"


@pytest.mark.parametrize(
    "command",
    [
        "/opt/kokkos/bin/nvcc_wrapper -arch=sm_80",
        "nvc++ -cuda -gpu=cc80",
        "c++ -extended-lambda -arch=sm_80",
        "clang++ -Werror -x cuda -Werror --cuda-gpu-arch=sm_80",
    ],
)
def test_a_cpp_file_that_is_compiled_as_cuda(project, command):
    project.write({"a.cpp": under("__CUDA_ARCH__ == 800")})
    project.database([("a.cpp", command)])
    assert project.lint().findings == [f"a.cpp:2:{CONST}"]


def test_another_machines_toolkit_is_replaced_with_a_warning(project):
    project.write({"a.cu": under(1)})
    project.database([("a.cu", "clang++ --cuda-path=/absent/cuda")])
    run = project.lint()
    assert run.findings == FOUND and "'/absent/cuda' is not on this machine" in run.err


def test_ninjas_database_with_phony_entries(project):
    rules = "rule cuda\n  command = nvcc -c $in\nbuild a.o: cuda a.cu\nbuild all: phony a.o\n"
    project.write({"a.cu": under(1), "build.ninja": rules})
    project.write({"compile_commands.json": project.run("ninja", "-t", "compdb").out})
    assert project.lint().findings == FOUND


def test_a_large_database_needs_little_memory(project):
    project.write({"a.cu": under(1)})
    project.database([("a.cu", "nvcc"), *((f"{n}.cpp", "c++") for n in range(50000))])

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (150 << 20, 150 << 20))

    assert project.lint("a.cu", preexec_fn=limit).findings == FOUND


@pytest.mark.parametrize("arguments", [[], ["-p", "."]])
def test_compile_flags_txt(project, arguments):
    project.write(
        {"a.cu": under("SIZE == 2"), "compile_flags.txt": "-xcuda\r\n-DSIZE=(1,2)\r\n"}
    )
    assert project.lint(*arguments).findings == FOUND


def test_a_guessed_folder_hides_no_system_header(project):
    source = '#include <semaphore.h>\n#include "semaphore.h"\nsem_t ready; Gate gate;\n'
    project.write({"src/semaphore.h": "struct Gate {};\n", "src/a.cu": source})
    project.commit()
    project.lint(status=0)


def test_an_empty_configuration_is_passed_over(project):
    project.write(
        {
            ".clang-tidy": f"Checks: -{CONST}",
            "sub/.clang-tidy": "",
            "sub/a.cu": kernel(),
        }
    )
    project.lint(status=0)


@pytest.mark.parametrize(
    ("configuration", "arguments", "value"),
    [
        ("ExtraArgsBefore: [-Iother]", [], 2),
        ("ExtraArgs: [-Iother]", [], 1),
        ("", ["--extra-arg-before=-Iother"], 2),
        ("{RemovedArgs: [-Iown], ExtraArgs: [-Iother]}", [], 2),
    ],
)
def test_where_extra_arguments_go(project, configuration, arguments, value):
    if (
        "Removed" in configuration
        and "LLVM 19" in project.lint("--version", status=0).out
    ):
        pytest.skip("clang-tidy 19 has no RemovedArgs")
    project.write({"own/v.h": "#define V 1\n", "other/v.h": "#define V 2\n"})
    project.write(
        {
            "a.cu": f"#include <v.h>\nstatic_assert(V == {value});\n",
            ".clang-tidy": configuration,
        }
    )
    project.database([("a.cu", "ccache nvcc -Iown")])
    project.lint(*arguments, status=0)


def test_line_filter(project):
    project.write({"a.cu": kernel("a") + kernel("b"), "b.cu": kernel()})
    lines = json.dumps([{"name": "a.cu", "lines": [[2, 2]]}])
    assert project.lint(f"--line-filter={lines}", "--fix", status=0).findings == FOUND
    assert project.read("a.cu") == kernel("a") + fixed("b")
    assert "malformed" in project.lint("--line-filter=[{", status=2).err


def test_a_dumped_configuration_means_the_same(project):
    project.write({"a.cu": under(1), "k.cuh": kernel()})
    dumped = project.lint("--dump-config", "--checks=-cuda-group-copy", status=0).out
    assert f"{CONST}.DeviceFunctions: 'false'" in dumped
    before = project.lint().out
    project.write({".clang-tidy": dumped})
    assert project.lint().out == before
    assert re.search(
        r"cuda-group-copy +off", project.lint("--list-checks", status=0).out
    )


def test_it_stands_in_for_clang_tidy_in_a_cmake_build(project):
    project.write({"a.cu": under("defined(ON)")})
    tidy = [
        "cmake",
        "-E",
        "__run_co_compile",
        f"--tidy={CUDA_TIDY}",
        "--source=a.cu",
        "--",
    ]
    command = [
        os.environ.get("CUDACXX", "nvcc"),
        "-forward-unknown-to-host-compiler",
        "-x",
        "cu",
        "-c",
        "a.cu",
    ]
    project.run(*tidy, *command)
    assert CONST in project.run(*tidy, *command, "-DON", status=1).err


def test_sarif_messages_are_escaped_and_link_their_notes(project):
    project.write({"a.cu": "void f() { int a[1] = {};\n"})
    log = json.loads(project.lint("--output-format=sarif", status=2).out)
    text = log["runs"][0]["results"][0]["message"]["text"]
    assert text == "expected '}}'\n[to match this '{{'](1)"
