// Upper limits on a launch's sizes that nothing checks.
#ifndef CUDA_TIDY_ANALYSIS_ASSUMPTIONS_H
#define CUDA_TIDY_ANALYSIS_ASSUMPTIONS_H

#include "launch/Contexts.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {

struct Assumption {
  enum Kinds : uint8_t {
    GridSize,
    Threads,
    LaunchBounds,
    BlockDepth,
    SharedBytes,
    /// All blocks must be on the GPU at once.
    Cooperative,
    /// The kernel does not loop, and its grid is capped.
    Coverage,
    Array,
  };

  Kinds Kind;
  /// The hardware's limit, and for a GridSize its axis.
  int64_t Limit = 0;
  unsigned Axis = 0;
  /// The limited size, in the terms of the launching function; null if it has
  /// no name there.
  const Term *Size = nullptr;
  /// The size's name in the host code, or else in the kernel; empty if there is
  /// none.
  std::string Name = {};
  /// The greatest value of the size that works.
  int64_t Greatest = 0;
  /// For Array: the array and the access. For Coverage: the kernel and its
  /// test.
  const Symbol *Object = nullptr, *Site = nullptr;
};

/// By launch, in the order of the program.
llvm::MapVector<const Event *, std::vector<Assumption>>
findAssumptions(Program &Unit);

} // namespace cudatidy

#endif
