// checks: shared-race
// Where no launch shows a kernel's block, its arrays have to.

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

__global__ void steps_of_sixteen(float *o) {
  __shared__ float s[128];
  for (int i = threadIdx.x; i < 128; i += 16) s[i] += o[i];
}

__global__ void two_rows(float *o) {
  __shared__ float s[32][32];
  for (int j = 0; j < 32; j += 2) s[threadIdx.y + j][threadIdx.x] += o[j];
}

__global__ void regions_of_a_warp(float *o) {
  extern __shared__ float d[];
  float *a = d, *b = d + 32;
  a[threadIdx.x] = o[0];
  b[threadIdx.x] = o[threadIdx.x];
  o[threadIdx.x] = a[threadIdx.x];
}

__global__ void launched_too_wide(float *o) {
  __shared__ float s[128];
  for (int i = threadIdx.x; i < 128; i += 16) s[i] += o[i]; // expect: shared-race
}
void run(float *o) { launched_too_wide<<<1, 64>>>(o); }

__global__ void cleared_sums(float *o) {
  extern __shared__ float d[];
  if (threadIdx.x < 32) d[threadIdx.x] = 0.f;
  __syncthreads();
  d[threadIdx.x / 32] = o[threadIdx.x / 32];
  if (threadIdx.x == 1) *o = d[1]; // expect: shared-race
}

__global__ void wraps_around(float *o) {
  __shared__ float s[128];
  o[threadIdx.x] = s[(threadIdx.x + 1) % 128];
  if (threadIdx.x == 0) s[0] = o[0]; // expect: shared-race
}
void run_all(float *o) { wraps_around<<<1, 128>>>(o); }
