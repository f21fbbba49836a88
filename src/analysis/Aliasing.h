// Decides whether the pointers of a restrict promise break it.
#ifndef CUDA_TIDY_ANALYSIS_ALIASING_H
#define CUDA_TIDY_ANALYSIS_ALIASING_H

#include "ir/Trace.h"

namespace cudatidy {

struct Alias {
  enum Kinds : uint8_t {
    SamePointer,
    OverlappingSlices,
    /// One points to an element of the array that the other points to.
    ElementOfArray,
  };

  Kinds Kind;
  /// Indices of the promise's channels; Written is one of the two.
  unsigned First, Second, Written;
  /// Whether one thread accesses what another writes, as in a stencil.
  bool Races = false;
  /// Whether they alias only for one outcome of a condition.
  bool IsConditional = false;
};

/// Gives the trace of the function that makes a promise, or null.
using Bodies = llvm::function_ref<const Trace *(const Symbol &)>;

/// The aliases that this call introduces, without those that its callees have
/// already.
std::vector<Alias> findAliases(const Promise &Made, Terms &Pool, Bodies BodyOf);

} // namespace cudatidy

#endif
