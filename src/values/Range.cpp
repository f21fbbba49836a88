#include "values/Range.h"

#include "llvm/Support/MathExtras.h"

namespace cudatidy {

constexpr int64_t Infinity = Range::Infinity;

static int64_t clamp(int64_t Value) {
  return std::clamp(Value, -Infinity, Infinity);
}

static int64_t product(int64_t L, int64_t R) {
  int64_t Result = 0;
  if (llvm::MulOverflow(L, R, Result))
    return (L < 0) == (R < 0) ? Infinity : -Infinity;
  return clamp(Result);
}

static Range sum(Range L, Range R) {
  return {L.Low == -Infinity || R.Low == -Infinity ? -Infinity
                                                   : clamp(L.Low + R.Low),
          L.High == Infinity || R.High == Infinity ? Infinity
                                                   : clamp(L.High + R.High)};
}

static Range decided(bool Always, bool Never) { return {Always, !Never}; }

Range Ranges::special(Register Which) const {
  const auto Index = static_cast<unsigned>(Which);
  if (Which <= Register::ThreadZ)
    return {0,
            int64_t{Shape.Size[Index] ? Shape.Size[Index] : Shape.Limit} - 1};
  if (Which == Register::Rank)
    return {0, int64_t{Shape.Limit} - 1};
  if (Which >= Register::BlockDimX && Which <= Register::BlockDimZ)
    return {1, Shape.Limit};
  if (Which == Register::BlockY || Which == Register::BlockZ)
    return {0, 65534};
  return {Which >= Register::GridDimX && Which <= Register::GridDimZ,
          INT32_MAX};
}

/// Knows counters that only grow, and those that are divided down.
Range Ranges::carried(const Term &Value) {
  const Carry &Variable = Value.carry();
  const Range Initial = of(Variable.Initial);
  const Term *Next = Variable.Next;
  if (!Next || Next == &Value)
    return Initial;
  if (Next->A != &Value || !Next->B || Next->B->Loops & Variable.In->bit())
    return {};
  const Range Step = of(Next->B);
  if (const Term *Test = Variable.In->Test;
      IsInsideLoops && Variable.In->TestsFirst && Test && Test->is(Op::Lt) &&
      Test->A == &Value && Initial.Low >= 0 && Step.Low > 0 &&
      of(Test->B).High < Infinity &&
      (Next->is(Op::Add) || Next->is(Op::Mul) || Next->is(Op::Shl))) {
    const int64_t Last = std::max(of(Test->B).High - 1, Initial.Low);
    const bool IsRegular =
        Next->is(Op::Add) && Initial.isPoint() && Step.isPoint();
    return {Initial.Low,
            IsRegular ? Last - ((Last - Initial.Low) % Step.Low) : Last};
  }
  if (Step.Low >= 0 &&
      (Next->is(Op::Add) ||
       (Next->is(Op::Mul) && Step.Low > 0 && Initial.Low >= 0)))
    return {Initial.Low, Infinity};
  if (Step.Low >= 0 && Initial.Low >= 0 &&
      (Next->is(Op::Div) || Next->is(Op::Shr)))
    return {0, Initial.High};
  return {};
}

/// The range of an operand once it is read as the operator's type.
Range Ranges::operand(const Term &Operator, const Term *Value) {
  const IntType Type = Operator.type();
  const Range Plain = of(Value);
  if (Value->is(Op::Const) && Type.Bits < 64)
    return {Type.wrap(Value->value()), Type.wrap(Value->value())};
  if (!Type.Signed && Plain.Low < 0)
    return {0, Infinity};
  return Plain;
}

Range Ranges::compute(const Term &T) {
  switch (T.Kind) {
  case Op::Const:
    return T.value() == clamp(T.value()) ? Range{T.value(), T.value()}
                                         : Range();
  case Op::Special:
    return special(T.reg());
  case Op::Ones:
    return {0, T.type().Bits};
  case Op::Cast: {
    const int64_t Half = int64_t{1} << (T.type().Bits - 1);
    const Range Whole =
        T.type().Signed ? Range{-Half, Half - 1} : Range{0, (2 * Half) - 1};
    return Whole.contains(of(T.A)) ? of(T.A) : Whole;
  }
  case Op::Carried:
    return carried(T);
  case Op::AfterLoop:
  case Op::Shuffled:
    return of(T.A);
  case Op::Not:
    return decided(of(T.A).High == 0, of(T.A).Low == 1);
  case Op::And:
    return decided(of(T.A).Low == 1 && of(T.B).Low == 1,
                   of(T.A).High == 0 || of(T.B).High == 0);
  case Op::Or:
    return decided(of(T.A).Low == 1 || of(T.B).Low == 1,
                   of(T.A).High == 0 && of(T.B).High == 0);
  case Op::Select:
    if (of(T.A).isPoint())
      return of(of(T.A).Low ? T.B : T.C);
    return {std::min(of(T.B).Low, of(T.C).Low),
            std::max(of(T.B).High, of(T.C).High)};
  default:
    break;
  }
  if (!T.isBinary())
    return {};
  const bool IsTyped = T.Kind >= Op::Div;
  const Range L = IsTyped ? operand(T, T.A) : of(T.A),
              R = IsTyped ? operand(T, T.B) : of(T.B);
  switch (T.Kind) {
  case Op::Add:
    return sum(L, R);
  case Op::Sub:
    return sum(L, {-R.High, -R.Low});
  case Op::Mul: {
    const auto [Low, High] =
        std::minmax({product(L.Low, R.Low), product(L.Low, R.High),
                     product(L.High, R.Low), product(L.High, R.High)});
    return {Low, High};
  }
  case Op::Div:
  case Op::Shr: {
    if (L.Low < 0 || R.Low < 0)
      return {};
    if (!R.isPoint() || (T.is(Op::Div) ? R.Low == 0 : R.Low > 59))
      return {0, L.High};
    const int64_t Divisor = T.is(Op::Div) ? R.Low : int64_t{1} << R.Low;
    return {L.Low / Divisor, L.High == Infinity ? Infinity : L.High / Divisor};
  }
  case Op::Rem:
    if (R.Low <= 0 || R.High == Infinity)
      return L.Low >= 0 ? Range{0, L.High} : Range();
    return {L.Low >= 0 ? 0 : 1 - R.High,
            std::min(R.High - 1, std::max<int64_t>(L.High, 0))};
  case Op::BitAnd:
    if (L.Low < 0 && R.Low < 0)
      return {};
    return {0, std::min(L.Low < 0 ? Infinity : L.High,
                        R.Low < 0 ? Infinity : R.High)};
  case Op::BitOr:
  case Op::BitXor:
    return L.Low >= 0 && R.Low >= 0 ? Range{0, sum(L, R).High} : Range();
  case Op::Min:
    return {std::min(L.Low, R.Low), std::min(L.High, R.High)};
  case Op::Max:
    return {std::max(L.Low, R.Low), std::max(L.High, R.High)};
  case Op::Lt:
    // threadIdx.x < blockDim.x
    if (const auto Axis = T.A->axisFrom(Register::ThreadX);
        Axis && Axis == T.B->axisFrom(Register::BlockDimX))
      return {1, 1};
    return decided(L.High < R.Low,
                   L.Low >= R.High && R.High < Infinity && L.Low > -Infinity);
  case Op::Eq:
    return decided(L.isPoint() && R.isPoint() && L.Low == R.Low,
                   L.High < R.Low || R.High < L.Low);
  default:
    return {};
  }
}

void Ranges::assume(const Term *Condition, Ranges &Plain) {
  if (Condition->is(Op::And)) {
    assume(Condition->A, Plain);
    assume(Condition->B, Plain);
    return;
  }
  const bool IsNegated = Condition->is(Op::Not);
  const Term *Test = IsNegated ? Condition->A : Condition;
  const auto Narrow = [&](const Term *Side, int64_t Low, int64_t High) {
    Range &Now = Known.try_emplace(Side, Plain.of(Side)).first->second;
    Now = {std::max(Now.Low, Low), std::min(Now.High, High)};
  };
  if (Test->is(Op::Eq) && !IsNegated && Test->B->is(Op::Const))
    Narrow(Test->A, Plain.of(Test->B).Low, Plain.of(Test->B).High);
  if (!Test->is(Op::Lt))
    return;
  const Term *Less = IsNegated ? Test->B : Test->A,
             *More = IsNegated ? Test->A : Test->B;
  if (const int64_t High = Plain.of(More).High; High < Infinity)
    Narrow(Less, -Infinity, High - !IsNegated);
  if (const int64_t Low = Plain.of(Less).Low; Low > -Infinity)
    Narrow(More, Low + !IsNegated, Infinity);
}

Range Ranges::of(const Term *Value) {
  if (const auto Found = Known.find(Value); Found != Known.end())
    return Found->second;
  Known[Value] = {};
  const Range Result = compute(*Value);
  return Known[Value] = Result;
}

} // namespace cudatidy
