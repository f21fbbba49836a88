#include "search/Scenario.h"

#include "search/Cells.h"
#include "values/Origin.h"

namespace cudatidy {

int64_t Scenario::firstValue(const Term &Leaf) const {
  // Multiples of these primes keep the rows of several strides apart.
  constexpr std::array Primes = {1009, 1499, 1201, 1999,
                                 1733, 1103, 1361, 1873};
  if (const auto Known = Solved.find(&Leaf); Known != Solved.end())
    return Known->second;
  if (Leaf.axisFrom(Register::BlockX))
    return 0;
  auto *Entry = Space.Values.find(&Leaf);
  const FreeValue Value =
      Entry == Space.Values.end() ? FreeValue() : Entry->second;
  const auto Before = static_cast<unsigned>(
      std::count_if(Space.Values.begin(), Entry, [&](const auto &Each) {
        return Each.second.Role == Value.Role;
      }));
  int64_t Threads = 1;
  for (const auto [Given, Assumed] :
       llvm::zip(Space.Context.Block, Wanted.Block))
    Threads *=
        std::clamp<int64_t>(Given->constant().value_or(Assumed), 1, 1024);
  const Symbol *Named = declarationOf(Leaf);
  switch (Value.Role) {
  case FreeValue::BlockSize:
    return Wanted.Block[Value.Axis];
  case FreeValue::GridSize:
    return Space.UsesBlock[Value.Axis]
               ? 2 + (Value.Axis == 0 && !Space.UsesCluster)
               : 1 + (Value.Axis == 0 && Space.UsesCluster);
  case FreeValue::Shift:
    return llvm::Log2_32(WarpScope);
  case FreeValue::LowBits:
    return WarpScope - 1;
  case FreeValue::Mask:
    return UINT32_MAX;
  case FreeValue::Choice:
    return Named && Named->numberType().Kind == NumberType::Real
               ? Named->numberType().fromReal(1)
               : 1;
  case FreeValue::Stride:
    if (Wanted.Sizes != SizeStyle::OfBlock &&
        Value.Accepted.High == Range().High)
      return std::min<int64_t>(
          int64_t{1024} *
              Primes[(Before + (3 * static_cast<unsigned>(Wanted.Sizes))) %
                     Primes.size()],
          Named && Named->Type.Bits < 32 ? std::min<int64_t>(64, Wanted.Largest)
                                         : Wanted.Largest);
    break;
  case FreeValue::Extent:
    break;
  }
  // A size that a loop may overwrite, such as a command-line option, starts at
  // its default.
  if (Leaf.is(Op::AfterLoop) && Leaf.A->is(Op::Const) && Leaf.A->value() >= 4)
    return std::min(Leaf.A->value(), Wanted.Longest);
  const int64_t Size = Wanted.Sizes == SizeStyle::Large     ? 4096
                       : Wanted.Sizes == SizeStyle::Equal   ? 4
                       : Wanted.Sizes == SizeStyle::OfBlock ? Threads
                       : Wanted.Sizes == SizeStyle::Ascending
                           ? 16 << (Before % 4)
                           : 128 >> (Before % 4);
  // Include the odd factor of the block size, so that doubling also gives
  // multiples of a block of 96 threads. A count of tiles must fill a large
  // cluster.
  const Triple &Cluster = Space.Context.Cluster == Triple{}
                              ? Wanted.Cluster
                              : Space.Context.Cluster;
  const int64_t Blocks =
      Space.UsesCluster ? Cluster[0] * Cluster[1] * Cluster[2] : 1;
  const int64_t Odd = Blocks > Size ? Blocks / Size
                      : Wanted.Sizes == SizeStyle::OfBlock
                          ? 1
                          : Threads >> llvm::countr_zero<uint64_t>(Threads);
  return std::max(
      std::min({Size * (Odd < int64_t{WarpScope} ? Odd : 1), Wanted.Largest,
                Wanted.Longest, Value.Accepted.High}),
      Value.Accepted.Low);
}

Scenario::Scenario(LaunchSpace &Space, const Recipe &Wanted)
    : Space(Space), Wanted(Wanted), Pool(Space.Pool),
      Chooser(Pool,
              [this](const Term &Leaf, unsigned) { return firstValue(Leaf); }) {
  Solved.insert(Wanted.Wanted.Pins.begin(), Wanted.Wanted.Pins.end());
  if (Space.Solved)
    Solved.insert(Space.Solved->Values.begin(), Space.Solved->Values.end());
  Outcome = Space.Solved ? Space.Solved->Outcome : Solution::Found;
  if (Outcome == Solution::Found)
    Outcome = satisfyHost();
  if (Outcome > Solution::Impossible && !Space.Solved &&
      (Outcome = solveHost()) == Solution::Found)
    Outcome = satisfyHost();
  if (!Space.Solved && Wanted.Wanted.Pins.empty()) {
    Space.Solved = {Outcome};
    for (const auto &[Leaf, Value] : Space.Values)
      if (Outcome == Solution::Found && Value.Role != FreeValue::BlockSize &&
          (Solved.contains(Leaf) || Insisted.contains(Leaf)))
        Space.Solved->Values.emplace_back(Leaf, Chooser.valueOf(Leaf));
  }
  if (Outcome != Solution::Found)
    return;
  const auto GrantWishes = [&] {
    for (const Term *Each : Space.SoftConstraints)
      grow(Each);
  };
  for (const Term *Each : Space.Assertions)
    require(Each);
  GrantWishes();
  for (const Term *Size : Space.Context.Block)
    if (!isComputed(Size) &&
        Space.Values.lookup(Size).Role == FreeValue::BlockSize)
      Chooser.require(
          Pool.binary(Op::Eq, Size, Pool.constant(Chooser.valueOf(Size))));
  if (!Wanted.Wanted.AsksSolver && !steer()) {
    Outcome = Solution::Unlikely;
    return;
  }
  fixBlock();
  if (Wanted.Wanted.AsksSolver)
    Outcome = solveAim();
  if (Wanted.Wanted.Path || Wanted.Wanted.Failing)
    GrantWishes();
  roundSizes();
  addRemainders();
  for (const auto [Index, Leaf] : llvm::enumerate(Wanted.Moved))
    if (const int64_t Now = Chooser.valueOf(Leaf); Now > 0 && Now < 1 << 24)
      Chooser.tryValues(
          {{Leaf, Now + static_cast<int64_t>((2 + (Index % 3 * 2)) *
                                             llvm::PowerOf2Ceil(Now))}},
          nullptr);
  if (const auto [Leaf, Factor] = Wanted.Scaled; Leaf) {
    const int64_t Now = Chooser.valueOf(Leaf);
    if (Now <= 0 || Now > INT32_MAX ||
        !Chooser.tryValues(
            {{Leaf, Factor > 0 ? Now + (Factor * static_cast<int64_t>(
                                                     llvm::PowerOf2Ceil(Now)))
                               : 1}},
            nullptr))
      Outcome = Solution::Unlikely;
  }
}

/// Doubles extents until a condition holds. It tries the condition's extents
/// together, then each alone, then all extents of the launch.
bool Scenario::grow(const Term *Condition) {
  if (Chooser.valueOf(Condition) != 0)
    return true;
  const auto IsExtent = [&](const Term *Leaf) {
    return Space.Values.lookup(Leaf).Role == FreeValue::Extent;
  };
  SmallVector<const Term *> Own;
  forEachLeaf(Condition, [&](const Term *Leaf) {
    if (IsExtent(Leaf))
      Own.push_back(Leaf);
  });
  const auto Double = [&](auto &&Leaves) {
    SmallVector<std::pair<const Term *, int64_t>> Values;
    for (const Term *Leaf : Leaves)
      if (Chooser.valueOf(Leaf) > 0)
        Values.emplace_back(Leaf, Chooser.valueOf(Leaf));
    // Beyond this, a condition would hold only because a product wraps.
    constexpr double MaxProduct = 1 << 26;
    while (!Values.empty()) {
      double Product = 1;
      for (auto &[Leaf, Value] : Values) {
        if (Value >
            std::min<int64_t>({Wanted.Largest, Wanted.Longest, 1 << 20}) / 2)
          return false;
        Value *= 2;
        Product *=
            llvm::is_contained(Own, Leaf) ? static_cast<double>(Value) : 1;
      }
      if (Product > MaxProduct)
        return false;
      if (Chooser.tryValues(Values, Condition))
        return true;
    }
    return false;
  };
  return Double(Own) ||
         (Own.size() > 1 &&
          llvm::any_of(
              Own, [&](const Term *Leaf) { return Double(ArrayRef(Leaf)); })) ||
         (!Own.empty() && !Space.Context.Conditions.empty() &&
          Double(llvm::make_filter_range(llvm::make_first_range(Space.Values),
                                         IsExtent)));
}

/// Makes a condition hold. It tries doubling first, which keeps sizes round.
bool Scenario::require(const Term *Condition) {
  return Condition && (grow(Condition), Chooser.require(Condition));
}

/// The hardware's limits on the grid and the block, as conditions.
SmallVector<const Term *> Scenario::limits() {
  SmallVector<const Term *> All;
  const auto Within = [&](const Term *Least, const Term *Size, int64_t Most) {
    All.append({Pool.binary(Op::Lt, Least, Size),
                Pool.binary(Op::Lt, Size, Pool.constant(Most + 1))});
  };
  const Term *Threads = Pool.constant(1), *Zero = Pool.constant(0);
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    const Term *Index = Pool.special(onAxis(Register::BlockX, Axis));
    Within(Zero, Space.Context.Block[Axis], Space.Of.Shape.Limit);
    Within(Zero, Space.Context.Grid[Axis], Axis == 0 ? INT32_MAX : 65535);
    All.push_back(
        Pool.binary(Op::Lt, Index, Space.Context.Grid[Axis], {64, false}));
    Threads = Pool.binary(Op::Mul, Threads, Space.Context.Block[Axis]);
  }
  Within(Zero, Threads, Space.Of.Shape.Limit);
  return All;
}

