__global__ void k(int *out, int *in, void *bytes) {
  if (in > 0)
    out[0] = (int)in;
  out[1] = *(int *)(bytes + 4);
}
