// checks: restrict-dependent-launch
__global__ void by_ptx(const float *__restrict__ produced, // expect: restrict-dependent-launch
                       const float *__restrict__ weights, float *__restrict__ out) {
  const float weight = weights[threadIdx.x];
  asm volatile("griddepcontrol.wait;" ::: "memory");
  out[threadIdx.x] += weight * weights[0] * produced[threadIdx.x];
}

__global__ void only_triggers(const float *__restrict__ in, float *out) {
  out[threadIdx.x] = in[threadIdx.x];
  cudaTriggerProgrammaticLaunchCompletion();
}

__global__ void launched_plainly(const float *__restrict__ in, float *out) {
  cudaGridDependencySynchronize();
  *out = *in;
}

void run(const cudaLaunchConfig_t *dependent, float *a, float *b, float *c) {
  cudaLaunchKernelEx(dependent, by_ptx, a, b, c);
  launched_plainly<<<1, 1>>>(a, b);
}
