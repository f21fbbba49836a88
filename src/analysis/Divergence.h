// Which branches and jumps keep some threads of a scope from an event.
#ifndef CUDA_TIDY_ANALYSIS_DIVERGENCE_H
#define CUDA_TIDY_ANALYSIS_DIVERGENCE_H

#include "values/Uniformity.h"

namespace cudatidy {

/// A guard that some threads of a scope pass and others fail.
struct Split {
  const Guard *At;
  /// The witness: a register, or a result of each thread's own.
  const Term *Source;

  /// Whether the threads that fail it have ended by a return.
  bool isExit() const { return At->Kind == Guard::Exit; }
  /// Whether they have ended, or have nothing left to do.
  bool othersFinish() const { return isExit() || At->OthersFinish; }
};

/// The splits on the way to an event, outermost first.
SmallVector<Split, 2> splitsBefore(const Event &Reached, Scope Threads,
                                   Uniformity &Facts);

/// Whether all threads of the scope that still run are known to get there.
bool isReachedByAll(const Guard *Path, Scope Threads, Uniformity &Facts);

} // namespace cudatidy

#endif
