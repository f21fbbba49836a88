// checks: divergent-barrier,shared-race
// flags: -arch=sm_90 --extended-lambda
#include <cuda/std/array>
#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <thrust/execution_policy.h>
#include <thrust/pair.h>
#include <thrust/transform.h>

__device__ auto place() { return cuda::std::make_tuple(blockIdx.x, threadIdx.x); }

__global__ void tuples() {
  if (cuda::std::get<0>(place()) == 3) __syncthreads();
  if (cuda::std::get<1>(place()) == 3) __syncthreads(); // expect: divergent-barrier
  auto [row, column] = place();
  if (row == 3) __syncthreads();
  if (column == 3) __syncthreads(); // expect: divergent-barrier
  auto changed = place();
  cuda::std::get<1>(changed) = blockIdx.y;
  if (cuda::std::get<1>(changed) == 3) __syncthreads();
  auto assigned = place();
  assigned = cuda::std::make_tuple(blockIdx.x, blockIdx.y);
  if (cuda::std::get<1>(assigned) == 3) __syncthreads();
}

__global__ void pairs() {
  const auto first = cuda::std::make_pair(blockIdx.x, threadIdx.x);
  if (first.first == 3) __syncthreads();
  if (first.second == 3) __syncthreads(); // expect: divergent-barrier
  const thrust::pair<unsigned, unsigned> second(threadIdx.x, blockIdx.x);
  if (thrust::get<0>(second) == 3) __syncthreads(); // expect: divergent-barrier
  if (second.second == 3) __syncthreads();
}

__global__ void arrays(int *out) {
  __shared__ cuda::std::array<int, 64> cells;
  cells[threadIdx.x] = out[threadIdx.x];
  out[threadIdx.x] = cells[threadIdx.x];
  out[threadIdx.x] += cells[63 - threadIdx.x]; // expect: shared-race
}

struct Waits {
  __device__ int operator()(int item) const {
    __syncthreads(); // expect: divergent-barrier
    return item;
  }
};

void algorithms(int *items, int count) {
  thrust::transform(thrust::device, items, items + count, items, Waits());
  thrust::transform(thrust::device, items, items + count, items,
                    [] __device__(int item) { return item + 1; });
}

// An element that differs does not make its neighbour differ.
__global__ void changed_in_a_loop(int *out, int n) {
  auto state = cuda::std::make_tuple(0u, 0u);
  for (int i = 0; i < n; ++i) {
    if (cuda::std::get<1>(state) > 4) __syncthreads();
    cuda::std::get<0>(state) += threadIdx.x;
    cuda::std::get<1>(state) += 1;
  }
}
