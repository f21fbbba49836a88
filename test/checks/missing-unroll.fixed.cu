// checks: missing-unroll
__global__ void heavy(float *p, int n) {
  float sums[64] = {};
  for (int k = 0; k < n; ++k)
#pragma unroll
    for (int i = 0; i < 64; ++i) sums[i] += powf(p[k * 64 + i], sums[i]); // expect: missing-unroll
#pragma unroll
  for (int i = 0; i < 64; ++i) p[i] = sums[i];
}

__global__ void light(float *p) {
  float cells[16];
  for (int i = 0; i < 16; ++i) cells[i] = p[i];
  for (int i = 0; i < 16; ++i) p[15 - i] = cells[i];
}

__global__ void in_memory_anyway(float *p, int n) {
  float sums[64];
  for (int i = 0; i < 64; ++i) sums[i] = powf(p[i], p[i + 1]);
  *p = sums[n];
}

__global__ void kept_rolled(float *p) {
  float sums[64];
#pragma unroll 1
  for (int i = 0; i < 64; ++i) sums[i] = powf(p[i], p[i + 1]);
  *p = sums[0] + sums[63];
}

__global__ void count_from_the_launch(float *p) {
  float sums[64];
  for (int i = 0; i < blockDim.x; ++i) sums[i] = powf(p[i], p[i + 1]);
  *p = sums[0] + sums[63];
}
void run(float *p) { count_from_the_launch<<<1, 64>>>(p); }
