template <class T> __device__ T scaled(T value, int factor);
template <class T> __device__ T scaled(T value, int factor = 2) { return value * factor; }
__global__ void k(int *p) { *p = scaled(*p, 3); }
