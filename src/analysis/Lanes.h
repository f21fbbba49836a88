// Compares the lanes that a warp operation names with those that arrive.

#ifndef CUDA_TIDY_ANALYSIS_LANES_H
#define CUDA_TIDY_ANALYSIS_LANES_H

#include "analysis/Divergence.h"

namespace cudatidy {

struct LaneFault {
  enum Kinds : uint8_t {
    /// Lane calls with a mask that leaves it out.
    CallerNotInMask,
    /// The operation waits for Lane, which waits elsewhere or never comes.
    NamedLaneAbsent,
    /// It reads the value of Lane, which takes no part.
    SourceLaneAbsent,
  };

  Kinds Kind;
  const Event *At;
  unsigned Lane;
  /// Its guard is the one that Lane failed; null if Lane is outside the block.
  Split Cause;
  Execution Shown;
  /// The name of Lane's thread.
  std::string Thread;
};

bool isWarpOperation(const Event &E);

/// At most one for each event, in order.
std::vector<LaneFault> findLaneFaults(const Trace &Of, Program &Unit);

} // namespace cudatidy

#endif
