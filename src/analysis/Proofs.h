// Turns the verdict `tested` into `proved`, where the prover can.
#ifndef CUDA_TIDY_ANALYSIS_PROOFS_H
#define CUDA_TIDY_ANALYSIS_PROOFS_H

#include "analysis/Verdicts.h"

namespace cudatidy {

/// A proof is for every instance and launch of the kernel.
void addProofs(KernelVerdicts &Kernel, const std::set<Question> &Asked,
               Program &Unit);

/// Such as "the write of 'tile' on line 8 may meet the read on line 9".
std::string describe(const Obstacle &Left);

/// The lines under a verdict: its premises, conditions and doubts.
std::vector<std::string> reasonsFor(const KernelAnswer &Answer,
                                    bool WithObstacle);

} // namespace cudatidy

#endif
