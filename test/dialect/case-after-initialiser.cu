__global__ void k(int *p) {
  switch (*p) {
  case 0:
    int next = p[1];
    p[2] = next;
    break;
  default:
    p[2] = 0;
  }
}
