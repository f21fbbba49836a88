// checks: shared-race
// No launch shows these kernels' blocks, so their arrays have to.

__global__ void small_blocks(float *o, const float *in) {
  __shared__ float s[32]; // for blocks of 16
  s[threadIdx.x] = in[threadIdx.x];
  s[threadIdx.x + 16] = in[threadIdx.x + 100];
  __syncthreads();
  o[threadIdx.x] = s[31 - threadIdx.x];
}

__global__ void two_per_thread(float *o, const float *in) {
  __shared__ float s[64]; // for blocks of 32
  s[threadIdx.x] = in[threadIdx.x];
  s[threadIdx.x + 32] = in[threadIdx.x + 100];
  __syncthreads();
  o[threadIdx.x] = s[63 - threadIdx.x];
}

__global__ void reverse(int *x, int n) {
  extern __shared__ int r[]; int t = threadIdx.x; r[t] = x[t];
  x[t] = r[n - t - 1]; // expect: shared-race
}

__global__ void reverse_array(int *x) {
  __shared__ int r[256]; int t = threadIdx.x; r[t] = x[t];
  x[t] = r[255 - t]; // expect: shared-race
}

__global__ void reverse_block(int *x) {
  extern __shared__ int r[]; int t = threadIdx.x; r[t] = x[t];
  x[t] = r[blockDim.x - 1 - t]; // expect: shared-race
}

__global__ void inplace_reverse(int *x) {
  __shared__ int r[256]; int t = threadIdx.x; r[t] = x[t]; r[t + 128] = x[t + 128]; __syncthreads();
  int v = r[t]; r[t] = r[255 - t]; r[255 - t] = v; __syncthreads(); x[t] = r[t];
}

__global__ void other_half(int *x) {
  __shared__ int r[64]; int t = threadIdx.x; r[t + 32] = x[t]; __syncthreads();
  r[t] = 1; x[t] = r[32 + (31 - t)]; x[t] += r[t + 32];
}
