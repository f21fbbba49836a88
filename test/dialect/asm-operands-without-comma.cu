__global__ void publish(unsigned *flag) {
  asm volatile("st.global.u32 [%1], %0;" ::"r"(1) "l"(flag) : "memory");
}
