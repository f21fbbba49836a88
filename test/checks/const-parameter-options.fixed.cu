// checks: const-parameter
// option: const-parameter.DeviceFunctions=true
// option: const-parameter.ValueParameters=true
__device__ float first(const float *in) { return *in; } // expect: const-parameter
__global__ void fill(float *out,
                     const float value, // expect: const-parameter
                     int count) {
  while (count--) out[count] = value;
}
