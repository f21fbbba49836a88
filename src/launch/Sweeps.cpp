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

/// The values of a loop's variables, iteration by iteration.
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
      // An inner loop begins with what this one has now.
      return Pool.substitute(T->carry().Initial, Replace, Done);
    };
    return Pool.substitute(Value, Replace, Done);
  }

  /// False once a variable has got a value that is not known.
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

std::vector<LaunchContext> iterationsOf(const LaunchContext &Context,
                                        Terms &Pool) {
  constexpr uint64_t Most = 32, Few = 3;
  const auto InFirst = [&](const Term *T) { return inFirstIteration(T, Pool); };
  const Loop *Outermost = loopOf(Context);
  if (!Outermost)
    return {restated(Context, InFirst)};
  const std::optional<uint64_t> Count = constantTripCount(*Outermost);
  const bool Sweeps =
      Count && *Count <= Most &&
      llvm::any_of(
          llvm::concat<const Term *const>(Context.Grid, Context.Block,
                                          ArrayRef(Context.SharedBytes)),
          [&](const Term *Size) { return Size->Loops & Outermost->bit(); });
  std::vector<LaunchContext> All;
  Sweep Values(*Outermost, Pool);
  for (uint64_t Iteration = 0;
       Iteration == 0 || Iteration < Count.value_or(Few); ++Iteration) {
    if (Iteration >= Few && !Sweeps && Iteration + 1 != Count)
      continue;
    LaunchContext Now = restated(Context, [&](const Term *T) {
      return InFirst(Values.valueIn(T, Iteration));
    });
    for (uint64_t Before = 0; !Count && Before < Iteration; ++Before)
      for (const Guard *Stays : Outermost->Stays)
        Now.Conditions.push_back(
            InFirst(Values.valueIn(Stays->Condition, Before)));
    if (!Values.IsExact)
      break;
    All.push_back(std::move(Now));
  }
  return All;
}

} // namespace cudatidy
