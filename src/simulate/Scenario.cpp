#include "simulate/Scenario.h"

#include "ir/Print.h"
#include "launch/Dependence.h"
#include "search/Witness.h"
#include "values/Origin.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {

/// Each input gets a rank below this, and from that a value of its own. To get
/// equal values, all get this very rank.
constexpr int64_t EqualSizes = 61;

/// A narrow type keeps the solver's divisions small.
constexpr IntType RankType = {16, false};

static int64_t usualValue(const Term &Leaf, int64_t Rank, Sizes Style,
                          unsigned Seed) {
  if (Leaf.is(Op::Special))
    return Leaf.is(Register::GridDimX) ? 4
                                       : Leaf.reg() >= Register::BlockDimX &&
                                             !Leaf.is(Register::ClusterRank);
  if (const Symbol *Input = declarationOf(Leaf)) {
    if (Input->Holds == Symbol::Bool || Input->Holds == Symbol::Enum)
      return 1;
    if (Input->Holds == Symbol::Char)
      return 64;
  }
  // A size that a loop may change, as one that reads options does.
  if (Leaf.is(Op::AfterLoop) && Leaf.A->is(Op::Const) && Leaf.A->value() >= 4)
    return Leaf.A->value();
  if (Style == Sizes::Equal)
    return Seed;
  // What the host computes in a way that is not known may well be rounded.
  const bool IsComputed = Leaf.is(Op::Apply) || Leaf.is(Op::AfterLoop);
  if (Rank == EqualSizes)
    return Style == Sizes::Round || IsComputed ? 256 : 259;
  return Style == Sizes::Round || IsComputed ? 2048 * (Rank + 2)
         : Style == Sizes::Small             ? 7
                                             : 1003 + (38 * Rank);
}

Staging::Staging(const Trace &Of, const LaunchContext &Context,
                 const AssumedLaunch &Assumed, Sizes Style, unsigned Seed,
                 const Solution &Start, Terms &Pool)
    : Of(Of), Context(Context), Style(Style), Seed(Seed), Pool(Pool),
      Chooser(Pool,
              [this](const Term &Leaf, unsigned Position) {
                const auto Found = Preferred.find(&Leaf);
                return Found == Preferred.end()
                           ? usualValue(Leaf,
                                        HasEqualSizes ? EqualSizes
                                                      : Position % EqualSizes,
                                        this->Style, this->Seed)
                           : Found->second;
              }),
      Bound(Context, Pool) {
  Preferred.insert(Start.Values.begin(), Start.Values.end());
  for (const auto [Size, Usual] : llvm::zip(Context.Block, Assumed.Block))
    if (!Size->isOperator())
      Preferred.try_emplace(Size, Usual);
  // A grid that we did not see computed must not outgrow the work.
  for (const Term *Size : Context.Grid)
    if (Style == Sizes::Equal && !Size->isOperator() &&
        !llvm::is_contained(Context.Arguments, Size))
      Preferred.try_emplace(Size, 1);
  // A grid that the caller passes as a dim3.
  for (const Term *Size : Context.Grid)
    if (Size->is(Op::Part) && Size->B->is(Op::Key) && Size->A->is(Op::Input) &&
        Context.Grid[1]->A == Size->A)
      Preferred.try_emplace(Size, Size == Context.Grid[0] ? 4 : 1);
  for (const Term *Length : Assumed.RowLengths)
    if (!Context.Started)
      Preferred.try_emplace(Length, Assumed.Block[0]);
  Exists = satisfyHost() && chooseBlock(Assumed) && chooseGrid();
  // Equal sizes divide each other, and their products stay small.
  for (const bool Equal : {false, true})
    if (!Exists) {
      HasEqualSizes = Equal;
      Chooser.reset();
      Exists = chooseBlock(Assumed) && chooseGrid() && satisfyHost();
    }
}

