// checks: shared-race,barrier-count
// The toolkit's spellings of asynchronous copies and their waits.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/ptx>
#include <cuda_awbarrier.h>
#include <cuda_pipeline.h>
namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;
namespace cde = cuda::device::experimental;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
using State = cuda::pipeline_shared_state<cuda::thread_scope_block, 2>;
#pragma nv_diag_suppress static_var_with_dynamic_init
#define KERNEL __global__ void __launch_bounds__(128)

KERNEL own_copies(const float *in, float *out) {
  __shared__ float a[128], b[128], c[128], d[128];
  const int i = threadIdx.x;
  __pipeline_memcpy_async(a + i, in + i, 4);
  __pipeline_commit();
  __pipeline_memcpy_async(b + i, in + i, 4);
  __pipeline_commit();
  __pipeline_memcpy_async(c + i, in + i, 4);
  __pipeline_wait_prior(1);
  out[i] = a[i];
  out[i] += b[i]; // expect: shared-race
  __pipeline_wait_prior(0);
  out[i] += c[i]; // expect: shared-race
  __pipeline_memcpy_async(d + i, in + i, 4);
  __pipeline_commit();
  __syncthreads();
  __pipeline_wait_prior(0);
  out[i] += d[127 - i]; // expect: shared-race
}

KERNEL group_copies(const float *in, float *out) {
  __shared__ float a[128], b[128];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, a, in, sizeof a);
  cg::memcpy_async(block, b, in, sizeof b);
  cg::wait_prior<1>(block);
  out[threadIdx.x] = a[127 - threadIdx.x];
  out[threadIdx.x] += b[127 - threadIdx.x]; // expect: shared-race
  cg::wait(block);
  out[threadIdx.x] += b[threadIdx.x];
}

KERNEL barrier_copies(const float *in, float *out, int tiles) {
  __shared__ float a[128], b[128];
  __shared__ Barrier gate;
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&gate, block.size());
  block.sync();
  for (int i = 0; i < tiles; ++i) {
    cuda::memcpy_async(block, a, in + i * 128, cuda::aligned_size_t<4>(sizeof a), gate);
    gate.arrive_and_wait();
    out[threadIdx.x] += a[127 - threadIdx.x];
    gate.wait(gate.arrive());
  }
  cuda::memcpy_async(block, b, in, sizeof b, gate);
  auto token = gate.arrive();
  out[threadIdx.x] += b[0]; // expect: shared-race
  gate.wait(std::move(token));
}

KERNEL barrier_bytes(const float *in, float *out) {
  __shared__ alignas(16) float a[128];
  __shared__ Barrier gate;
  if (threadIdx.x == 0) { init(&gate, blockDim.x); cde::fence_proxy_async_shared_cta(); }
  __syncthreads();
  Barrier::arrival_token token;
  if (threadIdx.x == 0) {
    cde::cp_async_bulk_global_to_shared(a, in, sizeof a, gate);
    token = cuda::device::barrier_arrive_tx(gate, 1, sizeof a);
  } else {
    token = gate.arrive();
  }
  gate.wait(std::move(token));
  a[threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    cde::cp_async_bulk_shared_to_global(out, a, sizeof a); // expect: shared-race
    cde::cp_async_bulk_commit_group();
    cde::cp_async_bulk_wait_group_read<0>();
  }
}

KERNEL some_drop_out(float *out, int rounds) {
  __shared__ __mbarrier_t gate;
  if (threadIdx.x == 0) __mbarrier_init(&gate, 128);
  __syncthreads();
  if (threadIdx.x >= 64) { __mbarrier_arrive_and_drop(&gate); return; }
  for (int i = 0; i < rounds; ++i)
    for (const auto token = __mbarrier_arrive(&gate); !__mbarrier_test_wait(&gate, token);) {}
}

KERNEL some_just_leave(float *out) {
  __shared__ Barrier gate;
  if (threadIdx.x == 0) init(&gate, 128);
  __syncthreads();
  if (threadIdx.x >= 64) return;
  gate.arrive_and_wait(); // expect: barrier-count
}

KERNEL unified(const float *in, float *out, int tiles) {
  __shared__ float tile[2][128];
  __shared__ State state;
  const cg::thread_block block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  for (int used = 0, fetched = 0; used < tiles; ++used) {
    for (; fetched < tiles && fetched < used + 2; ++fetched) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, tile[fetched % 2], in + fetched * 128, 512, pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    out[threadIdx.x] += tile[used % 2][127 - threadIdx.x];
    pipe.consumer_release();
  }
}

