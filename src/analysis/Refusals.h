// Finds launches that the GPU refuses, or whose block the kernel does not
// expect.

#ifndef CUDA_TIDY_ANALYSIS_REFUSALS_H
#define CUDA_TIDY_ANALYSIS_REFUSALS_H

#include "launch/Contexts.h"

namespace cudatidy {

struct Refusal {
  enum Kinds : uint8_t {
    EmptyGrid,
    EmptyBlock,
    Threads,
    LaunchBounds,
    BlockDepth,
    GridSize,
    Cluster,
    SharedMemory,
    /// The grid and the block are exchanged: `<<<256, (n + 255) / 256>>>`.
    Swapped,
    /// The kernel uses a CUB primitive for another block size.
    Primitive,
    Assertion,
  };

  Kinds Kind;
  /// The launch's value, and the limit that it breaks.
  int64_t Value = 0, Limit = 0;
  unsigned Axis = 0;
  /// The kernel's code that it contradicts, if any.
  const Symbol *Against = nullptr;
  /// See LaunchContext::SizedBy.
  const Symbol *SizedBy = nullptr;
};

/// At most one for each context of the launch.
std::vector<Refusal> findRefusals(const Event &Started, Program &Unit);

} // namespace cudatidy

#endif
