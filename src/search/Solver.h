// Asks Z3 for numbers that make conditions hold. It is bounded by a count of
// its steps and not by a clock, so a question always gets the same answer.

#ifndef CUDA_TIDY_SEARCH_SOLVER_H
#define CUDA_TIDY_SEARCH_SOLVER_H

#include "ir/Term.h"

namespace cudatidy {

struct Solution {
  enum Outcomes : uint8_t {
    Found,
    /// No numbers at all make the conditions hold.
    Impossible,
    /// None do that are of a likely size and keep the factors and divisors.
    Unlikely,
    OutOfSteps,
  };

  Outcomes Outcome = OutOfSteps;
  /// One for each operand that is no operator and no constant.
  SmallVector<std::pair<const Term *, int64_t>, 8> Values = {};
};

/// Changes as few leaves as it can from their Current values, and keeps the `n`
/// of `i * n` and `i / n` as it is. A leaf that mentions the thread has no
/// current value.
Solution solve(ArrayRef<const Term *> Conditions,
               llvm::function_ref<int64_t(const Term *)> Current);

} // namespace cudatidy

#endif
