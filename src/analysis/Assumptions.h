// The upper limits that a launch has on its sizes, and that nothing checks.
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
    /// The kernel does not loop, and its grid stops growing.
    Coverage,
    Array,
  };

  Kinds Kind;
  /// What the GPU allows; and on which axis, for a GridSize.
  int64_t Limit = 0;
  unsigned Axis = 0;
  /// In the terms of the function that launches; null if it has no name there.
  const Term *Size = nullptr;
  /// Its name, or else the kernel's for it; empty if there is none.
  std::string Name = {};
  /// The greatest value of it that works.
  int64_t Greatest = 0;
  /// For an array: it, and the access. For the coverage: the kernel's test.
  const Symbol *Object = nullptr, *Site = nullptr;
};

/// By launch, in the order of the program.
llvm::MapVector<const Event *, std::vector<Assumption>>
findAssumptions(Program &Unit);

} // namespace cudatidy

#endif
