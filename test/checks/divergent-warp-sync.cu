// checks: divergent-warp-sync
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/warp/warp_reduce.cuh>
namespace cg = cooperative_groups;
constexpr unsigned All = 0xffffffffu;

__global__ void masks(int *p, int n) {
  const int t = threadIdx.x, lane = t % 32;
  if (lane < 16) p[0] = __shfl_xor_sync(All, t, 1); // expect: divergent-warp-sync
  if (lane < 16) p[1] = __shfl_xor_sync(0xffff, t, 1);
  if (lane < 8) __syncwarp(0xffff); // expect: divergent-warp-sync
  p[2] = __ballot_sync(0xffff, t); // expect: divergent-warp-sync
  p[3] = __ballot_sync(0xffffu << (lane & 16), t);
  p[4] = __shfl_sync(All, t, 0, 24); // expect: divergent-warp-sync
  p[5] = __shfl_sync(All, t, 0, 8);
  for (int i = lane; i < n; i += 32) p[i] = __any_sync(All, i); // expect: divergent-warp-sync
  if (p[t]) p[6] = __ballot_sync(__activemask(), t);
  if (p[t]) __syncwarp();
  else __syncwarp();
  __syncthreads();
}

__global__ void whole_warps(int *p, int n) {
  const int t = threadIdx.x, id = blockIdx.x * blockDim.x + t, warp = id / warpSize;
  if (t < 64) __syncwarp();
  if (t >= 32 && t <= 95) __syncwarp();
  if (warp < n && p[warp]) __syncwarp();
  if ((t & ~31) < n || t - t % 32 > n) __syncwarp();
  if (threadIdx.y < n) __syncwarp();
  for (int i = t; i < 1024; i += blockDim.x) __syncwarp();
  for (int i = t % 32; i < n * 32; i += 32) __syncwarp();
  if (__shfl_sync(All, p[t], 0)) __syncwarp();
  if (__any_sync(All, p[t])) __syncwarp();
  int sum = p[t];
  for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(All, sum, d);
  if (sum) __syncwarp();
  if (t < 48) __syncwarp(); // expect: divergent-warp-sync
  __syncthreads();
}

__global__ void narrow_rows() {
  if (threadIdx.y < 2) __syncwarp();
  if (threadIdx.y == 0) __syncwarp(); // expect: divergent-warp-sync
  __syncthreads();
}
void launch() { narrow_rows<<<1, dim3(16, 16)>>>(); }

__global__ void after_exit(int *p, int n) {
  const int t = threadIdx.x;
  if (t >= n) return;
  p[0] = __shfl_sync(All, t, 0) + __shfl_up_sync(All, t, 1) + __ballot_sync(All, t);
  p[1] = __shfl_down_sync(All, t, 16); // expect: divergent-warp-sync
}

__global__ void half_stays(int *p) {
  if (threadIdx.x % 32 >= 16) return;
  p[0] = __shfl_xor_sync(All, p[0], 8);
  p[1] = __shfl_xor_sync(All, p[1], 16); // expect: divergent-warp-sync
}

__global__ void nothing_follows(int *p, int n) {
  if (threadIdx.x < n) p[0] = __ballot_sync(All, 1);
}

__global__ void tiles(int *p) {
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  __shared__ cub::WarpReduce<int>::TempStorage scratch;
  if (tile.meta_group_rank() == 1 || threadIdx.x < 8) p[0] = cg::reduce(tile, 1, cg::plus<int>());
  if (tile.thread_rank() < 4) tile.sync(); // expect: divergent-warp-sync
  if (threadIdx.x < 32) p[1] = cub::WarpReduce<int>(scratch).Sum(1);
  if (threadIdx.x < 8) p[2] = cub::WarpReduce<int>(scratch).Sum(1); // expect: divergent-warp-sync
  if (p[threadIdx.x]) cg::coalesced_threads().sync();
  __syncthreads();
}

__global__ void padded(int *p, int n) {
  if (blockIdx.x * blockDim.x + threadIdx.x >= n) return;
  *p = __shfl_xor_sync(All, *p, 1);
}
__global__ void ragged(int *p) {
  if (threadIdx.x / 32 == 0) __syncwarp();
  __syncthreads();
}
template <unsigned Threads> __global__ void short_block() { __syncwarp(All >> (32 - Threads)); }
void more_launches(int *p, int n, int threads) {
  assert(n % 64 == 0);
  padded<<<n / 64, 64>>>(p, n);
  padded<<<threads, 64>>>(p, threads * 32);
  ragged<<<1, 120>>>(p);
  short_block<16><<<1, threads>>>();
}

__device__ int next_lane(int v) { return __shfl_down_sync(~0u, v, 1); }

__global__ void tested_results(int *p, int n) {
  const int i = threadIdx.x;
  if (i >= n) return;
  const int other = __shfl_down_sync(~0u, p[i], 1);
  if (i + 1 < n) p[i] += other;
  int key;
  key = next_lane(p[i]);
  if (i + 1 == n || key != p[i]) p[i] = 0;
  const int larger = __shfl_down_sync(~0u, p[i], 2); // expect: divergent-warp-sync
  if (larger > p[i]) p[i] = larger;
}

// A block takes its rows from a queue, a row for each warp.
__global__ void whole_warps(int *queue, int *p, int rows) {
  __shared__ struct {
    int done[16], first;
  } block;
  if (threadIdx.x == 0) block.first = atomicAdd(queue, 1) * 256;
  __syncthreads();
  const int row = (block.first + static_cast<int>(threadIdx.x)) / 32;
  if (row >= rows) return;
  for (int i = p[row]; i < p[row + 1]; ++i) __syncwarp();
  p[row] = __shfl_xor_sync(~0u, p[threadIdx.x], 1);
}
void from_a_queue(int *queue, int *p, int rows) { whole_warps<<<rows / 8 + 1, 256>>>(queue, p, rows); }

__global__ void declared_together(float *p, int n) {
  const int i = threadIdx.x;
  if (i >= n) return;
  float sum = p[i], next = __shfl_down_sync(~0u, sum, 1);
  if (i + 1 < n) sum += next;
  p[i] = sum;
}

// A test of the GPU's own limits does not show that partial warps are expected.
__global__ void swap_pairs(int *values) {
  values[threadIdx.x] = __shfl_xor_sync(~0u, values[threadIdx.x], 1);
}
void run_with_any_block(int *values, int threads) {
  if (threads >= 1 && threads <= 1024) swap_pairs<<<1, threads>>>(values);
}
