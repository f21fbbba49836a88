"""The output formats, baselines and workflows, as a CI job uses them."""

import json
from urllib.parse import unquote

import pytest
from delivery import (
    ALIASED,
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
    assert lines[0].startswith("::warning file=src/a b%2Cc%3A%3Ad.cu,line=1,")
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


@pytest.mark.parametrize(
    ("name", "schema"),
    [("github.yml", "github-workflows"), ("gitlab.yml", "gitlab-ci")],
)
def test_the_workflows_meet_their_schemas(name, schema):
    run("check-jsonschema", "--builtin-schema", schema, ROOT / "examples/ci" / name)
