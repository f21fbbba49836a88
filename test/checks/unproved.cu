// checks: unproved,divergent-barrier,shared-race,global-race,out-of-bounds
// option: unproved.Required=true
__global__ void scaled(float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] *= 2;
}

// Right, but only __syncwarp orders the exchange.
__global__ void exchanged(float *y) { // expect: unproved
  __shared__ float s[32];
  s[threadIdx.x] = y[threadIdx.x];
  __syncwarp();
  y[threadIdx.x] = s[31 - threadIdx.x];
}

__global__ void unsized(float *y) { y[threadIdx.x] = 0; } // expect: unproved

void run(float *given, int n) {
  float *y, *warp;
  cudaMalloc(&y, n * sizeof(float));
  cudaMalloc(&warp, 32 * sizeof(float));
  scaled<<<(n + 127) / 128, 128>>>(y, n);
  exchanged<<<1, 32>>>(warp);
  unsized<<<1, 32>>>(given);
}
