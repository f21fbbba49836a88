// Feeds one run of the machine to shadow memory.

#ifndef CUDA_TIDY_ANALYSIS_RACEDETECTOR_H
#define CUDA_TIDY_ANALYSIS_RACEDETECTOR_H

#include "analysis/Races.h"

namespace cudatidy {

/// Both vectors have a flag for each event. IsUnreached is cleared for those
/// that some thread reaches.
std::vector<Conflict> detectRaces(const Trace &Of, Scenario &Next,
                                  Machine::Setup Settings, Uniformity &Facts,
                                  const std::vector<bool> &IsSuspect,
                                  std::vector<bool> &IsUnreached);

} // namespace cudatidy

#endif
