struct S {
  int a = 0;
};
__global__ void k(int *o) {
  __shared__ S s;
  *o = s.a;
}
