// checks: misaligned-access
#include <cuda_pipeline.h>

__global__ void offsets(const float *in, float4 *out, int n) {
  const int t = threadIdx.x;
  out[0] = *reinterpret_cast<const float4 *>(in + 4 * t);
  out[1] = *reinterpret_cast<const float4 *>(in + 4 * t + 1);      // expect: misaligned-access
  out[2] = *reinterpret_cast<const float4 *>(in + blockIdx.x * n + t); // expect: misaligned-access
  out[3] = *reinterpret_cast<const float4 *>(in + t * n);
  out[4] = *reinterpret_cast<const float4 *>(in + t * (n + 1));
  if (t % 4 == 0)
    out[5] = *reinterpret_cast<const float4 *>(in + t);
  out[6].x = reinterpret_cast<const float3 *>(in + t)->y;
  out[7].x = __ldg(reinterpret_cast<const float2 *>(in + 3 * t)).x; // expect: misaligned-access
}

__global__ void padded(const float4 *in) {
  __shared__ __align__(16) float odd[32][33], even[32][36];
  *reinterpret_cast<float4 *>(&odd[threadIdx.x][0]) = *in;         // expect: misaligned-access
  *reinterpret_cast<float4 *>(&even[threadIdx.x][0]) = *in;
  __pipeline_memcpy_async(&odd[threadIdx.x][0], in, 16);           // expect: misaligned-access
  __pipeline_memcpy_async(&odd[threadIdx.x][0], in, 4);
}

__global__ void byHost(const float *in, float4 *out) {
  out[threadIdx.x] = reinterpret_cast<const float4 *>(in)[threadIdx.x]; // expect: misaligned-access
}
__global__ void madeUpFor(const float *in, float4 *out) {
  out[threadIdx.x] = reinterpret_cast<const float4 *>(in + 3)[threadIdx.x];
}
void start(const float *in, float4 *out) {
  byHost<<<1, 32>>>(in + 2, out);
  madeUpFor<<<1, 32>>>(in + 1, out);
}

struct __attribute__((packed)) Packed { char tag; int value, more[2]; };
__global__ void packed(Packed *all) { all[threadIdx.x].value = all[0].more[1]; }

__global__ void locals(const float4 *in, float *out) {
  float inMemory[4], inRegisters[4];
  alignas(16) float aligned[4];
  *reinterpret_cast<float4 *>(inMemory) = *in;                     // expect: misaligned-access
  *reinterpret_cast<float4 *>(inRegisters) = *in;
  *reinterpret_cast<float4 *>(aligned) = *in;
  for (int k = 0; k < 4; ++k)
    out[k] = inMemory[threadIdx.x % 4] + inRegisters[k] + aligned[threadIdx.x % 4];
}
