namespace vectors {
template <class T> __device__ T sum(T a, T b);
}
template <class T> __device__ T vectors::sum(T a, T b, T c) { return a + b + c; }
__global__ void k(int *p) { *p = vectors::sum(p[1], p[2], p[3]); }
