// What has to be shown of a kernel in one launch, after the cheap clearing.
#ifndef CUDA_TIDY_SEARCH_OBLIGATIONS_H
#define CUDA_TIDY_SEARCH_OBLIGATIONS_H

#include "ir/Verdict.h"
#include "search/Provenance.h"
#include "values/Uniformity.h"

namespace cudatidy {

/// An event that runs must reach, and what they must show of it.
struct Obligation {
  const Event *At;
  Question Asked;
};

/// A guard that some threads of a scope may pass, and others fail, before a
/// collective.
struct SuspectSplit {
  const Event *At;
  const Guard *Cause;
  Scope Threads;
};

struct Obligations {
  std::vector<Obligation> All;
  std::vector<SuspectSplit> Splits;
  /// The guards by which all threads may leave out a barrier or a store to
  /// shared memory.
  std::vector<const Guard *> Optional;
  bool Synchronises = false, HasUnsizedPointer = false, WritesGlobal = false,
       CallsUnseenCode = false;
};

Obligations obligationsOf(const Plan &Code, LaunchSpace &Space,
                          Uniformity &Facts);

/// Whether all threads of the scope that still run are known to get there.
bool isReachedByAll(const Guard *Path, Scope Threads, Uniformity &Facts);

} // namespace cudatidy

#endif
