#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;
__global__ void k(int *o) {
  auto t = cg::tiled_partition<32>(cg::this_thread_block());
  *o = cg::reduce(t, *o, cg::plus<int>());
  *o = cg::inclusive_scan(t, *o);
  auto l = cg::labeled_partition(t, *o);
  cg::this_grid().sync();
}
