// Expands a launch in a host loop into a context for each iteration:
//
//   for (int threads = 32; threads <= 2048; threads *= 2)
//     k<<<1, threads>>>(p);
#ifndef CUDA_TIDY_LAUNCH_SWEEPS_H
#define CUDA_TIDY_LAUNCH_SWEEPS_H

#include "launch/Contexts.h"

namespace cudatidy {

/// A context for each iteration, free of loop-carried variables. A loop with a
/// constant trip count of up to 32 that changes a numeric operand of the launch
/// is unrolled in full. Any other gives its first three iterations, its last if
/// that is known, and one with an unconstrained value for a simple counter.
/// Inner loops stay in their first iteration.
std::vector<LaunchContext> iterationsOf(const LaunchContext &Context,
                                        Terms &Pool);

} // namespace cudatidy

#endif
