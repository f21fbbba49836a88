#pragma once
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int kBlockSize = 256;

// Fault: the group's handle is copied.
__device__ inline float block_sum(cg::thread_block block, float value) {
  __shared__ float partial[kBlockSize];
  const unsigned rank = block.thread_rank();
  partial[rank] = value;
  for (unsigned half = kBlockSize / 2; half > 0; half /= 2) {
    block.sync();
    if (rank < half)
      partial[rank] += partial[rank + half];
  }
  block.sync();
  return partial[0];
}
