// checks: shared-race,divergent-barrier

struct Phase {
  __device__ Phase() {}
  __device__ ~Phase() { __syncthreads(); }
};
struct Holder { int unused; Phase phase; };
struct Derived : Phase {};
__device__ void take(Phase) {}
__device__ Phase make() { Phase phase; return phase; }

__global__ void ordered(int *out) {
  __shared__ int a[64], b[64], c[64], d[64], e[64];
  { Phase phase; a[threadIdx.x] = out[threadIdx.x]; }
  out[threadIdx.x] = a[63 - threadIdx.x];
  { Holder holder{}; b[threadIdx.x] = out[threadIdx.x]; }
  out[threadIdx.x] = b[63 - threadIdx.x];
  { const Phase &extended = Derived(); c[threadIdx.x] = out[threadIdx.x]; }
  out[threadIdx.x] = c[63 - threadIdx.x];
  d[threadIdx.x] = out[threadIdx.x];
  Phase();
  out[threadIdx.x] = d[63 - threadIdx.x];
  e[threadIdx.x] = out[threadIdx.x];
  take(Phase());
  out[threadIdx.x] = e[63 - threadIdx.x];
}

__global__ void still_alive(int *out) {
  __shared__ int cells[64];
  cells[threadIdx.x] = out[threadIdx.x];
  Phase phase = make();
  out[threadIdx.x] = cells[63 - threadIdx.x]; // expect: shared-race
}

__device__ void fill(int *cells, int value) {
  Phase phase;
  if (threadIdx.x >= 64)
    return;
  cells[threadIdx.x] = value;
}

__global__ void left_early(int *out) {
  __shared__ int cells[64];
  fill(cells, out[threadIdx.x]);
  out[threadIdx.x] = cells[threadIdx.x / 2];
}

__global__ void in_a_branch(int *out) {
  if (threadIdx.x < 32) {
    Phase phase; // expect: divergent-barrier
    *out = 1;
  }
}

struct Reset {
  int *value;
  __device__ ~Reset() { *value = 0; }
};

__global__ void effect_on_a_local() {
  int own = threadIdx.x;
  { Reset reset{&own}; }
  if (own == 0)
    __syncthreads();
}

void run(int *out) {
  ordered<<<1, 64>>>(out);
  still_alive<<<1, 64>>>(out);
  left_early<<<1, 128>>>(out);
  in_a_branch<<<1, 64>>>(out);
  effect_on_a_local<<<1, 64>>>();
}
