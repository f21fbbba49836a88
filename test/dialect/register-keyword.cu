__global__ void k(int *o) {
  register int a = 1;
  *o = a;
}
