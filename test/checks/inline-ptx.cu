// checks: inline-ptx
#define ASM asm

__global__ void effects(int *p, unsigned barrier) {
  int old, done;
  unsigned long long token;
  asm("atom.global.add.u32 %0, [%1], 1;" : "=r"(old) : "l"(p)); // expect: inline-ptx
  asm("mbarrier.arrive.shared.b64 %0, [%1];" // expect: inline-ptx
      : "=l"(token)
      : "r"(barrier) // the barrier
      :);
  do {
    __asm__("ld.acquire.gpu.u32 %0, [%1];" : "=r"(done) : "l"(p)); // expect: inline-ptx
  } while (!done);
  asm("{ .reg .pred p; setp.eq.u32 p, 1, 1; bar.red.popc.u32 %0, 0, p; }" : "=r"(old)); // expect: inline-ptx
  ASM("atom.global.add.u32 %0, [%1], 2;" : "=r"(old) : "l"(p)); // expect: inline-ptx
}

__global__ void declared_effects(int *p) {
  int old;
  asm volatile("atom.global.add.u32 %0, [%1], 1;" : "=r"(old) : "l"(p));
  asm("atom.global.add.u32 %0, [%1], 1;" : "=r"(old) : "l"(p) : "memory");
  // Without outputs, a statement is volatile anyway.
  asm("st.global.u32 [%0], 7;" ::"l"(p));
  asm("cp.async.wait_all;");
  asm("membar.gl;");
  asm("ld.global.nc.u32 %0, [%1]; // no st.global here" : "=r"(old) : "l"(p));
  asm("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(old));
  p[1] = old;
}

__global__ void operands(int *p) {
  int sum = p[0], other = p[1], low;
  asm("add.s32 %0, %0, %1;" : "=r"(sum) : "r"(other)); // expect: inline-ptx
  asm("add.s32 %0, %1, %2; add.s32 %1, %1, %2;" : "=r"(low), "=r"(sum), "=r"(other)); // expect: inline-ptx
  asm("mov.u32 %0, 1; add.s32 %0, %0, %1;" : "=r"(low) : "r"(other));
  asm("{ .reg .b64 t; mov.b64 t, 5; mov.b64 {%0, %1}, t; add.s32 %0, %0, %1; }" : "=r"(low), "=r"(other));
  p[2] = sum + low + other;
}
