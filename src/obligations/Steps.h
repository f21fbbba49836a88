// The proofs of each question, for one launch. This header is private to this
// folder.
#ifndef CUDA_TIDY_OBLIGATIONS_STEPS_H
#define CUDA_TIDY_OBLIGATIONS_STEPS_H

#include "obligations/Execution.h"
#include "obligations/Prover.h"

namespace cudatidy {

/// Nothing if the proof is whole.
using Outcome = std::optional<Obstacle>;

/// For an answer of Z3's to the question whether something can go wrong.
inline Outcome unless(z3::check_result Answer, Obstacle::Kinds Kind,
                      const Event &At, const Event *Other = nullptr) {
  if (Answer == z3::unsat)
    return std::nullopt;
  return Obstacle{Answer == z3::sat ? Kind : Obstacle::OutOfSteps, &At, Other};
}

Outcome proveConvergence(const Subject &In);
/// The two after it rest on the convergence of the block's barriers.
Outcome proveBlockConvergence(const Subject &In);
Outcome proveRaceFreedom(const Subject &In, bool OfShared);
/// It rests on the race freedom of shared memory.
Outcome proveWritten(const Subject &In);
Outcome proveBounds(const Subject &In);
Outcome proveAlignment(const Subject &In);

} // namespace cudatidy

#endif
