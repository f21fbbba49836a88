// checks: restrict-aliasing,cooperative-launch
// flags: -arch=sm_90 --restrict
#include <cooperative_groups.h>
#include <cuda.h>
#include <vector>

// Restrict by the flag alone.
__global__ void next(int *to, const int *from) { to[threadIdx.x] = from[threadIdx.x + 1]; }
__global__ void rounds() { cooperative_groups::this_grid().sync(); }

void chevrons(int *a, int *b) {
  next<<<1, 32>>>(a, b);
  next<<<1, 32>>>(a, a); // expect: restrict-aliasing
}

void graph(cudaGraph_t plan, int *a, int *b) {
  void *same[] = {&a, &a}, *apart[] = {&a, &b};
  cudaGraphNode_t node;
  cudaKernelNodeParams settings = {(void *)next, 1, 32, 0, apart};
  cudaGraphAddKernelNode(&node, plan, nullptr, 0, &settings);
  cudaKernelNodeParams wrong = {(void *)next, 1, 32, 0, same};
  cudaGraphAddKernelNode(&node, plan, nullptr, 0, &wrong); // expect: restrict-aliasing
}

void driver(int *a) {
  CUfunction first, second;
  cudaGetFuncBySymbol(&first, (void *)next);
  cudaGetFuncBySymbol(&second, (void *)rounds);
  void *same[] = {&a, &a};
  cuLaunchKernel(first, 1, 1, 1, 32, 1, 1, 0, 0, same, 0); // expect: restrict-aliasing
  cuLaunchCooperativeKernel(second, 4, 1, 1, 32, 1, 1, 0, 0, nullptr);
  cuLaunchKernel(second, 4, 1, 1, 32, 1, 1, 0, 0, nullptr, 0); // expect: cooperative-launch
}

static cudaLaunchAttribute attribute(cudaLaunchAttributeID id) {
  cudaLaunchAttribute made = {id};
  made.val.cooperative = 1;
  return made;
}

void attributes() {
  cudaLaunchAttribute list[] = {attribute(cudaLaunchAttributePriority),
                                attribute(cudaLaunchAttributeCooperative)};
  cudaLaunchConfig_t both = {4, 32, 0, 0, list, 2};
  cudaLaunchKernelEx(&both, rounds);
}

inline void host_copy(int *__restrict__ to, const int *__restrict__ from) { *to = *from; }

template <int Unused> void never_instantiated(std::vector<int> &to, std::vector<int> &from) {
  [&] { host_copy(to.data(), from.data()); }();
}
