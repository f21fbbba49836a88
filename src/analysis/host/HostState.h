// What the analyses of host code share: the kind of memory behind each pointer,
// what each event accesses, and which events can follow which.

#ifndef CUDA_TIDY_ANALYSIS_HOST_HOSTSTATE_H
#define CUDA_TIDY_ANALYSIS_HOST_HOSTSTATE_H

#include "analysis/host/Handles.h"
#include "analysis/host/KernelUses.h"
#include "analysis/host/Timeline.h"

namespace cudatidy {

class HostState {
public:
  HostState(const Trace &Of, Program &Unit);

  /// One for each host trace of the unit, computed once.
  static ArrayRef<HostState> all(Program &Unit);

  /// Memory that is registered anywhere in the trace counts as pinned.
  HostMemory memoryOf(const Term *Pointer) const;
  /// The kind of memory by its allocator alone, ignoring cudaHostRegister.
  HostMemory allocatorOf(const Term *Pointer) const;
  /// The kind of memory at an event, given the registrations before it.
  HostMemory memoryAt(const Term *Pointer, const Event &When) const;
  /// Null if the trace does not show it.
  const Event *allocationOf(const Term *Pointer) const;

  /// What a launch, a copy, a library or the host itself touches.
  ArrayRef<PointerUse> usesOf(const Event &E) const {
    const auto Known = Uses.find(&E);
    return Known == Uses.end() ? ArrayRef<PointerUse>() : Known->second;
  }

  /// The same with the values that the pointers have at a moment.
  SmallVector<PointerUse, 2> usesAt(const Moment &When) const;

  const Timeline &timeline() const;

  /// Whether the host waits for a copy or a fill to be done.
  bool isAwaited(const Moment &Work) const;

  const Trace &Of;
  Terms &Pool;
  const Handles Named;

private:
  mutable std::unique_ptr<Timeline> Order;
  llvm::DenseMap<const Term *, HostMemory> Tensors;
  /// The calls that register and unregister each piece of memory.
  llvm::DenseMap<const Term *, SmallVector<const Event *, 2>> Pins;
  llvm::DenseMap<const Term *, const Event *> Allocations;
  llvm::DenseMap<const Event *, SmallVector<PointerUse, 2>> Uses;
};

/// Null unless the event puts work in a stream.
const Term *streamOf(const Event &E);

} // namespace cudatidy

#endif
