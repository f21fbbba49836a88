// checks: bank-conflict
// option: bank-conflict.Factor=2
__global__ void __launch_bounds__(32) pairs(float *out) {
  __shared__ float cells[128];
  out[threadIdx.x] = cells[2 * threadIdx.x]; // expect: bank-conflict
  out[threadIdx.x] += cells[3 * threadIdx.x];
}
