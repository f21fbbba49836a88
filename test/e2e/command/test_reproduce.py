"""--reproduce, and the scenarios in JSON and SARIF."""

import json
import os
from pathlib import Path

import pytest
from project import ONE_OF_EACH, build

TWINS = Path(__file__).with_name("twins.cu").read_text()
SCATTER = """\
struct Rows { const int *starts; int count; };
template <class T> static __global__ void scatter(Rows rows, T *out) {
  __shared__ T tile[64];
  tile[threadIdx.x] = rows.count;
  out[threadIdx.x] = tile[63 - threadIdx.x];
}
void start(const int *starts, float *out) { scatter<<<1, 64>>>({starts, 5}, out); }
"""
STORES = """\
__device__ void put(float *to, float value) { *to = value; }
__global__ void fill(float *out) {
  put(out + threadIdx.x / 2, threadIdx.x);
}
void start(float *out) { fill<<<1, 64>>>(out); }
"""


def run_script(project, folder, **variables):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""} | variables
    return project.run(project.root / folder / "run.sh", status=2, env=environment).out


def only_finding(project):
    report = project.lint("--show=hazard", "--output-format=json").out
    [finding] = json.loads(report)["findings"]
    return finding


def test_the_scenario_in_json_and_sarif(project):
    project.write({"a.cu": SCATTER})
    scenario = only_finding(project)["scenario"]
    assert (scenario["kernel"], scenario["fault"]) == ("scatter<float>", "shared race")
    assert (scenario["grid"], scenario["block"]) == ([1, 1, 1], [64, 1, 1])
    assert scenario["shared_bytes"] == 0 and scenario["arguments"]["rows.count"] == 5
    writer, reader = scenario["threads"]
    assert (writer["does"], reader["does"]) == ("writes", "reads")
    assert reader["lines"] == [{"file": "a.cu", "line": 5}]
    element = scenario["element"]
    assert (element["buffer"], element["space"]) == ("tile", "shared")
    assert element["offset"] / 4 == writer["thread"][0] == 63 - reader["thread"][0]
    [run] = json.loads(project.lint("--show=hazard", "--output-format=sarif").out)[
        "runs"
    ]
    assert run["results"][0]["properties"]["scenario"] == scenario


def test_a_scenario_names_the_loaded_values(project):
    project.write({"twins.cu": TWINS})
    findings = json.loads(project.lint("--output-format=json").out)["findings"]
    [finding] = (each for each in findings if each["function"] == "histogram")
    assert "atomic" in finding["message"]
    scenario = finding["scenario"]
    [keys] = (each["values"] for each in scenario["memory"] if each["buffer"] == "keys")
    assert {each["offset"] for each in keys} == {
        each["thread"][0] for each in scenario["threads"]
    }
    assert {each["value"] for each in keys} == {scenario["element"]["offset"] / 4}
    assert any("keys[" in each["message"] for each in finding["notes"])


def test_each_kernel_of_the_twins_has_a_reproducer_until_it_is_mended(project):
    project.write({"twins.cu": TWINS})
    run = project.lint("--show=hazard", "--reproduce=all")
    assert len(run.findings) == len(os.listdir(project.root / "all"))
    assert "16 kernels: 16 with faults" in run.err
    project.lint("--fail-on=hazard", "--extra-arg=-DMENDED", status=0)


def test_findings_without_a_run_are_counted(project):
    project.write(ONE_OF_EACH)
    said = project.lint("--reproduce=all").err
    assert (
        "reproducers in 'all': 1; faults and hazards that no run of a kernel shows: 1"
        in said
    )
    assert os.listdir(project.root / "all") == ["fault.cu-3-5-divergent-barrier"]


def test_the_folder_builds_with_the_projects_flags_after_a_move(project):
    name = "src/it's $(touch ran) `touch ran`.cu"
    source = '#include "size.h"\nstatic_assert(sizeof TEXT == 15);\nint main() { return 7; }\n'
    project.write({name: source + SCATTER, "in; clude/size.h": ""})
    arguments = ["nvcc", "-Iin; clude", '-DTEXT="$(touch ran) a"', "-c", name]
    entry = {"directory": str(project.root), "file": name, "arguments": arguments}
    project.write({"compile_commands.json": json.dumps([entry])})
    project.lint("--reproduce=all")
    project.root = project.root.rename(project.root.with_name("moved"))
    [folder] = (project.root / "all").iterdir()
    assert run_script(project, folder) == "CANNOT RUN: there is no GPU\n"
    assert not list(project.root.glob("**/ran"))


def test_an_error_of_the_build_is_the_reason(project):
    build(project, {"a.cu": SCATTER})
    project.lint("--reproduce=all")
    project.write({"a.cu": "#error changed since\n"})
    [folder] = (project.root / "all").iterdir()
    last = run_script(project, folder).splitlines()[-1]
    assert last.startswith("CANNOT RUN: it does not build") and "changed since" in last


def test_a_folder_that_cannot_be_written_is_an_error(project):
    project.write({"a.cu": SCATTER, "taken": ""})
    assert "taken" in project.lint("--reproduce=taken", status=2).err


@pytest.mark.parametrize(
    ("code", "status"), [(STORES.splitlines()[0], 0), ("x = 1;", 1)]
)
def test_a_stored_baseline_may_have_the_finding_in_the_helper(project, code, status):
    project.write({"a.cu": STORES})
    assert only_finding(project)["line"] == 3
    entry = {
        "file": "a.cu",
        "check": "cuda-global-race",
        "function": "put",
        "code": code,
        "count": 1,
    }
    project.write({"baseline.json": json.dumps({"version": 1, "findings": [entry]})})
    project.lint("--baseline=baseline.json", status=status)
