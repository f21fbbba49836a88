int g();
__host__ __device__ int f() { return g(); }
