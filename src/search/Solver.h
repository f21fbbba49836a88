// Asks Z3 for values that satisfy conditions. Z3 is bounded by its step count
// and not by time, so the answers are deterministic.

#ifndef CUDA_TIDY_SEARCH_SOLVER_H
#define CUDA_TIDY_SEARCH_SOLVER_H

#include "ir/Term.h"

namespace cudatidy {

struct Solution {
  enum Outcomes : uint8_t {
    Found,
    /// The conditions are unsatisfiable.
    Impossible,
    /// No solution has plausible sizes and keeps the current factors and
    /// divisors.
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