// The roles are lanes of the same warps.
KERNEL odd_and_even(const float *in, float *out, int tiles) {
  __shared__ float tile[2][64], other[2][64];
  __shared__ State state;
  const bool produces = threadIdx.x % 2 == 0;
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state,
                                  produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  for (int i = 0; i < tiles && produces; ++i) {
    pipe.producer_acquire();
    cuda::memcpy_async(&tile[i % 2][threadIdx.x / 2], in + i, 4, pipe);
    pipe.producer_commit();
  }
  for (int i = 0; i < tiles && !produces; ++i) {
    pipe.consumer_wait();
    out[threadIdx.x] += tile[i % 2][63 - threadIdx.x / 2];
    pipe.consumer_release();
  }
}

KERNEL read_after_release(const float *in, float *out, int tiles) {
  __shared__ float tile[2][32];
  __shared__ State state;
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, 32);
  for (int i = 0; i < tiles; ++i)
    if (threadIdx.x < 32) {
      pipe.producer_acquire();
      cuda::memcpy_async(&tile[i % 2][threadIdx.x], in + i, 4, pipe); // expect: shared-race
      pipe.producer_commit();
    } else {
      pipe.consumer_wait();
      pipe.consumer_release();
      out[threadIdx.x] += tile[i % 2][0];
    }
}

KERNEL __cluster_dims__(2) neighbours(float *out) {
  __shared__ float cells[128];
  const cg::cluster_group cluster = cg::this_cluster();
  cells[threadIdx.x] = 1;
  cluster.sync();
  out[threadIdx.x] = cluster.map_shared_rank(cells, cluster.block_rank() ^ 1)[threadIdx.x];
  cluster.barrier_wait(cluster.barrier_arrive());
}

KERNEL __cluster_dims__(2) neighbour_may_exit(float *out) {
  __shared__ float cells[128];
  const cg::cluster_group cluster = cg::this_cluster();
  cells[threadIdx.x] = 1;
  cluster.sync();
  out[threadIdx.x] = cluster.map_shared_rank(cells, cluster.block_rank() ^ 1)[threadIdx.x]; // expect: shared-race
}

// No launch gives the cluster.
KERNEL neighbour_may_lag(float *out) {
  __shared__ float cells[128];
  const cg::cluster_group cluster = cg::this_cluster();
  cells[threadIdx.x] = 1;
  __syncthreads();
  const float *next = cluster.map_shared_rank(cells, (cluster.block_rank() + 1) % cluster.num_blocks());
  out[threadIdx.x] = next[threadIdx.x]; // expect: shared-race
  cluster.sync();
}

KERNEL __cluster_dims__(2) multicast(const float *in, float *out) {
  __shared__ alignas(16) float a[128];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) ptx::mbarrier_init(&full, 1);
  cg::this_cluster().sync();
  if (threadIdx.x == 0) {
    const int half = 64 * cg::this_cluster().block_rank();
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, &full, sizeof a);
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, a + half, in + half, 256, &full, 3);
  }
  while (!ptx::mbarrier_try_wait_parity(&full, 0)) {}
  out[threadIdx.x] = a[threadIdx.x];
  cg::this_cluster().sync();
}

KERNEL flags(const int *in, int *out) {
  __shared__ int released, relaxed, flag;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  cuda::atomic_ref<int, cuda::thread_scope_block> ready(flag);
  if (threadIdx.x == 0) { released = in[0]; ready.store(1, cuda::memory_order_release); }
  while (ready.load(cuda::memory_order_acquire) == 0) {}
  out[threadIdx.x] = released;
  if (threadIdx.x == 0) { relaxed = in[1]; ready.store(2, cuda::memory_order_relaxed); }
  while (ready.load(cuda::memory_order_relaxed) < 2) {}
  out[threadIdx.x] = relaxed; // expect: shared-race
}

KERNEL one_thread(const int *in, int *out) {
  __shared__ int early, late;
  const cg::thread_block block = cg::this_thread_block();
  cg::invoke_one(block, [&] { early = in[0]; });
  block.sync();
  cg::invoke_one(block, [&] { late = in[1]; });
  out[threadIdx.x] = early;
  out[threadIdx.x] += late; // expect: shared-race
}
