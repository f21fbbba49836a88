// checks: unchecked-assumption
#include <algorithm>
#include <cooperative_groups.h>
#include <cstdlib>
#include <stdexcept>
#define EXPECT(condition) do { if (!(condition)) throw std::invalid_argument(#condition); } while (0)

__global__ void any(float *t) { t[threadIdx.x] = 0; }
__global__ void __launch_bounds__(256) bounded(float *t) { t[threadIdx.x] = 0; }
__global__ void staged(float *t) {
  extern __shared__ float row[];
  __shared__ float first[256];
  first[threadIdx.x] = row[0] = 1;
  t[threadIdx.x] = first[threadIdx.x];
}
__global__ void raised(float *t) {
  extern __shared__ float row[];
  t[0] = row[0] = 1;
}

void rows(float *t, int batch, int heads) {
  EXPECT(batch >= 1);
  EXPECT(batch * heads <= 262140);
  any<<<dim3(1, (batch * heads + 3) / 4), 64>>>(t); // expect: unchecked-assumption
}
void both(float *t, int depth, int width) {
  EXPECT(depth <= 65535 && width <= 1024);
  any<<<dim3(1, 1, depth), width>>>(t); // expect: unchecked-assumption
}
void of_bounds(float *t, int width) {
  if (width > 1024) std::abort();
  EXPECT(width <= 256);
  bounded<<<1, width>>>(t); // expect: unchecked-assumption
}
void of_bytes(float *t, int n) {
  if (n > 0) staged<<<1, 32, n * sizeof(float)>>>(t); // expect: unchecked-assumption
}
void changed(float *t, int n) {
  n /= 2;
  any<<<1, n>>>(t); // expect: unchecked-assumption
}

void tested(float *t, int rows, int width, unsigned char small, int wide) {
  EXPECT(rows <= 65535 && width <= 1024);
  any<<<dim3(wide, rows), width>>>(t);
  any<<<1, small>>>(t);
  any<<<dim3(1, std::min(wide, 65535)), std::min(wide, 256)>>>(t);
}
void asks_device(float *t, int width, int bytes) {
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  if (width > device.maxThreadsPerBlock) return;
  any<<<1, width>>>(t);
  any<<<1, device.maxThreadsPerBlock>>>(t);
  cudaFuncSetAttribute(raised, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  raised<<<1, 1, bytes>>>(t);
}
static void inner(float *t, int width) { any<<<1, width>>>(t); }
void caller(float *t) { inner(t, 128); }

__global__ void gather(float *t, int taps) {
  float held[48];
  for (int k = 0; k < taps; ++k) held[k] = t[k];
  t[64] = held[taps / 2];
}
void of_array(float *t, int count) {
  EXPECT(count <= 48);
  gather<<<1, 1>>>(t, count); // expect: unchecked-assumption
}
void array_tested(float *t, int count) {
  if (count <= 48) gather<<<1, 1>>>(t, count);
}

__global__ void scale(float *v, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v[i] *= 2;
}
void one_block(float *v, int n) {
  EXPECT(n <= 256);
  scale<<<1, 256>>>(v, n); // expect: unchecked-assumption
}

__global__ void in_step() { cooperative_groups::this_grid().sync(); }
void cooperative(int n) {
  cudaLaunchCooperativeKernel((void *)in_step, (n + 63) / 64, 64, nullptr); // expect: unchecked-assumption
  int resident;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, in_step, 64, 0);
  cudaLaunchCooperativeKernel((void *)in_step, std::min((n + 63) / 64, resident), 64, nullptr);
}
