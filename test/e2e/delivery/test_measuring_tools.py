"""The measuring tools in tools/."""

import os
import sys

from delivery import CUDA_TIDY, FAULTY, ROOT, run, write, write_database

SOUND = """\
#include "mirror.cuh"
__global__ void reverse(float *__restrict__ out, const float *__restrict__ in);
void start(float *to, float *from) { reverse<<<1, 64>>>(to, from); }
__global__ void reverse(float *__restrict__ out, const float *__restrict__ in) {
  __shared__ float cells[64];
  cells[threadIdx.x] = in[threadIdx.x];
  __syncthreads(); // Not this __syncthreads();
  out[mirror(cg::this_thread_block())] = cells[63 - threadIdx.x];
#ifdef NEVER
  __syncthreads();
#endif
}
"""
HEADER = """\
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__device__ unsigned mirror(const cg::thread_block &block) { return block.thread_rank(); }
"""


def plant(project, *arguments):
    """Returns the output, and the table's cells by kind of fault."""
    tool = ROOT / "tools/plant_faults.py"
    output = run(sys.executable, tool, project, "--program", CUDA_TIDY, *arguments)
    rows = [row.split() for row in output.rpartition("share\n")[2].splitlines()]
    return output, {row[0]: " ".join(row[1:]) for row in rows}


def test_each_kind_of_fault_is_planted_and_found(tmp_path):
    write(tmp_path, {"a.cu": SOUND, "include/mirror.cuh": HEADER})
    write(tmp_path, {"flags.rsp": f"-I{tmp_path}/include"})
    write_database(tmp_path, "--options-file", "flags.rsp")
    assert plant(tmp_path)[1] == {
        "alias-argument": "1 1 0 0 0 100%",
        "strip-const": "1 1 0 0 0 100%",
        "group-by-value": "1 1 0 0 0 100%",
        "wrap-barrier": "2 1 0 0 1 100%",
        "remove-barrier": "2 1 0 0 1 100%",
        "drop-guard": "0 0 0 0 0 -",
        "shrink-array": "1 1 0 0 0 100%",
        "plain-atomic": "0 0 0 0 0 -",
        "drop-wait": "0 0 0 0 0 -",
        "drop-arrive": "0 0 0 0 0 -",
        "drop-fence": "0 0 0 0 0 -",
        "alias-across": "0 0 0 0 0 -",
    }
    assert (tmp_path / "a.cu").read_text() == SOUND


def test_the_steps_of_a_pipeline_are_dropped(tmp_path):
    text = """\
#include <cuda/ptx>
#include <cuda_pipeline.h>
using namespace cuda::ptx;
__global__ void __launch_bounds__(64) twice(const int *in, int *out) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(tile + threadIdx.x, in + threadIdx.x, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  tile[threadIdx.x] *= 2;
  fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) cp_async_bulk(space_global, space_shared, out, tile, 256);
}
"""
    write(tmp_path, {"a.cu": text})
    write_database(tmp_path, "-arch=sm_90")
    kinds = ["drop-wait", "drop-arrive", "drop-fence"]
    found = plant(tmp_path, *(f"--kind={kind}" for kind in kinds))[1]
    assert found == dict.fromkeys(kinds, "1 1 0 0 0 100%")
    assert plant(tmp_path, "--kind=drop-wait", "--files=*.h")[1] == {
        "drop-wait": "0 0 0 0 0 -"
    }


def test_a_guard_is_dropped_and_an_atomic_made_plain(tmp_path):
    text = """\
__global__ void sum(const int *in, int *total, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(total, in[i]);
}
void start(int *total, int n) {
  int *in;
  cudaMalloc(&in, n * sizeof(int));
  sum<<<(n + 63) / 64, 64>>>(in, total, n);
}
"""
    write(tmp_path, {"a.cu": text})
    write_database(tmp_path)
    assert plant(tmp_path, "--kind=drop-guard", "--kind=plain-atomic")[1] == {
        "drop-guard": "1 1 0 0 0 100%",
        "plain-atomic": "1 1 0 0 0 100%",
    }


def test_arguments_are_aliased_across_files(tmp_path):
    layer = """\
void start(float *to, float *from);
void layer(int n, float *in, float *out) { start(out, (float *)in); }
"""
    app = """\
void layer(int n, float *in, float *out);
void app(float *a, float *b) { layer(1, a, b); }
"""
    files = {"a.cu": SOUND, "mirror.cuh": HEADER, "layer.cu": layer, "app.cpp": app}
    write(tmp_path, files)
    write_database(tmp_path)
    assert plant(tmp_path, "--kind=alias-across")[1] == {
        "alias-across": "2 2 0 0 0 100%"
    }


def test_a_miss_is_listed_and_a_fault_that_does_not_parse_is_left_out(tmp_path):
    text = """\
__global__ void hidden(float *out, const float *in) { *out = *in; } // NOLINT
__global__ void needed(float *out, const float *in) { *out = *in; }
void start(float *to, const float *from) { needed<<<1, 1>>>(to, from); }
"""
    write(tmp_path, {"a.cu": text})
    write_database(tmp_path)
    output, table = plant(tmp_path, "--kind=strip-const")
    assert output.startswith("a.cu:1: missed strip-const:")
    assert table == {"strip-const": "2 0 1 1 0 0%"}


def test_two_builds_are_compared(tmp_path):
    old = tmp_path / "old"
    old.write_text(
        f'#!/bin/sh\nexec "{CUDA_TIDY}" --checks=-cuda-const-parameter "$@"\n'
    )
    old.chmod(0o755)
    write(tmp_path, {"a.cu": FAULTY})
    write_database(tmp_path)
    tool = [sys.executable, ROOT / "tools/compare_findings.py", tmp_path / "build"]
    tool += ["--new", CUDA_TIDY]

    assert "a.cu" not in run(*tool, "--old", CUDA_TIDY)
    output = run(*tool, "--old", old, status=1)
    assert output.startswith(f"+ {tmp_path}/a.cu:1:")
    assert output.split()[-5:] == ["cuda-const-parameter", "0", "1", "0", "1"]


def test_the_editor_is_timed_with_and_without_the_checks(tmp_path):
    write(tmp_path, {"a.cu": FAULTY})
    write_database(tmp_path)
    tool = [sys.executable, ROOT / "tools/benchmark_editor.py", tmp_path / "a.cu"]
    output = run(*tool, "--edits=2", "--program", f"{CUDA_TIDY}-clangd")
    rows = [row.split(" | ") for row in output.splitlines()[2:]]
    assert [row[0] for row in rows] == ["| a.cu", "| All"]
    assert rows[0][1:] == rows[1][1:]
    assert (tmp_path / "a.cu").read_text() == FAULTY


def test_the_benchmark_sees_that_the_peer_makes_the_same_finding(tmp_path):
    write(tmp_path, {"a.cu": FAULTY})
    write_database(tmp_path)
    tool = [sys.executable, ROOT / "tools/benchmark.py", tmp_path]
    output = run(
        *tool, "--program", CUDA_TIDY, "--clang-tidy", os.environ["CLANG_TIDY"]
    )
    assert output.endswith("Findings: 1; different for the peer: 0\n")
