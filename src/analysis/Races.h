// Finds two threads of a block that touch the same memory.

#ifndef CUDA_TIDY_ANALYSIS_RACES_H
#define CUDA_TIDY_ANALYSIS_RACES_H

#include "simulate/Search.h"

namespace cudatidy {

struct Conflict {
  /// In the order in which they happen.
  const Event *First, *Second;
  Triple FirstThread, SecondThread;
  Execution Shown;
  /// Whether no conflict of these accesses was seen between two warps.
  bool IsWithinWarp = false;
  /// Later accesses that the same missing barrier leaves unordered.
  SmallVector<const Event *, 2> Others = {};
};

/// Accesses to one element of shared memory, one of them a write, with nothing
/// between them that orders the two threads; and uses of CUB's temporary
/// storage with no barrier between them.
std::vector<Conflict> findSharedRaces(const Trace &Of, Program &Unit);

/// A write behind a pointer that another thread reads after a barrier.
std::optional<Conflict> findHandover(const Trace &Of, const Term *Pointer,
                                     Program &Unit);

} // namespace cudatidy

#endif
