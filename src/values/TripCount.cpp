#include "values/TripCount.h"

#include "values/Range.h"

namespace cudatidy {

/// The loop's counter, if its test compares one with a bound.
static const Term *counterOf(const Loop &Of) {
  const Term *Counter = nullptr;
  unsigned Count = 0;
  forEachTerm(Of.Test, [&](const Term *T) {
    if (T->is(Op::Carried) && T->carry().In == &Of) {
      Counter = T;
      ++Count;
    }
    return !T->is(Op::Carried);
  });
  return Count == 1 && Counter->carry().Next ? Counter : nullptr;
}

static std::optional<int64_t> valueAt(const Term *T, const Term *Counter,
                                      int64_t Value) {
  if (T == Counter)
    return Value;
  if (T->is(Op::Const) || T->Height > 12)
    return T->constant();
  const bool IsBinary = T->isBinary();
  const std::optional<int64_t> L =
      IsBinary || T->is(Op::Not) ? valueAt(T->A, Counter, Value) : std::nullopt;
  if (!L || !IsBinary)
    return L ? std::optional<int64_t>(!*L) : std::nullopt;
  const std::optional<int64_t> R = valueAt(T->B, Counter, Value);
  return R ? compute(T->Kind, *L, *R, T->type()) : std::nullopt;
}

std::optional<uint64_t> constantTripCount(const Loop &Of) {
  constexpr uint64_t Most = 4096;
  const Term *Counter = counterOf(Of);
  if (!Counter)
    return std::nullopt;
  const Carry &Variable = Counter->carry();
  std::optional<int64_t> Value = Variable.Initial->constant();
  for (uint64_t Count = 0; Value && Count <= Most; ++Count) {
    const std::optional<int64_t> Passes = valueAt(Of.Test, Counter, *Value);
    if (!Passes || !*Passes)
      return Passes ? std::optional(Count) : std::nullopt;
    Value = valueAt(Variable.Next, Counter, *Value);
  }
  return std::nullopt;
}

const Term *runTimeBound(const Loop &Of, const BlockShape &Shape) {
  const Term *Counter = counterOf(Of);
  const Term *Test = Of.Test && Of.Test->is(Op::Not) ? Of.Test->A : Of.Test;
  if (!Counter || !Test->is(Op::Lt) ||
      (Test->A != Counter && Test->B != Counter))
    return nullptr;
  const Term *Bound = Test->A == Counter ? Test->B : Test->A;
  const Term *Initial = Counter->carry().Initial;
  // The compiler can unroll `i < min(n, 8)` up to its limit, and sees the count
  // of `for (i = n; i < n + 4; ++i)`.
  const Term *Moving = Bound->is(Op::Const) ? Initial : Bound;
  const Range Values = Ranges(Shape).of(Moving);
  if (Moving->mentions(Term::Unknowns) ||
      (Values.High < 256 && !Moving->mentions(Term::Thread)) ||
      (Moving == Bound && Bound->is(Op::Add) &&
       (Bound->A == Initial || Bound->B == Initial)))
    return nullptr;
  const Term *Result = nullptr;
  bool IsCertain = true;
  forEachTerm(Moving, [&](const Term *T) {
    IsCertain &= !T->is(Op::Select) &&
                 !(T->is(Op::Input) && !T->isKernelArgument()) &&
                 !(T->is(Op::Load) && !T->mentions(Term::Inputs));
    if (!Result && T->is(Op::Input))
      Result = T;
    return true;
  });
  return IsCertain ? Result : nullptr;
}

} // namespace cudatidy
