// Each kernel has a fault. With MENDED, it is right, and its lines stay where
// they are.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#ifdef MENDED
#define WRONG(...)
#define RIGHT(...) __VA_ARGS__
#else
#define WRONG(...) __VA_ARGS__
#define RIGHT(...)
#endif

template <class T, int Size> static __global__ void reverse(T *data) {
  __shared__ T tile[Size];
  tile[threadIdx.x] = data[threadIdx.x];
  RIGHT(__syncthreads();)
  data[threadIdx.x] = tile[Size - 1 - threadIdx.x];
}

__global__ void neighbours(float *data) {
  __shared__ volatile float tile[32];
  tile[threadIdx.x] = data[threadIdx.x];
  RIGHT(__syncwarp();)
  data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void histogram(const unsigned char *keys, unsigned *out) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  WRONG(bins[keys[threadIdx.x]]++;) RIGHT(atomicAdd(&bins[keys[threadIdx.x]], 1);)
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

struct Rows {
  const int *starts;
  int count;
  float *total;
};
__global__ void sum(Rows rows, const float *in) {
  if (threadIdx.x == 0 && blockIdx.x < rows.count)
    WRONG(*rows.total += in[blockIdx.x];) RIGHT(atomicAdd(rows.total, in[blockIdx.x]);)
}

__global__ void shift(float *data) {
  const float next = data[threadIdx.x + 1];
  RIGHT(cooperative_groups::this_thread_block().sync();)
  data[threadIdx.x] = next;
}

__global__ void handOver(float *data, int *flag, float *out) {
  if (blockIdx.x == 0) {
    *data = 1;
    RIGHT(__threadfence();)
    atomicExch(flag, 1);
  } else {
    while (atomicAdd(flag, 0) == 0) {}
    __threadfence();
    *out = *data;
  }
}

__constant__ int limit;
__global__ void someWait(float *data) {
  WRONG(if (threadIdx.x < limit))
    __syncthreads();
  data[threadIdx.x] += 1;
  __syncthreads();
}

__global__ void someVote(int *data) {
  if (threadIdx.x < 16)
    data[threadIdx.x] = __ballot_sync(WRONG(0xffff0000 |) 0xffff, data[threadIdx.x]);
  __syncthreads();
  data[threadIdx.x] += 1;
}

__global__ void leftOut(int *data) {
  data[threadIdx.x] = __any_sync(RIGHT(0xffff0000 |) 0xffff, data[threadIdx.x]);
}

__global__ void greatest(float *data) {
  const float own = data[threadIdx.x];
  const float other = __shfl_down_sync(0xffffffff, own, 8);
  data[threadIdx.x] = RIGHT(threadIdx.x + 8 >= blockDim.x ? own :) fmaxf(own, other);
}

__global__ void unwritten(float *out) {
  __shared__ float total;
  RIGHT(if (threadIdx.x == 0) total = 0; __syncthreads();)
  atomicAdd(&total, 1);
  __syncthreads();
  out[threadIdx.x] = total;
}

__global__ void pastTheArray(float *data) {
  __shared__ float first[64 RIGHT(+1)], second[64];
  first[threadIdx.x + 1] = second[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = first[1 + (threadIdx.x ^ 1)] + second[threadIdx.x ^ 1];
}

__global__ void pastTheLocal(float *data, int n) {
  float own[4 RIGHT(+1)], other[8] = {};
  for (int i = 0; i <= n; ++i)
    own[i] = other[i] = data[i];
  data[8 + threadIdx.x] = own[threadIdx.x] + other[threadIdx.x];
}

__global__ void pastTheEnd(float *data, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  RIGHT(if (i < n))
  data[i] = 1;
}

__global__ void staged(const float *in, float *out) {
  __shared__ float tile[64];
  __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], 4);
  __pipeline_commit();
  __pipeline_wait_prior(WRONG(1) RIGHT(0));
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void wide(const float *in, float4 *out) {
  out[threadIdx.x] = *(const float4 *)(in + 4 * threadIdx.x WRONG(+1));
}

void notLinked(float *);

int main() {
  float *a, *b, *few;
  int *i;
  cudaMalloc(&a, 4096);
  cudaMalloc(&b, 4096);
  cudaMalloc(&i, 4096);
  cudaMalloc(&few, 100 * sizeof(float));
  notLinked(a);
  cudaMemset(b, 0, 4096);
  const int half = 32;
  cudaMemcpyToSymbol(limit, &half, sizeof half);
  someWait<<<1, 64>>>(a);
  reverse<float, 128><<<1, 128>>>(a);
  neighbours<<<1, 32>>>(a);
  histogram<<<1, 256>>>((unsigned char *)a, (unsigned *)i);
  sum<<<8, 32>>>({i, 8, b}, a);
  shift<<<1, 64>>>(a);
  handOver<<<2, 1>>>(a, i, b);
  someVote<<<1, 32>>>(i);
  leftOut<<<1, 32>>>(i);
  greatest<<<1, 24>>>(a);
  unwritten<<<1, 64>>>(a);
  pastTheArray<<<1, 64>>>(a);
  pastTheLocal<<<1, 4>>>(a, 4);
  pastTheEnd<<<2, 64>>>(few, 100);
  staged<<<1, 64>>>(a, b);
  wide<<<1, 32>>>(a, (float4 *)b);
}
