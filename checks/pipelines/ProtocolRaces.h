// Words the races of asynchronous copies and of mbarriers.
#ifndef CUDA_TIDY_CHECKS_PIPELINES_PROTOCOLRACES_H
#define CUDA_TIDY_CHECKS_PIPELINES_PROTOCOLRACES_H

#include "Evidence.h"
#include "analysis/Verdicts.h"

namespace cudatidy {

/// Adds the finding of cuda-shared-race.
void reportProtocolRace(Check &Out, const ShownViolation &Found);

} // namespace cudatidy

#endif
