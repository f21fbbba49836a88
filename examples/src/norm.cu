#include "block_sum.cuh"

// Fault: `values` is only read.
__global__ void squared_norm(float *values, float *total, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float value = i < count ? values[i] : 0.0f;
  const float sum = block_sum(cg::this_thread_block(), value * value);
  if (threadIdx.x == 0)
    atomicAdd(total, sum);
}

__global__ void any_positive(const float *values, int *any) {
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x < 64) {
    // Fault: making a tile of two warps needs the whole block.
    const auto tile = cg::tiled_partition<64>(block);
    any[threadIdx.x] = tile.any(values[threadIdx.x] > 0.0f);
  }
}
