"""Each .cu file here is code that nvcc accepts and plain Clang does not."""

import os
import subprocess
from pathlib import Path

import pytest
from nvcc import assert_compiles

CASES = sorted(Path(__file__).parent.glob("*.cu"))
FLAGS = ["-std=c++17", "-arch=sm_90a", "-rdc=true", "--extended-lambda"]
# Finding this fault at the end of a file shows that the analysis got there.
FAULT = """
__device__ void put(int *__restrict__ to, const int *__restrict__ from) { *to = *from + 1; }
__global__ void planted(int *p) { put(p, p); }
"""


@pytest.fixture(scope="module", params=["--passes=needed", "--no-shortcuts"])
def linted(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dialect")
    for case in CASES:
        (folder / case.name).write_text(case.read_text() + FAULT)
    command = [os.environ["CUDA_TIDY"], "--checks=-*,cuda-restrict-aliasing"]
    return subprocess.run(
        [*command, request.param, "--", *FLAGS],
        cwd=folder,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_the_fault_after_it_is_found(linted, case):
    last = (case.read_text() + FAULT).count("\n")
    warnings = [line for line in linted.stdout.splitlines() if ": warning: " in line]
    assert any(line.startswith(f"{case.name}:{last}:") for line in warnings)


def test_there_is_no_parse_error(linted):
    assert linted.returncode == 1, linted.stderr


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_nvcc_accepts_it(case):
    assert_compiles(case, ["-c", *FLAGS])
