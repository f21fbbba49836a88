// Which of the host's pointers a launch reads and writes.

#ifndef CUDA_TIDY_ANALYSIS_HOST_KERNELUSES_H
#define CUDA_TIDY_ANALYSIS_HOST_KERNELUSES_H

#include "launch/Contexts.h"

namespace cudatidy {

struct PointerUse {
  /// In the host's terms.
  const Term *Pointer;
  bool Writes;
  /// Whether it may access only a part of the memory, as with an offset among
  /// the arguments.
  bool IsPartial;
  /// An access in the kernel; null if its body is elsewhere.
  const Event *By;
  /// A lower bound on the bytes that it accesses; null if none is known.
  const Term *Bytes = nullptr;
};

/// For a kernel without a body, the uses are inferred from its parameter types.
SmallVector<PointerUse> usesOf(const Event &Started, Program &Unit);

/// Whether the kernel may dereference the pointer: it is an argument, and the
/// other arguments do not rule the access out.
bool isFollowed(const PointerUse &Use, const Event &Started, Terms &Pool);

/// Null if the body is elsewhere.
const Trace *kernelOf(const Event &Started, Program &Unit);

/// The launch as it is written, without its callers.
LaunchContext ownContext(const Event &Started);

/// Whether an access is polled: it repeats at one address, and its value
/// decides when the loop ends.
bool polls(const Event &Access);

/// Whether a kernel's event is an access through an argument, or of a global.
bool isGlobalAccess(const Event &E);

} // namespace cudatidy

#endif
