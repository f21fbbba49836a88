// The extents of a launch's buffers, and the item count that its grid covers.
#ifndef CUDA_TIDY_LAUNCH_EXTENTS_H
#define CUDA_TIDY_LAUNCH_EXTENTS_H

#include "launch/Contexts.h"

namespace cudatidy {

/// Fills in Context.Extents, and relates the measures of each tensor: its
/// element count and strides become products of its sizes, and sizes that the
/// host's conditions equate become one term.
void addExtents(LaunchContext &Context, Terms &Pool);

/// Recognises `(n + d - 1) / d`, `(n - 1) / d + 1`, `n / d + 1`,
/// `n / d + (n % d != 0)` and `ceil(n / (float)d)`.
RoundedCount roundedCountIn(const Term *Blocks, Terms &Pool);

} // namespace cudatidy

#endif
