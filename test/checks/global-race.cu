// checks: global-race
#include <cooperative_groups.h>
#include <cuda/atomic>

__device__ int globalIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void totals(const float *in, float *sum, int *count, int *best, int *seen, float *any) {
  const int i = globalIndex();
  *sum += in[i];                                   // expect: global-race
  if (in[i] > 0)
    ++*count;                                      // expect: global-race
  if (*best < i)                                   // expect: global-race
    atomicMax(best, i);
  if (in[i] < 0)
    *seen = 1;
  if (in[i] == 7)
    *any = i;
}

// Nothing here tells threads or blocks apart, so there may be only one.
__global__ void serial(int *step) { ++*step; }
__global__ void elected(const int *owner, int *sum) {
  if (*owner == globalIndex())
    *sum += 1;
}
__global__ void lastWriter(const float *in, float *out) {
  out[blockIdx.x] = in[globalIndex()];             // expect: global-race
}
__global__ void shortStride(const float *in, float *out) {
  out[blockIdx.x * 32 + threadIdx.x] += in[0];     // expect: global-race
}
__global__ void rows(float *cells, int width, int stride) {
  for (int x = threadIdx.x; x < width; x += blockDim.x)
    cells[blockIdx.x * stride + x] += 1;
}

__global__ void scatter(const int *index, const int *in, int *out, int *bins, int *least) {
  const int i = globalIndex(), to = index[i];
  out[to] += in[i];
  bins[to]++;                                      // expect: global-race
  least[to] = min(least[to], in[i]);               // expect: global-race
}

__global__ void stencil(const float *in, float *out) {
  const int i = globalIndex() + 1;
  out[i] = in[i - 1] + in[i + 1];                  // expect: global-race
}
__global__ void blockBarrier(float *cells) {
  const float next = cells[globalIndex() + 1];
  __syncthreads();
  cells[globalIndex()] = next;                     // expect: global-race
}
__global__ void gridBarrier(float *cells) {
  const float next = cells[globalIndex() + 1];
  cooperative_groups::this_grid().sync();
  cells[globalIndex()] = next;
}
__global__ void clearedTooLate(int *sum) {
  if (globalIndex() == 0)
    *sum = 0;
  atomicAdd(sum, 1);                               // expect: global-race
}
__global__ void swapLoop(int *product, int factor) {
  int old = *product, assumed;
  do {
    assumed = old;
    old = atomicCAS(product, assumed, assumed * factor + threadIdx.x);
  } while (old != assumed);
}

__global__ void scopes(const int *index, int *shared, int *own, int *bins) {
  atomicAdd_block(shared, 1);                      // expect: global-race
  atomicAdd_block(own + blockIdx.x, 1);
  atomicAdd_block(bins + index[globalIndex()], 1); // expect: global-race
}

__device__ int flag, lock;
__global__ void unfenced(int *data, int *out) {
  if (blockIdx.x == 0) {
    *data = 1;
    __threadfence_block();
    atomicExch(&flag, 1);                          // expect: global-race
  } else {
    while (atomicAdd(&flag, 0) == 0) {}
    *out = *data;
  }
}
__global__ void fenced(int *data, volatile int *ready, int *out) {
  if (blockIdx.x == 0) {
    *data = 1;
    __threadfence();
    *ready = 1;
  } else {
    while (*ready == 0) {}
    *out = *data;
  }
}
__global__ void released(int *data, cuda::atomic<int, cuda::thread_scope_device> *ready, int *out) {
  if (blockIdx.x == 0) {
    *data = 1;
    ready->store(1, cuda::memory_order_release);
  } else {
    while (ready->load(cuda::memory_order_acquire) == 0) {}
    *out = *data;
  }
}
__global__ void locked(int *sum) {
  while (atomicCAS(&lock, 0, 1) != 0) {}
  __threadfence();
  *sum += blockIdx.x;
  __threadfence();
  atomicExch(&lock, 0);
}
__global__ void staleUnderLock(int *sum) {
  while (atomicCAS(&lock, 0, 1) != 0) {}           // expect: global-race
  *sum += blockIdx.x;
  __threadfence();
  atomicExch(&lock, 0);
}

__global__ void lastBlock(float *parts, unsigned *tickets, float *out) {
  __shared__ bool isLast;
  parts[globalIndex()] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    isLast = atomicInc(tickets, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (isLast)
    out[threadIdx.x] += parts[threadIdx.x];
}
__global__ void ticketTooEarly(float *parts, unsigned *tickets, float *out) {
  __shared__ bool isLast;
  parts[globalIndex()] = 1;
  __threadfence();
  if (threadIdx.x == 0)
    isLast = atomicInc(tickets, gridDim.x) == gridDim.x - 1; // expect: global-race
  __syncthreads();
  if (isLast)
    out[threadIdx.x] += parts[threadIdx.x];
}

void start(float *a, float *b, int *i, int *j, int *k, int *l, unsigned *u, int n, int m) {
  shortStride<<<4, 64>>>(a, b);
  rows<<<4, 1024>>>(a, n, m);
  stencil<<<4, 64>>>(a, a);
  blockBarrier<<<4, 64>>>(a);
  gridBarrier<<<4, 64>>>(a);
  scopes<<<4, 64>>>(i, j, k, l);
  unfenced<<<2, 1>>>(i, j);
  fenced<<<2, 1>>>(i, j, k);
  locked<<<4, 1>>>(i);
  staleUnderLock<<<4, 1>>>(i);
  lastBlock<<<4, 64>>>(a, u, b);
  ticketTooEarly<<<4, 64>>>(a, u, b);
}

// Loaded strides may well keep the threads apart. A loaded start cannot.
__global__ void loadedStrides(float *out, const float *in, const int *strides, int axes) {
  int rest = threadIdx.x, at = 0;
  for (int a = 0; a < axes; ++a) {
    at += rest / strides[a] * strides[axes + a];
    rest %= strides[a];
  }
  out[at] = in[threadIdx.x];
}
__global__ void loadedStart(float *out, const float *in, const int *first) {
  out[first[0] + threadIdx.x / 2] = in[threadIdx.x]; // expect: global-race
}

// A loaded length may well end within its row, if there are rows.
__global__ void loadedLength(float *out, const float *in, const int *lengths) {
  for (int i = threadIdx.x; i < lengths[blockIdx.x]; i += blockDim.x)
    out[blockIdx.x * 48 + i] = in[i];
}
__global__ void loadedLengthWithoutRows(float *out, const float *in, const int *lengths) {
  for (int i = threadIdx.x; i < lengths[blockIdx.x]; i += blockDim.x)
    out[i] = in[blockIdx.x]; // expect: global-race
}

void startLoaded(float *a, float *b, int *i, int axes) {
  loadedStrides<<<1, 64>>>(a, b, i, axes);
  loadedStart<<<1, 64>>>(a, b, i);
  loadedLength<<<4, 64>>>(a, b, i);
  loadedLengthWithoutRows<<<4, 64>>>(a, b, i);
}
