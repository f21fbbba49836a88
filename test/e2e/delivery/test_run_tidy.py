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
    build = tmp_path / "build"
    compiler = CLANG_TIDY.with_name("clang++")
    files = {".clang-tidy": (ROOT / ".clang-tidy").read_text(), "build/all.hpp": ""}
    database = []
    for name in ("first", "second"):
        files[f"src/{name}.cpp"] = text if name == faulty else ""
        source = tmp_path / f"src/{name}.cpp"
        command = f"{compiler} -include-pch all.pch -o L.dir/{name}.o -c {source}"
        database.append(
            {"directory": str(build), "file": str(source), "command": command}
        )
    write(tmp_path, {**files, "build/compile_commands.json": json.dumps(database)})
    run(compiler, "all.hpp", "-o", "all.pch", cwd=build)
    out = run(ROOT / "tools/run_tidy.py", CLANG_TIDY, build, status=1 if check else 0)
    if check:
        assert f"{faulty}.cpp:1:" in out
        assert check in out
