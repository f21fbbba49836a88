"""Lints the toolkit's CUB and Thrust as if they were the project's code."""

import json
import shutil
from pathlib import Path

SOURCE = """\
#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

__global__ void sortTile(int *keys) {
  using Sort = cub::BlockRadixSort<int, 128, 1>;
  __shared__ Sort::TempStorage storage;
  int own[1] = {keys[threadIdx.x]};
  Sort(storage).Sort(own);
  keys[threadIdx.x] = own[0];
}

void run(thrust::device_vector<int> &keys, void *scratch, size_t bytes, int *in, int *out) {
  thrust::sort(keys.begin(), keys.end());
  cub::DeviceReduce::Sum(scratch, bytes, in, out, 100);
  cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, 100);
}
"""
# CCCL has no known bug of these kinds, so a finding would be a false alarm.
BUGS = ("restrict-aliasing", "divergent-barrier", "divergent-group", "shared-race")
PLANTED = """
template <class T> __global__ void planted(T *p) { if (threadIdx.x) __syncthreads(); *p = 0; }
"""


def test_cub_and_thrust(project):
    project.write({"a.cu": SOURCE})
    project.lint("--export-compile-commands=out", status=0)
    arguments = json.loads(project.read("out/compile_commands.json"))[0]["arguments"]
    cccl = next(Path(each) for each in arguments if Path(each, "cub").is_dir())
    for library in ("cub", "thrust"):
        shutil.copytree(cccl / library, project.root / "vendor" / library)
    header = "vendor/cub/block/block_radix_sort.cuh"
    project.write({header: project.read(header) + PLANTED})
    project.write({"a.cu": SOURCE + "template __global__ void planted(int *);\n"})

    flags = ["a.cu", "--", "-arch=sm_80", "-Ivendor", "-D_CCCL_NO_SYSTEM_HEADER"]
    run = project.lint(*flags)
    line = project.read(header).count("\n")
    bugs = [each for each in run.findings if each.endswith(BUGS)]
    assert bugs == [f"{header}:{line}:cuda-divergent-barrier"]
    assert run.out == project.lint("--no-shortcuts", *flags).out