/// Satisfies the host's conditions. One that is not exact, such as the test of
/// a parsed option, is satisfied if possible, and is otherwise assumed to hold.
Solution::Outcomes Scenario::satisfyHost() {
  for (const auto &[Leaf, Value] : Wanted.Wanted.Pins)
    if (!Chooser.require(Pool.binary(Op::Eq, Leaf, Pool.constant(Value))))
      return Solution::Unlikely;
  for (const bool Exact : {true, false})
    for (const Term *Condition : Space.Context.Conditions) {
      if (isExact(Condition) != Exact || require(Condition) ||
          (!Exact && (!Condition->is(Op::Eq) || !Condition->B->is(Op::Const))))
        continue;
      SmallVector<int64_t> Before;
      for (const Term *Leaf : llvm::make_first_range(Space.Values))
        Before.push_back(Chooser.valueOf(Leaf));
      if (const Solution::Outcomes Answer = Chooser.requireBySolver(Condition);
          Answer != Solution::Found)
        return Answer;
      for (const auto [Leaf, Old] :
           llvm::zip(llvm::make_first_range(Space.Values), Before))
        if (Chooser.valueOf(Leaf) != Old)
          Insisted.insert(Leaf);
    }
  return llvm::all_of(limits(), [&](const Term *Each) { return require(Each); })
             ? Solution::Found
             : Solution::Unlikely;
}

