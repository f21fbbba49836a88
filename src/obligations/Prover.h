// Proves a kernel right for all the sizes that a launch leaves free, or says
// what stands in the way. docs/proofs.md lists what a proof assumes.
#ifndef CUDA_TIDY_OBLIGATIONS_PROVER_H
#define CUDA_TIDY_OBLIGATIONS_PROVER_H

#include "ir/Verdict.h"
#include "launch/Contexts.h"
#include "obligations/Obstacle.h"
#include "values/Uniformity.h"

#include <memory>
#include <set>

namespace cudatidy {

struct SolverBudget;

struct Proof {
  std::optional<Obstacle> Fails;
  /// Its premises beyond the launch, such as "blockDim.x == 256".
  std::set<std::string> Contract = {};
  /// Whether it assumes that no sum or product overflows.
  bool NeedsNoOverflow = false;
  /// A counterexample. Only a thorough prover looks for one.
  std::optional<Counterexample> Example = {};
};

/// For one instance of a kernel.
class Prover {
public:
  /// Scale multiplies the budget that all its proofs share, of which earlier
  /// instances have Spent some steps. Each step is printed to Log, if that is
  /// set.
  Prover(const Trace &Of, Uniformity &Facts, Terms &Pool, unsigned Scale,
         bool IsThorough = false, int64_t Spent = 0,
         llvm::raw_ostream *Log = nullptr);
  ~Prover();

  /// Without MayHavePremises, the proof assumes only that nothing overflows.
  Proof prove(Question Asked, const LaunchContext &Context,
              bool MayHavePremises = true);
  /// Whether every index, counter and operand of a test is proved to fit in 32
  /// bits.
  bool rulesOutOverflow(const LaunchContext &Context);

  /// The steps taken so far, including those of earlier instances.
  int64_t steps() const;

private:
  SolverBudget &budget();

  const Trace &Of;
  Uniformity &Facts;
  Terms &Pool;
  const unsigned Scale;
  const bool IsThorough;
  const int64_t Spent;
  llvm::raw_ostream *Log;
  const std::optional<Obstacle> Unmodelled;
  std::unique_ptr<SolverBudget> Budget;
};

} // namespace cudatidy

#endif
