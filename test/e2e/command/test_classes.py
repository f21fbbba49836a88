"""A finding's class: where it shows, and what it decides."""

import json
import re

import pytest
from project import CLASSES, ONE_OF_EACH


@pytest.fixture
def lint(project):
    project.write(ONE_OF_EACH)
    return project.lint


def test_lines_keep_clangs_format(lint):
    pattern = r"^(\w+)\.cu:\d+:\d+: warning: .* \((\w+)\) \[cuda-[a-z-]+\]$"
    assert re.findall(pattern, lint().out, re.M) == [(c, c) for c in sorted(CLASSES)]


def test_the_line_format_has_the_warnings_alone(lint):
    warnings = [line for line in lint().out.splitlines() if ": warning: " in line]
    assert lint("--output-format=line").out.splitlines() == warnings


def test_the_summary_counts_by_class_and_check(lint):
    assert lint().err.splitlines()[-5:-1] == [
        "cuda-tidy: 3 kernels: 1 with faults, 2 conditional",
        "cuda-tidy: fault: 1 divergent-barrier",
        "cuda-tidy: hazard: 1 restrict-aliasing",
        "cuda-tidy: advice: 1 const-parameter",
    ]


def test_only_findings_have_the_full_name_of_a_check(lint):
    """Scripts count findings with `cuda-tidy 2>&1 | grep -c NAME`."""
    run = lint()
    assert (run.out + run.err).count("cuda-divergent-barrier") == 1


def test_each_format_has_its_level(lint):
    def report(form):
        return lint(f"--output-format={form}").out

    # Reports go by file name: advice, fault, hazard.
    found = json.loads(report("json"))["findings"]
    assert [each["class"] for each in found] == ["advice", "fault", "hazard"]
    assert {each["severity"] for each in found} == {"warning"}
    found = json.loads(report("sarif"))["runs"][0]["results"]
    assert [each["level"] for each in found] == ["note", "error", "warning"]
    found = json.loads(report("gitlab"))
    assert [each["severity"] for each in found] == ["minor", "critical", "major"]
    levels = re.findall(r"^::(\w+)", report("github"), re.M)
    assert levels == ["notice", "error", "warning"]


@pytest.mark.parametrize("mildest", CLASSES)
def test_show_chooses_what_is_printed_and_not_the_exit_code(lint, mildest):
    shown = CLASSES[: CLASSES.index(mildest) + 1]
    run = lint(f"--show={mildest}")
    assert {each.split(".")[0] for each in run.findings} == set(shown)
    assert ("not shown" in run.err) == (mildest != "advice")
    assert "1 const-parameter" in lint(f"--show={mildest}", "advice.cu").err


@pytest.mark.parametrize("mildest", CLASSES)
@pytest.mark.parametrize("found", CLASSES)
def test_fail_on_chooses_the_exit_code_and_not_what_is_printed(lint, mildest, found):
    fails = CLASSES.index(found) <= CLASSES.index(mildest)
    assert lint(f"--fail-on={mildest}", f"{found}.cu", status=int(fails)).findings


def test_neither_hides_a_file_that_was_not_analysed(project):
    project.write({"a.cu": '#include "absent.h"\n'})
    assert "absent.h" in project.lint("--show=fault", "--fail-on=fault", status=2).out


def test_an_unknown_class_is_an_error(lint):
    assert "'bug'" in lint("--fail-on=bug", status=2).err


def test_a_race_that_often_works_is_a_hazard(project):
    def race(distance):
        source = f"""\
__global__ void swap(int *out) {{
  __shared__ int cell[64];
  cell[threadIdx.x] = out[threadIdx.x];
  out[threadIdx.x] = cell[threadIdx.x ^ {distance}];
}}
void start(int *out) {{ swap<<<1, 64>>>(out); }}
"""
        project.write({"a.cu": source})
        [found] = json.loads(project.lint("--output-format=json").out)["findings"]
        return found["class"]

    assert (race(1), race(32)) == ("hazard", "fault")


def test_the_list_of_checks_has_their_classes(project):
    listed = project.lint("--list-checks", status=0).out
    assert re.search(r"^cuda-shared-race +on +fault ", listed, re.M)
    assert re.search(r"^cuda-barrier-after-return +off +hazard ", listed, re.M)
