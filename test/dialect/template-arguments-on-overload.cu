template <class T, int N> __device__ T scale(T x) { return x * N; }
template <int N> __device__ float scale<float>(float x) { return x * N; }
__global__ void k(int *p) { *p = scale<int, 2>(*p); }
