#include <cooperative_groups.h>
__global__ void __cluster_dims__(2, 1, 1) k() {
  auto c = cooperative_groups::this_cluster();
  c.sync();
}
