#include "analysis/Overlap.h"

#include "launch/Contexts.h"
#include "values/Origin.h"
#include "clang/AST/Decl.h"

namespace cudatidy {

static bool hasCondition(const Guard *Path, const Term *Condition) {
  while (Path && Path->Condition != Condition)
    Path = Path->Outer;
  return Path != nullptr;
}

static bool isGlobal(const Event &E) {
  if (!E.isAccess())
    return false;
  const Term *Base = baseOf(E.Value);
  return Base->is(Op::Variable) ? Base->symbol()->Space == MemorySpace::Device
                                : isInput(*Base);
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

static LaunchContext contextOf(const Event &Started) {
  const Launch &Start = *Started.Start;
  return {&Started, Start.Grid, Start.Block, Start.Arguments, {}};
}

static const Trace *kernelOf(const Event &Started, Program &Unit) {
  const FunctionDecl *Kernel =
      Started.Start->Kernel ? functionOf(Started.Start->Kernel) : nullptr;
  return Kernel && Kernel->hasBody() && Unit.isAnalysed(*Kernel)
             ? &Unit.launchedTrace(*Kernel)
             : nullptr;
}

/// The host's pointers that a launch uses, each with whether it writes there.
static llvm::DenseMap<const Term *, bool> usesOf(const Event &Started,
                                                 Program &Unit) {
  llvm::DenseMap<const Term *, bool> Uses;
  const LaunchContext Context = contextOf(Started);
  InHostTerms Bound(Context, Unit.terms());
  if (const Trace *Kernel = kernelOf(Started, Unit)) {
    for (const Event &E : Kernel->Events)
      if (isGlobal(E))
        Uses[Bound(baseOf(E.Value))] |= E.Kind != Event::Read;
  } else if (Started.Start->Kernel) {
    for (const auto [Parameter, Value] :
         llvm::zip(functionOf(Started.Start->Kernel)->parameters(),
                   Context.Arguments))
      if (const QualType Type = Parameter->getType(); Type->isPointerType())
        Uses[Value] |= !Type->getPointeeType().isConstQualified();
  }
  return Uses;
}

/// The accesses that some thread makes without having waited. A wait by other
/// threads counts once a barrier follows it.
static SmallVector<const Event *> unguardedIn(const Trace &Kernel) {
  SmallVector<const Event *> Early, Waits;
  for (const Event &E : Kernel.Events) {
    if (E.Kind == Event::OpaqueCall ||
        (E.Operation.Kind == Collective::Handshake &&
         E.Operation.Threads == DynamicScope &&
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
    if (isGlobal(E) && llvm::none_of(Waits, Covers))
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
  const LaunchContext Context = contextOf(Started);
  InHostTerms Bound(Context, Unit.terms());
  for (const Event *Producer : Producers) {
    const auto Uses = usesOf(*Producer, Unit);
    for (const Event *Access : Early)
      if (const auto Use = Uses.find(Bound(baseOf(Access->Value)));
          Use != Uses.end() && !Use->first->is(Op::Const) &&
          !Use->first->is(Op::Undefined) &&
          (Use->second ? Access->Kind != Event::Atomic
                       : Access->Kind != Event::Read))
        return EarlyUse{Access, &Started, Wait, Producer, Use->second};
  }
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
