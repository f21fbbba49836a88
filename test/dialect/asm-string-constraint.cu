constexpr char m[] = ".rn";
__global__ void k(float *o) { asm("add%1.f32 %0,%0,%0;" : "+f"(*o) : "C"(m)); }