Solution::Outcomes Scenario::solveHost() {
  Chooser.reset();
  SmallVector<const Term *> Host(
      llvm::make_filter_range(Space.Context.Conditions, [](const Term *Each) {
        return isExact(Each) || (Each->is(Op::Eq) && Each->B->is(Op::Const));
      }));
  for (const auto &[Leaf, Value] : Wanted.Wanted.Pins)
    Host.push_back(Pool.binary(Op::Eq, Leaf, Pool.constant(Value)));
  SmallVector<const Term *> All = Host;
  All.append(limits());
  const auto Current = [&](const Term *T) { return Chooser.valueOf(T); };
  Questions += static_cast<int64_t>(All.size());
  Solution Answer = solve(All, Current);
  // `a * b * c == 200` needs factors far below the usual sizes.
  if (InputChooser Tiny(Pool, [](const Term &, unsigned) { return 2; });
      Answer.Outcome == Solution::Unlikely)
    Answer = solve(All, [&](const Term *T) { return Tiny.valueOf(T); });
  for (const auto &[Leaf, Value] : Answer.Values)
    if (Value != firstValue(*Leaf))
      Solved[Leaf] = Value;
  Chooser.reset();
  // Impossible may be due to the hardware's limits alone. Such a launch runs no
  // thread either.
  return Answer.Outcome;
}

