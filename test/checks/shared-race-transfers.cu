// checks: shared-race
#include <cuda/pipeline>
#include <cuda_pipeline.h>
#include <mma.h>
using namespace nvcuda::wmma;

template <bool Wait> __device__ void stage(half (&s)[32][16], const half *in) {
  for (int i = 0; i < 8; ++i) *(&s[0][0] + i * 64 + threadIdx.x) = in[i];
  if (Wait) __syncthreads();
}

__global__ void matrix_load(const half *in, float *out) {
  __shared__ half s[32][16];
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  stage<false>(s, in);
  load_matrix_sync(a, &s[threadIdx.x / 32 * 16][0], 16); // expect: shared-race
  __syncthreads();
  stage<true>(s, in);
  load_matrix_sync(a, &s[threadIdx.x / 32 * 16][0], 16);
  out[threadIdx.x] = a.x[0];
}

__global__ void matrix_store(float *out) {
  __shared__ float s[2][256];
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 1.f);
  const int warp = threadIdx.x / 32;
  store_matrix_sync(s[warp], c, 16, mem_row_major);
  out[0] = s[warp][threadIdx.x % 32];
  out[1] = s[1 - warp][threadIdx.x % 32]; // expect: shared-race
  __syncthreads();
}

__global__ void wait_is_no_barrier(const float *in, float *out) {
  __shared__ float s[64];
  __pipeline_memcpy_async(&s[threadIdx.x], &in[threadIdx.x], sizeof(float));
  __pipeline_commit();
  __syncthreads();
  __pipeline_wait_prior(0);
  out[0] = s[threadIdx.x];
  out[1] = s[63 - threadIdx.x]; // expect: shared-race
}

template <bool Barrier> __device__ float piped(const float *in) {
  __shared__ float s[64];
  auto pipe = cuda::make_pipeline();
  pipe.producer_acquire();
  cuda::memcpy_async(&s[threadIdx.x], &in[threadIdx.x], cuda::aligned_size_t<4>(4), pipe);
  pipe.producer_commit();
  pipe.consumer_wait();
  if (Barrier) {
    __syncthreads();
    return s[63 - threadIdx.x];
  }
  return s[63 - threadIdx.x]; // expect: shared-race
}
__global__ void own_pipeline(const float *in, float *out) { *out = piped<true>(in) + piped<false>(in); }

__global__ void tiles_in_a_loop(const half *in, float *out, int n) {
  __shared__ half s[32][16];
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  for (int step = 0; step < n; ++step) {
    s[threadIdx.x / 2][threadIdx.x % 2] = in[step + threadIdx.x]; // expect: shared-race
    __syncthreads();
    for (int i = 0; i < 32; ++i)
      if (i % 4 == 0) load_matrix_sync(a, &s[0][0], 16);
  }
  *out = a.x[0];
}

__global__ void halves(half2 *p) {
  __shared__ half2 s[64];
  s[threadIdx.x] = p[threadIdx.x];
  p[0] = __hadd2(s[threadIdx.x], s[threadIdx.x ^ 32]); // expect: shared-race
  __syncthreads();
  s[threadIdx.x / 2] += p[threadIdx.x]; // expect: shared-race
}

