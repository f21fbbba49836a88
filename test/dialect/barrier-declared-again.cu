__device__ __device_builtin__ void __syncthreads();
__global__ void k(int *p) {
  __syncthreads();
  *p = 1;
}
