#include "launch/Sweeps.h"

#include "values/Binding.h"
#include "values/TripCount.h"

namespace cudatidy {

/// The outermost loop that changes an operand, or null.
static const Loop *loopOf(const LaunchContext &Context) {
  const Loop *Outermost = nullptr;
  for (const Term *Each : llvm::concat<const Term *const>(
           Context.Grid, Context.Block, Context.Arguments,
           ArrayRef(Context.SharedBytes)))
    forEachTerm(Each, [&](const Term *T) {
      if (T->is(Op::Carried) &&
          (!Outermost || T->carry().In->Depth < Outermost->Depth))
        Outermost = T->carry().In;
      return T->Loops && !T->is(Op::AfterLoop);
    });
  return Outermost;
}

namespace {

/// The values of the loop-carried variables in each iteration of a loop.
class Sweep {
public:
  Sweep(const Loop &Of, Terms &Pool) : Of(Of), Pool(Pool) {}

  const Term *valueIn(const Term *Value, uint64_t Iteration) {
    Terms::Memo Done;
    const std::function<const Term *(const Term *)> Replace =
        [&](const Term *T) -> const Term * {
      if (!T->Loops || T->is(Op::AfterLoop))
        return T;
      if (!T->is(Op::Carried))
        return nullptr;
      if (T->carry().In == &Of)
        return variableIn(*T, Iteration);
      if (T->carry().In->Depth < Of.Depth)
        return T;
      // A variable of an inner loop has its initial value, as of this
      // iteration.
      return Pool.substitute(T->carry().Initial, Replace, Done);
    };
    return Pool.substitute(Value, Replace, Done);
  }

  /// False once a loop-carried variable has an unknown value.
  bool IsExact = true;

private:
  const Term *variableIn(const Term &Variable, uint64_t Iteration) {
    const Carry &Own = Variable.carry();
    if (Values[&Variable].empty())
      Values[&Variable].push_back(Own.Initial);
    while (Values[&Variable].size() <= Iteration) {
      const Term *Next = Own.Next
                             ? valueIn(Own.Next, Values[&Variable].size() - 1)
                             : Own.Initial;
      IsExact &= Own.Next && !anyOperand(Own.Next, [](const Term *T) {
                   return T->is(Op::Unknown) || T->is(Op::AfterLoop);
                 });
      Values[&Variable].push_back(Next);
    }
    return Values[&Variable][Iteration];
  }

