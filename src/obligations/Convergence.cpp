// Proves that all threads of a barrier or a warp operation agree on each guard
// before it, assuming that they agree on the enclosing guards.
#include "obligations/Steps.h"

namespace cudatidy {

/// Proves that two threads of a scope that reach the guard Within agree on
/// Test, or returns the obstacle.
static Outcome mayPart(const Event &E, const Guard &Test, const Guard *Within,
                       const Subject &In) {
  const Obstacle Parts{Obstacle::Divergence, &E};
  const Scope Threads = E.Operation.Threads;
  if (In.Facts.of(Test.Condition, std::max(Threads, BlockScope)).isUniform())
    return std::nullopt;
  if (Threads > BlockScope)
    return Parts;
  Execution Run(In);
  ThreadAt First = Run.anyThread(Within),
           Second = Run.anyThread(nullptr, &First).beside(First);
  if (Threads < BlockScope) {
    const z3::expr Tile = Run.rankOf(First) / Run.number(Threads);
    Run.assume(Tile == Run.rankOf(Second) / Run.number(Threads));
  }
  Run.assume(Run.passes(Within->Outer, First));
  Run.assume(Run.passes(Within->Outer, Second));
  Run.assume(Run.holds(Test.Condition, First));
  return Run.rulesOut(!Run.holds(Test.Condition, Second), Parts);
}

static bool namesAllLanes(const Event &E, const Subject &In) {
  if (E.Operation.HasMask &&
      (!E.Value ||
       static_cast<uint32_t>(E.Value->constant().value_or(0)) != ~0U))
    return false;
  Execution Run(In);
  return !Run.rulesOut(
      z3::mod(Run.threadsOfBlock(), Run.number(E.Operation.Threads)) != 0,
      {Obstacle::AbsentLanes, &E});
}

static Outcome prove(const Subject &In, Scope Least) {
  llvm::DenseSet<std::pair<const Guard *, Scope>> Shown;
  std::set<std::pair<const Term *, Scope>> Whole;
  for (const Event &E : In.Of.Events) {
    const Collective &Does = E.Operation;
    if (E.Kind != Event::Sync ||
        (!Does.waits() && Does.Kind != Collective::WaitingCreation) ||
        Does.Threads == DynamicScope || Does.Threads < Least)
      continue;
    if (Does.Threads < BlockScope &&
        Whole.emplace(Does.HasMask ? E.Value : nullptr, Does.Threads).second &&
        !namesAllLanes(E, In))
      return Obstacle{Obstacle::AbsentLanes, &E};
    // An exited thread counts as arriving at a barrier or a vote, but has no
    // value for a shuffle.
    const bool AllowsExits =
        !Does.NeedsAll &&
        (Does.Threads == BlockScope || Does.Threads <= WarpScope) &&
        (Does.Kind == Collective::Barrier || Does.Kind == Collective::Vote);
    for (const Guard *G = E.Path; G; G = G->Outer)
      for (const Guard *Test :
           G->Repeats ? ArrayRef(G->Repeats->Stays) : ArrayRef(G))
        if (Test->Kind != Guard::Assertion &&
            (Test->Kind != Guard::Exit || !AllowsExits) &&
            Shown.insert({Test, Does.Threads}).second)
          if (const Outcome Left = mayPart(E, *Test, G, In))
            return Left;
  }
  return std::nullopt;
}

Outcome proveConvergence(const Subject &In) { return prove(In, 1); }

Outcome proveBlockConvergence(const Subject &In) {
  return prove(In, BlockScope);
}

} // namespace cudatidy
