// Finds accesses outside an object whose size is known.

#ifndef CUDA_TIDY_ANALYSIS_BOUNDS_H
#define CUDA_TIDY_ANALYSIS_BOUNDS_H

#include "simulate/Search.h"

namespace cudatidy {

struct Overrun {
  enum Kinds : uint8_t { Array, DynamicShared, Allocation };

  const Event *At;
  Kinds Kind;
  /// The variable or field, or the expression that allocates.
  const Symbol *Object;
  /// Of the access in the object, and of the object, in bytes.
  int64_t Offset, Size;
  std::string Thread;
  Execution Shown;
};

std::vector<Overrun> findOverruns(const Trace &Kernel, Program &Unit);

/// The bytes of a variable or field; 0 if its type does not say.
int64_t sizeOf(const Symbol &Declaration);

} // namespace cudatidy

#endif
