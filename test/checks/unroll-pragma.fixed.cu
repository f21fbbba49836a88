// checks: unroll-pragma
#pragma GCC push_options
// expect: unroll-pragma
__global__ void by_pragma(float *p, int n) {
#pragma unroll
  for (int i = 0; i < 64; ++i) p[i] = 0.f;
  for (int i = 0; i < n; ++i) p[i] += 1.f;
}
#pragma GCC pop_options

template <int N> __device__ void by_attribute(float *p) { // expect: unroll-pragma
#pragma unroll
  for (int i = 0; i < N; ++i)
#pragma unroll
    for (int j = N; j > 0; j /= 2) p[i] += j;
#pragma unroll 2
  for (int i = 0; i < 8; ++i) p[i] = 0.f;
}

__attribute__((optimize("unroll-loops"))) void on_host(float *p) {
#pragma GCC unroll 4
  for (int i = 0; i < 8; ++i) p[i] = 0.f;
}

__global__ void spellings(float *p, int n) {
  by_attribute<8>(p);
#pragma unroll // expect: unroll-pragma
  for (int i = 0; i < 8; ++i) p[i] = 0.f;
#pragma unroll 4 // expect: unroll-pragma
  for (int i = 0; i < n; ++i) p[i] = 0.f;
#pragma unroll 2 // expect: unroll-pragma
  for (int i = 0; i < n; ++i) p[i] = 0.f;
#pragma unroll // expect: unroll-pragma
  p[0] = 0.f;
#ifdef __HIPCC__
#pragma nounroll
#endif
  for (int i = 0; i < n; ++i) p[i] = 0.f;
}

__device__ void fill(float *p, int n) {
#pragma unroll
  for (int i = 0; i < n; ++i) p[i] = 0.f;
}

__global__ void counts(float *p, int n) {
  fill(p, 4);
  fill(p, n);
#pragma unroll // expect: unroll-pragma
  for (int i = 0; i < n; ++i) p[i] = 0.f;
#pragma unroll
  for (int i = 0; i < min(n, 8); ++i) p[i] = 0.f;
#pragma unroll
  for (int i = n; i < n + 4; ++i) p[i] = 0.f;
}
