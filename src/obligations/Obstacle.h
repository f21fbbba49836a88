// What stands in the way of a proof.
#ifndef CUDA_TIDY_OBLIGATIONS_OBSTACLE_H
#define CUDA_TIDY_OBLIGATIONS_OBSTACLE_H

#include "ir/Trace.h"

namespace cudatidy {

struct Obstacle {
  enum Kinds : uint8_t {
    Divergence,
    AbsentLanes,
    Race,
    Unwritten,
    Overrun,
    Misalignment,
    Overflow,
    UnknownMemory,
    UnknownCode,
    Pipeline,
    HostLoop,
    OutOfSteps,
  };
  Kinds Kind = UnknownCode;
  /// Each may be null. Other is the earlier access of a race.
  const Event *At = nullptr, *Other = nullptr;
};

/// Numbers with which the prover's threads break a rule. Real threads need not,
/// as the prover takes any value for what it does not model.
struct Counterexample {
  /// Of the host's free values.
  SmallVector<std::pair<const Term *, int64_t>> Values;
  /// Those that the threads are in.
  std::vector<Triple> Blocks;
};

/// Such as "the write of 'tile' on line 8 may meet the read on line 9".
std::string describe(const Obstacle &Left);
/// What would settle it, or empty.
StringRef remedyFor(const Obstacle &Left);

} // namespace cudatidy

#endif
