// The proofs of each question, for one launch. This header is private to this
// folder.
#ifndef CUDA_TIDY_OBLIGATIONS_STEPS_H
#define CUDA_TIDY_OBLIGATIONS_STEPS_H

#include "obligations/Execution.h"
#include "obligations/Prover.h"

namespace cudatidy {

/// The obstacle; nothing if the proof succeeds.
using Outcome = std::optional<Obstacle>;

Outcome proveConvergence(const Subject &In);
/// proveRaceFreedom and proveWritten assume that this has succeeded.
Outcome proveBlockConvergence(const Subject &In);
Outcome proveRaceFreedom(const Subject &In, bool OfShared);
/// It assumes that shared memory is free of races.
Outcome proveWritten(const Subject &In);
Outcome proveBounds(const Subject &In);
Outcome proveAlignment(const Subject &In);
Outcome proveNoOverflow(const Subject &In);

} // namespace cudatidy

#endif
