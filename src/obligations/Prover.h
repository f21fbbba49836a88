// Proves a kernel right for all the sizes that a launch leaves free, or says
// what stands in the way. docs/proofs.md lists what a proof assumes.
#ifndef CUDA_TIDY_OBLIGATIONS_PROVER_H
#define CUDA_TIDY_OBLIGATIONS_PROVER_H

#include "ir/Verdict.h"
#include "launch/Contexts.h"
#include "values/Uniformity.h"

#include <memory>
#include <set>

namespace cudatidy {

struct Effort;

struct Obstacle {
  enum Kinds : uint8_t {
    Divergence,
    AbsentLanes,
    Race,
    Unwritten,
    Overrun,
    Misalignment,
    UnknownMemory,
    UnknownCode,
    Pipeline,
    HostLoop,
    OutOfSteps,
  };
  Kinds Kind;
  /// Each may be null. Other is the earlier access of a race.
  const Event *At = nullptr, *Other = nullptr;
};

struct Proof {
  std::optional<Obstacle> Fails;
  /// What it takes for granted, beyond the launch, such as "blockDim.x == 256".
  std::set<std::string> Contract = {};
};

class Prover {
public:
  /// The effort scales its budget, which all of its proofs share.
  Prover(Terms &Pool, unsigned Scale);
  ~Prover();

  /// Without premises, it takes nothing for granted.
  Proof prove(Question Asked, const Trace &Of, const LaunchContext &Context,
              Uniformity &Facts, bool MayHavePremises = true);

private:
  Terms &Pool;
  const unsigned Scale;
  std::unique_ptr<Effort> Budget;
};

} // namespace cudatidy

#endif
