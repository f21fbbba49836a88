__global__ void stage(float *out) {
  __shared__ alignas(16) float tile[32];
  tile[threadIdx.x] = 0;
  *out = tile[threadIdx.x];
}
