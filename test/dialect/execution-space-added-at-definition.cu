int f(int);
__host__ __device__ int f(int x) { return x; }
