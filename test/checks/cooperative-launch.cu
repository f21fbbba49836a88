// checks: cooperative-launch
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

template <class Group> __device__ void meet(const Group &group) { group.sync(); }
template <bool Whole> __global__ void phases() {
  if (Whole) meet(cg::this_grid());
  else meet(cg::this_thread_block());
}
__global__ void optional(bool whole) { if (whole) cg::this_grid().sync(); }
__global__ void asks() {
  auto grid = cg::this_grid();
  if (grid.is_valid()) grid.sync();
}

void plain() {
  phases<true><<<2, 32>>>(); // expect: cooperative-launch
  phases<false><<<2, 32>>>();
  auto kernel = phases<true>;
  kernel<<<2, 32>>>(); // expect: cooperative-launch
  cudaLaunchKernel((void *)phases<true>, 2, 32, nullptr, 0, nullptr); // expect: cooperative-launch
  optional<<<2, 32>>>(false);
  optional<<<2, 32>>>(true); // expect: cooperative-launch
  asks<<<2, 32>>>();
  cudaLaunchConfig_t config = {};
  cudaLaunchKernelEx(&config, phases<true>); // expect: cooperative-launch
}

void by_attribute() {
  cudaLaunchAttribute attribute;
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  cudaLaunchConfig_t config = {};
  config.attrs = &attribute;
  config.numAttrs = 1;
  cudaLaunchKernelEx(&config, phases<true>);
}
