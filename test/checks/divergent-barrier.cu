// checks: divergent-barrier
// flags: -arch=sm_90 --extended-lambda
// option: divergent-barrier.UniformValues=row_of_block
// option: divergent-barrier.Barriers=lib::meet
#include <cassert>
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void control_flow(int *p, int n) {
  const int t = threadIdx.x;
  for (int i = t; i < n; i += blockDim.x) __syncthreads(); // expect: divergent-barrier
  for (int i = 0; i < n; ++i) {
    __syncthreads(); // expect: divergent-barrier
    if (p[t] == i) break;
  }
  for (int i = 0; i < n; ++i) {
    __syncthreads();
    if (p[t] == i) continue;
    __syncthreads(); // expect: divergent-barrier
  }
  p[0] = t < n && __syncthreads_or(1); // expect: divergent-barrier
  if (t & 1) __syncthreads(); // expect: divergent-barrier
  else __syncthreads(); // expect: divergent-barrier
  switch (t / 32) {
  case 0: asm volatile("bar.sync 0;"); break; // expect: divergent-barrier
  default: asm volatile("bar.sync 1, 64;");
  }
  if (t == 3) goto done;
  __syncthreads(); // expect: divergent-barrier
done:
  __syncthreads();
  int left = t;
again:
  __syncthreads(); // expect: divergent-barrier
  if (--left > 0) goto again;
  if (atomicAdd(p + 1024, 1) == 0) __syncthreads(); // expect: divergent-barrier
  __syncthreads();
}

struct Place { int row, column; };
struct Tile {
  int lane, block;
  __device__ Tile() : lane(threadIdx.x), block(blockIdx.x) {}
};
__device__ void locate(int &row, int *column) { row = blockIdx.x; *column = threadIdx.x; }

__global__ void data_flow(int *p, int n) {
  Place at{(int)blockIdx.x, (int)threadIdx.x};
  if (at.row < n) __syncthreads();
  if (at.column < n) __syncthreads(); // expect: divergent-barrier
  at.column = n;
  if (at.column > 0) __syncthreads();
  Tile tile;
  if (tile.block < n) __syncthreads();
  if (tile.lane < n) __syncthreads(); // expect: divergent-barrier
  int row, column;
  locate(row, &column);
  if (p[row]) __syncthreads();
  if (p[column]) __syncthreads(); // expect: divergent-barrier
  bool found = false;
  for (int i = 0; i < n; ++i)
    if (p[i] == threadIdx.x) found = true;
  if (found) __syncthreads(); // expect: divergent-barrier
  while (__syncthreads_or(found)) { found = p[column]-- > 0; __syncthreads(); }
  __shared__ int flag;
  if (threadIdx.x == 0) flag = atomicAdd(p, 1);
  __syncthreads();
  if (flag) __syncthreads();
  assert(p[threadIdx.x] > 0);
  if (threadIdx.x < blockDim.x) __syncthreads();
}

__device__ void inner() { __syncthreads(); }
struct Outer { __device__ void operator()() const { inner(); } };
__device__ void when(bool wanted) { if (wanted) inner(); }
__device__ void leaves_early(int *p) {
  if (p[threadIdx.x]) return;
  __syncthreads(); // expect: divergent-barrier
}
template <class F> __device__ void apply(F f) { f(); }
namespace lib { __device__ void meet(); }
__device__ int row_of_block() { return threadIdx.x / 512; }

__global__ void calls(int *p) {
  if (threadIdx.x) Outer()(); // expect: divergent-barrier
  if (threadIdx.x) when(false);
  when(blockIdx.x);
  if (threadIdx.y) apply([] { __syncthreads(); }); // expect: divergent-barrier
  leaves_early(p);
  if (threadIdx.x) lib::meet(); // expect: divergent-barrier
  if (row_of_block()) __syncthreads();
}

__device__ void whole_kernel(int n) {
  if (threadIdx.x >= n) return;
  __syncthreads();
}
__global__ void exits(int n) {
  if (threadIdx.y < n) __syncthreads();
  else return;
  whole_kernel(n);
}

__global__ void shaped() {
  for (int i = threadIdx.x; i < 512; i += blockDim.x) __syncthreads();
  if (threadIdx.y == 0 && threadIdx.x < 128) __syncthreads();
  if (threadIdx.x < 64) __syncthreads(); // expect: divergent-barrier
}
void launch() { dim3 block(128); shaped<<<1, block>>>(); }
__global__ void __launch_bounds__(64) bounded() { if (threadIdx.x < 64) __syncthreads(); }

__global__ void wider(int n) {
  auto grid = cg::this_grid();
  auto cluster = cg::this_cluster();
  if (blockIdx.x < n) cg::sync(cg::this_thread_block());
  if (blockIdx.x < n) cg::sync(grid); // expect: divergent-barrier
  if (gridDim.x < n) grid.sync();
  if (cluster.block_rank() == 0) cluster.sync(); // expect: divergent-barrier
  if (blockIdx.x >= n) return;
  grid.sync(); // expect: divergent-barrier
}

template <class T, int N> __global__ void never_instantiated(T *p, int n) {
  if (threadIdx.x < n) __syncthreads(); // expect: divergent-barrier
  if (threadIdx.x < N) __syncthreads();
  if (p[0]) __syncthreads();
}

__global__ void same_count(int first, int last, int step) {
  for (int i = first + threadIdx.x; i < last + (int)threadIdx.x; i += step) __syncthreads();
}

__global__ void growing_step(int n) {
  for (int i = 1; i < n; i += (i + 3) / 2) __syncthreads();
}

template <class Base> struct Derived : Base {
  __device__ Derived(int a, int b) : Base(a, b) { __syncthreads(); }
};

struct Settings { bool supported; };
__host__ __device__ constexpr Settings settings_for(int n) {
  int at = 0;
  while (at < n) ++at;
  return {at == 1};
}
template <int N> __global__ void unsupported() {
  if (!settings_for(N).supported) __trap();
  if (threadIdx.x) __syncthreads();
}
template __global__ void unsupported<0>();

template <int Warps> __device__ void first_warps() {
  if (threadIdx.x < 32 * Warps) __syncthreads();
}
template <int Warps> __global__ void dead_instance() {
  if (Warps < 32) return;
  first_warps<Warps>();
}
template __global__ void dead_instance<1>();
