__global__ void k(unsigned *o) {
  unsigned l;
  asm("mov.u32 %0, %laneid;" : "=r"(l));
  *o = l;
}
