""".clang-tidy files, and the options that list and explain checks."""

import pytest
from project import ALIASING, CONST, kernel

STOCK = "misc-unused-parameters"
UNUSED = "int zero(int unused) { return 0; }\n"


@pytest.mark.parametrize(
    ("checks", "flags", "expected"),
    [
        (f"-*,{STOCK}", [], [CONST, STOCK]),
        (f"-*,{STOCK},-{CONST}", [], [STOCK]),
        (f"-*,{STOCK},{ALIASING}", [], [STOCK]),
        ("", [f"--checks=-*,{STOCK}"], [STOCK]),
        (f"-{CONST}", [f"--checks={CONST}"], [CONST]),
    ],
)
def test_which_checks_run(project, checks, flags, expected):
    project.write({".clang-tidy": f"Checks: '{checks}'\n", "a.cu": kernel() + UNUSED})
    assert [each.split(":")[2] for each in project.lint(*flags).findings] == expected


def test_a_hand_edited_file_inherits_from_its_parent(project):
    own = f"\ufeff# ours\r\nInheritParentConfig: true\r\nChecks: >\r\n  -{CONST},\r\n"
    project.write(
        {
            ".clang-tidy": f"Checks: [{STOCK}]",
            "sub/.clang-tidy": own,
            "sub/a.cu": kernel() + UNUSED,
        }
    )
    assert project.lint().findings == [f"sub/a.cu:2:{STOCK}"]


def test_nolint_holds_in_a_precompiled_header(project):
    header = f"#pragma once\n// NOLINTNEXTLINE({CONST})\n{kernel('quiet')}{kernel()}"
    project.write({"k.cuh": header, **{f"{n}.cu": '#include "k.cuh"\n' for n in "abc"}})
    assert project.lint().findings == [f"k.cuh:4:{CONST}"]


def test_kernels_are_not_told_to_take_references(project):
    project.write(
        {
            "a.cu": "struct Big { Big(const Big &); int n; };\n"
            "__global__ void device(int *out, Big big) { *out = big.n; }\n"
            "int host(Big big) { return big.n; }\n"
        }
    )
    check = "performance-unnecessary-value-param"
    assert project.lint(f"--checks=-*,{check}").findings == [f"a.cu:3:{check}"]


def test_list_and_explain(project):
    listed = project.lint("--list-checks", f"--checks=-{CONST}", status=0).out
    states = dict(line.split()[:2] for line in listed.splitlines())
    assert (states[CONST], states[ALIASING]) == ("off", "on")
    assert CONST in project.lint("--explain", CONST, status=0).out


def test_init_keeps_the_defaults_and_overwrites_nothing(project):
    project.write({"build-cuda/compile_commands.json": "[]"})
    defaults = project.lint("--list-checks", status=0).out
    project.lint("--init", status=0)
    assert project.lint("--list-checks", status=0).out == defaults
    assert "build-cuda" in project.read(".clangd")
    project.write({".clang-tidy": "# mine\n"})
    project.lint("--init", status=0)
    assert project.read(".clang-tidy") == "# mine\n"
