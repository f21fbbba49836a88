__global__ void k(int *o) {
#pragma unroll
  int j = 0;
  for (int i = 0; i < 8; i++)
    o[i] = j;
}
