#include <cuda_fp16.h>
template <class T> struct Scaler {
  template <int By> static __device__ T times(T value) { return value * By; }
};
template <class T, int By> __global__ void k(T *p) {
  const Scaler<T> scaler;
  p[threadIdx.x] = scaler.times<By>(p[threadIdx.x]);
}
template __global__ void k<int, 3>(int *);
