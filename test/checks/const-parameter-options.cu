// checks: const-parameter
// option: const-parameter.DeviceFunctions=true
// option: const-parameter.ValueParameters=true
__device__ float first(float *in) { return *in; } // expect: const-parameter
__global__ void fill(float *out,
                     float value, // expect: const-parameter
                     int count) {
  while (count--) out[count] = value;
}
