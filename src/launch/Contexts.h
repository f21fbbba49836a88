// What the host allows a kernel to be launched with.

#ifndef CUDA_TIDY_LAUNCH_CONTEXTS_H
#define CUDA_TIDY_LAUNCH_CONTEXTS_H

#include "tracer/Program.h"

namespace cudatidy {

/// One launch, as terms over the inputs of the outermost function that is seen
/// to lead to it.
struct LaunchContext {
  /// Null where no launch is visible. The operands then stand for themselves.
  const Event *Started = nullptr;
  std::array<const Term *, 3> Grid = {}, Block = {};
  SmallVector<const Term *, 8> Arguments;
  /// What holds on the way to the launch, through all of its callers.
  SmallVector<const Term *, 8> Conditions;
};

/// The first few that differ; at least one. A host loop counts with its first
/// iteration.
std::vector<LaunchContext> contextsOf(const Trace &Kernel, Program &Unit);

} // namespace cudatidy

#endif
