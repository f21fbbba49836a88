// The effects of a host function on its caller's memory, for its summary.

#ifndef CUDA_TIDY_ANALYSIS_HOST_HOSTEFFECTS_H
#define CUDA_TIDY_ANALYSIS_HOST_HOSTEFFECTS_H

#include "analysis/host/HostState.h"
#include "link/Records.h"

namespace cudatidy {

std::vector<HostEffect> effectsOf(const HostState &State);

} // namespace cudatidy

#endif
