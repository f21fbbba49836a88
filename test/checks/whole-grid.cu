// checks: divergent-barrier
// Barriers of a grid or a cluster that whole blocks miss.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void uneven_tiles(int tiles) {
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x)
    cg::this_grid().sync(); // expect: divergent-barrier
}

__global__ void even_tiles(int tiles) {
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x)
    cg::this_grid().sync();
}

__global__ void all_blocks_pass() {
  if (blockIdx.x < 8)
    cg::this_grid().sync();
}

__global__ void one_block_stays_away() {
  if (blockIdx.x != 5)
    cg::this_grid().sync(); // expect: divergent-barrier
}

__global__ void by_data(const int *flags) {
  if (flags[blockIdx.x])
    cg::this_grid().sync(); // expect: divergent-barrier
}

void run(int tiles, const int *flags) {
  int sixteen = 16;
  void *any[] = {&tiles}, *even[] = {&sixteen}, *data[] = {&flags};
  cudaLaunchCooperativeKernel((void *)uneven_tiles, 8, 64, any);
  cudaLaunchCooperativeKernel((void *)even_tiles, 8, 64, even);
  cudaLaunchCooperativeKernel((void *)all_blocks_pass, 8, 64, nullptr);
  cudaLaunchCooperativeKernel((void *)one_block_stays_away, 8, 64, nullptr);
  cudaLaunchCooperativeKernel((void *)by_data, 8, 64, data);
}
