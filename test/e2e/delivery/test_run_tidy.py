"""tools/run_tidy.py, which lints the project's own sources."""

import json
import os
from pathlib import Path

import pytest
from delivery import ROOT, run, write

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
    names = ("first", "second")
    files = {f"src/{name}.cpp": text if name == faulty else "" for name in names}
    files["build/unity.cxx"] = "".join(
        f'#include "{tmp_path}/src/{name}.cpp"\n' for name in names
    )
    build, unit = tmp_path / "build", tmp_path / "build/unity.cxx"
    entry = {"directory": str(build), "file": str(unit), "command": f"c++ -c {unit}"}
    write(tmp_path, {**files, "build/compile_commands.json": json.dumps([entry])})
    out = run(ROOT / "tools/run_tidy.py", CLANG_TIDY, build, status=1 if check else 0)
    if check:
        assert f"{faulty}.cpp:1:" in out
        assert check in out


def test_a_build_with_no_source_fails(tmp_path):
    write(tmp_path, {"compile_commands.json": "[]"})
    assert "0 of 0" in run(ROOT / "tools/run_tidy.py", CLANG_TIDY, tmp_path, status=1)
