// checks: shared-race,divergent-barrier
// Conversions that wrap.

__global__ void byte_index(int *out) {
  __shared__ int cells[512];
  const unsigned char slot = threadIdx.x;
  cells[slot] = out[threadIdx.x]; // expect: shared-race
}

__global__ void signed_byte() {
  const signed char slot = threadIdx.x;
  if (slot >= 0)
    __syncthreads(); // expect: divergent-barrier
}

__global__ void fits() {
  const short slot = threadIdx.x;
  if (slot >= 0)
    __syncthreads();
}

__global__ void wraps_before_it_widens() {
  const long long before = threadIdx.x - 1;
  if (before < 1000)
    __syncthreads(); // expect: divergent-barrier
  if (before >= 0)
    __syncthreads();
}

void run(int *out) {
  byte_index<<<1, 512>>>(out);
  signed_byte<<<1, 256>>>();
  fits<<<1, 256>>>();
  wraps_before_it_widens<<<1, 256>>>();
}
