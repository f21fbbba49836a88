// checks: unroll-pragma
#define FACTOR 4
constexpr int Factor = FACTOR;

__global__ void clear(float *p, int n) {
#pragma unroll FACTOR // expect: unroll-pragma
  for (int i = 0; i < n; ++i) p[i] = 0.f;
#pragma unroll Factor
  for (int i = 0; i < n; ++i) p[i] = 1.f;
}
