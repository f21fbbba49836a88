"""The wheel, and installs from a Git URL. `./dev packages` runs these.

They are apart from the other tests because each compiles cuda-tidy again.
"""

import os
import shutil
import sys

import pytest
from action import run_action
from delivery import (
    FAULTY,
    MENDED,
    ROOT,
    HookedRepository,
    run,
    snapshot,
    write,
    write_database,
)
from lsp import Client

TOOLCHAIN = ROOT / "build-tools/manylinux"
OLD_GLIBC = TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64"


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


@pytest.fixture(scope="module")
def wheel():
    run("./dev", "wheel", cwd=ROOT)
    return max((ROOT / "dist").glob("*.whl"), key=os.path.getmtime)


def check_editor(programs, folder):
    write(folder, {"alone.cu": FAULTY})
    editor = Client(programs / "cuda-tidy-clangd", folder)
    assert editor.open(folder / "alone.cu")[0]["code"] == "cuda-const-parameter"
    editor.close()


def test_the_wheel(wheel, tmp_path):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    assert wheel.stat().st_size < 100e6
    assert "manylinux_2_2" in run("auditwheel", "show", wheel)

    programs = install(tmp_path / "venv", f"{wheel}[cuda]")
    for name in ("cuda-tidy", "cuda-tidy-clangd"):
        libraries = run("ldd", programs / name)
        assert not [n for n in ("LLVM", "libclang", "xml", "icu") if n in libraries]
        assert "lib/cuda-tidy/libz3" in libraries
        search = run("patchelf", "--print-rpath", programs / name).strip()
        assert all(each.startswith("$ORIGIN") for each in search.split(":"))
    assert "site-packages/nvidia" in check_main_job(programs, tmp_path / "project")
    check_editor(programs, tmp_path)

    plugin = run(programs / "cuda-tidy", "--print-plugin-path").strip()
    stock = [os.environ["CLANG_TIDY"], f"--load={plugin}", "--checks=-*,cuda-*"]
    found = run(*stock, "-p=exported", "a.cu", cwd=tmp_path / "project")
    assert "[cuda-const-parameter]" in found


def test_the_wheel_runs_on_glibc_2_28(wheel, tmp_path):
    programs = install(tmp_path / "venv", f"{wheel}[cuda]")
    loader = OLD_GLIBC / "ld-2.28.so"
    # That of this machine needs a newer glibc.
    (tmp_path / "c++").mkdir()
    for library in ("libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"):
        shutil.copy(TOOLCHAIN / "lib" / library, tmp_path / "c++")
    search = f"$ORIGIN/../lib/cuda-tidy:{OLD_GLIBC}:{tmp_path / 'c++'}"
    for name in ("cuda-tidy", "cuda-tidy-clangd"):
        run("patchelf", "--set-interpreter", loader, programs / name)
        run("patchelf", "--force-rpath", "--set-rpath", search, programs / name)
        loaded = run(loader, "--list", programs / name)
        assert f"{OLD_GLIBC}/libc.so.6" in loaded and "=> /lib" not in loaded
    check_main_job(programs, tmp_path / "project")
    check_editor(programs, tmp_path)


def test_the_action_installs_the_wheel(wheel, tmp_path):
    write(tmp_path / "project", {"a.cu": FAULTY})
    inputs = {"install": f"cuda-tidy[cuda] @ {wheel.as_uri()}"}
    output = run_action(tmp_path / "project", tmp_path, dict(os.environ), inputs, 1)
    assert output.startswith("::notice file=a.cu,")


def test_pip_installs_from_a_git_url(tmp_path):
    source = snapshot(tmp_path / "source")
    requirement = f"cuda-tidy[cuda] @ git+file://localhost{source}"
    programs = install(tmp_path / "venv", requirement)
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
