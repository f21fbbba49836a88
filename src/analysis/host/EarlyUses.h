// Finds the accesses of a kernel in a programmatic dependent launch that may
// run before its producer has finished.

#ifndef CUDA_TIDY_ANALYSIS_HOST_EARLYUSES_H
#define CUDA_TIDY_ANALYSIS_HOST_EARLYUSES_H

#include "analysis/host/HostState.h"

namespace cudatidy {

struct EarlyUse {
  const Event *Access;
  /// The dependent's launch, and its first wait if it has one.
  const Event *Started, *Wait;
  /// Null if the function launches nothing before it.
  const Event *Producer;
  bool ProducerWrites;
};

/// At most one for each launch in the trace of a host function.
std::vector<EarlyUse> findEarlyUses(const HostState &State, Program &Unit);

} // namespace cudatidy

#endif
