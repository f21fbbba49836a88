// Finds work that reaches no output.
#ifndef CUDA_TIDY_ANALYSIS_LOSTWORK_H
#define CUDA_TIDY_ANALYSIS_LOSTWORK_H

#include "analysis/Coverage.h"
#include "search/Witness.h"

namespace cudatidy {

/// A grid with fewer threads than items.
struct ShortGrid {
  Coverage Of;
  /// In a launch that the host makes.
  int64_t Items, Covered;
};

/// Both numbers are constants, or the grid is rounded down from the items.
std::vector<ShortGrid> findShortGrids(const Trace &Kernel, Program &Unit);

/// A reduction that leaves out what one thread has loaded.
struct DroppedShare {
  /// Its load, the last step that hands the value on, and the result's store.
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
