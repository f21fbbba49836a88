// checks: shared-race
// flags: -arch=sm_90a
#include <cstdint>
__device__ inline uint32_t at(const void *p) { return __cvta_generic_to_shared(p); }
__device__ inline void init(uint64_t *b, int count) { asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(at(b)), "r"(count) : "memory"); }
__device__ inline void arrive(uint64_t *b) { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(at(b)) : "memory"); }
__device__ inline void expect(uint64_t *b, int bytes) { asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(at(b)), "r"(bytes) : "memory"); }
__device__ inline void wait(uint64_t *b, int parity) {
  asm volatile("{ .reg .pred p; // spins\n L: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra L; }" ::"r"(at(b)), "r"(parity) : "memory");
}
__device__ inline void load(void *to, const void *from, int bytes, uint64_t *b) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(at(to)), "l"(from), "r"(bytes), "r"(at(b)) : "memory");
}
__device__ inline void load_box(void *to, const void *map, int row, uint64_t *b) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %3}], [%2];" ::"r"(at(to)), "l"(map), "r"(at(b)), "r"(row) : "memory");
}
__device__ inline bool elect() {
  uint32_t chosen = 0;
  asm volatile("{ .reg .b32 %%lane; .reg .pred %%p; elect.sync %%lane|%%p, 0xffffffff; @%%p mov.s32 %0, 1; }" : "+r"(chosen));
  return chosen;
}
// Four consumer warps and a producer warp, with two stages.
struct Ring {
  alignas(128) float tile[2][128];
  uint64_t full[2], empty[2];
  __device__ void set_up(int consumers) {
    for (int s = 0; s < 2 && threadIdx.x == 0; ++s) { init(full + s, 1); init(empty + s, consumers); }
    __syncthreads();
  }
};

__global__ void __launch_bounds__(160) right(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1);
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x];
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) right_with_boxes(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load_box(r.tile[s], in, i, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1);
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x];
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

// The counts tell the size of the block.
__global__ void right_without_bounds(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1);
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x];
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) consumer_does_not_wait(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x]; // expect: shared-race
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) box_is_not_waited_for(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load_box(r.tile[s], in, i, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x]; // expect: shared-race
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) parity_never_flips(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, 0);
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x]; // expect: shared-race
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) one_warp_waits(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    if (threadIdx.x < 32) wait(r.full + s, i / 2 & 1);
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x]; // expect: shared-race
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) producer_does_not_wait(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s); // expect: shared-race
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1);
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x];
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) released_before_the_read(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s); // expect: shared-race
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1);
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x];
  }
}

__global__ void __launch_bounds__(64) used_before_init(const float *in, float *out) {
  __shared__ uint64_t done;
  if (threadIdx.x == 0) init(&done, 64);
  arrive(&done); // expect: shared-race
  wait(&done, 0);
}

__device__ inline void hand_over() { asm volatile("bar.arrive 1, 64;" ::: "memory"); }
__device__ inline void take_over() { asm volatile("bar.sync 1, 64;" ::: "memory"); }

__global__ void __launch_bounds__(64) named(float *out) {
  __shared__ float before[32], after[32];
  if (threadIdx.x < 32) {
    before[threadIdx.x] = 1;
    hand_over();
    after[threadIdx.x] = 2;
  } else {
    take_over();
    out[threadIdx.x] = before[threadIdx.x - 32];
    out[threadIdx.x] += after[threadIdx.x - 32]; // expect: shared-race
  }
}

// A flag may order the rest, which is then not judged.
__global__ void __launch_bounds__(64) named_and_flag(float *out) {
  __shared__ float after[32];
  __shared__ int ready;
  if (threadIdx.x < 32) {
    atomicExch(&ready, 0);
    hand_over();
    after[threadIdx.x] = 2;
    __threadfence_block();
    atomicAdd(&ready, 1);
  } else {
    take_over();
    while (atomicAdd(&ready, 0) < 32) {}
    __threadfence_block();
    out[threadIdx.x] = after[threadIdx.x - 32];
  }
}

__device__ inline void store(void *to, const void *from) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(to), "r"(at(from)) : "memory");
  asm volatile("cp.async.bulk.commit_group;");
}
template <int Left> __device__ void stored() { asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Left) : "memory"); }
__device__ inline void fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

__global__ void __launch_bounds__(128) stores(float *out, int tiles) {
  __shared__ alignas(128) float tile[2][128];
  for (int i = 0; i < tiles; ++i) {
    if (threadIdx.x == 0) stored<1>();
    __syncthreads();
    tile[i % 2][threadIdx.x] = i;
    fence();
    __syncthreads();
    if (threadIdx.x == 0) store(out + i * 128, tile[i % 2]);
  }
  stored<0>();
}

__global__ void __launch_bounds__(128) store_still_reads(float *out, int tiles) {
  __shared__ alignas(128) float tile[2][128];
  for (int i = 0; i < tiles; ++i) {
    if (threadIdx.x == 0) stored<2>();
    __syncthreads();
    tile[i % 2][threadIdx.x] = i; // expect: shared-race
    fence();
    __syncthreads();
    if (threadIdx.x == 0) store(out + i * 128, tile[i % 2]);
  }
}

__global__ void __launch_bounds__(128) fences(float *out) {
  __shared__ alignas(128) float late[128], none[128], unmet[128];
  late[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) { fence(); store(out, late); }
  none[threadIdx.x] = 2;
  __syncthreads();
  if (threadIdx.x == 0) store(out + 128, none); // expect: shared-race
  unmet[threadIdx.x] = 3;
  fence();
  if (threadIdx.x == 0) store(out + 256, unmet); // expect: shared-race
  stored<0>();
}

union Descriptor {
  uint64_t whole;
  uint32_t halves[2];
  struct { uint16_t start : 14, : 2, lead : 14, : 2; } bits;
};
__device__ inline void multiply(float (&d)[4], const float *tiles, int stage) {
  Descriptor a = {};
  a.bits.start = at(tiles) >> 4;
  a.bits.lead = 8;
  a.halves[0] += stage * 512 / 16;
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, %4, %4, 1, 1, 1;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(a.whole));
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int Left> __device__ void multiplied() { asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Left) : "memory"); }

// One thread speaks for the four warps of a wgmma.
__global__ void __launch_bounds__(160) product(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  float d[4] = {};
  r.set_up(1);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1);
    multiply(d, r.tile[0], s);
    multiplied<0>();
    if (threadIdx.x == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) product_still_reads(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  float d[4] = {};
  r.set_up(1);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s); // expect: shared-race
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1);
    multiply(d, r.tile[0], s);
    multiplied<1>();
    if (threadIdx.x == 0) arrive(r.empty + s);
  }
}

__device__ inline void store_box(const void *map, int row, const void *from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %1}], [%2];" ::"l"(map), "r"(row), "r"(at(from)) : "memory");
  asm volatile("cp.async.bulk.commit_group;");
}

// Only the distance between the stages tells how far a box reaches.
__global__ void __launch_bounds__(128) boxes_side_by_side(const void *map, int tiles) {
  extern __shared__ float stages[];
  for (int i = 0; i < tiles; ++i) {
    if (threadIdx.x == 0) stored<1>();
    __syncthreads();
    stages[i % 2 * 128 + threadIdx.x] = i;
    fence();
    if (threadIdx.x == 0) store_box(map, i, stages + i % 2 * 128); // expect: shared-race
  }
}
