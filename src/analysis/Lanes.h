// Compares the lanes that a warp operation names with those that arrive, where
// both follow from the thread index alone.
#ifndef CUDA_TIDY_ANALYSIS_LANES_H
#define CUDA_TIDY_ANALYSIS_LANES_H

#include "ir/Trace.h"

namespace cudatidy {

struct LaneReport {
  enum Kinds : uint8_t {
    /// The lanes that arrive are known, and they fit.
    Fits,
    /// They depend on arguments or on data.
    Undecided,
    /// Lane calls with a mask that leaves it out.
    CallerNotInMask,
    /// The mask names Lane, which is elsewhere.
    NamedLaneAbsent,
    /// A shuffle reads from Lane, which has left.
    SourceLaneAbsent,
  };

  Kinds Kind = Fits;
  unsigned Lane = 0;
  /// The guard that Lane failed, for the last two kinds.
  const Guard *Failed = nullptr;
};

/// Reports on each of the Sync events that the first warps reach.
llvm::DenseMap<const Event *, LaneReport>
compareLanes(const Trace &Of, const llvm::DenseSet<const Event *> &Wanted);

/// Whether a test comes before each use of a shuffle's result, as in
/// `if (lane + delta < n) sum += other`, and so may leave out undefined ones.
bool isResultTested(const Event &E);

} // namespace cudatidy

#endif
