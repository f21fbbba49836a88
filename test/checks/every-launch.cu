// checks: shared-race,global-race,divergent-barrier
// Each value that the host gives counts, and no other.
#include <cassert>

#define MIRROR(name, waits)                                                    \
  __global__ void name(int *out, int step) {                                   \
    __shared__ int cells[64];                                                  \
    cells[threadIdx.x] = threadIdx.x;                                          \
    if (waits) __syncthreads();                                                \
    out[threadIdx.x] = cells[63 - threadIdx.x];                                \
  }

MIRROR(in_one_step, step != 500) // expect: shared-race
MIRROR(past_the_last_step, step != 500)
MIRROR(in_a_chosen_step, false) // expect: shared-race
MIRROR(in_a_listed_size, step != 96) // expect: shared-race
MIRROR(between_listed_sizes, step != 48)
MIRROR(switched_off, false)
MIRROR(behind_an_assertion, false) // expect: shared-race

static void debug(int *out, bool is_on) {
  if (is_on) switched_off<<<1, 64>>>(out, 0);
}

static void checked(int *out, int size) {
  assert(size % 256 == 0);
  behind_an_assertion<<<1, 64>>>(out, size);
}
void run_checked(int *out) { checked(out, 1600); }

void run(int *out, int size) {
  for (int step = 0; step < 1000; ++step) in_one_step<<<1, 64>>>(out, step);
  for (int step = 0; step < 400; ++step) past_the_last_step<<<1, 64>>>(out, step);
  for (int step = 0; step < 8; ++step)
    if (step == 5) in_a_chosen_step<<<1, 64>>>(out, 0);
  if (size == 32 || size == 96 || size == 128) {
    in_a_listed_size<<<1, 64>>>(out, size);
    between_listed_sizes<<<1, 64>>>(out, size);
  }
  debug(out, false);
}

// The data is chosen to pass the kernel's tests of it.
__global__ void marked(const int *kinds, int *total) {
  if (kinds[threadIdx.x] == 123456) *total += 1; // expect: global-race
}
__global__ void marked_atomically(const int *kinds, int *total) {
  if (kinds[threadIdx.x] == 123456) atomicAdd(total, 1);
}

// A copy of a constant size is a read and a write.
__global__ void copies_over(int *cells) {
  memcpy(&cells[threadIdx.x], &cells[threadIdx.x + 64], 4);
  memset(&cells[threadIdx.x + 64], 0, 4);
}
__global__ void copies_across(int *cells) {
  memcpy(&cells[threadIdx.x], &cells[threadIdx.x + 32], 4); // expect: global-race
}

struct Writer {
  __device__ virtual void put(int *to) const { to[threadIdx.x] = threadIdx.x; }
};
struct CarelessWriter : Writer {
  __device__ void put(int *to) const override { *to += 1; } // expect: global-race
};
__device__ void put_with(const Writer &by, int *to) { by.put(to); }
__global__ void by_base(int *to) { put_with(Writer(), to); }
__global__ void by_override(int *to) { put_with(CarelessWriter(), to); }

MIRROR(returned_first, step != 1)
MIRROR(returned_second, step != 2) // expect: shared-race
using Kernel = void (*)(int *, int);
static Kernel choose(bool first) {
  if (first) return returned_first;
  return returned_second;
}

void run_others(int *cells, int *total, bool first) {
  marked<<<1, 64>>>(cells, total);
  marked_atomically<<<1, 64>>>(cells, total);
  copies_over<<<1, 64>>>(cells);
  copies_across<<<1, 64>>>(cells);
  by_base<<<1, 64>>>(cells);
  by_override<<<1, 64>>>(cells);
  choose(first)<<<1, 64>>>(cells, 2);
}

// The first to get a lock has no use for its fence, so both orders are run.
#define LOCKED(name, first_fence)                                              \
  __global__ void name(int *lock, int *total) {                                \
    while (atomicCAS(lock, 0, 1)) {}                                           \
    if (blockIdx.x == 0) first_fence; else __threadfence();                    \
    *total += blockIdx.x + 1;                                                  \
    __threadfence();                                                           \
    atomicExch(lock, 0);                                                       \
  }
LOCKED(fenced, __threadfence())
LOCKED(unfenced, (void)0) // expect: global-race
LOCKED(fenced_for_its_block, __threadfence_block()) // expect: global-race

// Few threads pass this test unless the indices are large.
__global__ void relax(const int *first, const int *edges, int *lowest) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  for (int edge = first[node]; edge < first[node + 1]; ++edge)
    if (node < edges[edge])
      lowest[edges[edge]] = min(lowest[edges[edge]], node); // expect: global-race
}

void run_locks(int *a, int *b, int *c) {
  fenced<<<2, 1>>>(a, b);
  unfenced<<<2, 1>>>(a, b);
  fenced_for_its_block<<<2, 1>>>(a, b);
  relax<<<4, 64>>>(a, b, c);
}
