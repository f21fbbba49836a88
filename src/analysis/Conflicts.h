// Finds two threads of a block that touch the same memory, by simulation.
#ifndef CUDA_TIDY_ANALYSIS_CONFLICTS_H
#define CUDA_TIDY_ANALYSIS_CONFLICTS_H

#include "simulate/Simulation.h"

namespace cudatidy {

class Uniformity;

struct Conflict {
  /// In the order in which they happen.
  const Event *First, *Second;
  ThreadIndex FirstThread, SecondThread;
};

/// Accesses to one element of shared memory, one of them a write, with nothing
/// between them that orders the two threads; and uses of CUB's temporary
/// storage with no barrier between them. One for each second access.
std::vector<Conflict> findSharedRaces(const Trace &Of, Uniformity &Facts);

/// A write behind a pointer that another thread reads after a barrier.
std::optional<Conflict> findHandover(const Trace &Of, const Term *Pointer);

} // namespace cudatidy

#endif
