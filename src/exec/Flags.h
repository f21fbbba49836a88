// Finds the memory by which threads wait for each other:
//
//   data = 1; __threadfence(); atomicExch(&flag, 1);
//   while (atomicAdd(&flag, 0) == 0) {} use(data);
#ifndef CUDA_TIDY_EXEC_FLAGS_H
#define CUDA_TIDY_EXEC_FLAGS_H

#include "ir/Trace.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace cudatidy {

class FlagAccesses {
public:
  explicit FlagAccesses(const Trace &Of);

  /// Whether it is an atomic or a volatile read whose value decides what its
  /// thread does next.
  bool isWait(const Event &E) const { return Waits.contains(&E); }
  /// Whether it accesses what a wait does.
  bool isOnFlag(const Event &E) const;
  /// Whether a wait decides when the loop ends.
  bool polls(const Loop &L) const { return Polling.contains(&L); }

private:
  llvm::SmallPtrSet<const Event *, 4> Waits;
  llvm::SmallPtrSet<const Term *, 4> Bases, Addresses;
  llvm::SmallPtrSet<const Loop *, 4> Polling;
};

} // namespace cudatidy

#endif
