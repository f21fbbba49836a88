#include "exec/Flags.h"

#include "values/Origin.h"

namespace cudatidy {

static bool isStrongRead(const Event &E) {
  return E.Result &&
         (E.Kind == Event::Atomic ? E.Does != Event::OnlyWrites
                                  : E.Kind == Event::Read && E.IsVolatile);
}

/// Adds the terms that a value is computed from, without descending into the
/// addresses of loads.
static void addDeciding(const Term *Root, llvm::DenseSet<const Term *> &Into) {
  forEachTerm(Root, [&](const Term *T) {
    return Into.insert(T).second && !T->is(Op::Load);
  });
}

FlagAccesses::FlagAccesses(const Trace &Of) {
  if (llvm::none_of(Of.Events, isStrongRead))
    return;
  llvm::DenseSet<const Term *> Tested;
  llvm::DenseSet<const Guard *> Seen;
  for (const Event &E : Of.Events) {
    for (const Guard *G = E.Path; G && Seen.insert(G).second; G = G->Outer)
      addDeciding(G->Condition, Tested);
    // A store to shared memory counts as a test: one thread takes a ticket, and
    // broadcasts it to its block.
    if (E.Kind == Event::Write && pointsToShared(E.Value))
      addDeciding(E.Stored, Tested);
    if (E.Kind != Event::LoopBegin)
      continue;
    llvm::DenseSet<const Term *> Ending;
    for (const Guard *Stays : E.Repeats->Stays)
      addDeciding(Stays->Condition, Ending);
    for (const Event &Inner : Of.eventsOf(*E.Repeats))
      if (isStrongRead(Inner) && Ending.contains(Inner.Result)) {
        Polling.insert(E.Repeats);
        Waits.insert(&Inner);
      }
  }
  // A volatile read of shared memory is no wait here, as warp-synchronous code
  // uses `volatile` too.
  for (const Event &E : Of.Events)
    if (isStrongRead(E) &&
        (E.Acquires || (Tested.contains(E.Result) &&
                        (E.Kind == Event::Atomic || !pointsToShared(E.Value)))))
      Waits.insert(&E);
  for (const Event *E : Waits) {
    Bases.insert(baseOf(E->Value));
    Addresses.insert(E->Value);
  }
}

bool FlagAccesses::isOnFlag(const Event &E) const {
  return E.isAccess() && Bases.contains(baseOf(E.Value)) &&
         (E.Kind == Event::Atomic || E.IsVolatile ||
          (Addresses.contains(E.Value) && !pointsToShared(E.Value)));
}

} // namespace cudatidy