bool Staging::satisfyHost() {
  for (const bool Exact : {true, false})
    for (const Term *Condition : Context.Conditions)
      if (isExact(Condition) == Exact && !Chooser.require(Condition) && Exact)
        return false;
  // A machine stops at an assertion that still fails.
  for (const Guard *G = Of.Events.empty() ? nullptr : Of.Events.back().Path; G;
       G = G->Outer)
    if (G->Kind == Guard::Assertion)
      wish(inThread(G->Condition, Triple()));
  return true;
}

bool Staging::fitsHost() {
  FreeValues Own;
  for (const Term *Size : llvm::concat<const Term *const>(
           Context.Grid, Context.Block, Context.Arguments))
    addFreeValues(Size, Own);
  return llvm::all_of(Context.Conditions, [&](const Term *Condition) {
    FreeValues Tested;
    if (Chooser.valueOf(Condition) == 0)
      addFreeValues(Condition, Tested);
    return llvm::set_intersection(Tested, Own).empty();
  });
}

const Term *Staging::missedCase() {
  const auto *Missed = llvm::find_if(Context.Conditions, [&](const Term *Test) {
    return Test->is(Op::Eq) && Test->B->is(Op::Const) &&
           Chooser.valueOf(Test) == 0;
  });
  return Missed == Context.Conditions.end() ? nullptr : *Missed;
}

Solution Staging::solveLaunch(const Term *Also) {
  Chooser.reset(); // The failed search may have left a divisor at 0.
  const auto Current = [&](const Term *T) { return Chooser.valueOf(T); };
  SmallVector<const Term *> Host(llvm::make_filter_range(
      Context.Conditions,
      [&](const Term *Each) { return Each == Also || isExact(Each); })),
      All = Host;
  const auto Within = [&](const Term *Size, int64_t Limit) {
    All.append({Pool.binary(Op::Lt, Pool.constant(0), Size),
                Pool.binary(Op::Lt, Size, Pool.constant(Limit + 1))});
  };
  const Term *Threads = Pool.constant(1);
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Within(Context.Grid[Axis], Axis == 0 ? INT32_MAX : 65535);
    Within(Context.Block[Axis], Of.Shape.Limit);
    Threads = Pool.binary(Op::Mul, Threads, Context.Block[Axis]);
  }
  Within(Threads, Of.Shape.Limit);
  Solution Answer = solve(All, Current);
  // A block of `a * b * c` threads needs factors far below the usual sizes.
  if (Answer.Outcome == Solution::Unlikely) {
    InputChooser Tiny(Pool, [](const Term &, unsigned) { return 2; });
    Answer = solve(All, [&](const Term *T) { return Tiny.valueOf(T); });
  }
  // The host may well make a launch that the GPU refuses.
  return Answer.Outcome == Solution::Impossible &&
                 solve(Host, Current).Outcome != Solution::Impossible
             ? Solution{Solution::Unlikely}
             : Answer;
}

bool Staging::chooseGrid() {
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (!Chooser.require(
            Pool.binary(Op::Lt, Pool.special(onAxis(Register::BlockX, Axis)),
                        Context.Grid[Axis])))
      return false;
    const Term *Size = Context.Grid[Axis];
    const Term *Fits = Pool.binary(
        Op::Lt, Size, Pool.constant(Axis == 0 ? int64_t{1} << 31 : 65536));
    // A product of several inputs gets small only as each of them does.
    forEachTerm(Size, [&](const Term *T) {
      if (T->is(Op::Mul) && Chooser.valueOf(Fits) == 0)
        for (const Term *Factor : {T->A, T->B})
          wish(Pool.binary(Op::Lt, Factor, Pool.constant(33)));
      return T->isOperator();
    });
    if (!Chooser.require(Fits))
      return false;
  }
  return true;
}

