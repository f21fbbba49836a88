#include "values/Extents.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace cudatidy {

Extents extentsOf(const Term *Value, unsigned Limit) {
  Extents Result = {Limit, Limit, Limit};
  const auto Bound = [&](const Term *Thread, int64_t Size) {
    if (Thread->is(Op::Special) && Thread->N < 3 && Size > 1)
      Result[Thread->N] = std::min(Result[Thread->N], Size);
  };
  forEachTerm(Value, [&](const Term *T) {
    if (T->is(Op::Lt) && T->A->is(Op::Carried) && T->B->is(Op::Const)) {
      const Carry &Counter = *T->A->ref<Carry>();
      const int64_t Round = std::gcd(T->B->N % 1024, 1024);
      if (Counter.Next && Counter.Next->is(Op::Add) &&
          Counter.Next->B->is(Op::Special) &&
          Round >= (Counter.Initial->is(Register::ThreadX) ? 32 : 4))
        Bound(Counter.Initial, Round);
    }
    LinearForm Form;
    if (T->is(Op::Add))
      Form.add(T);
    for (const auto &[Block, Size] : Form.Multiples)
      for (const auto &[Thread, Factor] : Form.Multiples)
        if (Factor == 1 && Block->is(Op::Special) &&
            Block->N == Thread->N + static_cast<int>(Register::BlockX))
          Bound(Thread, Size);
    return T->mentions(Term::Thread);
  });
  return Result;
}

void flattenRows(LinearForm &Form, bool ShortRows) {
  const auto IsRows = [](const Term *Y, const Term *X) {
    return Y->is(Register::ThreadY) && X->is(Register::BlockDimX);
  };
  if (llvm::any_of(Form.Multiples, [](const auto &M) {
        return M.first->is(Register::ThreadX);
      }))
    llvm::erase_if(Form.Multiples, [&](const auto &M) {
      const Term *T = M.first;
      if (T->is(Register::ThreadY))
        return ShortRows && M.second > 1 && M.second < WarpScope &&
               WarpScope % M.second == 0;
      return T->is(Op::Mul) && (IsRows(T->A, T->B) || IsRows(T->B, T->A));
    });
}

Divisors divisorsOn(const Guard *Path) {
  Divisors Result;
  for (; Path; Path = Path->Outer)
    forEachTerm(Path->Condition, [&](const Term *T) {
      if (!T->is(Op::Eq) || !T->B->isConst(0) ||
          (!T->A->is(Op::Rem) && !T->A->is(Op::BitAnd)))
        return T->is(Op::And);
      const Term *By = T->A->B;
      int64_t Divisor = By->is(Register::BlockDimX) ? 1024 : 1;
      if (By->is(Op::Const) && By->N > 0 && By->N < INT32_MAX)
        Divisor = T->A->is(Op::Rem) ? By->N : (By->N + 1) & ~By->N;
      int64_t &Known = Result[T->A->A];
      Known = std::max(Known, Divisor);
      return false;
    });
  return Result;
}

static std::optional<int64_t> valueFor(const Term *T, int64_t Input,
                                       int64_t Row) {
  if (T->is(Op::Const))
    return T->N;
  if (T->is(Register::BlockDimX))
    return Row;
  if (!T->isOperator())
    return Input;
  const std::optional<int64_t> A = valueFor(T->A, Input, Row);
  if (!A || T->is(Op::Not))
    return A ? std::optional<int64_t>(!*A) : A;
  if (T->is(Op::Select))
    return valueFor(*A ? T->B : T->C, Input, Row);
  const std::optional<int64_t> B = valueFor(T->B, Input, Row);
  return B ? compute(T->Kind, T->N, *A, *B) : B;
}

int64_t divisorByTrial(const Term *Value, int64_t Row) {
  // With all inputs alike, a difference of two would seem round.
  unsigned Inputs = 0;
  forEachTerm(Value, [&](const Term *T) {
    Inputs +=
        !T->isOperator() && !T->is(Op::Const) && !T->is(Register::BlockDimX);
    return T->isOperator();
  });
  if (Inputs != 1 || Value->Height > 8)
    return 1;
  int64_t Divisor = 1024;
  for (const int64_t Input : {1, 7, 32, 45, 130, 1001, 5003, 70001})
    Divisor = std::gcd(Divisor, valueFor(Value, Input, Row).value_or(1) % 1024);
  return Divisor;
}

int64_t divisorOfHalved(const Term &Counter) {
  const Carry &Variable = *Counter.ref<Carry>();
  const Term *Next = Variable.Next, *Test = Variable.In->Test;
  if (!Next || !Test || Next->A != &Counter ||
      !(Next->is(Op::Shr) || (Next->is(Op::Div) && Next->B->isConst(2))) ||
      (Variable.Initial->is(Op::Const) &&
       !llvm::isPowerOf2_64(Variable.Initial->N)))
    return 1;
  // `counter >= least` or `counter > least - 1`.
  const bool IsNegated = Test->is(Op::Not);
  const Term *Less = IsNegated ? Test->A : Test;
  if (!Less->is(Op::Lt) || (IsNegated ? Less->A : Less->B) != &Counter)
    return 1;
  const int64_t Least = (IsNegated ? Less->B : Less->A)->constant().value_or(0);
  return Least < 1 || Least > 1024
             ? 1
             : static_cast<int64_t>(llvm::PowerOf2Ceil(Least + !IsNegated));
}

} // namespace cudatidy
