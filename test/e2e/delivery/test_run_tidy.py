"""tools/run_tidy.py, which lints the project's own sources."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from delivery import ROOT

CLANG_TIDY = Path(os.environ["CLANG_TIDY"])


@pytest.mark.parametrize("faulty", ["first", "second"])
@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("", None),
        ("int bad_name;", "readability-identifier-naming"),
        ("namespace n { class C; } using n::C;", "misc-unused-using-decls"),
    ],
)
def test_each_source_of_a_unit_is_checked(tmp_path, faulty, text, check):
    build, src = tmp_path / "build", tmp_path / "src"
    build.mkdir()
    src.mkdir()
    (tmp_path / ".clang-tidy").write_text((ROOT / ".clang-tidy").read_text())
    (build / "all.hpp").touch()
    compiler = CLANG_TIDY.with_name("clang++")
    subprocess.run([compiler, "all.hpp", "-o", "all.pch"], cwd=build, check=True)
    database = []
    for name in ("first", "second"):
        source = src / f"{name}.cpp"
        source.write_text(text if name == faulty else "")
        command = f"{compiler} -include-pch all.pch -o L.dir/{name}.o -c {source}"
        database.append(
            {"directory": str(build), "file": str(source), "command": command}
        )
    (build / "compile_commands.json").write_text(json.dumps(database))
    run = subprocess.run(
        [ROOT / "tools/run_tidy.py", CLANG_TIDY, build],
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == (1 if check else 0), run.stdout
    if check:
        assert f"{faulty}.cpp:1:" in run.stdout
        assert check in run.stdout
