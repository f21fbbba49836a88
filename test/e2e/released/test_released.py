"""What was written against a release keeps working. Each folder holds one release's
options and checks, and a baseline that it wrote for the sources beside it."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "release"))


def lint(folder, *arguments):
    command = [os.environ["CUDA_TIDY"], *arguments, "--", "-std=c++17", "-arch=sm_90"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def words(path):
    return set(path.read_text().split())


def test_every_option_is_there(release):
    listed = re.findall(r"^ +(-[\w-]+)", lint(release, "--help").stdout, re.M)
    assert words(release / "options.txt") <= set(listed)


def test_every_check_is_there_and_none_is_turned_off(release):
    listed = lint(release, "--list-checks").stdout
    for state, name in (("on", "default"), ("(?:on|off)", "optional")):
        checks = set(re.findall(rf"^(\S+) +{state} ", listed, re.M))
        assert words(release / f"{name}-checks.txt") <= checks


def test_every_check_option_keeps_its_default(release):
    dumped = lint(release, "--checks=cuda-*", "--dump-config").stdout
    for stored in release.glob("check-options.txt"):
        options = set(stored.read_text().splitlines())
        assert options <= {line.strip() for line in dumped.splitlines()}


def test_the_baseline_accepts_what_it_accepted(release):
    checks = "--checks=-*," + ",".join(words(release / "default-checks.txt"))
    assert lint(release, checks).returncode == 1
    run = lint(release, checks, "--baseline=baseline.json")
    assert (run.returncode, run.stdout) == (0, "")


def test_json_keeps_its_fields(release):
    report = json.loads(lint(release, "--output-format=json").stdout)
    assert report["version"] == 1 and report["failures"] == [] and report["root"]
    message = {"file", "line", "column", "message", "fix"}
    for finding in report["findings"]:
        assert message | {"check", "severity", "function", "fingerprint"} <= set(
            finding
        )
        assert all(message <= set(note) for note in finding["notes"])
