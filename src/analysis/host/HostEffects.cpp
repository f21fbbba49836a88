#include "analysis/host/HostEffects.h"

#include "link/Effects.h"
#include "values/Origin.h"

namespace cudatidy {

/// Whether a value is that pointer wherever it is not null.
static bool isOrNull(const Term *Value, const Term *Pointer) {
  while (Value->is(Op::Punned))
    Value = Value->A;
  if (Value->is(Op::Select) && (Value->B->isConst(0) || Value->C->isConst(0)))
    return isOrNull(Value->B->isConst(0) ? Value->C : Value->B, Pointer);
  return Value == Pointer;
}

/// How an allocation reaches the caller: the address that its pointer is stored
/// at last, or null if it is returned. Nothing if the function keeps or
/// releases it.
static std::optional<const Term *> exitOf(const Event &Made,
                                          const HostState &State) {
  const Term *Pointer = Made.Asks->To;
  const Term *Place =
      isCallers(Made.Asks->Handle) ? Made.Asks->Handle : nullptr;
  for (const Event &E :
       ArrayRef(&Made + 1, State.Of.Events.data() + State.Of.Events.size())) {
    if (E.Asks &&
        llvm::is_contained({HostCall::Release, HostCall::Pin}, E.Asks->Kind) &&
        baseOf(E.Asks->To) == Pointer)
      return std::nullopt;
    const Term *Written =
        E.Kind == Event::Write || E.Kind == Event::OpaqueWrite ? E.Value
        : E.Asks && E.Asks->Kind == HostCall::Allocate         ? E.Asks->Handle
                                                               : nullptr;
    if (E.Kind == Event::Write && isCallers(Written) && E.Stored &&
        isOrNull(E.Stored, Pointer) &&
        State.timeline().canFollow({&Made}, {&E}))
      Place = Written;
    else if (Place && Written &&
             (E.Kind == Event::OpaqueWrite ? baseOf(Written) == baseOf(Place)
                                           : Written == Place) &&
             conjunction(State.Pool, E.Path) !=
                 State.Pool.negate(conjunction(State.Pool, Made.Path)))
      Place = nullptr;
  }
  if (isOrNull(State.Of.Result, Pointer))
    return nullptr;
  return Place ? std::optional(Place) : std::nullopt;
}

static void addLaunch(std::vector<HostEffect> &All, const Event &Started,
                      const HostState &State) {
  Terms &Pool = State.Pool;
  const LaunchContext Context = ownContext(Started);
  InHostTerms Bound(Context, Pool);
  for (const PointerUse &Use : State.usesOf(Started)) {
    if (!isFollowed(Use, Started, Pool))
      continue;
    HostEffect New{{HostCall::Run}, Started.Site, Pool.constant(1)};
    New.Does.IsPartial = Use.IsPartial;
    (Use.Writes ? New.Does.To : New.Does.From) = Use.Pointer;
    New.Does.Stream = Started.Start->Stream
                          ? State.Named.named(Started.Start->Stream)
                          : Pool.unknown();
    for (const Guard *G = Use.By ? Use.By->Path : nullptr; G; G = G->Outer)
      if (const Term *Test = Bound(G->Condition); isUpToCaller(Test))
        New.Condition = Pool.both(Test, New.Condition);
    addEffect(All, New, Started.Path, Pool);
  }
}

std::vector<HostEffect> effectsOf(const HostState &State) {
  std::vector<HostEffect> All;
  for (const Event &E : State.Of.Events) {
    if (E.Start)
      addLaunch(All, E, State);
    if (!E.Asks && E.Kind != Event::OpaqueCall && !E.IsVolatile)
      continue;
    HostEffect New{
        E.Asks ? *E.Asks
               : HostCall{E.IsVolatile ? HostCall::Wait : HostCall::Unknown},
        E.Site, State.Pool.constant(1)};
    HostCall &Does = New.Does;
    if (Does.IsOwned)
      continue;
    Does.ToText = Does.FromText = Does.BytesText = nullptr;
    Does.StreamText = Does.HandleText = nullptr;
    Does.Stream = Does.Stream ? State.Named.named(Does.Stream) : nullptr;
    if (Does.Kind == HostCall::Allocate) {
      const std::optional<const Term *> Exit =
          isPageable(Does.Memory) ? std::nullopt : exitOf(E, State);
      if (!Exit)
        continue;
      Does.Handle = *Exit;
      Does.To = Does.Stream = Does.Flags = nullptr;
    }
    // A copy to pageable memory is complete when the call returns.
    Does.IsAsync &= !State.isAwaited({&E});
    addEffect(All, New, E.Path, State.Pool);
  }
  if (All.size() > MaxEffects)
    All.clear();
  return All;
}

} // namespace cudatidy
