// Which memory a function touches through one of its pointers.
#ifndef CUDA_TIDY_ANALYSIS_FOOTPRINT_H
#define CUDA_TIDY_ANALYSIS_FOOTPRINT_H

#include "ir/Trace.h"

namespace cudatidy {

/// The accesses of a trace, opaque ones too, that go through a pointer.
std::vector<const Event *> accessesThrough(const Trace &Of,
                                           const Term *Pointer);

inline bool writes(const Event &Access) {
  return Access.Kind != Event::Read && Access.Kind != Event::OpaqueRead;
}

/// A run of a function in which two of its pointers are a fixed distance apart.
struct PointerPair {
  std::array<const Term *, 2> Pointers;
  std::array<ArrayRef<const Event *>, 2> Accesses;
  /// From the first pointer to the second, in bytes.
  int64_t Distance = 0;
  /// Values of the function's integer inputs, and of blockDim and gridDim.
  /// There are several sets if several threads call it, each with its own
  /// index.
  SmallVector<llvm::DenseMap<const Term *, int64_t>, 1> Calls = {};
  /// Whether the pointers are the same in all threads.
  bool IsShared = true;
};

enum class Overlap : uint8_t {
  /// Like Found, and by two threads that race.
  Racing,
  /// Some byte is touched through both pointers, and written.
  Found,
  /// Both pointers were used, and for different bytes.
  Disjoint,
  /// One of them was not used with these sizes.
  Unused,
  /// Some index depends on data.
  DataDependent,
  /// No overlap was found in the part that could be run.
  Incomplete,
};

Overlap findOverlap(const Trace &Of, const PointerPair &Case, Terms &Pool);

} // namespace cudatidy

#endif
