// checks: group-copy
// option: group-copy.AllowedTileSize=8
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
using Team = cg::thread_block;

__device__ void meet(const Team &);
__device__ void meet(const Team &team) { team.sync(); } // expect: group-copy
__device__ int rank(const cg::thread_group &group) { return group.thread_rank(); } // expect: group-copy
template <class Group> __device__ int size(const Group &group) { return group.size(); } // expect: group-copy
template <class T> __device__ T anything(T value) { return value; }
__device__ int small(cg::thread_block_tile<8> tile) { return tile.thread_rank(); }
__device__ int narrowed(cg::coalesced_group group) { // expect: group-copy
  group = cg::coalesced_threads();
  return group.size();
}

__global__ void use(int *out) {
  auto team = cg::this_thread_block();
  const auto &twin = team; // expect: group-copy
  const auto &same = team;
  auto warp = cg::tiled_partition<32>(team);
  auto active = cg::coalesced_threads();
  auto earlier = active; // expect: group-copy
  active = cg::coalesced_threads();
  meet(twin);
  *out = rank(same) + size(warp) + anything(1) + anything(warp).size() + earlier.size() +
         small(cg::tiled_partition<8>(team));
}
