// What a value of a kernel is computed from, in one launch.
//
// The host may know more about its values than the code shows, such as that
// `n <= 128` or `n == m`. So a fault counts only if it does not rest on how two
// of those values compare, and this tells on which it rests.

#ifndef CUDA_TIDY_LAUNCH_DEPENDENCE_H
#define CUDA_TIDY_LAUNCH_DEPENDENCE_H

#include "launch/Contexts.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace cudatidy {

/// Values that the host is free to choose.
using FreeValues = llvm::SmallPtrSet<const Term *, 4>;

/// Adds those that a term of the host's is computed from.
void addFreeValues(const Term *OfHost, FreeValues &Into);

struct Dependence {
  /// Through the kernel's arguments; pointers do not count.
  FreeValues Arguments;
  llvm::SmallPtrSet<const Loop *, 2> Loops;
  bool OnThread = false, OnBlockSize = false;
  /// On the block's index or the grid's size.
  bool OnGrid = false;
  /// On memory or real numbers; on code that was not followed.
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
