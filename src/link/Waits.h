// Which of a function's collectives its callers in other files are told of.
#ifndef CUDA_TIDY_LINK_WAITS_H
#define CUDA_TIDY_LINK_WAITS_H

#include "link/Records.h"

namespace cudatidy {

/// Adds a collective that a function reaches on a path, if the function's
/// arguments alone decide that. `if (threadIdx.x < 32) __syncwarp()` is the
/// function's own business. A kernel tells only of its barriers of the grid.
void addWait(std::vector<Wait> &All, Wait New, const Guard *Path, bool InKernel,
             Terms &Pool);

} // namespace cudatidy

#endif
