// checks: shared-race
// Shared memory behind objects, library functions and indices from data.
#include <cuda/cmath>
#include <cuda/ptx>
#include <cuda/std/functional>
#include <new>

struct Agent {
  int (&cells)[64];
  int count = 0;
  __device__ Agent(int (&cells)[64]) : cells(cells) {}
  __device__ void elsewhere();
};
struct Heir : Agent { using Agent::Agent; };

__global__ void inherited_constructor(int *out) {
  __shared__ int storage[64];
  Heir agent(storage);
  agent.elsewhere();
  agent.cells[threadIdx.x] = out[threadIdx.x];
  out[threadIdx.x] = agent.cells[63 - threadIdx.x]; // expect: shared-race
}

__global__ void placement_new(int *out) {
  __shared__ int cells[64];
  new (cells + threadIdx.x) int(out[threadIdx.x]);
  out[threadIdx.x] = cells[threadIdx.x];
  out[threadIdx.x] += cells[threadIdx.x ^ 32]; // expect: shared-race
}

__global__ void functor(int *out) {
  __shared__ int cells[64];
  cells[threadIdx.x] = out[threadIdx.x];
  out[threadIdx.x] = cuda::std::plus<>()(cells[threadIdx.x], 1);
  out[threadIdx.x] = cuda::std::minus<>()(cells[threadIdx.x ^ 32], 1); // expect: shared-race
}

__global__ void special_register(int *out) {
  __shared__ int by_lane[32], by_thread[64];
  by_thread[cuda::ptx::get_sreg_tid_x()] = out[threadIdx.x];
  by_lane[cuda::ptx::get_sreg_laneid()] = out[threadIdx.x]; // expect: shared-race
}

__global__ void rounded_up(int *out) {
  __shared__ int cells[64];
  cells[cuda::ceil_div(threadIdx.x, 2u)] = out[threadIdx.x]; // expect: shared-race
}

__global__ void cleared_late(int *out) {
  __shared__ int sums[32];
  if (threadIdx.x < 32)
    sums[threadIdx.x] = 0;
  const int sum = __shfl_xor_sync(~0u, out[threadIdx.x], 1);
  if (threadIdx.x == 32)
    sums[1] = sum; // expect: shared-race
}

__global__ void compact_early(int *data, int count) {
  __shared__ int kept[1024];
  const int value = data[threadIdx.x];
  const int rank = __shfl_up_sync(~0u, value & 1, 1) + data[64 + threadIdx.x];
  if (value > 0)
    kept[rank] = value;
  for (int i = threadIdx.x; i < count; i += 64)
    data[i] = kept[i]; // expect: shared-race
}

__global__ void scatter_to_the_other_half(int *data) {
  __shared__ int halves[128];
  halves[64 + data[threadIdx.x]] = 1;
  data[threadIdx.x] = halves[threadIdx.x];
}

void run(int *out, int count) {
  inherited_constructor<<<1, 64>>>(out);
  placement_new<<<1, 64>>>(out);
  functor<<<1, 64>>>(out);
  special_register<<<1, 64>>>(out);
  rounded_up<<<1, 64>>>(out);
  cleared_late<<<1, 64>>>(out);
  compact_early<<<1, 64>>>(out, count);
  scatter_to_the_other_half<<<1, 64>>>(out);
}

__global__ void lanes_in_step(int *out) {
  __shared__ volatile int cells[64];
  cells[threadIdx.x] = out[threadIdx.x];
  if (threadIdx.x < 16) {
    cells[threadIdx.x] += cells[threadIdx.x + 16]; // expect: shared-race
    cells[threadIdx.x] += cells[threadIdx.x + 8];
    cells[threadIdx.x] += cells[threadIdx.x + 4];
  }
}
void run_one_warp(int *out) { lanes_in_step<<<1, 32>>>(out); }
