"""The hooks under pre-commit, with the cuda-tidy on PATH.

packages.py has pre-commit build its own.
"""

import os

import pytest
from delivery import (
    BUILD,
    FAULTY,
    MENDED,
    HookedRepository,
    snapshot,
    write,
    write_database,
)


@pytest.fixture(scope="module")
def hooks(tmp_path_factory):
    return snapshot(tmp_path_factory.mktemp("hooks") / "cuda-tidy")


@pytest.fixture
def repository(tmp_path, hooks):
    env = {**os.environ, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    repository = HookedRepository(tmp_path / "project", hooks, env)
    repository.use(id="cuda-tidy", language="system")
    return repository


def test_a_fault_is_stopped_then_mended_then_passes(repository):
    made, output = repository.commit({"a b.cu": FAULTY})
    assert not made
    assert "[cuda-const-parameter]" in output

    repository.use(id="cuda-tidy-fix", language="system")
    made, output = repository.commit({})
    assert not made
    assert (repository.folder / "a b.cu").read_text() == MENDED

    made, output = repository.commit({})
    assert made, output


def test_a_header_is_checked_in_a_file_that_includes_it(repository):
    # The header parses only after its user's typedef.
    user = 'using real = float;\n#include "twice.cuh"\n'
    write(repository.folder, {"src/user.cu": user})
    write_database(repository.folder, "-Iinclude")
    made, output = repository.commit(
        {"include/twice.cuh": MENDED.replace("float", "real")}
    )
    assert made, output

    made, output = repository.commit(
        {"include/twice.cuh": FAULTY.replace("float", "real")}
    )
    assert not made
    assert "twice.cuh:1:" in output
    assert "[cuda-const-parameter]" in output
    assert "error:" not in output


def test_a_header_is_checked_without_a_database(repository):
    made, output = repository.commit({"twice.cuh": FAULTY})
    assert not made
    assert "[cuda-const-parameter]" in output


def test_python_files_are_checked(repository):
    made, output = repository.commit({"plain.py": "print(1)\n"})
    assert made, output
    made, output = repository.commit(
        {"a.py": f"import cupy\ncupy.RawKernel({FAULTY!r}, 'k')\n"}
    )
    assert not made and "a.py:2:" in output
