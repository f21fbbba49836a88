// Proves the most common use of global memory race-free without a run: each
// thread accesses only the element at its global index.
//
//   const int i = blockIdx.x * blockDim.x + threadIdx.x;
//   out[i].x += in[i];
#ifndef CUDA_TIDY_SEARCH_OWNERSHIP_H
#define CUDA_TIDY_SEARCH_OWNERSHIP_H

#include "launch/Contexts.h"

namespace cudatidy {

/// Whether no two threads of the launch can touch the same byte with these
/// accesses, whatever their path conditions. A size on the y or z axis that the
/// launch leaves free and the accesses do not use is assumed to be 1.
bool areOwnedByThreads(ArrayRef<const Event *> Accesses,
                       const LaunchContext &Context, Terms &Pool);

} // namespace cudatidy

#endif
