// Finds work that reaches no output.
#ifndef CUDA_TIDY_ANALYSIS_LOSTWORK_H
#define CUDA_TIDY_ANALYSIS_LOSTWORK_H

#include "analysis/Coverage.h"
#include "search/Witness.h"

namespace cudatidy {

/// A grid with fewer threads than items.
struct ShortGrid {
  Coverage Of;
  /// The items and the threads that cover them, in one feasible launch.
  int64_t Items, Covered;
};

/// Reports a grid only if both numbers are constants, or if it is rounded down
/// from the item count.
std::vector<ShortGrid> findShortGrids(const Trace &Kernel, Program &Unit);

/// A reduction that leaves out what one thread has loaded.
struct DroppedShare {
  /// The thread's load, the last shuffle or store that passes the value on, and
  /// the store of the result.
  const Event *Load, *HandedOn, *Store;
  Triple Thread;
  Witness Shown;
  /// Empty for a fault.
  std::string Condition;
};

std::optional<DroppedShare> findDroppedShare(const Trace &Kernel,
                                             Program &Unit);

} // namespace cudatidy

#endif
