// What the analyses of host code share: where each pointer leads, what each
// event touches, and which events can follow which.

#ifndef CUDA_TIDY_ANALYSIS_HOSTSTATE_H
#define CUDA_TIDY_ANALYSIS_HOSTSTATE_H

#include "analysis/KernelUses.h"

namespace cudatidy {

class HostState {
public:
  HostState(const Trace &Of, Program &Unit);

  /// Of all traces of the host's state, computed once.
  static ArrayRef<HostState> all(Program &Unit);

  HostMemory memoryOf(const Term *Pointer) const;
  /// Null if the trace does not show it.
  const Event *allocationOf(const Term *Pointer) const;

  /// What a launch, a copy, a library or the host itself touches.
  ArrayRef<PointerUse> usesOf(const Event &E) const {
    const auto Known = Uses.find(&E);
    return Known == Uses.end() ? ArrayRef<PointerUse>() : Known->second;
  }

  /// Shows the events in order, and those of a loop twice.
  void replay(llvm::function_ref<void(const Event &)> Visit) const {
    replay(Of.Events, /*Repeats=*/true, Visit);
  }

  /// Whether some run surely has both, in this order. One of them must bring
  /// the other along, since two conditions may exclude each other in a way that
  /// we do not see.
  bool canFollow(const Event &First, const Event &Second) const;

  const Trace &Of;
  Terms &Pool;

private:
  void replay(ArrayRef<Event> Events, bool Repeats,
              llvm::function_ref<void(const Event &)> Visit) const;

  llvm::DenseMap<const Term *, const Event *> Allocations;
  llvm::DenseSet<const Term *> Pinned;
  llvm::DenseMap<const Event *, SmallVector<PointerUse, 2>> Uses;
};

/// Null unless the event puts work in a stream.
const Term *streamOf(const Event &E);

} // namespace cudatidy

#endif
