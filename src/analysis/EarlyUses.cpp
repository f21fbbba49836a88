#include "analysis/EarlyUses.h"

#include "analysis/KernelUses.h"
#include "values/Origin.h"

namespace cudatidy {

static bool hasCondition(const Guard *Path, const Term *Condition) {
  while (Path && Path->Condition != Condition)
    Path = Path->Outer;
  return Path != nullptr;
}

/// The launches that may come right before one: the last that does not exclude
/// it, and the last of its loop.
static SmallVector<const Event *, 2>
producersOf(const Event &Started, const Trace &Host, Terms &Pool) {
  const auto LastIn = [&](ArrayRef<Event> Events) -> const Event * {
    for (const Event &E : llvm::reverse(Events)) {
      const Guard *G = E.Path;
      while (E.Start && G &&
             !hasCondition(Started.Path, Pool.negate(G->Condition)))
        G = G->Outer;
      if (E.Start && !G)
        return &E;
    }
    return nullptr;
  };
  SmallVector<const Event *, 2> All = {LastIn({Host.Events.data(), &Started})};
  for (const Guard *G = Started.Path; G && All.size() < 2; G = G->Outer)
    if (G->Repeats)
      All.push_back(LastIn(Host.eventsOf(*G->Repeats)));
  llvm::erase(All, nullptr);
  return All;
}

/// The accesses that some thread makes without having waited. A wait by other
/// threads counts once a barrier follows it.
static SmallVector<const Event *> unguardedIn(const Trace &Kernel) {
  SmallVector<const Event *> Early, Waits;
  for (const Event &E : Kernel.Events) {
    if (E.Kind == Event::OpaqueCall ||
        (((E.Operation.Kind == Collective::Handshake &&
           E.Operation.Threads == DynamicScope) ||
          (E.Takes && !E.Takes->Queue)) &&
         llvm::any_of(Kernel.Events,
                      [](const Event &Other) {
                        return Other.Operation.Kind ==
                               Collective::DependencyWait;
                      })) ||
        (!Waits.empty() && E.Operation.waits()))
      break;
    if (E.Operation.Kind == Collective::DependencyWait)
      Waits.push_back(&E);
    const auto Covers = [&](const Event *Wait) {
      const Guard *G = Wait->Path;
      while (G && (G->Kind != Guard::Branch ||
                   !G->Condition->mentions(Term::Thread) ||
                   hasCondition(E.Path, G->Condition)))
        G = G->Outer;
      return !G;
    };
    if (isGlobalAccess(E) && llvm::none_of(Waits, Covers))
      Early.push_back(&E);
  }
  return Early;
}

static std::optional<EarlyUse> findEarlyUse(const Event &Started,
                                            const Trace &Host, Program &Unit) {
  const Trace *Kernel = kernelOf(Started, Unit);
  if (!Kernel)
    return std::nullopt;
  const auto First = llvm::find_if(Kernel->Events, [](const Event &E) {
    return E.Operation.Kind == Collective::DependencyWait;
  });
  const Event *Wait = First == Kernel->Events.end() ? nullptr : &*First;
  const SmallVector<const Event *> Early = unguardedIn(*Kernel);
  const auto Producers = producersOf(Started, Host, Unit.terms());
  const LaunchContext Context = ownContext(Started);
  InHostTerms Bound(Context, Unit.terms());
  for (const Event *Producer : Producers)
    for (const PointerUse &Use : usesOf(*Producer, Unit))
      for (const Event *Access : Early)
        if (Access->Kind != (Use.Writes ? Event::Atomic : Event::Read) &&
            Bound(baseOf(Access->Value)) == Use.Pointer)
          return EarlyUse{Access, &Started, Wait, Producer, Use.Writes};
  // What a kernel reads before its wait may be weights, which nobody writes.
  if (Producers.empty() && !Wait)
    for (const Event *Access : Early)
      if (Access->Kind == Event::Read && isInput(*baseOf(Access->Value)))
        return EarlyUse{Access, &Started, nullptr, nullptr, true};
  return std::nullopt;
}

std::vector<EarlyUse> findEarlyUses(const Trace &Host, Program &Unit) {
  std::vector<EarlyUse> Found;
  for (const Event &E : Host.Events)
    if (E.Start && E.Start->IsDependent)
      if (const std::optional<EarlyUse> Use = findEarlyUse(E, Host, Unit))
        Found.push_back(*Use);
  return Found;
}

} // namespace cudatidy
