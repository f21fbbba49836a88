#if __CUDACC__
__global__ void k(int *o) {
  typeof(*o) v = *o;
  o[1] = v;
}
#endif