/// Changes the free values so that the first or the last thread meets the aim.
bool Scenario::steer() {
  const Aim &To = Wanted.Wanted;
  if (const Term *Test = To.Failing ? To.Failing->Condition : nullptr) {
    const Term *First = Space.inFirstThread(Test),
               *Last = Space.inLastThread(Test, /*InLastBlock=*/To.Splits ==
                                                    GridScope);
    if (!First || !Last)
      return false;
    const auto Has = [&](const Term *Passes, const Term *Fails) {
      return require(To.Splits ? Pool.both(Passes, Pool.negate(Fails))
                               : Pool.negate(Fails));
    };
    if (!Has(First, Last) && !Has(Last, First))
      return false;
  }
  bool IsReached = true;
  for (const Guard *G = To.Path; G; G = G->Outer)
    if (const Term *First =
            G != To.Failing ? Space.inFirstThread(G->Condition) : nullptr) {
      const Term *Last = Space.inLastThread(G->Condition);
      const Term *Either = Pool.either(First, Last);
      IsReached &= require(Either) || G->Condition->Loops ||
                   (G != To.Path && G->Condition->mentions(Term::Thread));
    }
  return IsReached;
}

/// Gives a computed block size whole warps if possible, and then fixes the
/// size.
void Scenario::fixBlock() {
  if (const Term *Row = Space.Context.Block[0];
      Row->isOperator() && Wanted.Block[0] % WarpScope == 0)
    require(Pool.binary(Op::Eq,
                        Pool.binary(Op::Rem, Row, Pool.constant(WarpScope)),
                        Pool.constant(0)));
  const Term *Threads = Pool.constant(1);
  for (const Term *Size : Space.Context.Block)
    Threads = Pool.binary(Op::Mul, Threads, Size);
  if (llvm::any_of(Space.Context.Block,
                   [](const Term *Size) { return Size->isOperator(); }))
    require(Pool.binary(Op::Eq,
                        Pool.binary(Op::Rem, Threads, Pool.constant(WarpScope)),
                        Pool.constant(0)));
  for (const Term *Size : Space.Context.Block)
    if (!isComputed(Size) || Wanted.Wanted.AsksSolver)
      Chooser.require(
          Pool.binary(Op::Eq, Size, Pool.constant(Chooser.valueOf(Size))));
}

/// Asks the solver for any thread that meets the aim, or for any two in one
/// scope that diverge.
Solution::Outcomes Scenario::solveAim() {
  /// A narrow type keeps the solver's divisions small.
  constexpr IntType RankType = {16, false};
  const Aim &To = Wanted.Wanted;
  const Triple Block = valuesOf(Space.Context.Block);
  const auto Split = [&](Op Kind, const Term *Rank, unsigned By) {
    return Pool.binary(Kind, Rank, Pool.constant(By), RankType);
  };
  const auto Does = [&](const Term *Rank, const Guard *Path, bool Passes) {
    const std::array Position = {
        Block[1] * Block[2] == 1 ? Rank : Split(Op::Rem, Rank, Block[0]),
        Split(Op::Rem, Split(Op::Div, Rank, Block[0]), Block[1]),
        Split(Op::Rem, Split(Op::Div, Rank, Block[0] * Block[1]), Block[2])};
    const Term *All = Pool.binary(
        Op::Lt, Rank, Pool.constant(int64_t{Block[0]} * Block[1] * Block[2]),
        {64, false});
    for (; Path; Path = Path->Outer)
      if (const Term *Own = Space.inThread(Path->Condition, Position))
        All = Pool.both(All, Own);
    const Term *Test =
        To.Failing ? Space.inThread(To.Failing->Condition, Position) : nullptr;
    return Test ? Pool.both(All, Passes ? Test : Pool.negate(Test)) : All;
  };
  const Term *In = Pool.varying(nullptr), *Out = Pool.varying(nullptr);
  const Term *Question = Does(In, To.Path, /*Passes=*/To.Splits != 0);
  if (To.Splits)
    Question =
        Pool.both(Pool.both(Question, Does(Out, nullptr, /*Passes=*/false)),
                  Pool.binary(Op::Eq, Split(Op::Div, In, To.Splits),
                              Split(Op::Div, Out, To.Splits)));
  return Question->isConst(0) ? Solution::Impossible
                              : Chooser.requireBySolver(Question);
}

