"""The CUDA in Python files: finding it, and its places, fixes and comments."""

import json
import runpy
import sys
import types

import pytest
from project import CONST, kernel

RACE = "cuda-shared-race"
TURN = """\
extern "C" __global__ void turn(int *data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[63 - threadIdx.x];
}
"""
LINES = TURN.splitlines()
DOUBLED = TURN.replace("{", "{{").replace("}", "}}")
INDENTED = "".join(f"    {line}\n" for line in LINES)
FORMS = {
    "plain": f"source = '''\n{TURN}'''",
    "raw": f"source = r'''// \\d é\n{TURN}'''",
    "escapes": f"source = {'// é ' + chr(9) + chr(10) + TURN!r}",
    "side by side": "source = (  # it's\n"
    + "".join(f"  {line + chr(10)!r}\n" for line in LINES)
    + ")",
    "sum": f"head = {LINES[0]!r}\nsource = head + '''\n{TURN.partition(chr(10))[2]}'''",
    "join": "source = '\\n'.join([\n"
    + "".join(f"  {line!r},\n" for line in LINES)
    + "])",
    "f-string": f"n = 8\nsource = f'''\n{DOUBLED.replace('64', '{n * 8}')}'''",
    "format": f"source = '''\n{DOUBLED.replace('64', '{n}')}'''.format(n=64)",
    "percent": f"source = '''// 100%%\n{TURN.replace('64', '%(n)d')}''' % {{'n': 64}}",
    "template": f"import string\nsource = string.Template('''\n{TURN.replace('64', '$n')}''').substitute(n=64)",
    "replace": f"source = '''\n{TURN.replace('64', 'SIZE')}'''.replace('SIZE', str(64)).strip()",
    "dedent": f"from textwrap import dedent\nsource = dedent('''\\\n{INDENTED}''')",
    "function": f"def make(n=64):\n    return f'''\n{DOUBLED.replace('64', '{n}')}'''\nsource = make()",
}


def program(assignment):
    return f"import cupy\n{assignment}\nturn = cupy.RawKernel(source, 'turn')\nturn((1,), (64,), (cupy.ones(64, 'int32'),))\n"


def findings(project, *arguments, status=1):
    return json.loads(
        project.lint("--output-format=json", *arguments, status=status).out
    )["findings"]


def source_built_by(path, monkeypatch):
    """Python itself says what the literal means."""
    stub = types.SimpleNamespace(
        RawKernel=lambda *_: lambda *_: None, ones=lambda *_: None
    )
    monkeypatch.setitem(sys.modules, "cupy", stub)
    return runpy.run_path(str(path))["source"]


@pytest.mark.parametrize("form", FORMS)
def test_the_place_and_the_fix(project, form, monkeypatch):
    project.write({"a.py": program(FORMS[form])})
    before = source_built_by(project.root / "a.py", monkeypatch)
    [finding] = findings(project, "a.py")
    lines = project.read("a.py").encode().splitlines()
    assert (finding["file"], finding["check"]) == ("a.py", RACE)
    assert lines[finding["line"] - 1][finding["column"] - 1 :].startswith(b"tile[63")
    assert len(lines) in [note["line"] for note in finding["notes"]]
    assert finding["scenario"]["threads"][1]["lines"] == [
        {"file": "a.py", "line": finding["line"]}
    ]
    project.lint("a.py", "--fix-notes", status=0)
    mended = before.replace(LINES[3], f"  __syncthreads();\n{LINES[3]}")
    assert source_built_by(project.root / "a.py", monkeypatch) == mended


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
)
def test_files_as_people_save_them(project, saved):
    text = "import cupy; é = cupy.RawKernel('''/* é */\n" + kernel() + "''', 'copy')\n"
    project.write({"a.py": saved(text)})
    project.lint("a.py", "--fix", status=0)
    assert (project.root / "a.py").read_bytes() == saved(
        text.replace("int *in", "const int *in")
    )


def test_a_fix_is_withheld_where_a_literal_serves_two_sources(project):
    text = f"import cupy\nfor kind in ('int', 'float'):\n    cupy.RawKernel({kernel()!r}.replace('int', kind), 'copy')\n"
    text = text.replace("int *in", "long *in")
    project.write({"a.py": text})
    run = project.lint("a.py", "--fix", "--verbose")
    assert run.findings == [f"a.py:3:{CONST}"] and "serves several sources" in run.err
    assert project.read("a.py") == text


def test_a_fix_is_withheld_where_python_would_change_its_text(project):
    text = f"import cupy\ncupy.RawKernel({kernel()!r}.replace('const', 'volatile'), 'copy')\n"
    project.write({"a.py": text})
    assert (
        "would not make the fixed source"
        in project.lint("a.py", "--fix", "--verbose").err
    )
    assert project.read("a.py") == text


