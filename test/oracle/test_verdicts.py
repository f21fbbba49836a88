"""Holds the verdicts to native runs of random programs, and to each other."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from programs import LARGEST, SHARED_CODE, Spelling, as_cuda, as_native, generate

SEEDS = range(int(os.environ.get("SEEDS", "1")))
CHECKS = "shared-race global-race divergent-barrier divergent-warp-sync uninitialized-shared out-of-bounds"


def native_verdicts(programs, folder):
    calls = "".join(
        f'native::judge("{p.name}", {p.name}::run, {LARGEST});\n' for p in programs
    )
    code = as_native(SHARED_CODE + "".join(p.native() for p in programs))
    source = folder / "native.cpp"
    source.write_text(f'#include "Native.h"\n{code}int main() {{\n{calls}}}\n')
    program = folder / "native"
    subprocess.run(
        [
            "g++",
            "-std=c++17",
            "-O1",
            "-w",
            f"-I{Path(__file__).parent}",
            source,
            "-o",
            program,
        ],
        check=True,
    )
    output = subprocess.run([program], capture_output=True, text=True, check=True)
    return dict(line.split(" ", 1) for line in output.stdout.splitlines())


def lint(programs, spelling, folder):
    """For each program: its kernel's verdicts, and the checks that report it."""
    folder.mkdir()
    for each in programs:
        (folder / f"{each.name}.cu").write_text(
            as_cuda(SHARED_CODE + each.cuda(spelling))
        )
    checks = "--checks=-*," + ",".join(f"cuda-{name}" for name in CHECKS.split())
    command = [
        os.environ["CUDA_TIDY"],
        "--no-link",
        checks,
        "--output-format=json",
        ".",
    ]
    run = subprocess.run(
        [*command, "--", "-std=c++17", "-arch=sm_90"],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    report = json.loads(run.stdout)
    assert report["failures"] == []
    return {
        Path(kernel["file"]).stem: (
            kernel["verdicts"],
            {
                each["check"]
                for each in report["findings"]
                if each["file"] == kernel["file"]
            },
        )
        for kernel in report["kernels"]
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_false_and_nothing_is_silent(seed, tmp_path):
    programs = generate(seed, 150)
    truth = native_verdicts(programs, tmp_path)
    programs = [each for each in programs if truth[each.name] != "debatable"]
    results = lint(programs, Spelling(), tmp_path / "cuda")
    assert len(results) == len(programs)
    outcomes, wrong = Counter(), {}
    for name, (verdicts, checks) in results.items():
        is_open = "undecided" in verdicts.values()
        outcome = "reported" if checks else "undecided" if is_open else "clean"
        outcomes[truth[name], outcome] += 1
        if outcome == ("reported" if truth[name] == "correct" else "clean"):
            wrong[name] = truth[name], checks
    print(seed, sorted(outcomes.items()))
    assert wrong == {}
    assert outcomes["correct", "clean"] >= 20 and outcomes["race", "reported"] >= 20
    undecided = sum(n for (_, outcome), n in outcomes.items() if outcome == "undecided")
    assert undecided <= len(programs) // 50


@pytest.mark.parametrize("seed", SEEDS)
def test_a_spelling_changes_no_verdict(seed, tmp_path):
    programs = generate(f"spelling {seed}", 40)
    plain = lint(programs, Spelling(), tmp_path / "plain")
    assert {bool(checks) for _, checks in plain.values()} == {False, True}
    for change in Spelling.__dataclass_fields__:
        assert lint(programs, Spelling(**{change: True}), tmp_path / change) == plain, (
            change
        )
