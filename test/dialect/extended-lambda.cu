template <class F> __global__ void k(F f) { f(1); }
void h() {
  int a = 1;
  k<<<1, 1>>>([=] __device__(int x) { return x + a; });
  k<<<1, 1>>>([=] __host__ __device__(int x) { return x; });
  k<<<1, 1>>>([=] __device__(int x) mutable -> int { return x; });
}
