// checks: restrict-cross-thread
#include <cooperative_groups.h>

__global__ void mirror(float *cells, // expect: restrict-cross-thread
                       float *__restrict__ out) {
  cells[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = cells[blockDim.x - 1 - threadIdx.x];
}

__global__ void broadcast(int *flag, int *out) { // expect: restrict-cross-thread
  auto grid = cooperative_groups::this_grid();
  if (grid.thread_rank() == 0) *flag = 7;
  grid.sync();
  out[grid.thread_rank()] = *flag;
}

__global__ void own_elements(float *__restrict__ cells, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) cells[i] = 1.f;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) cells[i] += 1.f;
}

__global__ void separate_halves(float *__restrict__ cells, int n) {
  cells[threadIdx.x] = 1.f;
  __syncthreads();
  cells[threadIdx.x] += cells[n + threadIdx.x + 1];
}

__global__ void for_one_warp(float *__restrict__ p, int n) {
  for (int i = threadIdx.x; i < n; i += 32) p[i] = 1.f;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += 32) p[i] *= 2.f;
}

__global__ void read_as_volatile(int *__restrict__ flag, int *out) {
  if (threadIdx.x == 0) *flag = 7;
  __syncthreads();
  out[threadIdx.x] = *(volatile int *)flag;
}
