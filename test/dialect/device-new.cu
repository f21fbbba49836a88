__global__ void k(int **p) {
  *p = new int;
  delete *p;
}
