// The block and the cluster of a kernel whose barriers count their arrivals,
// where no launch shows them.
#ifndef CUDA_TIDY_SEARCH_SHAPES_H
#define CUDA_TIDY_SEARCH_SHAPES_H

#include "search/Runs.h"

namespace cudatidy {

/// The recipe with the first of the usual shapes in which the counts add up. If
/// there is none, it has the likeliest.
Recipe fitShape(const LaunchSpace &Space, const Recipe &Usual,
                llvm::function_ref<TrialRun(const Recipe &)> Try);

} // namespace cudatidy

#endif
