// Clears the commonest use of global memory without a run: each thread keeps to
// the element of its own index.
//
//   const int i = blockIdx.x * blockDim.x + threadIdx.x;
//   out[i].x += in[i];
#ifndef CUDA_TIDY_SEARCH_OWNERSHIP_H
#define CUDA_TIDY_SEARCH_OWNERSHIP_H

#include "launch/Contexts.h"

namespace cudatidy {

/// Whether no two threads of the launch can touch one byte with these accesses,
/// whatever their paths. An axis that neither the launch nor the accesses show
/// is taken to be 1.
bool areOwnedByThreads(ArrayRef<const Event *> Accesses,
                       const LaunchContext &Context, Terms &Pool);

} // namespace cudatidy

#endif
