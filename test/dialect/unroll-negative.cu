__global__ void k(int *o) {
#pragma unroll - 1
  for (int i = 0; i < 8; i++)
    o[i] = 0;
}
