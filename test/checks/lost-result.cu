// checks: lost-result
#include <algorithm>
#include <cstdlib>
#define ITEM (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void scale(float *v, int n) {
  const int i = ITEM;
  if (i < n) v[i] *= 2;
}
__global__ void strided(float *v, int n) {
  for (int i = ITEM; i < n; i += gridDim.x * blockDim.x) v[i] *= 2;
}
__global__ void two_items(float *v, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) v[i] *= 2;
  if (i + 128 < n) v[i + 128] *= 2;
}
__global__ void two_halves(float *v, int n) {
  const int i = ITEM;
  if (i < n) v[i] *= 2;
  if (i + gridDim.x * blockDim.x < n) v[i + gridDim.x * blockDim.x] *= 2;
}
void too_small(float *v) { scale<<<4, 256>>>(v, 1025); } // expect: lost-result
void just_enough(float *v) { scale<<<4, 256>>>(v, 1024); }
void rounded_down(float *v, int n) { scale<<<n / 256, 256>>>(v, n); } // expect: lost-result
void rounded_up(float *v, int n) { scale<<<(n + 255) / 256, 256>>>(v, n); }
void other_block(float *v, int n) { scale<<<(n + 255) / 256, 128>>>(v, n); } // expect: lost-result
void multiple(float *v, int n) {
  if (n % 256 != 0) std::abort();
  scale<<<n / 256, 256>>>(v, n);
}
void with_tail(float *v, int n) {
  scale<<<n / 256, 256>>>(v, n);
  scale<<<1, 256>>>(v + n / 256 * 256, n % 256);
}
void in_slices(float *v, int n) {
  for (int done = 0; done < n; done += 1024) scale<<<4, 256>>>(v + done, n - done);
}
// These are upper limits, for cuda-unchecked-assumption.
void one_block(float *v, int n) { scale<<<1, 256>>>(v, n); }
void capped(float *v, int n) { scale<<<std::min((n + 255) / 256, 64), 256>>>(v, n); }
void loops(float *v, int n) {
  strided<<<4, 256>>>(v, 5000);
  two_items<<<(n + 255) / 256, 128>>>(v, n);
  two_halves<<<2, 256>>>(v, 1024);
}

__global__ void image(float *v, int width, int height) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x >= width || y >= height) return;
  v[y * width + x] = 0;
}
void rows_down(float *v, int w, int h) {
  image<<<dim3((w + 15) / 16, h / 16), dim3(16, 16)>>>(v, w, h); // expect: lost-result
}

__global__ void one_warp(const float *in, float *out) {
  float sum = in[ITEM];
  for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d); // expect: lost-result
  if (threadIdx.x == 0) atomicAdd(out, sum);
}
__global__ void each_warp(const float *in, float *out) {
  float sum = in[ITEM];
  for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}
__global__ void half_warp(const float *in, float *out) {
  float most = in[ITEM];
  for (int d = 8; d; d /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, d)); // expect: lost-result
  if (threadIdx.x % 32 == 0) out[ITEM / 32] = most;
}
__global__ void same_in_each_warp(const float *in, float *out) {
  float sum = in[threadIdx.x % 32];
  for (int d = 16; d; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (threadIdx.x == 0) *out = sum;
}
#define TREE(first, last)                       \
  __shared__ float part[256];                   \
  part[threadIdx.x] = in[ITEM];                 \
  for (int s = first; s >= last; s /= 2) {      \
    __syncthreads();                            \
    if (threadIdx.x < s) part[threadIdx.x] += part[threadIdx.x + s]; \
  }                                             \
  if (threadIdx.x == 0) out[blockIdx.x] = part[0]
__global__ void tree(const float *in, float *out) { TREE(blockDim.x / 2, 1); }
__global__ void odd_tree(const float *in, float *out) { TREE(blockDim.x / 2, 1); } // expect: lost-result
__global__ void stops_early(const float *in, float *out) { TREE(blockDim.x / 2, 2); } // expect: lost-result
__global__ void starts_low(const float *in, float *out) { TREE(64, 1); } // expect: lost-result
__global__ void exclusive_scan(const int *in, int *out) {
  int sum = in[threadIdx.x];
  for (int d = 1; d < 32; d *= 2) {
    const int before = __shfl_up_sync(~0u, sum, d);
    sum += threadIdx.x >= d ? before : 0;
  }
  sum = __shfl_up_sync(~0u, sum, 1);
  if (threadIdx.x > 0) out[threadIdx.x] = sum;
}
void reductions(const float *in, float *out, const int *counts, int *starts) {
  one_warp<<<8, 128>>>(in, out);
  each_warp<<<8, 128>>>(in, out);
  half_warp<<<8, 128>>>(in, out);
  same_in_each_warp<<<1, 128>>>(in, out);
  tree<<<8, 256>>>(in, out);
  odd_tree<<<8, 192>>>(in, out);
  stops_early<<<8, 256>>>(in, out);
  starts_low<<<8, 256>>>(in, out);
  exclusive_scan<<<1, 32>>>(counts, starts);
}
