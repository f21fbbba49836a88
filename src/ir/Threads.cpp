#include "ir/Threads.h"

namespace cudatidy {

std::string scopeName(Scope Threads) {
  switch (Threads) {
  case WarpScope:
    return "warp";
  case BlockScope:
    return "block";
  case ClusterScope:
    return "cluster";
  case GridScope:
    return "grid";
  default:
    return "tile of " + std::to_string(Threads);
  }
}

StringRef registerName(Register Which) {
  static constexpr const char *Names[] = {
      "threadIdx.x",       "threadIdx.y",      "threadIdx.z",  "blockIdx.x",
      "blockIdx.y",        "blockIdx.z",       "blockDim.x",   "blockDim.y",
      "blockDim.z",        "gridDim.x",        "gridDim.y",    "gridDim.z",
      "the thread's rank", "the block's rank", "clusterDim.x", "clusterDim.y",
      "clusterDim.z"};
  return Names[static_cast<unsigned>(Which)];
}

} // namespace cudatidy
