"""Whole messages, and the printed trace. `BLESS=1` rewrites the snapshots."""

import json
import os
import re
import subprocess

import pytest
from marked import HERE, copy, expected, found, lint


def check_snapshot(name, text):
    snapshot = HERE / "snapshots" / f"{name}.txt"
    if os.environ.get("BLESS"):
        snapshot.write_text(text)
    assert text == snapshot.read_text()


@pytest.mark.parametrize(
    "name",
    [
        "launch-contexts",
        "warp-effects",
        "whole-grid",
        "barrier-count",
        "dependent-launch",
        "shared-race-libraries",
        "shared-race-roles",
    ],
)
def test_messages(name, tmp_path):
    output = lint(copy(HERE / f"{name}.cu", tmp_path)).stdout
    lines = re.findall(r"\.cu:(\d+:\d+: (?:warning|note): .*\n)", output)
    check_snapshot(name, "".join(lines))


def test_trace(tmp_path):
    run = lint(copy(HERE / "launch-contexts.cu", tmp_path), "--dump-trace=rows_fit")
    assert run.returncode == 0, run.stderr
    check_snapshot("trace", run.stdout)


def test_trace_of_an_unknown_function(tmp_path):
    run = lint(copy(HERE / "launch-contexts.cu", tmp_path), "--dump-trace=rows_fat")
    assert run.returncode == 2
    assert "no analysed file defines 'rows_fat'" in run.stderr


def test_baseline_entry_in_a_helper_accepts_its_callers(tmp_path):
    """Version 0.1.0 reports in the helper, so its baselines name that line."""
    source = copy(HERE / "warp-effects.cu", tmp_path)
    entry = {
        "file": source.name,
        "check": "cuda-divergent-warp-sync",
        "function": "neighbour",
        "code": "__device__ int neighbour(int value)"
        "{return __shfl_xor_sync(~0u,value,1);}",
        "count": 1,
    }
    baseline = tmp_path / "baseline.json"
    baseline.write_text(json.dumps({"version": 1, "findings": [entry]}))
    left = found(lint(source, f"--baseline={baseline}").stdout)
    lines = source.read_text().splitlines()
    accepted = [lines[number - 1] for number, _ in expected(source) - left]
    assert len(accepted) == 2
    assert all("neighbour(" in line for line in accepted)


@pytest.mark.parametrize("architectures", [[75], [80], [90], [75, 90], [80, 90]])
def test_a_block_with_scratch_deadlocks_only_where_it_has_a_barrier(
    architectures, tmp_path
):
    targets = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in architectures]
    source = tmp_path / "a.cu"
    source.write_text(f"""\
// checks: divergent-group
// flags: {" ".join(targets)}
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__global__ void mark(int *out) {{
  __shared__ cg::block_tile_memory<128> scratch;
  if (threadIdx.x < 64)
    out[cg::this_thread_block(scratch).thread_rank()] = 1;
}}
void start(int *out) {{ mark<<<1, 128>>>(out); }}
""")
    nvcc = ["nvcc", "-ptx", targets[0], source, "-o", "-"]
    waits = "barrier.sync" in subprocess.check_output(nvcc, text=True)
    assert waits == (architectures[0] < 80)
    warning = lint(source).stdout.splitlines()[0]
    assert ("can deadlock" in warning) == waits
    assert ("(fault)" if waits else "(advice)") in warning
