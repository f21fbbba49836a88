// checks: barrier-after-return
__global__ void in_loop(int *p, int n) {
  for (int i = 0; i < n; ++i) {
    __syncthreads(); // expect: barrier-after-return
    if (p[threadIdx.x] == i) return;
  }
}

__global__ void fine(int *p, int n) {
  if (blockIdx.x >= n) return;
  if (p[threadIdx.x] < 0) __trap();
  __syncthreads();
  if (threadIdx.x >= n) return;
  p[threadIdx.x] = 0;
}