/// Rounds the sizes that were changed to satisfy a condition, as far as the
/// conditions allow.
void Scenario::roundSizes() {
  for (const auto &[Leaf, Value] : Space.Values)
    for (const int64_t Unit : {1024, 256, 32, 8}) {
      const int64_t Now = Chooser.valueOf(Leaf), Down = Now / Unit * Unit;
      if (Value.Role > FreeValue::Extent || Now % 8 == 0 || Now < WarpScope ||
          (Down > 0 && (Chooser.tryValues({{Leaf, Down + Unit}}, nullptr) ||
                        Chooser.tryValues({{Leaf, Down}}, nullptr))))
        break;
    }
}

void Scenario::addRemainders() {
  for (const auto &[Leaf, Value] : Space.Values) {
    if (Wanted.Remainder == 0 ||
        (Value.Role != FreeValue::Extent &&
         (Value.Role != FreeValue::Stride || Wanted.Remainder > 0)) ||
        Value.IsComputed ||
        (Wanted.OnlyProvidedFor && !Value.isProvidedFor() &&
         Value.Accepted.High > Wanted.Largest))
      continue;
    // A small extent stays small.
    const int64_t Now = Chooser.valueOf(Leaf);
    int64_t More =
        Now < WarpScope ? Wanted.Remainder % WarpScope : Wanted.Remainder;
    if (Wanted.OnlyProvidedFor && Value.Accepted.High > Wanted.Largest)
      More *= Value.ProvidedStep;
    if (Now > 0 &&
        (Chooser.tryValues({{Leaf, Now + More}}, nullptr) ||
         (Now > More && Chooser.tryValues({{Leaf, Now - More}}, nullptr))))
      Ragged.push_back(Leaf);
  }
}

int64_t Scenario::largest(bool OnlyExtents) {
  int64_t Most = 0;
  for (const auto &[Leaf, Value] : Space.Values)
    if (OnlyExtents ? Value.Role == FreeValue::Extent
                    : Value.Role <= FreeValue::Extent)
      Most = std::max(Most, Chooser.valueOf(Leaf));
  return Most;
}

Triple Scenario::valuesOf(ArrayRef<const Term *> Sizes) {
  Triple Values;
  for (auto [Value, Size] : llvm::zip(Values, Sizes))
    Value = Chooser.valueOf(Size);
  return Values;
}

/// A small grid runs in full. Of a larger one, these run with their clusters:
/// the first blocks on each axis, the last block, and the one that meets the
/// aim.
std::vector<Triple> Scenario::chooseBlocks(const LaunchSetup &Launch,
                                           const Plan &Code) {
  constexpr uint64_t FewThreads = 512;
  const Triple &Grid = Launch.Grid, &Cluster = Launch.Cluster;
  const uint64_t Count = uint64_t{Grid[0]} * Grid[1] * Grid[2];
  std::vector<Triple> Some;
  if (Count <= FewThreads / std::max(Launch.threads(), LaneCount)) {
    for (unsigned Rank = 0; Rank < Count; ++Rank)
      Some.push_back(positionIn(Grid, Rank));
    return Some;
  }
  Triple Aimed;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Aimed[Axis] = Chooser.valueOf(Pool.special(onAxis(Register::BlockX, Axis)));
  std::vector<Triple> Picked = {
      {},        {1, 0, 0}, {0, 1, 0},
      {0, 0, 1}, Aimed,     {Grid[0] - 1, Grid[1] - 1, Grid[2] - 1}};
  if (Grid[1] * Grid[2] == 1 || Cluster[0] > 1)
    Picked.insert(Picked.end() - 2, {2, 0, 0});
  // Adjacent blocks matter only if blocks can race or synchronise, or if their
  // shared addresses depend on the block.
  if (!Code.UsesCluster &&
      llvm::none_of(Code.Code, [](const Instruction &Each) {
        const Event &E = *Each.Of;
        return E.Operation.Threads > BlockScope ||
               (E.isAccess() &&
                (pointsToShared(E.Value) ? E.Value->mentions(Term::Block)
                                         : Each.Watched == Watch::Races));
      }))
    Picked = {{}, Aimed, {Grid[0] - 1, Grid[1] - 1, Grid[2] - 1}};
  // A large cluster has enough blocks by itself.
  if (const unsigned Size = Cluster[0] * Cluster[1] * Cluster[2]; Size >= 4)
    Picked.erase(Picked.begin() + 1, Picked.end() - (Size < 8));
  if (!Wanted.Visited.empty())
    Picked = Wanted.Visited;
  for (const Triple &Each : Picked)
    for (unsigned Rank = 0; Rank < Cluster[0] * Cluster[1] * Cluster[2];
         ++Rank) {
      Triple At = positionIn(Cluster, Rank);
      for (unsigned Axis = 0; Axis < 3; ++Axis)
        At[Axis] += Each[Axis] / Cluster[Axis] * Cluster[Axis];
      if (At[0] < Grid[0] && At[1] < Grid[1] && At[2] < Grid[2] &&
          !llvm::is_contained(Some, At))
        Some.push_back(At);
    }
  return Some;
}

