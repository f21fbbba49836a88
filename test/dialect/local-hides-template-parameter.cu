template <int Count> __global__ void k(int *p) {
  const int limit = Count;
  for (int Count = 0; Count < limit; ++Count)
    p[threadIdx.x] += Count;
}
template __global__ void k<2>(int *);
