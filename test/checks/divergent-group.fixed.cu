// checks: divergent-group
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void chained(int *out) {
  auto block = cg::this_thread_block();
  auto half = cg::tiled_partition<64>(block);
  if (threadIdx.x < 64) {
    // expect: divergent-group
    // expect: divergent-group
    out[half.thread_rank()] = 1;
  }
}

__global__ void name_is_taken(int *out, int block) {
  if (threadIdx.x % 2) {
    auto block = cg::this_thread_block(); // expect: divergent-group
    out[block.thread_rank()] = 1;
  }
}

__device__ int wide_rank() { return cg::tiled_partition<64>(cg::this_thread_block()).thread_rank(); }
__device__ int plain_rank() { return cg::this_thread_block().thread_rank(); }

__global__ void through_calls(int *out) {
  auto block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  if (threadIdx.x < 64) out[0] = wide_rank(); // expect: divergent-group
  if (threadIdx.x < 7) out[1] = plain_rank();
  if (warp.thread_rank() < 8) out[2] = cg::binary_partition(warp, out[3] > 0).size(); // expect: divergent-group
  if (warp.meta_group_rank() == 0) out[4] = cg::labeled_partition(warp, out[5]).size();
  if (threadIdx.x < 32) out[6] = cg::tiled_partition<16>(block).thread_rank();
}

__global__ void after_return(int *out, int n) {
  if (threadIdx.x >= n) return;
  out[cg::this_thread_block().thread_rank()] = 1;
}
