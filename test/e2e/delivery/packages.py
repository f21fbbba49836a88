"""The wheel, and installs from a Git URL. `./dev packages` runs these.

They are apart from the other tests because each compiles cuda-tidy again.
"""

import os
import shutil
import sys

from delivery import (
    FAULTY,
    MENDED,
    HookedRepository,
    run,
    snapshot,
    write,
    write_database,
)
from lsp import Client


def install(folder, requirement):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", requirement)
    return folder / "bin"


def check_main_job(programs, project):
    """Has only the programs on PATH, and no toolkit in the environment."""
    write(project, {"a.cu": "#include <cub/cub.cuh>\n" + FAULTY})
    write_database(project)
    here = {"cwd": project, "env": {"PATH": str(programs), "HOME": str(project)}}
    assert "[cuda-const-parameter]" in run("cuda-tidy", status=1, **here)
    run("cuda-tidy", "--export-compile-commands", "exported", **here)
    return (project / "exported/compile_commands.json").read_text()


def test_the_wheel(tmp_path):
    source = snapshot(tmp_path / "source")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source)
    shutil.rmtree(source)
    [wheel] = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 100e6

    programs = install(tmp_path / "venv", f"{wheel}[cuda]")
    for name in ("cuda-tidy", "cuda-tidy-clangd"):
        libraries = run("ldd", programs / name)
        assert not [n for n in ("LLVM", "libclang", "xml", "icu") if n in libraries]
        assert "lib/cuda-tidy/libz3" in libraries
    assert "site-packages/nvidia" in check_main_job(programs, tmp_path / "project")

    write(tmp_path, {"alone.cu": FAULTY})
    editor = Client(programs / "cuda-tidy-clangd", tmp_path)
    assert editor.open(tmp_path / "alone.cu")[0]["code"] == "cuda-const-parameter"
    editor.close()


def test_pip_installs_from_a_git_url(tmp_path):
    source = snapshot(tmp_path / "source")
    programs = install(tmp_path / "venv", f"cuda-tidy[cuda] @ git+{source.as_uri()}")
    shutil.rmtree(source)
    check_main_job(programs, tmp_path / "project")


def test_pre_commit_builds_the_hooks(tmp_path):
    hooks = snapshot(tmp_path / "source")
    repository = HookedRepository(tmp_path / "project", hooks, os.environ)
    repository.use(id="cuda-tidy-fix", additional_dependencies=[".[cuda]"])
    made, output = repository.commit({"a.cu": FAULTY})
    assert not made
    assert (repository.folder / "a.cu").read_text() == MENDED, output
    made, output = repository.commit({})
    assert made, output
