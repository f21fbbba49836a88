"""The table of collectives agrees with the PTX that nvcc makes for its entries."""

import os
import re
import subprocess

import pytest

HEADERS = """
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_shuffle.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_exchange.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda_pipeline.h>
#include <mma.h>
namespace cg = cooperative_groups;
using namespace nvcuda;
struct Less { __device__ bool operator()(int a, int b) const { return a < b; } };
"""
TILE = "auto tile = cg::tiled_partition<16>(cg::this_thread_block());"


def cub(name, call):
    return f"using P = cub::{name}; __shared__ P::TempStorage s; P(s).{call};"


ENTRIES = [
    "__syncthreads();",
    *(f"v[0] = __syncthreads_{how}(v[0]);" for how in ["and", "or", "count"]),
    "__barrier_sync(1);",
    "__syncwarp();",
    *(
        f"v[0] = __shfl{how}_sync(~0u, v[0], 1);"
        for how in ["", "_up", "_down", "_xor"]
    ),
    *(
        f"v[0] = __{how}_sync(~0u, v[0]);"
        for how in ["all", "any", "uni", "ballot", "match_any", "reduce_add"]
    ),
    "v[0] = __match_all_sync(~0u, v[0], v + 1);",
    *(f"__threadfence{scope}();" for scope in ["", "_block", "_system"]),
    "__pipeline_commit();",
    "__pipeline_wait_prior(1);",
    "cudaGridDependencySynchronize();",
    "cg::this_thread_block().sync();",
    "cg::sync(cg::this_grid());",
    "cg::this_cluster().sync();",
    "auto b = cg::this_thread_block(); b.barrier_wait(b.barrier_arrive());",
    "v[0] = cg::this_thread_block().thread_rank();",
    TILE + "v[0] = tile.thread_rank();",
    TILE + "tile.sync();",
    *(
        TILE + f"v[0] = tile.shfl{how}(v[0], 1);"
        for how in ["", "_up", "_down", "_xor"]
    ),
    *(
        TILE + f"v[0] = tile.{how}(v[0]);"
        for how in ["any", "all", "ballot", "match_any"]
    ),
    TILE + "v[0] = cg::reduce(tile, v[0], cg::plus<int>());",
    TILE + "v[0] = cg::inclusive_scan(tile, v[0]);",
    TILE + "v[0] = cg::binary_partition(tile, v[0]).size();",
    cub("BlockReduce<int, 128>", "Sum(v[0])"),
    cub("BlockScan<int, 128>", "InclusiveSum(v, v)"),
    cub("BlockRadixSort<int, 128, 2>", "Sort(v)"),
    cub("BlockMergeSort<int, 128, 2>", "Sort(v, Less())"),
    cub("BlockShuffle<int, 128>", "Offset(v[0], v[1])"),
    cub("BlockDiscontinuity<int, 128>", "FlagHeads(w, v, Less())"),
    cub("BlockAdjacentDifference<int, 128>", "SubtractLeft(v, w, Less())"),
    *(
        cub("BlockExchange<int, 128, 2>", f"{how}(v, w)")
        for how in [
            "BlockedToStriped",
            "StripedToBlocked",
            "BlockedToWarpStriped",
            "WarpStripedToBlocked",
        ]
    ),
    cub("BlockExchange<int, 128, 2, true>", "BlockedToWarpStriped(v, w)"),
    *(
        cub(
            f"Block{kind}<int, 128, 2, cub::BLOCK_{kind.upper()}_{how}>",
            f"{kind}(p, v)",
        )
        for kind in ["Load", "Store"]
        for how in [
            "DIRECT",
            "STRIPED",
            "VECTORIZE",
            "TRANSPOSE",
            "WARP_TRANSPOSE",
            "WARP_TRANSPOSE_TIMESLICED",
        ]
    ),
    *(
        cub(f"BlockHistogram<int, 128, 2, 64, cub::BLOCK_HISTO_{how}>", call)
        for how in ["SORT", "ATOMIC"]
        for call in ["InitHistogram(p)", "Composite(v, p)", "Histogram(v, p)"]
    ),
    cub("WarpReduce<int>", "Sum(v[0])"),
    cub("WarpScan<int>", "InclusiveSum(v[0], v[1])"),
    cub("WarpExchange<int, 2>", "BlockedToStriped(v, w)"),
    cub("WarpMergeSort<int, 2>", "Sort(v, Less())"),
    "wmma::fragment<wmma::accumulator, 16, 16, 16, int> f;"
    "wmma::load_matrix_sync(f, p, 16, wmma::mem_row_major); v[0] = f.x[0];",
]
# What the PTX must hold for an operation of the table.
INSTRUCTIONS = {
    "barrier": r"bar(rier)?\.",
    "shuffle": r"shfl\.sync\.idx",
    "shuffle-up": r"shfl\.sync\.up",
    "shuffle-down": r"shfl\.sync\.down",
    "shuffle-xor": r"shfl\.sync\.bfly",
    "vote": r"(vote|match|redux)\.",
    "fence": r"membar|fence\.",
    "copy-commit": r"cp\.async\.commit_group",
    "copy-wait": r"cp\.async\.wait_group",
    "dependency-wait": r"griddepcontrol\.wait",
}
WAITS_FOR_BLOCK = r"\b(bar|barrier)(\.cta)?\.(sync|red)|barrier\.cluster\.wait"
WAITS_FOR_WARP = r"bar\.warp\.sync|(shfl|vote|redux)\.sync|match\.|\.sync\.aligned"
WAITS_FOR_NOBODY = {"creation", "fence", "copy-commit", "copy-wait", "dependency-wait"}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """For each entry, its PTX and the operations in its trace."""
    source = tmp_path_factory.mktemp("effects") / "entries.cu"
    source.write_text(
        HEADERS
        + "".join(
            f"namespace entry{number}_ {{ __global__ void probe(int *p) {{"
            "int v[2] = {p[threadIdx.x], p[threadIdx.x + 128]}, w[2] = {};"
            f"{code} p[threadIdx.x] = v[0] + v[1] + w[0] + w[1]; }} }}\n"
            for number, code in enumerate(ENTRIES)
        )
    )
    flags = ["-std=c++17", "-arch=sm_90"]
    subprocess.run(["nvcc", *flags, "-ptx", source], cwd=source.parent, check=True)
    traces = subprocess.check_output(
        [os.environ["CUDA_TIDY"], "--dump-trace=probe", source, "--", *flags], text=True
    )

    def by_entry(pattern, text):
        parts = re.split(pattern, text)[1:]
        return dict(zip(map(int, parts[::2]), parts[1::2], strict=True))

    ptx = by_entry(r"\.entry \w*entry(\d+)_", source.with_suffix(".ptx").read_text())
    return [
        (ptx[number], re.findall(r"sync ([a-z-]+)(?: of (\w+))?", trace))
        for number, trace in sorted(by_entry(r"entry(\d+)_::probe:", traces).items())
    ]


@pytest.mark.parametrize("code", ENTRIES)
def test_entry(code, compiled):
    ptx, operations = compiled[ENTRIES.index(code)]
    scopes = {scope for kind, scope in operations if kind not in WAITS_FOR_NOBODY}
    for_block = bool(scopes & {"block", "cluster", "grid"})
    assert for_block == bool(re.search(WAITS_FOR_BLOCK, ptx)), operations
    if not for_block:
        assert bool(scopes) == bool(re.search(WAITS_FOR_WARP, ptx)), operations
    for kind, _ in operations:
        assert re.search(INSTRUCTIONS.get(kind, ""), ptx), operations
    if not for_block and "bar.warp.sync" in ptx:
        assert {"barrier", "primitive"} & {kind for kind, _ in operations}
