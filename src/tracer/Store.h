// The values of variables at one point of a trace.
#ifndef CUDA_TIDY_TRACER_STORE_H
#define CUDA_TIDY_TRACER_STORE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Allocator.h"

namespace cudatidy {

class Term;

/// A persistent array of terms. Copies are free, and merging two stores costs
/// only as much as they differ, so that a branch does not cost more in a long
/// function than in a short one.
class Store {
public:
  static constexpr unsigned Bits = 3, Levels = 6;
  static constexpr unsigned Capacity = 1U << (Bits * Levels);

  /// Null if the slot is empty.
  const Term *get(unsigned Slot) const;
  void set(unsigned Slot, const Term *Value, llvm::BumpPtrAllocator &Arena);

  using Merger =
      llvm::function_ref<const Term *(unsigned, const Term *, const Term *)>;
  /// Replaces each slot that differs in Other with Merge(slot, ours, theirs).
  void merge(const Store &Other, Merger Merge, llvm::BumpPtrAllocator &Arena);

private:
  struct Node;
  static const void *merge(const void *Ours, const void *Theirs, unsigned Level,
                           unsigned Prefix, Merger Merge,
                           llvm::BumpPtrAllocator &Arena);

  const void *Root = nullptr;
};

} // namespace cudatidy

#endif
