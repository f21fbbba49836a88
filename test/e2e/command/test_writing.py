"""A round of fixes reaches all of its files or none."""

import os
import resource

import pytest
from project import fixed, kernel

DECLARATION = "__global__ void copy(int *out, {}int *in);\n"
INCLUDE = '#include "include/k.h"\n'
BEFORE = (INCLUDE + kernel(), DECLARATION.format(""))
AFTER = (INCLUDE + fixed(), DECLARATION.format("const "))
# Does ACTION in place of renaming the second draft.
SHIM = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int rename(const char *from, const char *to) {
  static int drafts;
  if (strstr(from, ".cuda-tidy-new") && ++drafts == 2) { ACTION; }
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""


@pytest.fixture
def interrupt(project, tmp_path):
    project.write({"a.cu": BEFORE[0], "include/k.h": BEFORE[1]})

    def run(action, status):
        shim = tmp_path / "shim.so"
        source = SHIM.replace("ACTION", action)
        project.run("cc", "-shared", "-fPIC", "-xc", "-", "-o", shim, input=source)
        environment = {**os.environ, "LD_PRELOAD": str(shim)}
        return project.lint("--fix", status=status, env=environment)

    return run


def state(project):
    return project.read("a.cu"), project.read("include/k.h")


def leftovers(project):
    return list(project.root.rglob("*cuda-tidy*"))


@pytest.mark.parametrize(("name", "number"), [("SIGINT", 2), ("SIGKILL", 9)])
def test_a_signal_to_the_command_lets_the_round_end(project, interrupt, name, number):
    interrupt(f"kill(getppid(), {name})", status=-number)
    assert state(project) == AFTER and not leftovers(project)


def test_a_file_that_cannot_be_replaced_undoes_the_others(project, interrupt):
    assert "cannot replace" in interrupt("errno = EIO; return -1", status=2).err
    assert state(project) == BEFORE and not leftovers(project)


def test_the_next_fix_finishes_a_round_that_was_cut_off(project, interrupt):
    interrupt("kill(getppid(), SIGKILL); raise(SIGKILL)", status=-9)
    assert state(project) == (AFTER[0], BEFORE[1])
    assert "an earlier --fix was cut off" in project.lint(status=2).err
    project.lint("--fix", status=0)
    assert state(project) == AFTER and not leftovers(project)


def test_finishing_never_overwrites_later_work(project, interrupt):
    interrupt("raise(SIGKILL)", status=2)
    project.write({"include/k.h": BEFORE[1] + "int mine;\n"})
    assert "k.h' has changed since" in project.lint("--fix", status=2).err
    assert "int mine;" in project.read("include/k.h")


def without_room(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_no_room_for_the_second_file_keeps_the_first(project):
    header = BEFORE[1] + "// padding\n" * 500
    project.write({"a.cu": BEFORE[0], "include/k.h": header})
    project.lint("--fix", status=2, preexec_fn=without_room(1000))
    assert state(project) == (BEFORE[0], header) and not leftovers(project)


@pytest.mark.parametrize("option", ["--init", "--export-fixes=f.yaml"])
def test_no_room_for_an_output_leaves_no_file(project, option):
    project.write({"a.cu": kernel()})
    project.lint(option, status=2, preexec_fn=without_room(0))
    assert [path.name for path in project.root.iterdir()] == ["a.cu"]
