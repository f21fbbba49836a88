// Finds the accesses to shared memory that could be part of a race: the writes,
// and what no barrier surely separates from a write to the same array.

#ifndef CUDA_TIDY_ANALYSIS_INTERVALS_H
#define CUDA_TIDY_ANALYSIS_INTERVALS_H

#include "ir/Trace.h"

namespace cudatidy {

/// A flag for each event.
std::vector<bool> findRaceSuspects(const Trace &Of);

} // namespace cudatidy

#endif
