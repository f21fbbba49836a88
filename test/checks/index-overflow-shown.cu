// checks: index-overflow
// option: index-overflow.AnySize=false
#include <cassert>
#include <climits>

__global__ void anySize(float *cells, int length) { cells[blockIdx.x * length] = 0; }

__global__ void gather(const float *in, const int *row, float *out, int width) {
  const float *from = in + row[blockIdx.x] * width;           // The table may be small.
  out[(size_t)blockIdx.x * width + threadIdx.x] = from[threadIdx.x];
}
__global__ void byToken(const float *in, float *out, const int *token, int width) {
  out[(size_t)token[blockIdx.x] * width] = in[token[blockIdx.x] * width]; // expect: index-overflow
}
__global__ void halfWidened(const float *in, float *out, int width) {
  out[(size_t)blockIdx.x * width] = in[blockIdx.x * width];   // expect: index-overflow
}
__global__ void huge(float *cells, int width) { cells[blockIdx.x * width] = 0; } // expect: index-overflow
__global__ void small(const float *in, float *out, int width) {
  out[(size_t)blockIdx.x * width] = in[blockIdx.x * width];
}

__global__ void each(float *cells, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) cells[i] = 0;
}
void cut(float *cells, size_t n) {
  each<<<(n + 255) / 256, 256>>>(cells, n);                   // expect: index-overflow
}
void checked(float *cells, size_t n) {
  assert(n <= INT_MAX);
  each<<<(n + 255) / 256, 256>>>(cells, n);
}
void constants(float *a, float *b) {
  huge<<<1 << 20, 1>>>(a, 1 << 13);
  small<<<1 << 10, 1>>>(a, b, 1 << 13);
}

// A sibling kernel, another part of the sum and the host's allocation show it too.
__global__ void wide_sibling(float *p, int pitch) { p[(size_t)blockIdx.x * pitch] = 0; }
__global__ void narrow_sibling(float *p, int pitch) { p[blockIdx.x * pitch] = 0; } // expect: index-overflow
__global__ void mixed_sum(float *p, int plane, int line) {
  p[(size_t)blockIdx.y * plane + blockIdx.x * line] = 0; // expect: index-overflow
}
__global__ void small_summand(float *p, int area, int step) { p[(size_t)blockIdx.x * area + blockIdx.y * step] = 0; }
__global__ void signed_offset(char *p, int span) { p[(int)blockIdx.x * span] = 0; } // expect: index-overflow
__global__ void unsigned_offset(char *p, unsigned reach) { p[blockIdx.x * reach] = 0; }
__global__ void first_of(float *p) { *p = 0; }
void between_2_and_4_gib(char *p, int layers, int tokens, int heads, int other) {
  signed_offset<<<3 << 10, 1>>>(p, 1 << 20);
  unsigned_offset<<<3 << 10, 1>>>(p, 1 << 20);
  float *all;
  cudaMalloc(&all, (size_t)layers * tokens * heads * sizeof(float));
  for (int l = 0; l < layers; ++l) {
    first_of<<<1, 1>>>(all + l * tokens * heads); // expect: index-overflow
    first_of<<<1, 1>>>(all + l * other);
  }
}