@pytest.mark.parametrize(
    ("inside", "outside", "status"),
    [
        ("// NOLINT", "", 0),
        ("", f"# NOLINT({CONST})", 0),
        ("", "# NOLINT(cuda-*)", 0),
        ("", f"# NOLINT({RACE})", 1),
    ],
)
def test_nolint_in_either_language(project, inside, outside, status):
    project.write(
        {
            "a.py": f"import cupy\ncupy.RawKernel('{kernel().strip()} {inside}', 'copy')  {outside}\n"
        }
    )
    project.lint("a.py", status=status)


def test_a_baseline_has_the_python_line(project):
    project.write({"a.py": program(FORMS["f-string"])})
    project.lint("--write-baseline=baseline.json", status=0)
    [entry] = json.loads(project.read("baseline.json"))["findings"]
    assert (entry["file"], entry["function"]) == ("a.py", "turn")
    project.write(
        {"a.py": "import cupy\ncupy.RawKernel('', 'other')\n" + project.read("a.py")}
    )
    project.lint("--baseline=baseline.json", status=0)


def test_a_source_that_only_a_run_gives_is_a_gap(project):
    project.write(
        {"a.py": "import cupy, jinja2\n\ncupy.RawKernel(jinja2.render(), 'k')\n"}
    )
    assert "only a run can tell: a.py:3" in project.lint("a.py", status=0).err
    project.lint("a.py", "--strict", status=2)


def test_a_file_without_cuda_says_nothing_and_needs_no_python(project):
    project.write({"a.py": "print('no valid Python either'\n"})
    run = project.lint("a.py", status=0, env={"PATH": ""})
    assert (run.out, run.err) == ("", "")


def test_bad_input_is_named(project):
    project.write({"a.py": "cupy.RawKernel('''\n"})
    assert "a.py: Python 3" in project.lint("a.py", status=2).err
    assert (
        "needs python3 on PATH"
        in project.lint("a.py", status=2, env={"PATH": "/absent"}).err
    )


def test_nothing_is_run_and_endless_code_ends(project):
    harm = "import os, helper\nos.system('touch ran')\nopen('ran', 'w')\nhelper.x\nn = 10**10**10\nwhile True:\n    n += 1\n"
    project.write(
        {
            "a.py": harm + program(FORMS["plain"]),
            "helper.py": "x = open('ran', 'w')\n",
            "ast.py": "open('ran', 'w')\n",
        }
    )
    assert len(findings(project, "a.py")) == 1
    assert not (project.root / "ran").exists()


def test_a_source_from_another_module_or_a_file(project):
    project.write(
        {
            "pack/text.py": FORMS["plain"],
            "pack/turn.cuh": kernel(),
            "pack/a.py": program("from .text import source"),
            "pack/b.py": "import cupy, pathlib\ncupy.RawModule(code=(pathlib.Path(__file__).parent / 'turn.cuh').read_text())\n",
        }
    )
    assert project.lint("pack/a.py", "pack/b.py").findings == [
        f"pack/text.py:5:{RACE}",
        f"pack/turn.cuh:1:{CONST}",
    ]


def test_each_way_of_a_test_gives_a_source(project):
    source = kernel().replace("int *in", "KIND *in")
    project.write(
        {
            "a.py": f"import cupy\ndef make(safe):\n    kind = 'const long' if safe else 'long'\n    return cupy.RawKernel({source!r}.replace('KIND', kind), 'copy')\n"
        }
    )
    assert project.lint("a.py").findings == [f"a.py:4:{CONST}"]


def test_changed_since_goes_by_the_python_file(project):
    project.write({"a.py": program(FORMS["plain"]), "b.py": program(FORMS["raw"])})
    project.commit()
    project.write({"b.py": project.read("b.py") + "\n"})
    assert project.lint("--changed-since=HEAD").findings == [f"b.py:6:{RACE}"]


def test_a_reproducer_has_the_source(project):
    project.write({"a.py": program(FORMS["f-string"])})
    project.lint("a.py", "--reproduce=all")
    [folder] = (project.root / "all").iterdir()
    assert TURN in (folder / "a.py.1.cu").read_text()
    assert '#include "a.py.1.cu"' in (folder / "reproducer.cu").read_text()


def test_a_line_directive_is_followed_to_a_file_that_exists(project):
    project.write(
        {
            "turn.cu.in": "{# made #}\n" + TURN,
            "out/a.cu": '\n\n\n#line 2 "../turn.cu.in"\n' + TURN,
            "out/b.cu": '#line 9 "gone.in"\n' + kernel(),
        }
    )
    assert project.lint("out").findings == [
        f"out/b.cu:2:{CONST}",
        f"turn.cu.in:5:{RACE}",
    ]
