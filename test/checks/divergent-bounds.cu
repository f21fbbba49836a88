// checks: divergent-barrier,divergent-warp-sync
// No launch shows these kernels' blocks. Only bounds that are not round split one.
#include <cassert>
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
#define wsum(v) ((v) + __shfl_xor_sync(~0u, v, 16))

__global__ void rounded_up(float *o, int n) {
  int m = (n + blockDim.x - 1) / blockDim.x * blockDim.x;
  for (int i = threadIdx.x; i < m; i += blockDim.x) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void four_blocks(float *o) {
  for (int i = threadIdx.x; i < 4 * blockDim.x; i += blockDim.x) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void whole_grid(float *o, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < gridDim.x * blockDim.x) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void constant_step(float *o) {
  for (int i = threadIdx.x; i < 1024; i += 256) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void ragged_constant(float *o) {
  for (int i = threadIdx.x; i < 1000; i += 256) {
    o[i] = 1;
    __syncthreads(); // expect: divergent-barrier
  }
}

__global__ void masked_up(float *o, int n) {
  int m = (n + blockDim.x - 1) & ~(blockDim.x - 1);
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < m; i += blockDim.x * gridDim.x) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void group_size(float *o, int n) {
  auto b = cg::this_thread_block();
  for (int i = b.thread_rank(); i < n * b.size(); i += b.size()) {
    o[i] = 1;
    b.sync();
  }
}

__global__ void half_a_block(float *o, int n) {
  if (threadIdx.x < blockDim.x / 2) __syncthreads(); // expect: divergent-barrier
  o[0] = 1;
}

__global__ void row_of_a_block(float *o, int n) {
  int t = blockIdx.x * 256 + threadIdx.x;
  int row = t / 256;
  if (row < n) {
    o[t] = 1;
    __syncthreads();
  }
  o[0] = 1;
}

__global__ void flattened(float *o, int n) {
  int t = threadIdx.y * blockDim.x + threadIdx.x, nt = blockDim.x * blockDim.y;
  for (int i = t; i < n * nt; i += nt) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void ragged_rows(float *o, int n) {
  int r = blockIdx.y * 16 + threadIdx.y;
  if (r < n) {
    o[r] = 1;
    __syncthreads(); // expect: divergent-barrier
  }
  o[0] = 1;
}

__global__ void whole_rows(float *o, int n) {
  int r = blockIdx.y * 16 + threadIdx.y;
  if (r < n * 16) {
    o[r] = 1;
    __syncthreads();
  }
  o[0] = 1;
}

__global__ void own_bound(float *o, int n) {
  for (int i = threadIdx.x; i < n + threadIdx.x; i += 256) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void pointers(float *o, int n) {
  for (float *p = o + threadIdx.x, *e = p + n; p < e; p += 256) {
    *p = 1;
    __syncthreads();
  }
}

__global__ void own_chunk(float *o, int n) {
  int lo = threadIdx.x * n, hi = (threadIdx.x + 1) * n;
  for (int i = lo; i < hi; ++i) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void warps_take_turns(float *o, int n) {
  int w = threadIdx.x / 32;
  for (int r = w; r < 64; r += 8) {
    o[r] = 1;
    __syncthreads();
  }
}

__global__ void round_constant(float *o, int n) {
  for (int r = threadIdx.x; r < 256; r += blockDim.x) {
    o[r] = 1;
    __syncthreads();
  }
}

__global__ void vectors(float *o, int n) {
  for (int r = threadIdx.x * 4; r < n * 1024; r += 1024) {
    o[r] = 1;
    __syncthreads();
  }
}

__global__ void ragged_grid(float *o, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < 1000) {
    o[i] = 1;
    __syncthreads(); // expect: divergent-barrier
  }
  o[0] = 1;
}

__global__ void short_rows(float *o, int n) {
  int t = threadIdx.y * 16 + threadIdx.x;
  if (t < 32) o[t] = wsum(o[t]);
  o[0] = 0;
}

__global__ void halving(float *o, int n) {
  for (int s = blockDim.x / 2; s >= 32; s /= 2) {
    if (threadIdx.x < s) {
      o[threadIdx.x] += 1;
      __syncwarp();
    }
    __syncthreads();
  }
}

__global__ void padded(float *o, int n) {
  int m = n + (32 - n % 32) % 32;
  for (int i = threadIdx.x; i < m; i += 32) o[i] = wsum(i < n ? o[i] : 0);
  o[0] = 0;
}

__global__ void ored_up(float *o, int n) {
  int m = ((n - 1) | 31) + 1;
  for (int i = threadIdx.x; i < m; i += 32) o[i] = wsum(i < n ? o[i] : 0);
  o[0] = 0;
}

__global__ void chosen(float *o, int n) {
  int m = n % 32 ? n + 32 - n % 32 : n;
  for (int i = threadIdx.x; i < m; i += 32) o[i] = wsum(o[i]);
  o[0] = 0;
}

__global__ void tested(float *o, int n) {
  if (n % 32 == 0) {
    for (int i = threadIdx.x; i < n; i += 32) o[i] = wsum(o[i]);
  }
  o[0] = 0;
}

__global__ void asserted(float *o, int n) {
  assert(n % blockDim.x == 0);
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void assumed(float *o, int n) {
  __builtin_assume(n % 32 == 0);
  for (int i = threadIdx.x; i < n; i += 32) o[i] = wsum(o[i]);
  o[0] = 0;
}

__global__ void quotient(float *o, int n) {
  for (int i = threadIdx.x; i / blockDim.x < n; i += blockDim.x) {
    o[i] = 1;
    __syncthreads();
  }
}

__global__ void halving_too_far(float *o) {
  for (int s = blockDim.x / 2; s > 0; s /= 2) {
    if (threadIdx.x < s) __syncwarp(); // expect: divergent-warp-sync
    __syncthreads();
  }
}

__global__ void clamped(float *o, int n) {
  for (int i = threadIdx.x; i < min(n, 1024); i += 256) __syncthreads(); // expect: divergent-barrier
  o[0] = 1;
}
