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

/// Values with which the symbolic threads break a rule. It may be spurious, as
/// what the prover does not model is unconstrained.
struct Counterexample {
  /// The host's free values.
  SmallVector<std::pair<const Term *, int64_t>> Values;
  /// The blocks that the threads are in.
  std::vector<Triple> Blocks;
};

/// Such as "the write of 'tile' on line 8 may meet the read on line 9".
std::string describe(const Obstacle &Left);
/// Advice that would let the proof succeed, or empty.
StringRef remedyFor(const Obstacle &Left);

} // namespace cudatidy

#endif
