#include "search/Runs.h"

#include "search/Obligations.h"
#include "search/Ownership.h"
#include "values/Origin.h"

namespace cudatidy {

/// The step budget of one run, which --effort multiplies.
constexpr int64_t RunBudget = 400000;

bool TrialRun::ran(const Event *E) const {
  const auto Found = llvm::partition_point(
      Code->Code, [&](const Instruction &Each) { return Each.Of < E; });
  return !E || (Found != Code->Code.end() && Found->Of == E &&
                Result->Ran[Found - Code->Code.begin()]);
}

const Plan &RunCache::planFor(const std::vector<Watch> &Watched,
                              bool HasAllValues,
                              const std::vector<ItemBound> &Items) {
  std::shared_ptr<Plan> &Known = Plans[{Watched, HasAllValues, Items}];
  if (!Known)
    Known = std::make_shared<Plan>(Of, Watched, HasAllValues, Items);
  return *Known;
}

/// Loops run for a few iterations at first, and for more while that is
/// affordable.
RunResult RunCache::runWithinBudget(const Plan &Code, LaunchSetup &Launch,
                                    bool IsThorough) {
  constexpr unsigned Least = 2, Factor = 8, Most = 1 << 13;
  const size_t Cluster =
      size_t{Launch.Cluster[0]} * Launch.Cluster[1] * Launch.Cluster[2];
  const auto RunWith = [&](unsigned Count) {
    Launch.Iterations = Count;
    Launch.Steps = RunBudget * Effort *
                   (IsShort                ? 1
                    : Code.HasBarrierSteps ? 12
                    : Count < Least        ? 6
                                           : 1);
    // Keep two blocks, which a race between blocks needs, and the last, which
    // has the tail.
    if (Count < Least && Launch.Blocks.size() > 3 * Cluster)
      Launch.Blocks.erase(
          Launch.Blocks.begin() + static_cast<ptrdiff_t>(2 * Cluster),
          Launch.Blocks.end() - static_cast<ptrdiff_t>(Cluster));
    if (IsAlone)
      Launch.Blocks.erase(
          Launch.Blocks.begin(),
          Launch.Blocks.end() -
              static_cast<ptrdiff_t>(std::min(Cluster, Launch.Blocks.size())));
    RunResult Result = runMachine(Code, Launch);
    Steps += Result.Steps;
    return Result;
  };
  // A single iteration would cut short the loops that compute a barrier's
  // operands.
  const unsigned Shortest = Code.HasBarrierSteps ? Least : 1;
  unsigned Count =
      std::min(Iterations.value_or(Least), IsShort      ? Shortest
                                           : IsThorough ? Most
                                                        : Least * Factor);
  const unsigned First = Count;
  RunResult Best = RunWith(Count);
  bool MayGrow = Count >= Least && IsThorough;
  for (; Best.Ending == RunResult::OutOfSteps && Count > Shortest;
       MayGrow = false)
    Best = RunWith(Count = std::max(Count / Factor, Shortest));
  if (Best.Ending == RunResult::OutOfSteps && Launch.Blocks.size() > Cluster &&
      !IsShort && llvm::none_of(Best.Violations, [](const Violation &Each) {
        return Each.First.Block != Each.Second.Block && Each.isRace() &&
               !(Each.Taint & ~NotComputed);
      })) {
    IsAlone = true;
    Best = RunWith(Count);
  }
  while (MayGrow && Best.Ending == RunResult::Finished &&
         !Best.Shortened.empty() && Count < Most &&
         Best.Steps * Factor / 2 < RunBudget * Effort) {
    RunResult Longer = RunWith(Count * Factor);
    if (Longer.Ending == RunResult::OutOfSteps)
      break;
    Best = std::move(Longer);
    Count *= Factor;
  }
  Launch.Iterations = Count;
  if (IsThorough || Count < First)
    Iterations = Count;
  return Best;
}

/// Equal for setups that give the same run.
static std::vector<int64_t> keyOf(const LaunchSetup &Launch) {
  std::vector<int64_t> Key = {static_cast<int64_t>(Launch.Data),
                              Launch.Seed,
                              Launch.tickets(),
                              Launch.IsReversed,
                              Launch.SharedBytes.value_or(-1),
                              static_cast<int64_t>(Launch.Blocks.size())};
  for (const Triple &Each : {Launch.Grid, Launch.Block, Launch.Cluster})
    llvm::append_range(Key, Each);
  for (const Triple &Each : Launch.Blocks)
    llvm::append_range(Key, Each);
  for (const InputValue &Each : Launch.Inputs)
    Key.insert(Key.end(), {Each.Kind, Each.Value, Each.Buffer});
  for (const HostBuffer &Each : Launch.Buffers)
    Key.push_back(Each.Bytes);
  for (const InputCell &Each : Launch.Cells)
    Key.insert(Key.end(), {reinterpret_cast<intptr_t>(Each.At), Each.Value});
  llvm::append_range(Key, Launch.Forced);
  llvm::append_range(Key, Launch.Limits);
  return Key;
}

TrialRun RunCache::run(LaunchSpace &Space, const std::vector<Watch> &Watched,
                       const Recipe &Wanted) {
  constexpr int64_t StepsToChoose = 2000, StepsToSolve = 25000;
  Scenario Numbers(Space, Wanted);
  Steps += StepsToChoose + (StepsToSolve * Numbers.questions());
  TrialRun Made;
  Made.Outcome = Numbers.Outcome;
  if (Made.Outcome != Solution::Found)
    return Made;
  Made.Ragged = Numbers.Ragged;
  Made.Largest = Numbers.largest();
  Made.Longest = Numbers.largest(/*OnlyExtents=*/true);
  for (const bool HasAllValues : {false, true}) {
    if ((NeedsAllValues || (HasUndefined && Wanted.FollowsUndefined) ||
         Wanted.WithValues) &&
        !HasAllValues)
      continue;
    Made.Code = &planFor(Watched, HasAllValues, Space.Items);
    Made.Setup = Numbers.setup(*Made.Code);
    auto &[Known, Blocks] = Results[{Made.Code, keyOf(Made.Setup)}];
    const size_t Chosen = Made.Setup.Blocks.size();
    Made.IsNew = !Known;
    if (!Known) {
      Known = std::make_shared<RunResult>(
          runWithinBudget(*Made.Code, Made.Setup, Wanted.IsThorough));
      Blocks = Made.Setup.Blocks;
    }
    Made.Setup.Blocks = Blocks;
    Made.IsAlone = IsAlone && Blocks.size() < Chosen;
    Made.Result = Known;
    NeedsAllValues |= Known->NeedsAllValues;
    HasUndefined |= Known->HasUndefined;
    if (!Known->NeedsAllValues &&
        !(Known->HasUndefined && Wanted.FollowsUndefined))
      break;
  }
  return Made;
}

namespace {

/// What a launch tells about the object that a base address points into.
struct BaseFacts {
  /// Equal for bases that may alias.
  const Term *Object;
  bool HasSize, IsShifted;
};

/// Whether an address is aligned if its base is.
bool keepsAlignment(const Term *Address, int64_t Alignment) {
  if (Address->is(Op::Field))
    return Address->symbol()->offset() % Alignment == 0 &&
           keepsAlignment(Address->A, Alignment);
  if (!Address->is(Op::Element) && !Address->is(Op::Offset))
    return Address->is(Op::Punned)
               ? keepsAlignment(Address->A, Alignment)
               : !Address->is(Op::Carried) && !Address->is(Op::Select) &&
                     !Address->is(Op::AfterLoop) && !Address->isOperator();
  LinearForm Bytes;
  Bytes.add(Address->B, Address->stride());
  return Bytes.Constant % Alignment == 0 &&
         llvm::all_of(
             Bytes.Multiples,
             [&](const auto &Each) { return Each.second % Alignment == 0; }) &&
         keepsAlignment(Address->A, Alignment);
}

/// The object that an address selects from by fields and by subscripts that
/// stay in bounds, as in `table[x & 255].y`. Null if a subscript may not.
const Term *objectAround(const Term *Address, Ranges &Values) {
  for (; Address->is(Op::Field) || Address->is(Op::Element);
       Address = Address->A)
    if (Address->is(Op::Element) &&
        (!Address->C ||
         !Range{0, Address->C->value() - 1}.contains(Values.of(Address->B))))
      return nullptr;
  return Address;
}

BaseFacts factsOf(const Term *Base, const LaunchContext &Context,
                  InHostTerms &Bound) {
  if (Base->is(Op::Variable))
    return {pointsToShared(Base) && Base->symbol()->IsExtern ? nullptr : Base,
            true, false};
  const Term *Given = isInput(*Base) ? Bound(Base) : Base, *Object = nullptr;
  bool HasSize = false;
  forEachBase(Given, [&](const Term *Each) {
    HasSize |= Context.extentOf(Each) != nullptr;
    Object = Each->is(Op::Const) ? Object : Each;
  });
  return {Object ? Object : Base, HasSize, !keepsAlignment(Given, 16)};
}

} // namespace

std::vector<Watch> chooseWatches(const Trace &Of, const LaunchContext &Context,
                                 Uniformity &Facts, Terms &Pool) {
  const bool IsKernel = Of.Function->is(Symbol::Kernel);
  InHostTerms Bound(Context, Pool);
  llvm::DenseMap<const Term *, BaseFacts> Known;
  const auto ForEachObject = [&](const Event &E, auto Visit) {
    forEachBase(E.Value, [&](const Term *Base) {
      if (!Known.contains(Base))
        Known[Base] = factsOf(Base, Context, Bound);
      Visit(Known[Base]);
    });
  };
  // Grid-scope atomics do not race with each other, so an object needs a write
  // and a Plain access to have a race.
  llvm::DenseSet<const Term *> Changed, Plain;
  llvm::DenseMap<const Term *, SmallVector<const Event *>> Accesses;
  for (const Event &E : Of.Events)
    if (E.isAccess())
      ForEachObject(E, [&](const BaseFacts &Base) {
        Accesses[Base.Object].push_back(&E);
        if (E.Kind != Event::Read)
          Changed.insert(Base.Object);
        if (E.Kind != Event::Atomic || E.Operation.Threads < GridScope)
          Plain.insert(Base.Object);
      });
  for (const auto &[Object, Own] : Accesses)
    if (IsKernel && Changed.contains(Object) &&
        !Own.front()->Value->mentions(Term::SharedMemory) &&
        llvm::none_of(Own, [](const Event *E) { return E->IsNonCoherent; }) &&
        areOwnedByThreads(Own, Context, Pool))
      Changed.erase(Object);
  const bool HasCopies = llvm::any_of(Of.Events, [](const Event &E) {
    return E.Takes && E.Takes->Kind == Step::Copy;
  });
  Ranges Values(Of.Shape);
  Values.assumeInsideLoops();
  std::vector<Watch> All;
  for (const Event &E : Of.Events) {
    Watch How = Watch::No;
    if (E.isAccess() && E.Bytes > 0)
      ForEachObject(E, [&](const BaseFacts &Base) {
        const bool IsShared = E.Value->mentions(Term::SharedMemory);
        const bool IsWide =
            E.Alignment > 1 &&
            (Base.IsShifted || !keepsAlignment(E.Value, E.Alignment));
        if ((Changed.contains(Base.Object) && Plain.contains(Base.Object)) ||
            (IsShared && HasCopies))
          How = Watch::Races;
        else if (const Term *Around = objectAround(E.Value, Values);
                 IsKernel &&
                 (IsShared || IsWide ||
                  (Base.HasSize && !(Around && Around->is(Op::Variable))) ||
                  (E.Value->is(Op::Element) && E.Value->C && !Around &&
                   !E.Value->B->is(Op::Const))))
          How = std::max(How, Watch::Address);
      });
    else if (E.Operation.Kind == Collective::Creation)
      How = E.Operation.Threads != DynamicScope &&
                    llvm::any_of(
                        guardsOf(E.Path),
                        [&](const Guard *G) {
                          return G->Kind != Guard::Exit &&
                                 Facts.of(G->Condition, E.Operation.Threads)
                                     .differs();
                        })
                ? Watch::Address
                : Watch::No;
    else if ((E.Kind == Event::Local && IsKernel &&
              objectAround(E.Value, Values) != baseOf(E.Value)) ||
             E.Kind == Event::OpaqueCall || E.Takes ||
             E.Kind == Event::OpaqueWrite ||
             (E.Kind == Event::OpaqueRead && pointsToShared(E.Value)) ||
             (E.Kind == Event::Sync &&
              E.Operation.Kind != Collective::DependencyWait))
      How = Watch::Address;
    All.push_back(How);
  }
  return All;
}

} // namespace cudatidy
