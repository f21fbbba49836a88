"""Every reproducer of the marked files compiles and links, with its probes."""

import json
import os
import subprocess

import pytest
from marked import SOURCES, lint_all

START = "void repro::scenario() {\n"


@pytest.fixture(scope="module")
def reproducers(tmp_path_factory):
    """For each marked file, the folders of its findings."""
    root = tmp_path_factory.mktemp("reproduced")
    lint_all(root, options=["--reproduce=all"])
    folders = sorted((root / "all").iterdir())
    assert len(folders) > 250
    return {
        source: [each for each in folders if each.name.startswith(source.name + "-")]
        for source in SOURCES
    }


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_they_build(source, reproducers):
    """One program holds all of a file's scenarios, to save the compiler's time."""
    if not reproducers[source]:
        pytest.skip("no run shows a finding of this file")
    folder = reproducers[source][0]
    parts = [
        (each / "reproducer.cu").read_text().split(START)
        for each in reproducers[source]
    ]
    bodies = "".join("{\n" + body for _, body in parts)
    (folder / "reproducer.cu").write_text(parts[0][0] + START + bodies + "}\n")
    # The probes go to the lines of all findings, and into every kernel.
    scenarios = [
        json.loads((each / "scenario.json").read_text()) for each in reproducers[source]
    ]
    threads = [thread for each in scenarios for thread in each["threads"]]
    (folder / "scenario.json").write_text(
        json.dumps(scenarios[0] | {"threads": threads, "kernel": "_"})
    )
    run = subprocess.run(
        [folder / "run.sh"],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert run.stdout == "CANNOT RUN: there is no GPU\n", run.stdout + run.stderr
