// How large a launch's buffers are, and how many items its grid is made for.
#ifndef CUDA_TIDY_LAUNCH_EXTENTS_H
#define CUDA_TIDY_LAUNCH_EXTENTS_H

#include "launch/Contexts.h"

namespace cudatidy {

/// Fills in the Extents, and relates the measures of each tensor: its elements
/// and strides become products of its sizes, and sizes that the host has found
/// equal become one.
void addExtents(LaunchContext &Context, Terms &Pool);

/// Knows `(n + d - 1) / d`, `(n - 1) / d + 1`, `n / d + 1`,
/// `n / d + (n % d != 0)` and `ceil(n / (float)d)`.
RoundedCount roundedCountIn(const Term *Blocks, Terms &Pool);

} // namespace cudatidy

#endif
