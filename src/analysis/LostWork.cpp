#include "analysis/LostWork.h"

#include "launch/Dependence.h"
#include "search/Scenario.h"
#include "source/Gaps.h"
#include "values/Origin.h"

#include <set>

namespace cudatidy {

/// `n / 256` or `n >> 8`.
static bool isRoundedDown(const Term *Blocks, const Term *Items) {
  return (Blocks->is(Op::Div) || Blocks->is(Op::Shr)) && Blocks->A == Items;
}

std::vector<ShortGrid> findShortGrids(const Trace &Kernel, Program &Unit) {
  Terms &Pool = Unit.terms();
  std::vector<ShortGrid> All;
  for (const Coverage &Each : coverageOf(Kernel, Unit)) {
    FreeValues OfItems, OfGrid;
    addFreeValues(Each.Items, OfItems);
    addFreeValues(Each.Blocks, OfGrid);
    // A grid that is capped, or independent of the items, only implies an upper
    // limit on them, which is no fault.
    if (!llvm::set_is_subset(OfItems, OfGrid) ||
        anyOperand(Each.Covered,
                   [](const Term *T) {
                     return T->is(Op::Min) || T->is(Op::Select);
                   }) ||
        anyOperand(Each.Covered,
                   [&](const Term *T) {
                     return !T->isOperator() && !T->is(Op::Const) &&
                            !OfItems.contains(T);
                   }) ||
        llvm::any_of(Each.Context.Conditions, [&](const Term *Condition) {
          return !isExact(Condition) && anyTerm(Condition, [&](const Term *T) {
            return OfItems.contains(T);
          });
        }))
      continue;
    InputChooser Numbers(Pool, [](const Term &, unsigned) { return 1003; });
    const auto Holds = [&](const Term *Condition) {
      return !isExact(Condition) || Numbers.require(Condition) ||
             Numbers.requireBySolver(Condition) == Solution::Found;
    };
    const Term *IsShort =
        Pool.both(Pool.binary(Op::Lt, Each.Covered, Each.Items),
                  Pool.binary(Op::Lt, Pool.constant(0), Each.Blocks));
    if (!IsShort->isConst(0) && llvm::all_of(Each.Context.Conditions, Holds) &&
        (Numbers.valueOf(IsShort) != 0 ||
         (isRoundedDown(Each.Blocks, Each.Items) &&
          Numbers.require(IsShort))) &&
        Numbers.valueOf(Each.Items) <= INT32_MAX)
      All.push_back(
          {Each, Numbers.valueOf(Each.Items), Numbers.valueOf(Each.Covered)});
  }
  return All;
}

/// Whether a kernel may be a reduction: threads exchange values, and only some
/// store a result. It must have no code that the machine does not follow.
static bool mayReduce(const Trace &Kernel) {
  bool Combines = false, SomeStore = false;
  for (const Event &E : Kernel.Events) {
    if (E.Kind == Event::OpaqueCall || E.Takes || E.Start ||
        E.Operation.UsesStorage || E.Kind == Event::OpaqueWrite ||
        E.Kind == Event::OpaqueRead)
      return false;
    const bool Changes = E.Kind == Event::Write || E.Kind == Event::Atomic;
    const bool IsShared = Changes && E.Value->mentions(Term::SharedMemory);
    Combines |=
        E.Operation.isShuffle() ||
        (IsShared && E.Stored && E.Stored->mentions(Term::SharedMemory));
    if (!Changes || IsShared)
      continue;
    bool IsForSome = false;
    for (const Guard *G = E.Path; G; G = G->Outer)
      IsForSome |= G->Condition->mentions(Term::Thread) &&
                   !G->Condition->Loops &&
                   !G->Condition->mentions(Term::Block | Term::Inputs);
    if (!IsForSome)
      return false;
    SomeStore = true;
  }
  return Combines && SomeStore;
}

namespace {

/// Runs the first block, and tracks the values that some threads load. A
/// reduction tree that lacks its first or last step loses the last thread's
/// value.
class ShareFinder {
public:
  ShareFinder(const Plan &Code, LaunchSetup Launch)
      : Code(Code), Launch(std::move(Launch)) {}

  std::optional<DroppedShare> run() {
    const unsigned Threads = Launch.threads();
    Launch.OnAccess = [this](const WarpAccess &Made) { watch(Made); };
    unsigned Last = Threads - 1;
    RunResult OfLast = follow([&](unsigned Rank) { return Rank == Last; });
    Launch.OnAccess = nullptr;
    if (Loads.size() < 2 || Storers.size() * 8 > Threads)
      return std::nullopt;
    if (std::exchange(Last, Loads.rbegin()->first) != Last)
      OfLast = follow([&](unsigned Rank) { return Rank == Last; });
    const auto &[Load, Address] = Loads.rbegin()->second;
    if (OfLast.Ending != RunResult::Finished || !OfLast.Violations.empty() ||
        !OfLast.Reached.empty() || !OfLast.HandedOn ||
        Readers.lookup(Address) > 1)
      return std::nullopt;
    const unsigned First = Loads.begin()->first;
    const RunResult OfFirst =
                        follow([&](unsigned Rank) { return Rank == First; }),
                    OfOthers =
                        follow([&](unsigned Rank) { return Rank != First; });
    for (const Event &E : Code.Of.Events)
      if (E.isAccess() && OfFirst.Reached.contains(&E) &&
          OfOthers.Reached.contains(&E))
        return DroppedShare{
            Load, OfLast.HandedOn, &E, positionIn(Launch.Block, Last), {}, {}};
    return std::nullopt;
  }

