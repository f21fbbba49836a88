// Turns the verdict `tested` into `proved`, where the prover can.
#ifndef CUDA_TIDY_ANALYSIS_PROOFS_H
#define CUDA_TIDY_ANALYSIS_PROOFS_H

#include "search/Explorer.h"
#include "tracer/Program.h"

namespace cudatidy {

/// For one instance of a kernel, in the launches that have been explored. With
/// --prove, the counterexample of a failed proof is run too.
void addProofs(Exploration &Runs, const Trace &Code,
               ArrayRef<LaunchContext> InOrder, ProofProgress &SoFar,
               Program &Unit);

/// A self-check: aborts if the prover proves what a run has refuted.
void verifyUnproved(const Exploration &Runs, const Trace &Code,
                    ArrayRef<LaunchContext> Contexts, Program &Unit);

/// The steps of each proof about the kernels of a name, for --dump-trace.
std::string dumpProofs(StringRef Name, Program &Unit);

/// The lines under a verdict: its premises, conditions and doubts.
std::vector<std::string> reasonsFor(const KernelAnswer &Answer,
                                    bool WithObstacle);

} // namespace cudatidy

#endif
