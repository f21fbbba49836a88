// The unconstrained host values that a kernel's value depends on in one launch.
//
// The host may have invariants that the code does not show, such as `n <= 128`
// or `n == m`. So a fault counts only if it does not depend on the relation
// between two such values.

#ifndef CUDA_TIDY_LAUNCH_DEPENDENCE_H
#define CUDA_TIDY_LAUNCH_DEPENDENCE_H

#include "launch/Contexts.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace cudatidy {

/// Host values that the launch context does not fix.
using FreeValues = llvm::SmallPtrSet<const Term *, 4>;

/// Adds the free values that a host term is computed from.
void addFreeValues(const Term *OfHost, FreeValues &Into);

struct Dependence {
  /// The free values that it depends on through the kernel's arguments, other
  /// than pointers.
  FreeValues Arguments;
  llvm::SmallPtrSet<const Loop *, 2> Loops;
  bool OnThread = false, OnBlockSize = false;
  /// On the block's index or the grid's size.
  bool OnGrid = false;
  /// OnData: on memory or floating-point values. OnUnknown: on code that was
  /// not followed.
  bool OnData = false, OnUnknown = false;

  bool isComputed() const { return !OnData && !OnUnknown; }
  /// Whether both change with the thread, the block or one loop.
  bool variesWith(const Dependence &Other) const;
};

class Dependences {
public:
  Dependences(const LaunchContext &Context, Terms &Pool)
      : Bound(Context, Pool) {}

  const Dependence &of(const Term *Value);
  const Term *inHostTerms(const Term *Value) { return Bound(Value); }

private:
  void add(const Term *Value, Dependence &Into);

  InHostTerms Bound;
  std::map<const Term *, Dependence> Known;
};

} // namespace cudatidy

#endif