__device__ void copy16(void *to, const void *from) {
  const unsigned address = __cvta_generic_to_shared(to);
  asm volatile("cp.async.cg.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(16));
}
__device__ void commit() { asm volatile("cp.async.commit_group;"); }
template <int N> __device__ void wait() { asm volatile("cp.async.wait_group %0;" ::"n"(N)); }

__global__ void two_stages(const float4 *in, float *out, int n) {
  __shared__ float4 s[2][64];
  copy16(&s[0][threadIdx.x], in + threadIdx.x);
  commit();
  for (int i = 0; i < n; ++i) {
    copy16(&s[(i + 1) % 2][threadIdx.x], in + (i + 1) * 64 + threadIdx.x);
    commit();
    wait<1>();
    __syncthreads();
    out[threadIdx.x] += s[i % 2][63 - threadIdx.x].x;
    __syncthreads();
  }
}

__global__ void two_stages_without_barrier(const float4 *in, float *out, int n) {
  __shared__ float4 s[2][64];
  copy16(&s[0][threadIdx.x], in + threadIdx.x);
  commit();
  __syncthreads();
  for (int i = 0; i < n; ++i) {
    copy16(&s[(i + 1) % 2][threadIdx.x], in + (i + 1) * 64 + threadIdx.x);
    commit();
    wait<1>();
    out[threadIdx.x] += s[i % 2][63 - threadIdx.x].x; // expect: shared-race
    __syncthreads();
  }
}

__global__ void numbers_as_addresses(unsigned *out) {
  __shared__ unsigned s[256];
  unsigned base, v;
  asm("{ .reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t; }" : "=r"(base) : "l"(s));
  const unsigned own = base + threadIdx.x * 8;
  asm volatile("st.shared.v2.u32 [%0], {%1, %1};" ::"r"(own), "r"(out[0]));
  asm volatile("ld.shared.u32 %0, [%1+4];" : "=r"(v) : "r"(own));
  asm volatile("ld.shared.u32 %0, [%1+8];" : "=r"(v) : "r"(own)); // expect: shared-race
  __syncthreads();
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %1, 0; @p st.shared.u32 [%0], %1; }" ::"r"(base), "r"(threadIdx.x));
  out[1] = v;
}

__global__ void matrix_rows(unsigned *out) {
  __shared__ uint4 s[64];
  unsigned v;
  s[threadIdx.x] = make_uint4(out[threadIdx.x], 0, 0, 0);
  // Of one matrix, only eight lanes name a row.
  unsigned row = __cvta_generic_to_shared(&s[threadIdx.x + 8]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(v) : "r"(row));
  row = __cvta_generic_to_shared(&s[threadIdx.x ^ 32]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(v) : "r"(row)); // expect: shared-race
  __syncthreads();
  out[0] = v;
}

template <int Threads> __global__ void upper_half(float *p) {
  __shared__ float s[512];
  s[threadIdx.x] = p[threadIdx.x];
  if (threadIdx.x < Threads / 2) p[0] = s[threadIdx.x + Threads / 2]; // expect: shared-race
  __syncthreads();
}
void by_size(float *p, int threads) {
  switch (threads) {
  case 512: upper_half<512><<<1, threads>>>(p); break;
  }
}

__global__ void memcpying(float4 *o) {
  __shared__ float4 s[128]; memcpy(&s[threadIdx.x], &o[threadIdx.x], 16);
  o[threadIdx.x] = s[127 - threadIdx.x]; // expect: shared-race
}

__global__ void fence_only(float *o) {
  __shared__ float s[128]; s[threadIdx.x] = o[threadIdx.x]; __threadfence_block();
  o[threadIdx.x] = s[127 - threadIdx.x]; // expect: shared-race
}

__global__ void producer(int *x) {
  __shared__ volatile int ready; __shared__ int v;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 0) { v = x[0]; __threadfence_block(); atomicExch((int*)&ready, 1); }
  if (threadIdx.x == 32) { while (atomicAdd((int*)&ready, 0) == 0) {} __threadfence_block(); x[1] = v; }
}

__global__ void chosen_buffer(float *o, int n) {
  __shared__ float a[64], b[64];
  float *buffers[2] = {a, b};
  for (int i = 0; i < n; ++i) {
    buffers[i & 1][threadIdx.x] = o[i];
    o[threadIdx.x] += buffers[1 - (i & 1)][63 - threadIdx.x];
    o[threadIdx.x] += buffers[i & 1][63 - threadIdx.x]; // expect: shared-race
    __syncthreads();
  }
}

__global__ void element_or_default(float *p, float otherwise) {
  __shared__ float s[64];
  s[threadIdx.x] = p[threadIdx.x];
  p[0] = threadIdx.x == 0 ? s[0] : otherwise;
  p[1] = threadIdx.x < 8 ? s[threadIdx.x + 8] : otherwise; // expect: shared-race
}
