// What a host function's summary says of its caller's memory.

#ifndef CUDA_TIDY_ANALYSIS_HOST_HOSTEFFECTS_H
#define CUDA_TIDY_ANALYSIS_HOST_HOSTEFFECTS_H

#include "analysis/host/HostState.h"
#include "link/Records.h"

namespace cudatidy {

std::vector<HostEffect> effectsOf(const HostState &State);

} // namespace cudatidy

#endif
