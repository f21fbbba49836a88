// Finds the place for the barrier that a race lacks.
#ifndef CUDA_TIDY_CHECKS_SYNC_BARRIERPLACER_H
#define CUDA_TIDY_CHECKS_SYNC_BARRIERPLACER_H

#include "exec/Machine.h"
#include "fixes/Lines.h"
#include "source/Uses.h"
#include "tracer/Program.h"

namespace cudatidy {

/// The innermost loop that repeats both events, or null.
const Loop *loopAround(const Event &First, const Event &Second);

/// Places the barriers of one kernel, each once and as far out as it serves.
class BarrierPlacer {
public:
  BarrierPlacer(const Trace &Code, Program &Unit) : Code(Code), Unit(Unit) {}

  /// The edit of an earlier call, if that barrier serves this race too. Empty
  /// if there is no place between the two accesses that all threads reach.
  Fix separate(const Violation &Race);

private:
  SmallVector<const Stmt *> placesFor(const Violation &Race) const;
  Fix earlierBarrier(const Stmt &S, const Violation &Race) const;
  bool isReachedByAll(const Stmt &S, const Guard *Inside) const;

  const Trace &Code;
  Program &Unit;
  std::optional<Uses> In;
  std::vector<RawToken> Tokens;
  /// The statements that have been given a barrier.
  llvm::DenseMap<const Stmt *, Fix> Placed;
};

} // namespace cudatidy

#endif
