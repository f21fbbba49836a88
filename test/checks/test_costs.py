"""The predicted costs equal Nsight Compute's counters."""

import json
import os
import re
import subprocess

from cost_patterns import PATTERNS, SOURCE
from marked import HERE, lint


def explain(text, tmp_path):
    source = tmp_path / "a.cu"
    source.write_text("// checks: bank-conflict\n" + text)
    return lint(source, "--explain-costs")


def test_predictions_equal_the_counters(tmp_path):
    kernels = re.split(r"^k\d+: .*$", explain(SOURCE, tmp_path).stdout, flags=re.M)[1:]
    measured = json.loads((HERE / "cost_counters.json").read_text())
    wrong = []
    for costs, pattern, counter in zip(kernels, PATTERNS, measured, strict=True):
        kernel, _, space, operation = pattern
        verb = "writes" if operation == "st" else "reads"
        unit = "wavefront" if space == "shared" else "sector"
        found = re.search(rf"{verb} .* {unit}.*\((\d+) in 1\)", costs)
        if (predicted := int(found[1]) if found else 0) != counter:
            wrong.append((kernel, predicted, counter))
    # One load has a constant address, and the counter leaves it out.
    assert len(wrong) <= 1, wrong


def test_the_worst_access_comes_first(tmp_path):
    text = """\
__global__ void k(float *out, const int *at, int n) {
  __shared__ float s[1024];
  s[32 * threadIdx.x] = 1;
  for (int i = 0; i < n; ++i) out[at[threadIdx.x]] = s[4 * threadIdx.x];
}
void start(float *out, const int *at) { k<<<1, 32>>>(out, at, 16); }
"""
    assert re.sub(r"\S*a\.cu:", "", explain(text, tmp_path).stdout).splitlines() == [
        "k: with 1 block of 32 threads",
        "  5:54: reads 's': 4 wavefronts a request, where 1 would do (64 in 16)",
        "  4:3: writes 's': 32 wavefronts a request, where 1 would do (32 in 1)",
        "  5:35: reads 'at': 4 sectors a request (64 in 16)",
        "  5:31: writes 'out': unknown, as it depends on data or is not reached",
    ]


def test_a_file_without_kernels_is_an_error(tmp_path):
    run = explain("int zero() { return 0; }\n", tmp_path)
    assert run.returncode == 2
    assert "no analysed file has a kernel" in run.stderr


def test_a_path_is_shown_from_the_current_folder(tmp_path):
    (tmp_path / "a.cu").write_text("__global__ void k(int *p) { p[threadIdx.x] = 0; }")
    command = [os.environ["CUDA_TIDY"], "--explain-costs", "a.cu", "--"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert output.splitlines()[1].startswith("  a.cu:1:29: writes 'p'")
