// The other proofs compute with unbounded integers. This one shows that each of
// their sums, products and counters fits in 32 bits. It goes by induction over
// a thread's steps: the guards before the first overflow were computed exactly.
#include "obligations/Steps.h"

namespace cudatidy {

/// Proves that nothing overflows in the terms that Compute translates, for a
/// thread in the loops of Within that has passed the guards of Passed.
static Outcome
proveStep(const Event &E, const Guard *Within, const Guard *Passed,
          const Subject &In,
          llvm::function_ref<void(Execution &, ThreadAt &)> Compute) {
  Execution Run(In);
  ThreadAt Who = Run.anyThread(Within);
  // Translate the step before the guards, so that Unbounded has all of its
  // values and not theirs.
  Compute(Run, Who);
  z3::expr Overflows = Run.Z.bool_val(false);
  for (const z3::expr &Each : Run.Unbounded)
    Overflows = Overflows || !Run.fits(Each, {32, true});
  Run.assume(Run.passes(Passed, Who));
  for (size_t Depth = 0; Depth < Who.Loops.size(); ++Depth) {
    ThreadAt Earlier = Who.at(Within);
    Earlier.Iterations[Depth] = Who.Iterations[Depth] - 1;
    for (const Guard *Stays : Who.Loops[Depth]->Stays)
      Run.assume(z3::implies(Who.Iterations[Depth] > 0,
                             Run.holds(Stays->Condition, Earlier)));
  }
  return Run.rulesOut(Overflows, {Obstacle::Overflow, &E});
}

Outcome proveNoOverflow(const Subject &In) {
  llvm::DenseSet<const Guard *> Tests;
  llvm::DenseSet<std::pair<const Term *, const Guard *>> Addresses;
  for (const Event &E : In.Of.Events) {
    const bool HasAddress = E.isAccess() || E.Kind == Event::Local;
    if (!HasAddress && E.Kind != Event::Sync)
      continue;
    for (const Guard *G = E.Path; G; G = G->Outer)
      for (const Guard *Test :
           G->Repeats ? ArrayRef(G->Repeats->Stays) : ArrayRef(G))
        if (const Outcome Left =
                Tests.insert(Test).second
                    ? proveStep(E, G, G->Outer, In,
                                [&](Execution &Run, ThreadAt &Who) {
                                  Run.holds(Test->Condition, Who);
                                })
                    : std::nullopt)
          return Left;
    if (const Outcome Left =
            HasAddress && Addresses.insert({E.Value, E.Path}).second
                ? proveStep(E, E.Path, E.Path, In,
                            [&](Execution &Run, ThreadAt &Who) {
                              Run.offset(E.Value, Who);
                            })
                : std::nullopt)
      return Left;
  }
  return std::nullopt;
}

} // namespace cudatidy
