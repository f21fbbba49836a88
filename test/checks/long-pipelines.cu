// checks: shared-race,barrier-count
#include <cooperative_groups.h>
#include <cuda/ptx>
namespace ptx = cuda::ptx;

__device__ void wait(uint64_t *barrier, unsigned parity) {
  while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {}
}

// What follows a hundred turns of a pipeline is checked too.
template <bool Meets> __device__ void take_turns(int *out) {
  __shared__ uint64_t turn;
  __shared__ int sums[64];
  if (threadIdx.x == 0) ptx::mbarrier_init(&turn, 64);
  __syncthreads();
  for (unsigned step = 0; step < 100; ++step) {
    ptx::mbarrier_arrive(&turn);
    wait(&turn, step & 1);
  }
  sums[threadIdx.x] = threadIdx.x;
  if constexpr (Meets) {
    __syncthreads();
    out[threadIdx.x] = sums[63 - threadIdx.x];
  } else {
    out[threadIdx.x] = sums[63 - threadIdx.x]; // expect: shared-race
  }
}
__global__ void with_barrier(int *out) { take_turns<true>(out); }
__global__ void without_barrier(int *out) { take_turns<false>(out); }

// Two lanes of each warp arrive, one in each block of the cluster.
__global__ void __cluster_dims__(2) tell_both_blocks() {
  __shared__ uint64_t done;
  auto cluster = cooperative_groups::this_cluster();
  if (threadIdx.x == 0) ptx::mbarrier_init(&done, 4);
  cluster.sync();
  for (unsigned step = 0; step < 12; ++step) {
    if (threadIdx.x % 32 < 2)
      ptx::mbarrier_arrive(ptx::sem_release, ptx::scope_cluster, ptx::space_cluster,
                           cluster.map_shared_rank(&done, threadIdx.x % 32));
    wait(&done, step & 1);
  }
  cluster.sync();
}

void run(int *out) {
  with_barrier<<<1, 64>>>(out);
  without_barrier<<<1, 64>>>(out);
  tell_both_blocks<<<2, 64>>>();
}
