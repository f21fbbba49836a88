// Chooses numbers for the free leaves of terms so that conditions hold. It
// moves one or two leaves at a time, to where a comparison turns, and so may
// miss a solution that the solver then finds. It never returns a wrong one.

#ifndef CUDA_TIDY_SEARCH_INPUTS_H
#define CUDA_TIDY_SEARCH_INPUTS_H

#include "search/Solver.h"
#include "llvm/ADT/MapVector.h"

#include <functional>

namespace cudatidy {

/// Whether its operands give a term its value. Any other term is a leaf.
bool isComputed(const Term *T);
void forEachLeaf(const Term *Value,
                 llvm::function_ref<void(const Term *)> Visit);

class InputChooser {
public:
  /// Default gives the first value of a leaf, and how many leaves came before.
  InputChooser(Terms &Pool,
               std::function<int64_t(const Term &, unsigned)> Default)
      : Pool(Pool), Default(std::move(Default)) {}

  /// Makes a condition hold, now and from here on, if it can without breaking
  /// one that was required before.
  bool require(const Term *Condition);

  /// The same, with the solver. Leaves that mention the thread are its to
  /// choose.
  Solution::Outcomes insist(const Term *Condition);

  /// Gives leaves these values, if all that is required then holds, and a
  /// Condition too. That may be null, and does not become required.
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
