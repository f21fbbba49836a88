// Words the races that the scheduler finds.
#ifndef CUDA_TIDY_CHECKS_PIPELINES_BREACHES_H
#define CUDA_TIDY_CHECKS_PIPELINES_BREACHES_H

#include "Evidence.h"
#include "analysis/Protocols.h"

namespace cudatidy {

/// Adds the finding of cuda-shared-race.
void reportBreach(Check &Out, const Breach &Found, const ProtocolFaults &In);

} // namespace cudatidy

#endif
