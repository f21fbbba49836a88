"""The output formats, baselines and workflows, as a CI job uses them."""

import json
import os
from urllib.parse import unquote

import pytest
from action import run_action
from delivery import (
    ALIASED,
    BUILD,
    CUDA_TIDY,
    FAULTY,
    MENDED,
    ROOT,
    commit_all,
    run,
    write,
    write_database,
)
from lsp import apply_edits

ODD_NAME = "src/a b,c::d.cu"


@pytest.fixture
def project(tmp_path):
    write(tmp_path, {ODD_NAME: "/* é */ " + FAULTY, "src/alias.cu": ALIASED})
    commit_all(tmp_path)
    write_database(tmp_path)
    return tmp_path


def report(project, form, status=1):
    """Runs below the top, as paths are relative to the checkout anyway."""
    return run(CUDA_TIDY, f"--output-format={form}", cwd=project / "src", status=status)


def sarif_run(project, status=1):
    log = json.loads(report(project, "sarif", status))
    assert log["version"] == "2.1.0"
    return log["runs"][0]


def test_sarif_has_what_code_scanning_requires(project):
    log = sarif_run(project)
    rules = log["tool"]["driver"]["rules"]
    for rule in rules:
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["shortDescription"]["text"]
        page = ROOT / "docs/checks" / f"{rule['id']}.md"
        assert rule["help"]["markdown"] == page.read_text()
    constant, aliasing = log["results"]
    assert rules[constant["ruleIndex"]]["id"] == constant["ruleId"]
    place = constant["locations"][0]["physicalLocation"]
    assert unquote(place["artifactLocation"]["uri"]) == ODD_NAME
    assert aliasing["relatedLocations"][0]["message"]["text"]
    assert log["invocations"][0]["executionSuccessful"]


def test_a_sarif_fix_mends_the_file(project):
    [change] = sarif_run(project)["results"][0]["fixes"][0]["artifactChanges"]
    edits = [
        {
            "newText": each["insertedContent"]["text"],
            "range": {
                end: {
                    "line": each["deletedRegion"][f"{end}Line"] - 1,
                    "character": each["deletedRegion"][f"{end}Column"] - 1,
                }
                for end in ("start", "end")
            },
        }
        for each in change["replacements"]
    ]
    assert apply_edits((project / ODD_NAME).read_text(), edits) == "/* é */ " + MENDED


def test_fingerprints_and_baselines_outlast_moved_lines(project):
    def fingerprints():
        return [each["partialFingerprints"] for each in sarif_run(project)["results"]]

    before = fingerprints()
    run(CUDA_TIDY, "--write-baseline=accepted.json", cwd=project)
    write(project, {"src/alias.cu": "// New.\n\n" + ALIASED})
    assert fingerprints() == before
    assert run(CUDA_TIDY, "--baseline=accepted.json", cwd=project) == ""

    write(project, {"src/alias.cu": FAULTY + ALIASED})
    output = run(
        CUDA_TIDY, "--baseline=../accepted.json", cwd=project / "src", status=1
    )
    assert output.count("warning:") == 1


def test_annotations_name_files_relative_to_the_checkout(project):
    lines = report(project, "github").splitlines()
    assert len(lines) == 2
    assert lines[0].startswith("::notice file=src/a b%2Cc%3A%3Ad.cu,line=1,")
    issues = json.loads(report(project, "gitlab"))
    assert [each["location"] for each in issues] == [
        {"path": ODD_NAME, "lines": {"begin": 1}},
        {"path": "src/alias.cu", "lines": {"begin": 4}},
    ]


def test_a_file_that_does_not_parse_is_in_the_report(project):
    write(project, {"src/alias.cu": '#include "absent.h"\n'})
    assert not sarif_run(project, status=2)["invocations"][0]["executionSuccessful"]
    failures = json.loads(report(project, "json", status=2))["failures"]
    assert [each["file"] for each in failures] == ["src/alias.cu"]


@pytest.mark.parametrize(("fail_on", "status"), [("fault", 0), ("hazard", 1)])
def test_the_action_annotates_and_writes_sarif(
    project, tmp_path_factory, fail_on, status
):
    inputs = {
        "fail-on": fail_on,
        "args": "--strict\n  alias.cu",
        "sarif-file": "found $(it).sarif",
        "working-directory": "src",
    }
    env = {**os.environ, "PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"}
    output = run_action(project, tmp_path_factory.mktemp("runner"), env, inputs, status)
    assert output.startswith("::warning file=src/alias.cu,")
    log = json.loads((project / "src/found $(it).sarif").read_text())
    assert len(log["runs"][0]["results"]) == 1


@pytest.mark.parametrize(
    ("name", "schema"),
    [
        ("examples/ci/github.yml", "github-workflows"),
        ("examples/ci/gitlab.yml", "gitlab-ci"),
        (".github/workflows/release.yml", "github-workflows"),
        ("action.yml", "github-actions"),
    ],
)
def test_the_workflows_meet_their_schemas(name, schema):
    run("check-jsonschema", "--builtin-schema", schema, ROOT / name)
