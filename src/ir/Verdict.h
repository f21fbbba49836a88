// What is asked of every kernel, and the answers.
#ifndef CUDA_TIDY_IR_VERDICT_H
#define CUDA_TIDY_IR_VERDICT_H

#include "ir/Llvm.h"

#include <array>
#include <cstdint>

namespace cudatidy {

enum class Question : uint8_t {
  Barriers,
  SharedRaces,
  GlobalRaces,
  Bounds,
  /// It is shown as a part of the bounds.
  Alignment
};
constexpr std::array AllQuestions = {Question::Barriers, Question::SharedRaces,
                                     Question::GlobalRaces, Question::Bounds,
                                     Question::Alignment};

/// From best to worst.
enum class Verdict : uint8_t {
  /// It holds for every launch and input that the program admits.
  Proved,
  /// It held in every run, and the runs reached all that it is about.
  Tested,
  /// It breaks only for values that nothing shows or rules out.
  Conditional,
  /// A budget ran out, or the answer rests on an approximation.
  Undecided,
  /// A run breaks it, with values that the program shows it expects.
  Fault,
};

/// Such as "shared_races".
inline StringRef wordFor(Question Asked) {
  return std::array{"barriers", "shared_races", "global_races", "bounds",
                    "bounds"}[static_cast<unsigned>(Asked)];
}

inline StringRef wordFor(Verdict Answer) {
  return std::array{"proved", "tested", "conditional", "undecided",
                    "fault"}[static_cast<unsigned>(Answer)];
}

/// Why a function was analysed only in part, or a verdict is undecided.
enum class Limit : uint8_t {
  Steps,
  Nesting,
  Loops,
  Variables,
  CallDepth,
  Recursion,
  Promises,
  Pointers,
  Simulation,
  Solver,
  NoScenario,
  NoShape,
  NoCluster,
  DroppedCalls,
  NoInstance,
  StandIn,
  Dormant,
  Broken,
  FailedAssertion,
  UnknownCode,
  UnknownOrder,
  SkippedIterations,
  HostTest,
  Unreached,
  Launches,
  UnknownWait,
  HostVariant,
};

} // namespace cudatidy

#endif
