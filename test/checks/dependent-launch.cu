// checks: dependent-launch
template <class... Parameters, class... Arguments>
void overlap(bool allowed, void (*kernel)(Parameters...), Arguments... arguments) {
  cudaLaunchAttribute attribute;
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = allowed;
  cudaLaunchConfig_t config = {};
  config.gridDim = 1;
  config.blockDim = 128;
  config.attrs = &attribute;
  config.numAttrs = 1;
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

__global__ void produce(float *made, const float *used) {
  cudaTriggerProgrammaticLaunchCompletion();
  made[threadIdx.x] = used[threadIdx.x];
}

__global__ void waits(const float *in, const float *weights, float *out) {
  const float weight = weights[threadIdx.x];
  asm volatile("griddepcontrol.wait;" ::: "memory");
  out[threadIdx.x] = in[threadIdx.x] * weight;
}
__global__ void reads_early(const float *in, float *out) {
  const float value = in[threadIdx.x]; // expect: dependent-launch
  cudaGridDependencySynchronize();
  out[threadIdx.x] = value;
}
__global__ void writes_early(float *out) {
  out[threadIdx.x] = 0; // expect: dependent-launch
  cudaGridDependencySynchronize();
}
__global__ void never_waits(const float *in, float *out) {
  out[threadIdx.x] = in[threadIdx.x]; // expect: dependent-launch
}
__global__ void one_thread_waits(const float *in, float *out) {
  if (threadIdx.x == 0) cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x]; // expect: dependent-launch
}
__global__ void one_waits_for_all(const float *in, float *out) {
  if (threadIdx.x == 0) cudaGridDependencySynchronize();
  __syncthreads();
  out[threadIdx.x] = in[threadIdx.x];
}
__global__ void copy(const float *in, float *out) { out[threadIdx.x] = in[threadIdx.x]; }

#define AFTER_PRODUCER(name, ...) \
  void name(float *a, float *b, float *c, float *d) { produce<<<1, 128>>>(a, b); __VA_ARGS__; }
AFTER_PRODUCER(one, overlap(true, waits, a, b, c))
AFTER_PRODUCER(two, overlap(true, reads_early, a, c))
AFTER_PRODUCER(three, overlap(true, writes_early, b))
AFTER_PRODUCER(four, overlap(true, never_waits, a, c))
AFTER_PRODUCER(five, overlap(true, one_thread_waits, a, c))
AFTER_PRODUCER(six, overlap(true, one_waits_for_all, a, c))
AFTER_PRODUCER(independent, overlap(true, copy, c, d))
AFTER_PRODUCER(not_allowed, overlap(false, copy, a, c))
AFTER_PRODUCER(plain, copy<<<1, 128>>>(a, c))

// The caller's last kernel is the producer.
__global__ void in_library(const float *in, float *out) {
  out[threadIdx.x] = in[threadIdx.x]; // expect: dependent-launch
}
void entry(const float *in, float *out, bool early) { overlap(early, in_library, in, out); }
void other_entry(const float *in, float *out) { overlap(true, waits, in, in, out); }

template <bool Waits> __global__ void chosen(const float *in, float *out) {
  if (Waits) cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x];
}
void choose(const float *in, float *out, bool early) {
  if (early) overlap(early, chosen<true>, in, out);
  else overlap(early, chosen<false>, in, out);
}

__global__ void step(const float *from, float *state) {
  const float old = state[threadIdx.x]; // expect: dependent-launch
  cudaGridDependencySynchronize();
  state[threadIdx.x] = old + from[threadIdx.x];
}
void iterate(const float *from, float *state, int steps) {
  for (int i = 0; i < steps; ++i) overlap(true, step, from, state);
}
