// Chooses values for the free leaves of terms so that conditions hold. It is a
// local search that changes one or two leaves at a time, to where a comparison
// flips. It may miss a solution that the solver then finds, but never returns a
// wrong one.

#ifndef CUDA_TIDY_SEARCH_INPUTS_H
#define CUDA_TIDY_SEARCH_INPUTS_H

#include "search/Solver.h"
#include "llvm/ADT/MapVector.h"

#include <functional>

namespace cudatidy {

/// Whether a term can be evaluated from its operands. Any other term is a leaf.
bool isComputed(const Term *T);
void forEachLeaf(const Term *Value,
                 llvm::function_ref<void(const Term *)> Visit);

class InputChooser {
public:
  /// Default gives a leaf's initial value, from the leaf and the number of
  /// leaves seen before it.
  InputChooser(Terms &Pool,
               std::function<int64_t(const Term &, unsigned)> Default)
      : Pool(Pool), Default(std::move(Default)) {}

  /// Makes a condition hold from now on, if that breaks none that was required
  /// before. Returns whether it holds.
  bool require(const Term *Condition);

  /// Like require, but with the solver, which also chooses the leaves that
  /// depend on the thread.
  Solution::Outcomes requireBySolver(const Term *Condition);

  /// Assigns these values if all required conditions then hold, and Condition
  /// too. Condition may be null, and does not become required.
  bool tryValues(ArrayRef<std::pair<const Term *, int64_t>> Values,
                 const Term *Condition);
  /// Forgets every condition and value.
  void reset();

  int64_t valueOf(const Term *Value);

  /// How many conditions the solver has been given.
  int64_t Questions = 0;

private:
  int64_t compute(const Term &T);
  bool move(const Term *Condition, const Term *Kept);
  bool requireByParts(const Term *Condition);
  void set(const Term *Leaf, int64_t Value);
  SmallVector<int64_t, 32> candidatesFor(const Term *Leaf,
                                         const Term *Condition);

  Terms &Pool;
  std::function<int64_t(const Term &, unsigned)> Default;
  llvm::MapVector<const Term *, int64_t> Leaves;
  llvm::DenseMap<const Term *, int64_t> Known;
  std::vector<const Term *> Required;
  llvm::DenseMap<const Term *, bool> Tried;
};

} // namespace cudatidy

#endif
