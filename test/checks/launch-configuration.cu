// checks: launch-configuration
#include <algorithm>
#include <cassert>
#include <cub/block/block_reduce.cuh>

__global__ void plain() {}
__global__ void __launch_bounds__(128) bounded() {}
template <int X> __global__ void __cluster_dims__(X, 1, 1) clustered() {}

void limits(int n, bool large, int most) {
  plain<<<dim3(1 << 20, 65535), 1024>>>();
  plain<<<1, dim3(33, 32)>>>();                    // expect: launch-configuration
  plain<<<1, dim3(1, 1, 65)>>>();                  // expect: launch-configuration
  plain<<<dim3(1, 65536), 32>>>();                 // expect: launch-configuration
  plain<<<100 / 256, 256>>>();                     // expect: launch-configuration
  plain<<<dim3(1, n), n>>>();
  plain<<<1, large ? 2048 : 256>>>();              // expect: launch-configuration
  plain<<<1, std::min(n, 2048)>>>();               // expect: launch-configuration
  if (n <= 1024)
    plain<<<1, std::min(n, 2048)>>>();
  if (most >= 2048)
    plain<<<1, 2048>>>();
  bounded<<<1, 128>>>();
  bounded<<<1, 256>>>();                           // expect: launch-configuration
  clustered<2><<<4, 32>>>();
  clustered<2><<<3, 32>>>();                       // expect: launch-configuration
  plain<<<256, (n + 255) / 256>>>();               // expect: launch-configuration
  plain<<<256, n / 256>>>();
}

void withAttribute() {
  cudaLaunchAttribute size;
  size.id = cudaLaunchAttributeClusterDimension;
  size.val.clusterDim.x = 4;
  size.val.clusterDim.y = size.val.clusterDim.z = 1;
  cudaLaunchConfig_t config = {dim3(6), dim3(32), 0, nullptr, &size, 1};
  cudaLaunchKernelEx(&config, plain);              // expect: launch-configuration
  config.gridDim = dim3(8);
  cudaLaunchKernelEx(&config, plain);
}

void wrapper(int threads) { plain<<<1, threads>>>(); }
void callers() {
  wrapper(1024);
  wrapper(1025);                                   // expect: launch-configuration
}

template <int> __global__ void staged(float *out) {
  __shared__ float fixed[4096];
  *out = fixed[threadIdx.x];
}
template <class Kernel> void allow(Kernel *kernel) {
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
}
void once() { allow(staged<1>); }
void sharedMemory(float *out, int bytes) {
  staged<0><<<1, 32, 32 << 10>>>(out);
  staged<0><<<1, 32, 40 << 10>>>(out);             // expect: launch-configuration
  staged<0><<<1, 32, bytes>>>(out);
  staged<1><<<1, 32, 40 << 10>>>(out);
  cudaFuncSetAttribute(staged<2>, cudaFuncAttributePreferredSharedMemoryCarveout, 100);
  staged<2><<<1, 32, 40 << 10>>>(out);             // expect: launch-configuration
}

using Reduce = cub::BlockReduce<float, 128>;
__global__ void all(float *io) {
  __shared__ Reduce::TempStorage storage;
  io[threadIdx.x] = Reduce(storage).Sum(io[threadIdx.x]);
}
__global__ void some(float *io) {
  __shared__ Reduce::TempStorage storage;
  io[threadIdx.x] = Reduce(storage).Sum(io[threadIdx.x], blockDim.x);
}
__global__ void asserts() { assert(blockDim.x == 64); }
__global__ void unsupported() { __trap(); }
void contradictions(float *io) {
  all<<<1, 128>>>(io);
  all<<<1, 64>>>(io);                              // expect: launch-configuration
  some<<<1, 64>>>(io);
  some<<<1, 256>>>(io);                            // expect: launch-configuration
  asserts<<<1, 32>>>();                            // expect: launch-configuration
  unsupported<<<1, 32>>>();
}

void commas(int x, int y) {
  dim3 block = (16, 16);                           // expect: launch-configuration
  block = (x, y);                                  // expect: launch-configuration
  block = (++x, y);
  block = dim3((x), y);
}
