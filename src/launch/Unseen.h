// Where no launch shows a block's size, it is assumed to be the size that the
// code is written for. docs/verdicts.md lists the evidence.

#ifndef CUDA_TIDY_LAUNCH_UNSEEN_H
#define CUDA_TIDY_LAUNCH_UNSEEN_H

#include "ir/Trace.h"

namespace cudatidy {

struct AssumedLaunch {
  Triple Block;
  /// The inputs that are assumed to equal blockDim.x, such as the n in
  /// `cells[n - 1 - threadIdx.x]`.
  SmallVector<const Term *, 1> RowLengths;
  /// False for code that uses warp operations and indexes by threadIdx.z. Which
  /// threads share a warp then depends on sizes that the code does not show.
  bool ShowsWarps = true;
  /// Whether an array bound, a stride or `__launch_bounds__` implies
  /// blockDim.x.
  bool ShowsRow = false;
};

AssumedLaunch assumeLaunch(const Trace &Of);

} // namespace cudatidy

#endif
