"""A setup.py extension with no database, and a small stand-in for torch.

real_torch.py has the real headers.
"""

import os
import subprocess

import pytest
from delivery import BUILD, CUDA_TIDY, FAULTY, HookedRepository, snapshot, write
from lsp import Client

PACKAGES = "lib/python3.12/site-packages"
TORCH = {
    "version.py": "from typing import Optional\n__version__ = '2.99.0+cu130'\n",
    "utils/cpp_extension.py": "flags = common + ['-fPIC', '-std=c++20']\n",
    "include/ATen/ATen.h": "#pragma once\n#include <cudnn_of_pip.h>\n",
    "include/torch/csrc/api/include/torch/all.h": "#pragma once\n#include <ATen/ATen.h>\n",
    "include/torch/extension.h": """\
#pragma once
#include <Python.h>
#include <torch/all.h>
static_assert(__cplusplus >= 202002L);
static_assert(TORCH_API_INCLUDE_EXTENSION_H && __CUDA_NO_HALF_OPERATORS__);
namespace torch { inline int answer = ANSWER; }
""",
}
EXTENSION = {
    "setup.py": "open('ran', 'w')\n",
    "csrc/common.h": "#pragma once\n#include <torch/extension.h>\n",
    "csrc/a.cu": '#include "common.h"\n' + FAULTY,
}


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """One that has torch, but is not active."""
    prefix = tmp_path / "my env"
    write(prefix / PACKAGES / "torch", TORCH)
    write(prefix / PACKAGES, {"nvidia/cudnn/include/cudnn_of_pip.h": ""})
    write(prefix, {"pyvenv.cfg": f"home = {tmp_path}/python/bin\n"})
    write(tmp_path, {"python/include/python3.12/Python.h": "#define ANSWER 1\n"})
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "CUDA_TIDY_TORCH"):
        monkeypatch.delenv(name, raising=False)
    return prefix


@pytest.fixture
def extension(tmp_path):
    write(tmp_path / "extension", EXTENSION)
    return tmp_path / "extension"


def lint(folder, *arguments, status=1):
    done = subprocess.run(
        [CUDA_TIDY, *arguments], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("VIRTUAL_ENV", ""),
        ("CONDA_PREFIX", ""),
        ("PYTHONPATH", PACKAGES),
        ("CUDA_TIDY_TORCH", f"{PACKAGES}/torch"),
    ],
)
def test_the_command_alone_works(environment, extension, monkeypatch, variable, folder):
    monkeypatch.setenv(variable, str(environment / folder))
    write(extension, {"csrc/b.cu": "#include <ATen/ATen.h>\n"})
    done = lint(extension)
    assert "csrc/a.cu:2:" in done.stdout
    [said] = [line for line in done.stderr.splitlines() if "torch" in line]
    assert "torch 2.99.0+cu130" in said and "-std=c++20" in said
    assert not (extension / "ran").exists()


def test_the_projects_own_environment_needs_no_activating(environment, extension):
    environment.rename(extension / ".venv")
    assert "torch 2.99.0" in lint(extension).stderr


def test_without_torch_it_says_how_to_point_at_it(extension, monkeypatch):
    monkeypatch.setenv("CUDA_TIDY_TORCH", str(extension))
    assert "set CUDA_TIDY_TORCH" in lint(extension, status=2).stderr


def test_other_files_keep_their_flags(environment, extension, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    plain = "#ifdef __CUDA_NO_HALF_OPERATORS__\n#error\n#endif\n"
    write(extension, {"plain.cu": plain})
    assert "torch" not in lint(extension, "plain.cu", status=0).stderr


def test_the_users_standard_wins(environment, extension, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    assert "202002L" in lint(extension, "--extra-arg=-std=c++17", status=2).stdout


def test_torch_is_precompiled_once_whatever_comes_first(
    environment, extension, monkeypatch, tmp_path
):
    def precompiled():
        return set((tmp_path / "cache").glob("*.pch"))

    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    lint(extension, f"--cache-dir={tmp_path}/cache")
    first = precompiled()
    assert [each for each in first if b"torch/extension.h" in each.read_bytes()]
    late = "#define TILE 8\n#include <vector>\nint x;\n#include <torch/extension.h>\n"
    write(extension, {"csrc/b.cu": late + FAULTY})
    (environment / PACKAGES / "torch/include/torch/extension.h").touch()
    assert "b.cu:5:" in lint(extension, f"--cache-dir={tmp_path}/cache").stdout
    assert precompiled() == first


def test_a_macro_that_torch_tests_still_reaches_it(environment, extension, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    tests = "#pragma once\n#ifdef LEAN\nusing lean = int;\n#endif\n"
    write(environment / PACKAGES, {"torch/include/ATen/Lean.h": tests})
    write(extension, {"csrc/a.cu": "#define LEAN\n#include <ATen/Lean.h>\nlean x;\n"})
    lint(extension, status=0)


def test_the_editor(environment, extension, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    editor = Client(BUILD / "bin/cuda-tidy-clangd", extension)
    found = editor.open(extension / "csrc/a.cu")
    editor.close()
    assert {each["code"] for each in found} - {"unused-includes"} == {
        "cuda-const-parameter"
    }


def test_pre_commit(environment, tmp_path):
    # pre-commit's own environment can be the active one, so only PATH tells.
    path = f"{BUILD / 'bin'}:{environment / 'bin'}:{os.environ['PATH']}"
    hooks = snapshot(tmp_path / "hooks")
    repository = HookedRepository(
        tmp_path / "project", hooks, {**os.environ, "PATH": path}
    )
    repository.use(id="cuda-tidy", language="system")
    made, output = repository.commit(EXTENSION)
    assert not made
    assert "[cuda-const-parameter]" in output and "error" not in output


def test_the_two_parts_of_load_inline_are_one_program(
    environment, tmp_path, monkeypatch
):
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    write(
        environment / PACKAGES / "torch",
        {"include/torch/types.h": "#include <torch/all.h>\n"},
    )
    cuda = "__global__ void k() { __shared__ int s[SIZE]; s[threadIdx.x] = 0; }\nvoid start(int n) { k<<<1, n>>>(); }"
    call = f"load_inline('x', ['void start(int);', 'void run(int n) {{ start(2 * n); }}'], {cuda!r}, ['run'], extra_cuda_cflags=['-DSIZE=64'], no_implicit_headers=True)"
    for threads, status in ((32, 0), (33, 1)):
        write(
            tmp_path,
            {
                "a.py": f"from torch.utils.cpp_extension import load_inline\n{call}.run({threads})\n"
            },
        )
        assert (
            "past the end of 's'" in lint(tmp_path, "a.py", status=status).stdout
        ) == status