/// Bases has the host's term for each of the launch's buffers.
InputValue Scenario::pointerFor(const Term &Input,
                                std::vector<const Term *> &Bases,
                                LaunchSetup &Launch) {
  const Term *Given = Space.Bound(&Input);
  if (Chooser.valueOf(Given) == 0)
    return {InputValue::Number, 0};
  int64_t Offset = 0;
  for (bool Moves = true; Moves;) {
    const Origin From = originOf(Given, Pool);
    Offset += Chooser.valueOf(From.Offset);
    Moves = From.Base->is(Op::Select);
    Given = !Moves                          ? From.Base
            : Chooser.valueOf(From.Base->A) ? From.Base->B
                                            : From.Base->C;
  }
  const Term *Memory = Given->is(Op::Storage) ? Given->A : Given;
  HostBuffer New;
  if (const Term *Bytes = Space.Context.extentOf(Given))
    New = {std::max<int64_t>(Chooser.valueOf(Bytes), -1),
           Memory->is(Op::Allocation) ? Memory->symbol() : nullptr};
  if (Given->is(Op::Undefined) || Given->is(Op::Const))
    Given = &Input;
  const unsigned Index = llvm::find(Bases, Given) - Bases.begin();
  if (Index == Bases.size()) {
    Bases.push_back(Given);
    Launch.Buffers.push_back(New);
  }
  return {InputValue::Pointer, IntType{ObjectShift - 2, true}.wrap(Offset),
          Index};
}

LaunchSetup Scenario::setup(const Plan &Code) {
  CUDA_TIDY_ASSERT(Outcome == Solution::Found);
  const LaunchContext &Context = Space.Context;
  LaunchSetup Launch;
  Launch.Grid = valuesOf(Context.Grid);
  Launch.Block = valuesOf(Context.Block);
  for (auto [Size, Known] : llvm::zip(Launch.Block, Space.Of.Shape.Size))
    Size = Known ? Known : Size;
  if (Space.UsesCluster)
    Launch.Cluster =
        Context.Cluster == Triple{} ? Wanted.Cluster : Context.Cluster;
  Launch.IsClusterGuessed = Context.Cluster == Triple{};
  for (auto [Blocks, Size] : llvm::zip(Launch.Grid, Launch.Cluster))
    Blocks = llvm::alignTo(Blocks, Size);
  Launch.Blocks = chooseBlocks(Launch, Code);
  if (Context.SharedBytes)
    Launch.SharedBytes =
        std::max<int64_t>(Chooser.valueOf(Context.SharedBytes), -1);
  std::vector<const Term *> Bases;
  for (const Slot Each : Code.Inputs) {
    const PlanRegister &Input = Code.Registers[Each];
    const Term *Given = Space.Bound(Input.Of);
    Launch.Inputs.push_back(
        Input.Type.Kind == NumberType::Pointer
            ? pointerFor(*Input.Of, Bases, Launch)
        : Input.Type.isInteger() || Given->isRealConstant()
            ? InputValue{InputValue::Number,
                         Input.Type.extend(Chooser.valueOf(Given))}
            : InputValue());
  }
  for (const ItemBound &Each : Code.Items)
    Launch.Limits.push_back(Chooser.valueOf(Each.Limit));
  Launch.Data = Wanted.Data;
  Launch.Seed = Wanted.Seed;
  if (!Wanted.Steered.empty())
    Launch.Cells = chooseCells(
        Wanted.Steered, Code, Space,
        [&](const Term *T) { return Chooser.valueOf(T); }, Launch.threads());
  Launch.OthersHaveRun = Wanted.OthersHaveRun;
  Launch.IsReversed = Wanted.IsReversed;
  for (const Guard *G : Wanted.Forced)
    Launch.Forced.push_back(Code.Paths.lookup(G));
  return Launch;
}

} // namespace cudatidy
