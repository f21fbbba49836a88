#include "analysis/host/EarlyUses.h"

#include "values/Origin.h"

namespace cudatidy {

static bool hasCondition(const Guard *Path, const Term *Condition) {
  while (Path && Path->Condition != Condition)
    Path = Path->Outer;
  return Path != nullptr;
}

/// The candidates for a launch's predecessor in its stream: the last work or
/// wait whose path is compatible with it, and the last one in its loop.
static SmallVector<const Event *, 2> predecessorsOf(const Event &Started,
                                                    const HostState &State) {
  const auto MayShareStream = [&](const Term *Stream) {
    return !Stream || !Started.Start->Stream ||
           State.Named.compare(Stream, Started.Start->Stream) !=
               Handles::Different;
  };
  const auto LastIn = [&](ArrayRef<Event> Events) -> const Event * {
    for (const Event &E : llvm::reverse(Events))
      if ((E.Start ? MayShareStream(E.Start->Stream)
                   : E.Asks && MayShareStream(E.Asks->Stream) &&
                         (E.Asks->Kind == HostCall::Wait || streamOf(E))) &&
          llvm::none_of(guardsOf(E.Path),
                        [&](const Guard *G) {
                          return hasCondition(Started.Path,
                                              State.Pool.negate(G->Condition));
                        }) &&
          (E.Start || State.timeline().implies({&Started}, {&E})))
        return &E;
    return nullptr;
  };
  const Trace &Host = State.Of;
  SmallVector<const Event *, 2> All = {LastIn({Host.Events.data(), &Started})};
  if (const Guard *In = iterationOf(Started.Path);
      In && (!All.front() || All.front() < &Host.Events[In->Repeats->Begin]))
    All.push_back(LastIn(Host.eventsOf(*In->Repeats)));
  llvm::erase(All, nullptr);
  return All;
}

/// Whether a kernel may trigger its dependent early. Without a trigger, the
/// dependent begins when all blocks have ended. Their reads are done by then,
/// though their writes may not be visible.
static bool mayTrigger(const Event &Started, Program &Unit) {
  return !kernelOf(Started, Unit) ||
         Unit.index()
             .outline(*functionOf(Started.Start->Kernel))
             .reaches(Outline::Triggers | Outline::CallsOut);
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

static std::optional<EarlyUse>
findEarlyUse(const Event &Started, const HostState &State, Program &Unit) {
  const Trace *Kernel = kernelOf(Started, Unit);
  if (!Kernel)
    return std::nullopt;
  const auto First = llvm::find_if(Kernel->Events, [](const Event &E) {
    return E.Operation.Kind == Collective::DependencyWait;
  });
  const Event *Wait = First == Kernel->Events.end() ? nullptr : &*First;
  const SmallVector<const Event *> Early = unguardedIn(*Kernel);
  const auto Producers = predecessorsOf(Started, State);
  const LaunchContext Context = ownContext(Started);
  InHostTerms Bound(Context, Unit.terms());
  for (const Event *Producer : Producers)
    for (const PointerUse &Use : State.usesOf(*Producer))
      for (const Event *Access : Early)
        if (Producer->Start && (Use.Writes || mayTrigger(*Producer, Unit)) &&
            Access->Kind != (Use.Writes ? Event::Atomic : Event::Read) &&
            Bound(baseOf(Access->Value)) == Use.Pointer)
          return EarlyUse{Access, &Started, Wait, Producer, Use.Writes};
  // With no visible producer, only a kernel without any wait is reported: reads
  // before a wait may be of weights, which nobody writes.
  if (Producers.empty() && !Wait)
    for (const Event *Access : Early)
      if (Access->Kind == Event::Read && isInput(*baseOf(Access->Value)))
        return EarlyUse{Access, &Started, nullptr, nullptr, true};
  return std::nullopt;
}

std::vector<EarlyUse> findEarlyUses(const HostState &State, Program &Unit) {
  std::vector<EarlyUse> Found;
  for (const Event &E : State.Of.Events)
    if (E.Start && E.Start->IsDependent)
      if (const std::optional<EarlyUse> Use = findEarlyUse(E, State, Unit))
        Found.push_back(*Use);
  return Found;
}

} // namespace cudatidy