bool Staging::chooseBlock(const AssumedLaunch &Assumed) {
  const auto Equals = [&](const Term *L, int64_t R) {
    return Pool.binary(Op::Eq, L, Pool.constant(R));
  };
  const Term *Threads = Pool.constant(1);
  for (const auto [Size, Usual] : llvm::zip(Context.Block, Assumed.Block)) {
    const int64_t Now = Chooser.valueOf(Size);
    IsBlockAssumed |= !Size->is(Op::Const);
    if (Now < 1 || Now > Of.Shape.Limit)
      wish(Equals(Size, Usual));
    if (!Chooser.require(Pool.binary(Op::Lt, Pool.constant(0), Size)))
      return false;
    Threads = Pool.binary(Op::Mul, Threads, Size);
  }
  if (!Chooser.require(
          Pool.binary(Op::Lt, Threads, Pool.constant(Of.Shape.Limit + 1))))
    return false;
  if (llvm::any_of(Context.Block,
                   [](const Term *Size) { return Size->isOperator(); }))
    wish(Equals(Pool.binary(Op::Rem, Threads, Pool.constant(WarpScope)), 0));
  for (const auto [Size, Chosen] : llvm::zip(Context.Block, Block)) {
    Chosen = Chooser.valueOf(Size);
    wish(Equals(Size, Chosen));
  }
  return llvm::all_of(Block, [](unsigned Size) { return Size <= 1024; });
}

/// A condition as one thread first meets it, in the host's terms. Null if it
/// depends on more than a scenario decides.
const Term *Staging::inThread(const Term *Condition, const Term *Rank) {
  bool IsDecided = true;
  Terms::Memo Done;
  const std::function<const Term *(const Term *)> Replace =
      [&](const Term *T) -> const Term * {
    if (T->isOperator() && IsDecided)
      return nullptr;
    if (T->is(Register::Rank))
      return Rank;
    if (const std::optional<unsigned> Axis = T->axisFrom(Register::ThreadX)) {
      const Term *Rest = Rank;
      for (unsigned Inner = 0; Inner < *Axis; ++Inner)
        Rest =
            Pool.binary(Op::Div, Rest, Pool.constant(Block[Inner]), RankType);
      const bool IsLast = llvm::all_of(ArrayRef(Block).drop_front(*Axis + 1),
                                       [](unsigned Size) { return Size == 1; });
      return IsLast && Block[*Axis] > 1
                 ? Rest
                 : Pool.binary(Op::Rem, Rest, Pool.constant(Block[*Axis]),
                               RankType);
    }
    if (T->is(Op::Carried) || T->is(Op::Shuffled))
      return Pool.substitute(T->is(Op::Carried) ? T->carry().Initial : T->A,
                             Replace, Done);
    IsDecided &= T->is(Op::Special) || isInput(*T);
    return T;
  };
  const Term *Result = Pool.substitute(Condition, Replace, Done);
  return IsDecided ? Bound(Result) : nullptr;
}

const Term *Staging::inThread(const Term *Condition, const Triple &Thread) {
  return inThread(
      Condition,
      Pool.constant(Thread[0] +
                    (Block[0] * (Thread[1] + Block[1] * Thread[2]))));
}

bool Staging::wish(const Term *Condition) {
  return Condition && Chooser.require(Condition);
}

bool Staging::tryToReach(const Guard *Path) {
  bool IsReached = true;
  SmallVector<const Term *, 16> Conditions;
  for (; Path && Wished.insert(Path).second; Path = Path->Outer)
    if (Path->Condition->mentions(Term::Inputs | Term::Block | Term::Memory))
      Conditions.push_back(Path->Condition);
  // Skip `threadIdx.x >= n` and `threadIdx.x == n`: they are meant for later
  // threads, and thread 0 would pass only with n = 0.
  for (const Term *Condition : llvm::reverse(Conditions))
    if (!Condition->mentions(Term::Thread) ||
        !(Condition->is(Op::Not) ? Condition->A->is(Op::Lt) &&
                                       Condition->A->A->mentions(Term::Thread)
                                 : Condition->is(Op::Eq) ||
                                       (Condition->is(Op::Lt) &&
                                        Condition->B->mentions(Term::Thread))))
      if (const Term *First = inThread(Condition, Triple()))
        IsReached &= wish(First);
  return IsReached;
}

