// The launches that a loop of the host's makes:
//
//   for (int threads = 32; threads <= 2048; threads *= 2)
//     k<<<1, threads>>>(p);
#ifndef CUDA_TIDY_LAUNCH_SWEEPS_H
#define CUDA_TIDY_LAUNCH_SWEEPS_H

#include "launch/Contexts.h"

namespace cudatidy {

/// A context for each iteration, with no variable of a loop left in it. A loop
/// over constants that changes a number of the launch counts with all its
/// iterations, if it has up to 32. Any other counts with its first three, with
/// its last one if that is known, and with a free value for a plain counter. A
/// loop inside it counts with its first.
std::vector<LaunchContext> iterationsOf(const LaunchContext &Context,
                                        Terms &Pool);

} // namespace cudatidy

#endif
