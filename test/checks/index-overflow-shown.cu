// checks: index-overflow
// option: index-overflow.AnySize=false
#include <cassert>
#include <climits>

__global__ void anySize(float *cells, int width) { cells[blockIdx.x * width] = 0; }

__global__ void gather(const float *in, const int *row, float *out, int width) {
  const float *from = in + row[blockIdx.x] * width;           // expect: index-overflow
  out[(size_t)blockIdx.x * width + threadIdx.x] = from[threadIdx.x];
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