  const Loop &Of;
  Terms &Pool;
  llvm::DenseMap<const Term *, std::vector<const Term *>> Values;
};

} // namespace

/// Drops conditions that are false in this iteration but may hold in one that
/// has no context: `for (k = 0; k < 8; ++k) if (k == 5) kernel<<<...>>>()`.
/// Swept has the bits of the loops whose iterations are tried in turn.
static void keepReachable(LaunchContext &Now, const LaunchContext &Written,
                          uint32_t Swept, Terms &Pool) {
  for (auto [Own, Test] : llvm::zip(Now.Conditions, Written.Conditions))
    if (Own->isConst(0) && Test->Loops & ~Swept)
      Own = Pool.constant(1);
}

/// The context with an unconstrained value for the `i` of
/// `for (i = first; i < end; ++i)`. Nothing if the launch depends on another
/// variable of that loop.
static std::optional<LaunchContext>
inAnyIteration(const LaunchContext &Context, const Loop &Of, Terms &Pool) {
  const Term *Counter =
      Of.Test && Of.Test->is(Op::Lt) && Of.Test->A->is(Op::Carried) ? Of.Test->A
      : Of.Test && Of.Test->is(Op::Not) && Of.Test->A->is(Op::Lt) &&
              Of.Test->A->B->is(Op::Carried)
          ? Of.Test->A->B
          : nullptr;
  if (!Counter || Counter->carry().In != &Of ||
      Counter->carry().Next != Pool.binary(Op::Add, Counter, Pool.constant(1)))
    return std::nullopt;
  const Term *Free = Pool.load(Pool.temporary(Of.Site));
  bool IsAlone = true;
  Terms::Memo Done;
  LaunchContext Any = restated(Context, [&](const Term *Value) {
    return inFirstIteration(
        Pool.substitute(
            Value,
            [&](const Term *T) -> const Term * {
              IsAlone &=
                  T == Counter || !T->is(Op::Carried) || T->carry().In != &Of;
              return T == Counter ? Free : T->Loops ? nullptr : T;
            },
            Done),
        Pool);
  });
  Any.Conditions.push_back(
      Pool.negate(Pool.binary(Op::Lt, Free, inFirstIteration(Counter, Pool))));
  return IsAlone ? std::optional(Any) : std::nullopt;
}

/// Marks the operands and conditions that vary in a sampled loop. Swept has the
/// bit of a fully unrolled loop, which does not count.
static void markSamples(LaunchContext &Now, const LaunchContext &Written,
                        uint32_t Swept) {
  for (const auto [Position, Each] : llvm::enumerate(Written.Arguments))
    if (Each->Loops & ~Swept)
      Now.Sampled.push_back(Position);
  for (const auto [Position, Each] : llvm::enumerate(Written.Conditions))
    if (Each->Loops & ~Swept)
      Now.SampledTests.push_back(Position);
  for (const Term *Each : llvm::concat<const Term *const>(
           Written.Grid, Written.Block, ArrayRef(Written.SharedBytes)))
    Now.HasSampledSizes |= (Each->Loops & ~Swept) != 0;
}

std::vector<LaunchContext> iterationsOf(const LaunchContext &Context,
                                        Terms &Pool) {
  constexpr uint64_t Most = 32, Few = 3;
  const auto InFirst = [&](const Term *T) { return inFirstIteration(T, Pool); };
  const Loop *Outermost = loopOf(Context);
  if (!Outermost) {
    LaunchContext First = restated(Context, InFirst);
    keepReachable(First, Context, 0, Pool);
    markSamples(First, Context, 0);
    return {First};
  }
  const std::optional<uint64_t> Count = constantTripCount(*Outermost);
  const bool ChangesNumber = llvm::any_of(
      llvm::concat<const Term *const>(Context.Grid, Context.Block,
                                      Context.Arguments,
                                      ArrayRef(Context.SharedBytes)),
      [&](const Term *Each) {
        return Each->Loops & Outermost->bit() &&
               (Each->isOperator() || Each->is(Op::Part) ||
                (Each->is(Op::Carried) && !Each->carry().Initial->isDerived() &&
                 Each->carry().Next && Each->carry().Next->isOperator()));
      });
  const bool Sweeps = Count && *Count <= Most && ChangesNumber;
  std::vector<LaunchContext> All;
  Sweep Values(*Outermost, Pool);
  for (uint64_t Iteration = 0;
       Iteration == 0 || Iteration < Count.value_or(Few); ++Iteration) {
    if (Iteration >= Few && !Sweeps && Iteration + 1 != Count)
      continue;
    LaunchContext Now = restated(Context, [&](const Term *T) {
      return InFirst(Values.valueIn(T, Iteration));
    });
    keepReachable(Now, Context, ChangesNumber ? Outermost->bit() : 0, Pool);
    for (uint64_t Before = 0; !Count && Before < Iteration; ++Before)
      for (const Guard *Stays : Outermost->Stays)
        Now.Conditions.push_back(
            InFirst(Values.valueIn(Stays->Condition, Before)));
    if (!Values.IsExact)
      break;
    All.push_back(std::move(Now));
  }
  if (std::optional<LaunchContext> Any =
          ChangesNumber && !Sweeps ? inAnyIteration(Context, *Outermost, Pool)
                                   : std::nullopt)
    All.push_back(std::move(*Any));
  for (LaunchContext &Each : All)
    markSamples(Each, Context, Sweeps && Values.IsExact ? Outermost->bit() : 0);
  return All;
}

} // namespace cudatidy
