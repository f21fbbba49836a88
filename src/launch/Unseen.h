// The one rule for a block whose size no launch shows: it is the block that
// the code is written for. docs/architecture.md lists the evidence.

#ifndef CUDA_TIDY_LAUNCH_UNSEEN_H
#define CUDA_TIDY_LAUNCH_UNSEEN_H

#include "ir/Trace.h"

namespace cudatidy {

struct AssumedLaunch {
  Triple Block;
  /// The inputs that are as long as a row of the block, as the n in
  /// `cells[n - 1 - threadIdx.x]` is.
  SmallVector<const Term *, 1> RowLengths;
  /// False for code that waits by warps and counts by threadIdx.z. It is
  /// written for certain lengths of the other axes, which it does not show.
  bool ShowsWarps = true;
  /// Whether an array, a step or a launch bound shows the length of a row.
  bool ShowsRow = false;
};

AssumedLaunch assumeLaunch(const Trace &Of);

} // namespace cudatidy

#endif
