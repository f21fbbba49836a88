// checks: divergent-warp-sync,shared-race
// What each warp operation waits for, and whether it orders memory.
#include <cub/block/block_load.cuh>
#include <mma.h>
namespace wmma = nvcuda::wmma;
using Sum = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

__global__ void one_lane_stores(float *out) {
  Sum sum;
  wmma::fill_fragment(sum, 0);
  if (threadIdx.x == 0)
    wmma::store_matrix_sync(out, sum, 16, wmma::mem_row_major); // expect: divergent-warp-sync
}

__global__ void one_warp_stores(float *out) {
  Sum sum;
  wmma::fill_fragment(sum, 0);
  if (threadIdx.x < 32)
    wmma::store_matrix_sync(out, sum, 16, wmma::mem_row_major);
}

__global__ void whole_tiles(float *out, int columns) {
  Sum sum;
  wmma::fill_fragment(sum, 0);
  for (int column = threadIdx.x; column < columns; column += 32)
    wmma::store_matrix_sync(out, sum, 16, wmma::mem_row_major); // expect: divergent-warp-sync
}

__global__ void vote_orders_nothing(int *out) {
  __shared__ int cells[32];
  cells[threadIdx.x] = out[threadIdx.x];
  const int any = __any_sync(~0u, out[threadIdx.x]);
  out[threadIdx.x] = any + cells[31 - threadIdx.x]; // expect: shared-race
}

__global__ void warp_barrier_orders(int *out) {
  __shared__ int cells[32];
  cells[threadIdx.x] = out[threadIdx.x];
  __syncwarp();
  out[threadIdx.x] = cells[31 - threadIdx.x];
}

__device__ int neighbour(int value) { return __shfl_xor_sync(~0u, value, 1); }

__global__ void two_wrong_callers(int *out) {
  if (threadIdx.x < 5)
    out[threadIdx.x] = neighbour(out[threadIdx.x]); // expect: divergent-warp-sync
  __syncthreads();
  if (threadIdx.x > 8)
    out[threadIdx.x] = neighbour(out[threadIdx.x]); // expect: divergent-warp-sync
  __syncthreads();
}

__global__ void one_cause(int *out) {
  if (threadIdx.x < 5) {
    out[threadIdx.x] += __shfl_xor_sync(~0u, out[threadIdx.x], 1); // expect: divergent-warp-sync
    out[threadIdx.x] += __shfl_xor_sync(~0u, out[threadIdx.x], 2);
  }
  __syncthreads();
}

__device__ int silenced(int value) {
  return __shfl_xor_sync(~0u, value, 1); // NOLINT(cuda-divergent-warp-sync)
}

__global__ void silenced_in_the_helper(int *out) {
  if (threadIdx.x < 5)
    out[threadIdx.x] = silenced(out[threadIdx.x]);
  __syncthreads();
}

// Each warp keeps to its own part of the storage, but its lanes share that.
using Loader = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
__global__ void storage_of_warps(int *data) {
  __shared__ Loader::TempStorage storage;
  int a[2], b[2], c[2];
  Loader(storage).Load(data, a);
  __syncwarp();
  Loader(storage).Load(data + 128, b);
  Loader(storage).Load(data + 256, c); // expect: shared-race
  data[512 + threadIdx.x] = a[0] + b[0] + c[0];
}
