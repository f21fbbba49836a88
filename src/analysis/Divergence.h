// Which branches and jumps keep some threads of a scope from an event.
// Uniformity names the suspects, and a run of the machine confirms them.

#ifndef CUDA_TIDY_ANALYSIS_DIVERGENCE_H
#define CUDA_TIDY_ANALYSIS_DIVERGENCE_H

#include "simulate/Search.h"
#include "values/Uniformity.h"

namespace cudatidy {

/// A guard that some threads of a scope pass and others fail.
struct Split {
  const Guard *At;
  /// What makes it differ: a register, or a result of each thread's own.
  const Term *Source;

  /// Whether the threads that fail it have ended by a return.
  bool isExit() const { return At->Kind == Guard::Exit; }
};

/// The guards that may split the threads before an event, outermost first.
SmallVector<Split, 2> splitsBefore(const Event &Reached, Scope Threads,
                                   Uniformity &Facts);

/// Whether all threads of the scope that still run are known to get there.
bool isReachedByAll(const Guard *Path, Scope Threads, Uniformity &Facts);

struct Suspect {
  const Event *At;
  Scope Threads;
  SmallVector<Split, 2> Splits;
};

/// Runs scenarios in which the suspects' threads are likely to part, for as
/// long as IsOpen holds of one.
void searchSplits(Search &Scenarios, ArrayRef<Suspect> Suspects,
                  llvm::function_ref<bool(const Event &)> IsOpen,
                  llvm::function_ref<void(Scenario &, Machine::Setup)> Run);

struct Divergence {
  const Event *At;
  Split Cause;
  Execution Shown;
  /// The name of a thread or a block that does not arrive.
  std::string Absent;
};

/// The events that only some threads of their scope reach, in order. ScopeOf
/// gives DynamicScope for an event of no interest, and Counts says which causes
/// are.
std::vector<Divergence>
findDivergence(const Trace &Of, Program &Unit,
               llvm::function_ref<Scope(const Event &)> ScopeOf,
               llvm::function_ref<bool(const Event &, const Split &)> Counts);

} // namespace cudatidy

#endif
