template <class T> __global__ void k(T *out) {
  T __restrict__ *cell = out + threadIdx.x;
  *cell = 0;
}
template __global__ void k<int>(int *);