  bool HasRunOut = false;

private:
  RunResult follow(std::function<bool(unsigned)> IsFollowed) {
    Launch.IsFollowed = std::move(IsFollowed);
    RunResult Made = runMachine(Code, Launch);
    HasRunOut |= Made.Ending == RunResult::OutOfSteps;
    return Made;
  }

  void watch(const WarpAccess &Made) {
    if (!Made.Of.isAccess() || Made.Of.Value->mentions(Term::SharedMemory))
      return;
    forEachLane(Made.Lanes, [&](unsigned Lane) {
      const unsigned Rank = (Made.Warp * LaneCount) + Lane;
      if (Made.Of.Kind != Event::Read)
        Storers.insert(Rank);
      else if (!Made.Addresses.IsUniform &&
               Loads.try_emplace(Rank, &Made.Of, Made.Addresses[Lane]).second)
        ++Readers[Made.Addresses[Lane]];
    });
  }

  const Plan &Code;
  LaunchSetup Launch;
  /// Each thread's first non-uniform load, and how many threads load each
  /// address.
  std::map<unsigned, std::pair<const Event *, int64_t>> Loads;
  llvm::DenseMap<int64_t, unsigned> Readers;
  llvm::DenseSet<unsigned> Storers;
};

} // namespace

/// A size that may be too small for a thread to load anything, or null.
static const Term *sizeThatIdles(const Event &Load, LaunchSpace &Space) {
  const Term *Found = nullptr;
  for (const Guard *G = Load.Path; G; G = G->Outer)
    for (const Term *Input : G->Condition->mentions(Term::Thread)
                                 ? inputsIn(G->Condition)
                                 : SmallVector<const Term *>())
      forEachLeaf(Space.Bound(Input), [&](const Term *Leaf) {
        if (!Space.Values.lookup(Leaf).isProvidedFor())
          Found = Input;
      });
  return Found;
}

std::optional<DroppedShare> findDroppedShare(const Trace &Kernel,
                                             Program &Unit) {
  constexpr unsigned Iterations = 12;
  if (!mayReduce(Kernel))
    return std::nullopt;
  std::vector<Watch> Watched;
  Watched.reserve(Kernel.Events.size());
  for (const Event &E : Kernel.Events)
    Watched.push_back(E.isAccess() || E.Kind == Event::Sync ? Watch::Address
                                                            : Watch::No);
  const Plan Code(Kernel, Watched, /*HasAllValues=*/true);
  Recipe Wanted;
  Wanted.Block = {2 * LaneCount, 1, 1};
  std::set<std::pair<Triple, std::vector<int64_t>>> Tried;
  for (const LaunchContext &Context : contextsOf(Kernel, Unit)) {
    LaunchSpace Space(Code, Context, Unit.terms());
    if (!Context.Started || Space.isBlockGuessed())
      continue;
    Scenario Numbers(Space, Wanted);
    if (Numbers.Outcome != Solution::Found)
      continue;
    LaunchSetup Launch = Numbers.setup(Code);
    std::vector<int64_t> Key;
    Key.reserve(Launch.Inputs.size());
    for (const InputValue &Each : Launch.Inputs)
      Key.push_back(Each.Value);
    if (Space.UsesCluster ||
        !Tried.emplace(Launch.Block, std::move(Key)).second)
      continue;
    Launch.Blocks = {{}};
    Launch.Iterations = Iterations;
    Launch.Steps *= Unit.Effort;
    ShareFinder Finder(Code, Launch);
    std::optional<DroppedShare> Found = Finder.run();
    if (Finder.HasRunOut)
      noteGap(*Kernel.Function, Limit::Simulation);
    if (!Found)
      continue;
    Found->Shown = {Context.Started,
                    describeLaunch(/*IsVisible=*/true, Launch.Grid,
                                   Launch.Block, inputsOf(Found->Load),
                                   [&](const Term *Input) {
                                     return Numbers.valueOf(Input);
                                   }),
                    Launch};
    if (const Term *Size = sizeThatIdles(*Found->Load, Space))
      Found->Condition = "'" + inputName(*Size) +
                         "' is too small for that thread to load anything";
    return Found;
  }
  return std::nullopt;
}

} // namespace cudatidy
