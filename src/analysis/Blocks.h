// Compares how often the blocks of a grid or a cluster come to its barrier.

#ifndef CUDA_TIDY_ANALYSIS_BLOCKS_H
#define CUDA_TIDY_ANALYSIS_BLOCKS_H

#include "simulate/Scenario.h"

namespace cudatidy {

/// The name of a block that comes less often than another. Cause is the guard
/// that is suspected of that.
std::optional<std::string> findAbsentBlock(const Trace &Of,
                                           const Event &Barrier,
                                           const Guard &Cause, Scenario &Next,
                                           const Machine::Setup &Settings);

} // namespace cudatidy

#endif
