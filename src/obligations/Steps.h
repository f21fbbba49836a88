// The proofs of each question, for one launch. This header is private to this
// folder.
#ifndef CUDA_TIDY_OBLIGATIONS_STEPS_H
#define CUDA_TIDY_OBLIGATIONS_STEPS_H

#include "obligations/Execution.h"
#include "obligations/Prover.h"

namespace cudatidy {

/// Nothing if the proof is whole.
using Outcome = std::optional<Obstacle>;

Outcome proveConvergence(const Subject &In);
/// The two after it rest on the convergence of the block's barriers.
Outcome proveBlockConvergence(const Subject &In);
Outcome proveRaceFreedom(const Subject &In, bool OfShared);
/// It rests on the race freedom of shared memory.
Outcome proveWritten(const Subject &In);
Outcome proveBounds(const Subject &In);
Outcome proveAlignment(const Subject &In);
Outcome proveNoOverflow(const Subject &In);

} // namespace cudatidy

#endif
