"""Fixes give the stored files, which compile and need no further fix.

NAME.fixed.cu is the result of --fix, and NAME.notes.cu that of --fix-notes.
With BLESS=1 in the environment, those that exist are written anew.
"""

import os

import pytest
from marked import HERE, copy, flags, lint
from nvcc import assert_compiles

STORED = sorted(HERE.glob("*.*.cu"))


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_fix(stored, tmp_path):
    name, kind, _ = stored.name.split(".")
    option = {"fixed": "--fix", "notes": "--fix-notes"}[kind]
    source = copy(HERE / f"{name}.cu", tmp_path)
    before = source.read_text()
    lint(source, option)
    after = source.read_text()
    if os.environ.get("BLESS"):
        stored.write_text(after)
    assert after != before
    assert after == stored.read_text()

    again = lint(source, "--fix")
    assert again.returncode != 2, again.stdout
    assert source.read_text() == after
    assert_compiles(stored, ["-dc", *flags(source)])
