// checks: shared-race
__global__ void neighbour(float *p) {
  __shared__ float s[256];
  s[threadIdx.x] = p[threadIdx.x];
  if (threadIdx.x > 0) {
    p[threadIdx.x] = s[threadIdx.x - 1]; // expect: shared-race
  }
}

__global__ void transpose(float *p) {
  __shared__ float s[16][17];
  s[threadIdx.y][threadIdx.x] = p[threadIdx.y * 16 + threadIdx.x];
  p[threadIdx.y * 16 + threadIdx.x] = s[threadIdx.x][threadIdx.y]; // expect: shared-race
}

__global__ void tree(float *p) {
  extern __shared__ float s[];
  s[threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  for (int gap = blockDim.x / 2; gap > 0; gap /= 2)
    if (threadIdx.x < gap) s[threadIdx.x] += s[threadIdx.x + gap]; // expect: shared-race
}

__global__ void counter(int *p) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  atomicAdd(&count, p[threadIdx.x]); // expect: shared-race
  __syncthreads();
  *p = count;
}

__device__ float broadcast(float *slot, float v) {
  if (threadIdx.x == 0) *slot = v; // expect: shared-race
  __syncthreads();
  return *slot;
}
__global__ void repeated(float *p, int n) {
  __shared__ float slot;
  for (int i = 0; i < n; ++i) p[threadIdx.x] += broadcast(&slot, p[i]);
}

__global__ void across_warps(float *p) {
  __shared__ float s[64];
  s[threadIdx.x] = p[threadIdx.x];
  __syncwarp();
  p[threadIdx.x] = s[threadIdx.x ^ 1];
  p[threadIdx.x] += s[threadIdx.x ^ 32]; // expect: shared-race
  __syncthreads();
}

__global__ void fine(float *p, const int *where, int n) {
  __shared__ float own[256], same, buffers[2][256], scattered[256];
  __shared__ int bins[16];
  extern __shared__ float dynamic[];
  const int t = threadIdx.x;
  own[t] = p[t];
  own[t] *= 2.f;
  same = p[blockIdx.x];
  p[t] = own[t] + same;
  atomicAdd(&bins[t % 16], 1);
  scattered[where[t]] = 1.f;
  p[t] = scattered[0];
  float *second = dynamic + n;
  dynamic[t] = 1.f;
  p[t] = second[t + 1];
  float *now = buffers[0], *next = buffers[1];
  for (int i = 0; i < n; ++i) {
    next[t] = now[255 - t] + now[0];
    __syncthreads();
    float *old = now;
    now = next;
    next = old;
  }
  for (int gap = 128; gap > 0; gap /= 2) {
    if (t < gap) own[t] += own[t + gap];
    __syncthreads();
  }
  p[t] = own[0];
}

template <int Warps> __global__ void __launch_bounds__(32 * Warps) rows(float *p) {
  __shared__ float s[32 * 4];
  s[threadIdx.y * 32 + threadIdx.x] = p[threadIdx.x];
  if (Warps > 1) __syncthreads();
  p[threadIdx.x] = s[threadIdx.x];
}
template __global__ void rows<1>(float *);

__global__ void segments(const uint2 *ranges, const float *in, float *out) {
  __shared__ float s[64];
  const uint2 range = ranges[blockIdx.x];
  const int rounds = (int)(range.y - range.x) / 64;
  for (int i = 0; i < rounds; ++i) {
    if (__syncthreads_and(out[threadIdx.x] > 1.f)) break;
    s[threadIdx.x] = in[range.x + i * 64 + threadIdx.x];
    if (in[threadIdx.x] > 0.f) {
      out[threadIdx.x] += s[63 - threadIdx.x]; // expect: shared-race
    }
  }
}

__global__ void flag_is_off(float *p, bool synchronise) {
  __shared__ float s[64];
  s[threadIdx.x] = p[threadIdx.x];
  if (synchronise) {
    __syncthreads();
    p[threadIdx.x] = s[63 - threadIdx.x];
  } else {
    p[threadIdx.x] = s[63 - threadIdx.x]; // expect: shared-race
  }
}

__global__ void exclusive_by_data(float *p, const float *mode, const int *owners) {
  __shared__ float s[64], slot;
  s[threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  if (*mode > 0.f) s[threadIdx.x] = 0.f;
  if (*mode < 0.f) p[threadIdx.x] = s[63 - threadIdx.x];
  if (owners[threadIdx.x] == 1) {
    slot = p[threadIdx.x];
    p[0] = slot;
  }
}

__global__ void sum_of_warps(float *p) {
  __shared__ float sums[32];
  float v = p[threadIdx.x];
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = v;
  __syncwarp();
  p[threadIdx.x] = sums[0]; // expect: shared-race
}

__global__ void one_warp(float *p) {
  __shared__ float s[32];
  s[threadIdx.x % 32] = p[threadIdx.x];
  __syncwarp();
  p[threadIdx.x] = s[31 - threadIdx.x % 32];
}

__global__ void matrices(float *p, int size, int rows, int columns) {
  __shared__ float s[64];
  if (blockIdx.x >= size / (rows * columns)) return;
  s[threadIdx.x] = p[threadIdx.x];
  p[threadIdx.x] = s[63 - threadIdx.x]; // expect: shared-race
}

__global__ void swapped_in(unsigned *out) {
  __shared__ unsigned product;
  if (threadIdx.x == 0) product = 1;
  __syncthreads();
  unsigned old = product, assumed;
  do {
    assumed = old;
    old = atomicCAS(&product, assumed, assumed * out[threadIdx.x]);
  } while (old != assumed);
  __syncthreads();
  out[threadIdx.x] = product;
}

__global__ void barrier_inside_ptx(int *out) {
  __shared__ int s[128];
  const unsigned own = __cvta_generic_to_shared(s + threadIdx.x);
  const unsigned other = __cvta_generic_to_shared(s + 127 - threadIdx.x);
  int got;
  asm volatile("st.shared.u32 [%1], %3; bar.sync 0; ld.shared.u32 %0, [%2];"
               : "=r"(got) : "r"(own), "r"(other), "r"(out[threadIdx.x]) : "memory");
  s[threadIdx.x] = got + 1; // expect: shared-race
}

// The ranks may be a permutation.
__global__ void permute(float *p, const int *ranks) {
  __shared__ float sorted[256];
  sorted[ranks[threadIdx.x]] = p[threadIdx.x];
  __syncthreads();
  p[threadIdx.x] = sorted[threadIdx.x];
}
