"""Fixes lose nothing, and leave no build broken."""

import resource

import pytest
from project import CONST, fixed, kernel


def test_mode_and_links_are_kept_and_a_second_run_does_nothing(project):
    project.write({"real/a.txt": kernel()})
    (project.root / "real/a.txt").chmod(0o750)
    (project.root / "a.cu").symlink_to("real/a.txt")
    assert "1 fixed" in project.lint("--fix", status=0).err
    assert "fixed" not in project.lint("--fix", status=0).err
    assert (project.root / "a.cu").is_symlink()
    assert (project.root / "real/a.txt").stat().st_mode & 0o777 == 0o750
    assert project.read("a.cu") == fixed()


def test_a_shared_header_is_fixed_once(project):
    project.write(
        {"k.cuh": kernel(), **{f"{n}.cu": '#include "k.cuh"\n' for n in "abc"}}
    )
    project.lint("--fix", status=0)
    assert project.read("k.cuh") == fixed()


@pytest.mark.parametrize("named", [[], ["reads.cu"], ["k.cuh"]])
def test_a_header_is_not_fixed_unless_every_includer_agrees(project, named):
    header = "__global__ void apply(int *out, int *in) { *out = load(in); }\n"
    project.write(
        {
            "k.cuh": header,
            "reads.cu": '__device__ int load(const int *p) { return *p; }\n#include "k.cuh"\n',
            "writes.cu": '__device__ int load(int *p) { return ++*p; }\n#include "k.cuh"\n',
        }
    )
    assert project.lint("--fix", *named).findings == [f"k.cuh:1:{CONST}"]
    assert project.read("k.cuh") == header


@pytest.mark.parametrize("named", [[], ["a.cu"]])
def test_a_kernel_that_another_file_declares_is_not_changed(project, named):
    project.write({"a.cu": kernel(), "b.cu": "__global__ void copy(int *, int *);\n"})
    project.lint("--fix", *named)
    assert project.read("a.cu") == kernel()


def test_two_programs_may_each_have_a_kernel_of_one_name(project):
    project.write({"a.cu": kernel(), "b.cu": kernel()})
    project.lint("--fix", status=0)
    assert project.read("a.cu") == project.read("b.cu") == fixed()


def test_no_fix_rests_on_a_broken_function(project):
    text = (
        "__device__ int load(int *p) { p[0] = = 1; return *p; }\n"
        "__global__ void caller(int *out, int *in) { *out = load(in); }\n"
        "__global__ void broken(int *out, int *in) { in[0] = = 1; *out = *in; }\n"
    )
    project.write({"a.cu": text + kernel()})
    run = project.lint("--fix", status=2)
    assert f"a.cu:3:{CONST}" not in run.findings
    assert project.read("a.cu") == text + fixed()


def test_a_missing_header_stops_every_fix(project):
    text = '#include "gone.h"\n' + kernel()
    project.write({"a.cu": text})
    project.lint("--fix", "--allow-parse-errors")
    assert project.read("a.cu") == text


def test_a_read_only_file_is_left_alone(project):
    project.write({"a.cu": kernel(), "b.cu": kernel()})
    (project.root / "a.cu").chmod(0o444)
    assert "read-only" in project.lint("--fix", status=2).err
    assert (project.read("a.cu"), project.read("b.cu")) == (kernel(), fixed())


def test_a_failed_write_leaves_the_source_whole(project):
    text = kernel() + "// padding\n" * 500
    project.write({"a.cu": text})

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert (
        "cannot write"
        in project.lint("--fix", status=2, preexec_fn=limit_file_size).err
    )
    assert project.read("a.cu") == text
    assert [path.name for path in project.root.iterdir()] == ["a.cu"]


def test_a_diff_applies_and_changes_nothing_itself(project):
    def source(make):
        return make("a") + make("b") + "\n" * 9 + make("c").rstrip()

    project.write({"my src/a.cu": source(kernel)})
    patch = project.lint("--diff").out
    assert project.read("my src/a.cu") == source(kernel)
    project.run("git", "apply", input=patch)
    assert project.read("my src/a.cu") == source(fixed)


def test_export_fixes(project):
    project.write({"a.cu": kernel()})
    project.lint("--export-fixes=fixes.yaml")
    assert "ReplacementText: 'const '" in project.read("fixes.yaml")


def test_the_fix_on_a_note_needs_fix_notes(project):
    text = (
        "__device__ void put(int *__restrict__ to, const int *__restrict__ from) { *to = *from; }\n"
        "__global__ void twice(int *p) { put(p, p); }\n"
    )
    project.write({"a.cu": text})
    project.lint("--fix")
    assert project.read("a.cu") == text
    project.lint("--fix-notes", status=0)
    assert project.read("a.cu").count("__restrict__") < 2


def test_a_diff_from_the_build_folder_applies_at_the_top(project):
    project.write({"src/a\tb.cu": kernel()})
    project.database([("src/a\tb.cu", "nvcc")])
    project.commit()
    patch = project.lint("--diff", cwd=project.root / "build").out
    project.run("git", "apply", input=patch)
    assert project.read("src/a\tb.cu") == fixed()
