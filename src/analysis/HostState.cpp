#include "analysis/HostState.h"

#include "cuda/Spaces.h"
#include "source/Walk.h"
#include "values/Origin.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

const Term *streamOf(const Event &E) {
  if (E.Start)
    return E.Start->Stream;
  return E.Asks && E.Asks->Kind >= HostCall::Copy &&
                 E.Asks->Kind <= HostCall::Work
             ? E.Asks->Stream
             : nullptr;
}

HostState::HostState(const Trace &Of, Program &Unit)
    : Of(Of), Pool(Unit.terms()) {
  const Event *Work = nullptr;
  for (const Event &E : Of.Events) {
    const bool IsOpaque =
        E.Kind == Event::OpaqueRead || E.Kind == Event::OpaqueWrite;
    if (E.Start) {
      llvm::append_range(Uses[&E], cudatidy::usesOf(E, Unit));
    } else if (IsOpaque && Work && Work->Site == E.Site) {
      Uses[Work].push_back({E.Value, false, true, nullptr});
    } else if (E.isAccess()) {
      Uses[&E].push_back({E.Value, E.Kind != Event::Read, false, &E});
    } else if (!E.Asks) {
      continue;
    } else if (E.Asks->Kind == HostCall::Allocate) {
      Allocations.try_emplace(E.Asks->To, &E);
    } else if (E.Asks->Kind == HostCall::Pin) {
      Pinned.insert(baseOf(E.Asks->To));
    } else if (E.Asks->Kind == HostCall::Work) {
      Work = &E;
    } else if (streamOf(E)) {
      for (const Term *Pointer : {E.Asks->From, E.Asks->To})
        if (Pointer)
          Uses[&E].push_back(
              {Pointer, Pointer == E.Asks->To, E.Asks->IsPartial, nullptr});
    }
  }
}

ArrayRef<HostState> HostState::all(Program &Unit) {
  auto &Known = Unit.kept<std::vector<HostState>>();
  if (!Known) {
    std::vector<HostState> All;
    for (const Trace *Each : Unit.hostTraces())
      All.emplace_back(*Each, Unit);
    Known.emplace(std::move(All));
  }
  return *Known;
}

const Event *HostState::allocationOf(const Term *Pointer) const {
  return Allocations.lookup(baseOf(Pointer));
}

HostMemory HostState::memoryOf(const Term *Pointer) const {
  // A loop may swap a pointer for another.
  for (const Term *At = Pointer; At != baseOf(Pointer);)
    if (At->is(Op::Carried) && At->carry().Next &&
        baseOf(At->carry().Next) != baseOf(At))
      return HostMemory::Unknown;
    else
      At = At->is(Op::Carried) ? At->carry().Initial : At->A;
  const Term *Base = baseOf(Pointer);
  if (Pinned.contains(Base))
    return HostMemory::Pinned;
  if (const Event *Made = Allocations.lookup(Base))
    return Made->Asks->Memory;
  if (!Base->is(Op::Variable) || !namedOf(Base->symbol()))
    return HostMemory::Unknown;
  if (Base->symbol()->Space != MemorySpace::Device)
    return HostMemory::Automatic;
  return isManaged(*variableOf(Base->symbol())) ? HostMemory::Managed
                                                : HostMemory::DeviceSymbol;
}

void HostState::replay(ArrayRef<Event> Events, bool Repeats,
                       llvm::function_ref<void(const Event &)> Visit) const {
  for (const Event &E : Events) {
    Visit(E);
    if (Repeats && E.Kind == Event::LoopEnd &&
        llvm::none_of(E.Repeats->Stays, [](const Guard *Stays) {
          return Stays->Condition->isConst(0);
        }))
      replay(Of.eventsOf(*E.Repeats), /*Repeats=*/false, Visit);
  }
}

/// The conditions on a path that another does not have, a loop's own test
/// aside.
static SmallVector<const Guard *> extraGuards(const Guard *Path,
                                              const Guard *Other) {
  llvm::SmallPtrSet<const Term *, 16> Shared;
  for (; Other; Other = Other->Outer)
    Shared.insert(Other->Condition);
  SmallVector<const Guard *> Extra;
  for (; Path; Path = Path->Outer)
    if (Path->Kind != Guard::Assertion && !isLoop(*stmtOf(Path->Cause)) &&
        !Shared.contains(Path->Condition))
      Extra.push_back(Path);
  return Extra;
}

bool HostState::canFollow(const Event &First, const Event &Second) const {
  const SmallVector<const Guard *> Own = extraGuards(First.Path, Second.Path);
  if (&First < &Second)
    return Own.empty() || (extraGuards(Second.Path, First.Path).empty() &&
                           llvm::none_of(Own, [&](const Guard *G) {
                             return Of.Fatal.contains(G);
                           }));
  // In the next iteration, a condition such as `i == n - 1` has another
  // outcome.
  return Own.empty() &&
         llvm::none_of(extraGuards(First.Path, nullptr), [](const Guard *G) {
           return G->Condition->Loops || G->Condition->mentions(Term::Unknowns);
         });
}

} // namespace cudatidy
