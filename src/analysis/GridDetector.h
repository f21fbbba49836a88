// Runs a few blocks of one scenario, and compares their accesses to global
// memory.

#ifndef CUDA_TIDY_ANALYSIS_GRIDDETECTOR_H
#define CUDA_TIDY_ANALYSIS_GRIDDETECTOR_H

#include "analysis/GlobalRaces.h"

namespace cudatidy {

/// An access that may be part of a race.
struct GlobalSuspect {
  /// Equal for accesses to one object.
  unsigned Object;
  /// How far the kernel's pointer lies into it, in bytes.
  int64_t Shift;
};
using GlobalSuspects = llvm::DenseMap<const Event *, GlobalSuspect>;

struct GridRun {
  /// A few for each pair of accesses.
  std::vector<GlobalConflict> Conflicts;
  /// Whether a size that the scenario chose has a part in an address.
  bool DependsOnSizes = false;
};

GridRun detectGlobalRaces(const Trace &Of, Scenario &Next,
                          const Machine::Setup &Settings,
                          ArrayRef<Triple> Blocks,
                          const GlobalSuspects &Suspects, const Flags &Known,
                          Uniformity &Facts);

} // namespace cudatidy

#endif
