// Which of the host's pointers a launch reads and writes.

#ifndef CUDA_TIDY_ANALYSIS_HOST_KERNELUSES_H
#define CUDA_TIDY_ANALYSIS_HOST_KERNELUSES_H

#include "launch/Contexts.h"

namespace cudatidy {

struct PointerUse {
  /// In the host's terms.
  const Term *Pointer;
  bool Writes;
  /// Whether other arguments, such as an offset, may pick a part of the memory.
  bool IsPartial;
  /// An access in the kernel; null if its body is elsewhere.
  const Event *By;
  /// How far it gets at least; null if that is not known.
  const Term *Bytes = nullptr;
};

/// Without a body, they go by the types of the kernel's parameters.
SmallVector<PointerUse> usesOf(const Event &Started, Program &Unit);

/// Whether the kernel may follow the pointer: it is an argument, and the other
/// arguments do not rule the access out.
bool isFollowed(const PointerUse &Use, const Event &Started, Terms &Pool);

/// Null if the body is elsewhere.
const Trace *kernelOf(const Event &Started, Program &Unit);

/// The launch as it is written, without its callers.
LaunchContext ownContext(const Event &Started);

/// Whether a loop goes on for as long as an access gives some value.
bool polls(const Event &Access);

/// Whether a kernel's event is an access through an argument, or of a global.
bool isGlobalAccess(const Event &E);

} // namespace cudatidy

#endif
