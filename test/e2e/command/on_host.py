"""Runs a CUDA file on the host, one thread after the other."""

import re

RUNTIME = r"""
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <tuple>
#define __global__
#define __device__
#define __grid_constant__
struct Index { unsigned x; } threadIdx, blockIdx;
enum cudaError_t { cudaSuccess };
// A kernel runs at once, or at the next wait if the host shares memory with it.
std::function<void()> queued;
bool shares;
cudaError_t cudaHostRegister(const void *, size_t, int) { shares = true; return {}; }
cudaError_t cudaGetLastError() { return {}; }
cudaError_t cudaMemset(int *p, int value, size_t) { *p += value; return {}; }
cudaError_t cudaDeviceSynchronize() {
  for (blockIdx.x = 1; queued && blockIdx.x < 3; ++blockIdx.x)
    for (threadIdx.x = 0; threadIdx.x < 2; ++threadIdx.x) queued();
  queued = nullptr;
  shares = false;
  return {};
}
template <class... P, class... A> void launch(void (*kernel)(P...), A &&...arguments) {
  queued = [kernel, bound = std::tuple<P...>(arguments...)] { std::apply(kernel, bound); };
  if (!shares) cudaDeviceSynchronize();
}
namespace cooperative_groups {
struct thread_block { unsigned rank = threadIdx.x; unsigned thread_rank() const { return rank; } };
thread_block this_thread_block() { return {}; }
template <unsigned N> thread_block tiled_partition(const thread_block &all) { return {all.rank % N}; }
}
"""
# An address is recorded in `at` and never read, so a wild one does no harm.
MAIN = r"""
#define RUN(start) { \
  int out[99] = {}, in[99]; const int *at = in; \
  for (int i = 0; i < 99; ++i) in[i] = i * i; \
  start(out, in, &at, 3, -1); \
  unsigned long sum = at - in; \
  for (int i = 0; i < 99; ++i) sum = sum * 31 + out[i] * 7 + in[i]; \
  printf(#start " %lu\n", sum); }
int main() { CALLS }
"""
ATOMIC = '"atom.global.add.u32 %0, [%1], 1;" : "=r"(old) : "l"'
ATOMIC_ON_HOST = '"movl $1, %0; xaddl %0, (%1)" : "=&r"(old) : "r"'


def results(project, starts, flags):
    """What each of the host functions of a.cu leaves in memory."""
    text = project.read("a.cu").replace("#include <cooperative_groups.h>", "")
    text = re.sub(r"(\w+(?:<\w+>)?) <<<.*?>>>\(", r"launch(\1, ", text)
    calls = " ".join(f"RUN({name})" for name in starts)
    program = (
        RUNTIME + text.replace(ATOMIC, ATOMIC_ON_HOST) + MAIN.replace("CALLS", calls)
    )
    project.write({"host/main.txt": program})
    project.run("g++", "-std=c++17", "-w", *flags, "-xc++", "host/main.txt")
    return project.run("./a.out").out.splitlines()
