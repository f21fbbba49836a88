__global__ void k(int *o) {
  dim3 d = blockDim;
  uint3 t = threadIdx;
  auto u = threadIdx;
  *o = d.x + t.x + u.x;
}
