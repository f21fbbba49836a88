// Kernels that take one item for each thread and do not loop, so that the grid
// must cover all items.
#ifndef CUDA_TIDY_ANALYSIS_COVERAGE_H
#define CUDA_TIDY_ANALYSIS_COVERAGE_H

#include "launch/Contexts.h"

namespace cudatidy {

/// One axis of one launch, in the host's terms.
struct Coverage {
  const LaunchContext &Context;
  /// The kernel's `if (i < n)`, and that n as a kernel term.
  const Guard *Test;
  const Term *Limit;
  const Term *Items, *Covered, *Blocks;
};

std::vector<Coverage> coverageOf(const Trace &Kernel, Program &Unit);

} // namespace cudatidy

#endif
