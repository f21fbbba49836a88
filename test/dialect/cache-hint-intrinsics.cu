__global__ void k(float *o) {
  __stcs(o, __ldca(o + 1));
  __stwb(o + 2, __ldlu(o + 3));
}