bool Staging::tryToSplit(const Term *Condition, const Triple &Passes,
                         const Triple &Fails) {
  const Term *In = inThread(Condition, Passes),
             *Out = inThread(Condition, Fails);
  return In && Out && wish(Pool.both(In, Pool.negate(Out)));
}

/// That a thread exists, and meets the conditions on a path that a scenario
/// decides.
const Term *Staging::reachedBy(const Guard *Path, const Term *Rank) {
  const Term *Result = Pool.binary(
      Op::Lt, Rank, Pool.constant(int64_t{Block[0]} * Block[1] * Block[2]),
      {64, false});
  for (; Path; Path = Path->Outer)
    if (const Term *Own = inThread(Path->Condition, Rank))
      Result = Pool.both(Result, Own);
  return Result;
}

static bool isFree(const Term *Condition) {
  return anyOperand(Condition, [](const Term *T) {
    return !T->isOperator() && !T->is(Op::Const) && !T->mentions(Term::Thread);
  });
}

void Staging::insist(const Term *Condition) {
  IsUndecided |=
      isFree(Condition) && Chooser.insist(Condition) == Solution::OutOfSteps;
}

void Staging::solveToReach(const Guard *Path) {
  insist(reachedBy(Path, Pool.varying(nullptr)));
}

void Staging::solveToSplit(const Guard *Path, const Term *Condition,
                           Scope Threads) {
  const Term *In = Pool.varying(nullptr), *Out = Pool.varying(nullptr);
  const Term *Passes = inThread(Condition, In),
             *Fails = inThread(Condition, Out);
  if (!Passes || !Fails)
    return;
  const auto TileOf = [&](const Term *Rank) {
    return Pool.binary(Op::Div, Rank, Pool.constant(Threads), RankType);
  };
  insist(Pool.both(
      Pool.both(Pool.both(Passes, reachedBy(Path, In)),
                Pool.both(Pool.negate(Fails), reachedBy(nullptr, Out))),
      Pool.binary(Op::Eq, TileOf(In), TileOf(Out))));
}

void Staging::solveToSplitGrid(const Term *Condition) {
  if (const Term *Here = inThread(Condition, Triple()))
    insist(Pool.negate(
        Pool.binary(Op::Eq, Here, Pool.substitute(Here, [&](const Term *T) {
          return T->axisFrom(Register::BlockX) ? Pool.constant(0) : nullptr;
        }))));
}

void Staging::tryLastBlock() {
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    wish(Pool.binary(Op::Eq, Pool.special(onAxis(Register::BlockX, Axis)),
                     Pool.constant(Chooser.valueOf(Context.Grid[Axis]) - 1)));
}

Lockstep::Setup Staging::setup() {
  Lockstep::Setup Settings;
  Settings.Block = Block;
  Settings.LoadedSize = Style == Sizes::Round   ? 2048
                        : Style == Sizes::Equal ? (Seed + 15) / 16
                        : Style == Sizes::Small ? 3
                                                : 1003;
  Settings.Input = [this](const Term &T) -> std::optional<Lockstep::Number> {
    const Term *Given = Bound(&T);
    return Lockstep::Number{Chooser.valueOf(Given),
                            !Given->is(Op::Const) && !T.is(Op::Special)};
  };
  return Settings;
}

Triple Staging::valuesOf(Register First) {
  Triple Values;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Values[Axis] = Chooser.valueOf(Bound(Pool.special(onAxis(First, Axis))));
  return Values;
}

std::string Staging::describe(ArrayRef<const Event *> About) {
  return describeLaunch(
      Context.Started, valuesOf(Register::GridDimX), Block, inputsOf(About),
      [&](const Term *Input) { return Chooser.valueOf(Bound(Input)); });
}

} // namespace cudatidy
