// The block and the cluster of a kernel whose barriers count their arrivals,
// where no launch shows them.
#ifndef CUDA_TIDY_SEARCH_SHAPES_H
#define CUDA_TIDY_SEARCH_SHAPES_H

#include "search/Runs.h"

namespace cudatidy {

struct FittedShape {
  Recipe Wanted;
  /// Whether the counts add up in no cluster, and fail in different ways. What
  /// a run shows may then come from the guess.
  bool IsInDoubt = false;
};

/// The recipe with the first of the usual shapes in which the counts add up. If
/// there is none, it has the likeliest.
FittedShape fitShape(const LaunchSpace &Space, const Recipe &Usual,
                     llvm::function_ref<TrialRun(const Recipe &)> Try);

} // namespace cudatidy

#endif
