// Chooses the accesses, scenarios and blocks in which races are looked for.
#include "analysis/GlobalRaces.h"

#include "analysis/GridDetector.h"
#include "analysis/KernelUses.h"
#include "values/Origin.h"

namespace cudatidy {

/// The events up to the first that may order threads in a way that is not
/// known.
static ArrayRef<Event> eventsInSight(const Trace &Of) {
  const auto IsHidden = [](const Event &E) {
    return E.Kind == Event::OpaqueCall ||
           (E.Operation.Kind == Collective::Handshake &&
            E.Operation.Threads != WarpScope) ||
           (E.Kind == Event::LoopBegin &&
            llvm::any_of(E.Repeats->Stays, [](const Guard *Stays) {
              return Stays->Condition->mentions(Term::Unknowns);
            }));
  };
  const auto First = llvm::find_if(Of.Events, IsHidden);
  size_t Count = First - Of.Events.begin();
  for (const Guard *G = First == Of.Events.end() ? nullptr : First->Path; G;
       G = G->Outer)
    if (G->Repeats)
      Count = G->Repeats->Begin;
  return ArrayRef(Of.Events).take_front(Count);
}

/// The accesses to objects that are changed, other than by atomics alone.
static GlobalSuspects suspectsIn(ArrayRef<const Event *> Accesses,
                                 const LaunchContext &Context, Terms &Pool) {
  struct Object {
    unsigned Number;
    bool IsChanged = false, IsPlain = false;
  };
  InHostTerms Bound(Context, Pool);
  llvm::DenseMap<const Term *, Object> Objects;
  SmallVector<std::tuple<const Event *, const Term *, int64_t>> All;
  for (const Event *E : Accesses) {
    // A restrict pointer counts as an object of its own. If it is not one,
    // cuda-restrict-aliasing says so.
    const Term *Base = baseOf(E->Value);
    const Symbol *Pointer = declarationOf(*Base);
    const Term *Given = Bound(Base);
    const Origin From = originOf(Given, Pool);
    const Term *Key = Pointer && Pointer->is(Symbol::Restrict) ? Base
                      : From.Offset->is(Op::Const)             ? From.Base
                                                               : Given;
    if (Given->is(Op::Const) || Given->is(Op::Undefined))
      continue;
    Object &Own =
        Objects.try_emplace(Key, Object{Objects.size()}).first->second;
    Own.IsChanged |= E->Kind != Event::Read;
    Own.IsPlain |=
        E->Kind != Event::Atomic || E->Operation.Threads == BlockScope;
    All.emplace_back(E, Key, From.Offset->constant().value_or(0));
  }
  GlobalSuspects Suspects;
  for (const auto &[E, Key, Shift] : All)
    if (const Object &Own = Objects.find(Key)->second;
        Own.IsChanged && Own.IsPlain)
      Suspects[E] = {Own.Number, Shift};
  return Suspects;
}

/// For each axis, whether the kernel reads its block's index on it; and whether
/// it may single out a last block.
static std::array<bool, 4> usesOfBlock(const Trace &Of) {
  std::array<bool, 4> Uses = {};
  llvm::DenseSet<const Term *> Seen;
  for (const Event &E : Of.Events)
    for (const Term *Root :
         {E.Value, E.Stored, E.Path ? E.Path->Condition : nullptr})
      forEachTerm(Root, [&](const Term *T) {
        if (const std::optional<unsigned> Axis = T->axisFrom(Register::BlockX))
          Uses[*Axis] = true;
        Uses[3] |=
            T->is(Op::Eq) && T->A->is(Register::BlockX) && !T->B->is(Op::Const);
        return T->mentions(Term::Block) && Seen.insert(T).second;
      });
  return Uses;
}

/// The first block and its neighbours. Where the launch does not give an axis
/// of the grid, it has one block unless the kernel tells its blocks apart.
static SmallVector<Triple> blocksOf(Scenario &Next,
                                    const LaunchContext &Context,
                                    const std::array<bool, 4> &Uses) {
  SmallVector<Triple> Blocks = {{}};
  const Triple Grid = Next.grid();
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    if (const Term *Size = Context.Grid[Axis];
        Grid[Axis] > 1 &&
        (Uses[Axis] || Size->is(Op::Const) || Size->is(Op::Div)))
      Blocks.emplace_back()[Axis] = 1;
  if (Uses[3] && Grid[0] > 2)
    Blocks.push_back({Grid[0] - 1, 0, 0});
  return Blocks;
}

/// To meet `a < b`, a scenario puts the two close together. This moves large
/// sizes apart again, so that a second run has other distances than the first.
static void spreadSizes(Machine::Setup &Settings) {
  Settings.Input = [Given = Settings.Input](const Term &T) {
    std::optional<Machine::Number> Size = Given(T);
    if (Size && Size->IsChosen && Size->Value > 1024 &&
        Size->Value < INT32_MAX / 2)
      Size->Value += 1024 * (Size->Value % 61);
    return Size;
  };
}

std::vector<GlobalConflict> findGlobalRaces(const Trace &Kernel,
                                            Program &Unit) {
  constexpr unsigned MaxContexts = 3;
  SmallVector<const Event *> Accesses;
  for (const Event &E : eventsInSight(Kernel))
    if (isGlobalAccess(E) && E.Bytes > 0 && !E.IsAsync)
      Accesses.push_back(&E);
  std::vector<GlobalConflict> Found;
  if (llvm::all_of(Accesses,
                   [](const Event *E) { return E->Kind == Event::Read; }))
    return Found;
  const Flags Known(Kernel);
  const std::array<bool, 4> Uses = usesOfBlock(Kernel);
  Search Scenarios(Kernel, Unit);
  for (const LaunchContext &Context :
       Scenarios.contexts().take_front(MaxContexts)) {
    const GlobalSuspects Suspects = suspectsIn(Accesses, Context, Unit.terms());
    const auto Run = [&](Sizes Style) {
      GridRun Result;
      Scenarios.attempt(
          Context, Style, 0,
          [&](Scenario &Next) {
            for (const Event *E : Accesses)
              if (Suspects.contains(E) && E->Kind != Event::Read)
                Next.tryToReach(E->Path);
          },
          [&](Scenario &Next, Machine::Setup Settings) {
            if (Style == Sizes::Ragged)
              spreadSizes(Settings);
            Result = detectGlobalRaces(Kernel, Next, Settings,
                                       blocksOf(Next, Context, Uses), Suspects,
                                       Known, Unit.uniformity(Kernel));
            for (GlobalConflict &Each : Result.Conflicts)
              Each.Shown = {Next.launch(), Next.describe({Each.Second.Access,
                                                          Each.First.Access})};
          });
      return Result;
    };
    GridRun First = Suspects.empty() ? GridRun() : Run(Sizes::Round);
    // With `row * stride + column`, threads meet if the chosen stride is too
    // small. Which threads do then changes with the stride, so keep only the
    // pairs that also meet with other sizes.
    if (First.DependsOnSizes && !First.Conflicts.empty())
      llvm::erase_if(First.Conflicts, [Again = Run(Sizes::Ragged)](
                                          const GlobalConflict &Each) {
        return !Each.IsByData &&
               llvm::none_of(Again.Conflicts, [&](const GlobalConflict &Other) {
                 return Each.First == Other.First &&
                        Each.Second == Other.Second;
               });
      });
    llvm::append_range(Found, First.Conflicts);
  }
  Scenarios.finish();
  return Found;
}

} // namespace cudatidy
