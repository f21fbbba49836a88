// checks: shared-race,out-of-bounds
// The host picks a size or an instance, and only what it can pick counts.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

template <int Threads> __global__ void strided(float *cells) {
  __shared__ int owners[2048];
  for (int i = threadIdx.x; i < 2048; i += Threads) owners[i] = threadIdx.x;
  __syncthreads();
  cells[threadIdx.x] = owners[0];
}
void by_logarithm(float *cells, int n) {
  const int bits = std::log(static_cast<double>(n)) / std::log(2.0);
  const unsigned threads = max(min(1 << bits, 1024), 1);
  switch (threads) {
  case 1024: strided<1024><<<1, threads>>>(cells); break;
  case 512: strided<512><<<1, threads>>>(cells); break;
  }
}

#define CHECK(call)                                                                                \
  if (const cudaError_t status = call)                                                             \
    throw std::runtime_error(std::string(__FILE__) + ":" + std::to_string(__LINE__) + " in " +     \
                             __func__ + ": " + #call + " gave " + cudaGetErrorString(status) + ".")

int attribute(cudaDeviceAttr which) {
  int device = 0, value = 0;
  CHECK(cudaGetDevice(&device));
  CHECK(cudaDeviceGetAttribute(&value, which, device));
  CHECK(cudaGetLastError());
  CHECK(cudaPeekAtLastError());
  return value;
}
int buffers() { return attribute(cudaDevAttrMaxSharedMemoryPerBlock) > 65536 ? 2 : 1; }
int items(int least) { return std::max(least, attribute(cudaDevAttrComputeCapabilityMajor)); }

__global__ void one_or_two(int *out, int count) {
  __shared__ int cells[128];
  cells[threadIdx.x] = out[threadIdx.x];
  if (count <= 2) __syncthreads();
  out[threadIdx.x] = cells[127 - threadIdx.x];
}
__global__ void only_one(int *out, int count) {
  __shared__ int cells[128];
  cells[threadIdx.x] = out[threadIdx.x];
  if (count == 2) __syncthreads();
  out[threadIdx.x] = cells[127 - threadIdx.x]; // expect: shared-race
}
template <int Items> __global__ void needs_four(int *out) {
  __shared__ int cells[Items * 32];
  cells[96 + threadIdx.x] = 1;
  out[threadIdx.x] = cells[96 + threadIdx.x];
}
template <int Items> __global__ void may_get_three(int *out) {
  __shared__ int cells[Items * 32];
  cells[96 + threadIdx.x] = out[0]; // expect: out-of-bounds
}
void by_device(int *out) {
  one_or_two<<<1, 128>>>(out, buffers());
  only_one<<<1, 128>>>(out, buffers());
  if (items(4) == 3) needs_four<3><<<1, 32>>>(out);
  if (items(2) == 3) may_get_three<3><<<1, 32>>>(out);
}
