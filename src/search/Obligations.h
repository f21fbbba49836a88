// The obligations of a kernel in one launch that the cheap analyses leave for
// the runs.
#ifndef CUDA_TIDY_SEARCH_OBLIGATIONS_H
#define CUDA_TIDY_SEARCH_OBLIGATIONS_H

#include "ir/Verdict.h"
#include "search/Provenance.h"
#include "values/Uniformity.h"

namespace cudatidy {

/// An event that some run must reach, and the question to decide for it.
struct Obligation {
  const Event *At;
  Question Asked;
};

/// A guard before a collective at which the threads of a scope may diverge.
struct SuspectSplit {
  const Event *At;
  const Guard *Cause;
  Scope Threads;
};

struct Obligations {
  std::vector<Obligation> All;
  std::vector<SuspectSplit> Splits;
  /// The guards by which all threads together may skip a barrier or a store to
  /// shared memory.
  std::vector<const Guard *> Optional;
  bool Synchronises = false, HasUnsizedPointer = false, WritesGlobal = false,
       CallsUnseenCode = false;
};

Obligations obligationsOf(const Plan &Code, LaunchSpace &Space,
                          Uniformity &Facts);

/// Whether all threads of the scope that have not exited are known to agree on
/// each guard of the path.
bool isReachedByAll(const Guard *Path, Scope Threads, Uniformity &Facts);

} // namespace cudatidy

#endif
