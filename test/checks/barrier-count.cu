// checks: barrier-count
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

// The bytes of a box are not known.
__global__ void __launch_bounds__(160) right_with_boxes(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 4096);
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

__global__ void __launch_bounds__(160) never_released(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1); // expect: barrier-count
      expect(r.full + s, 512);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1);
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x];
    __syncwarp();
  }
}

__global__ void __launch_bounds__(160) count_too_large(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(5);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1); // expect: barrier-count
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

__global__ void __launch_bounds__(160) count_too_small(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(3);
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
    if (threadIdx.x % 32 == 0) arrive(r.empty + s); // expect: barrier-count
  }
}

__global__ void __launch_bounds__(160) every_lane_arrives(const float *in, float *out, int tiles) {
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
    arrive(r.empty + s); // expect: barrier-count
  }
}

__global__ void __launch_bounds__(160) expects_too_much(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 1024);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1); // expect: barrier-count
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x];
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) expects_too_little(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 256);
      load(r.tile[s], in + i * 128, 512, r.full + s);
    }
    return;
  }
  for (int i = 0, s = 0; i < tiles; ++i, s ^= 1) {
    wait(r.full + s, i / 2 & 1); // expect: barrier-count
    out[i * 128 + threadIdx.x] = r.tile[s][threadIdx.x];
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(r.empty + s);
  }
}

__global__ void __launch_bounds__(160) arrives_twice(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, (i / 2 & 1) ^ 1);
      expect(r.full + s, 256);
      expect(r.full + s, 256); // expect: barrier-count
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

// The first wait for an empty stage must pass.
__global__ void __launch_bounds__(160) roles_wait_for_each_other(const float *in, float *out, int tiles) {
  __shared__ Ring r;
  r.set_up(4);
  if (threadIdx.x >= 128) {
    const bool chosen = elect();
    for (int i = 0, s = 0; i < tiles && chosen; ++i, s ^= 1) {
      wait(r.empty + s, i / 2 & 1); // expect: barrier-count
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

// Both sizes come from the caller, who may well make them equal.
__global__ void __launch_bounds__(32) two_sizes(const float *in, int bytes, int floats) {
  extern __shared__ float tile[];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) { init(&full, 1); expect(&full, bytes); load(tile, in, 4 * floats, &full); }
  __syncthreads();
  wait(&full, 0);
}

__global__ void __launch_bounds__(32) elements_for_bytes(const float *in, int floats) {
  extern __shared__ float tile[];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) { init(&full, 1); expect(&full, floats); load(tile, in, 4 * floats, &full); }
  __syncthreads();
  wait(&full, 0); // expect: barrier-count
}

template <int Id, int Count> __device__ void meet() { asm volatile("bar.sync %0, %1;" ::"n"(Id), "n"(Count) : "memory"); }
template <int Id, int Count> __device__ void pass() { asm volatile("bar.arrive %0, %1;" ::"n"(Id), "n"(Count) : "memory"); }

__global__ void halves() {
  if (threadIdx.x < 64) meet<1, 64>();
  else meet<2, 64>();
}
__global__ void halves_share_an_id() {
  meet<1, 64>(); // expect: barrier-count
}
__global__ void halves_take_turns() {
  if (threadIdx.x < 64) meet<1, 64>();
  __syncthreads();
  if (threadIdx.x >= 64) meet<1, 64>();
}
__global__ void counts_differ() {
  if (threadIdx.x < 32) pass<1, 96>();
  else meet<1, 128>(); // expect: barrier-count
}
__global__ void ping_pong(int rounds) {
  for (int i = 0; i < rounds; ++i)
    if (threadIdx.x < 64) { pass<1, 128>(); meet<2, 128>(); }
    else { meet<1, 128>(); pass<2, 128>(); }
}
__global__ void both_wait_first(int rounds) {
  for (int i = 0; i < rounds; ++i)
    if (threadIdx.x < 64) { meet<2, 128>(); pass<1, 128>(); } // expect: barrier-count
    else { meet<1, 128>(); pass<2, 128>(); }
}
// No launch shows its block, and one of 256 threads suits it.
__global__ void unseen() { meet<1, 256>(); }

void run(int rounds) {
  halves<<<1, 128>>>();
  halves_share_an_id<<<1, 128>>>();
  halves_take_turns<<<1, 128>>>();
  counts_differ<<<1, 128>>>();
  ping_pong<<<1, 128>>>(rounds);
  both_wait_first<<<1, 128>>>(rounds);
}
