// Guesses the block and cluster shape of a kernel whose barriers count
// arrivals, where no launch shows it.
#ifndef CUDA_TIDY_SEARCH_SHAPES_H
#define CUDA_TIDY_SEARCH_SHAPES_H

#include "search/Runs.h"

namespace cudatidy {

struct FittedShape {
  Recipe Wanted;
  /// Whether the counts add up in no cluster shape, and fail in different ways.
  /// A violation may then be due to the guess.
  bool IsInDoubt = false;
};

/// The recipe with the first of the usual shapes in which the counts add up. If
/// there is none, it has the likeliest.
FittedShape fitShape(const LaunchSpace &Space, const Recipe &Usual,
                     llvm::function_ref<TrialRun(const Recipe &)> Try);

} // namespace cudatidy

#endif
