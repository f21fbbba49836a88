#include "values/Polynomial.h"

#include "values/Items.h"
#include "values/Range.h"
#include "llvm/ADT/STLExtras.h"

namespace cudatidy {

Polynomial::Polynomial(int64_t Constant) { add({}, Constant); }

void Polynomial::add(const Factors &Product, int64_t Times) {
  auto *Old = llvm::find_if(Parts, [&](const auto &Each) {
    return std::is_permutation(Product.begin(), Product.end(),
                               Each.first.begin(), Each.first.end());
  });
  if (Old == Parts.end())
    Old = &Parts.emplace_back(Product, 0);
  Old->second = compute(Op::Add, Old->second, Times).value_or(0);
  if (Old->second == 0)
    Parts.erase(Old);
}

Polynomial Polynomial::operator+(const Polynomial &Other) const {
  Polynomial Sum = *this;
  for (const auto &[Product, Times] : Other.Parts)
    Sum.add(Product, Times);
  return Sum;
}

Polynomial Polynomial::operator*(const Polynomial &Other) const {
  Polynomial Sum;
  for (const auto &[Left, LeftTimes] : Parts)
    for (const auto &[Right, RightTimes] : Other.Parts) {
      Factors Both = Left;
      Both.append(Right);
      Sum.add(Both, compute(Op::Mul, LeftTimes, RightTimes).value_or(0));
    }
  return Sum;
}

std::optional<Polynomial> Polynomial::dividedBy(int64_t Divisor) const {
  Polynomial Quotient;
  for (const auto &[Product, Times] : Parts) {
    if (!Product.empty() && Times % Divisor != 0)
      return std::nullopt;
    Quotient.add(Product, llvm::divideCeilSigned(Times, Divisor));
  }
  return Quotient;
}

bool Polynomial::hasNoMinus() const {
  return llvm::all_of(Parts, [](const auto &Each) { return Each.second > 0; });
}

const Term *Polynomial::toTerm(Terms &Pool) const {
  LinearForm Sum;
  for (const auto &[Product, Times] : Parts) {
    const Term *Whole = Pool.constant(1);
    for (const Term *Factor : Product)
      Whole = Pool.binary(Op::Mul, Whole, Factor);
    Sum.add(Whole, Times);
  }
  return Sum.toTerm(Pool);
}

namespace {

class Maximiser {
public:
  using Bound = std::optional<Polynomial>;

  Maximiser(const Guard *Path, const BlockShape &Shape, Terms &Pool)
      : Values(Shape), Shape(Shape), Pool(Pool) {
    Values.assumeInsideLoops();
    for (; Path; Path = Path->Outer)
      for (const Term *Each : conjunctsOf(Path->Condition, Pool))
        if (Each->is(Op::Lt))
          Tests.try_emplace(Each->A, Each->B, -1);
        else if (Each->is(Op::Not) && Each->A->is(Op::Lt))
          Tests.try_emplace(Each->A->B, Each->A->A, 0);
        else if (Each->is(Op::Eq))
          Tests.try_emplace(Each->A, Each->B, 0);
  }

  Bound of(const Term *T) {
    constexpr unsigned MaxSteps = 200, MaxParts = 12;
    Bound Result = ++Steps > MaxSteps ? std::nullopt : compute(T);
    return Result && Result->size() <= MaxParts ? Result : std::nullopt;
  }

private:
  Bound plus(const Term *T, int64_t More) {
    const Bound Own = of(T);
    return Own ? Bound(*Own + More) : std::nullopt;
  }

  Bound sizeOn(Register First, unsigned Axis) {
    return First == Register::BlockDimX && Shape.Size[Axis]
               ? Polynomial(int64_t{Shape.Size[Axis]} - 1)
               : Polynomial(Pool.special(onAxis(First, Axis))) + -1;
  }

  Bound compute(const Term *T) {
    if (T->is(Op::Const))
      return Polynomial(T->value());
    const bool IsExact = isOfLaunch(T);
    if (const auto Test = Tests.find(T); !IsExact && Test != Tests.end())
      if (Bound Tested = plus(Test->second.first, Test->second.second))
        return Tested;
    if (T->is(Op::Add) || T->is(Op::Mul) ||
        (T->is(Op::Sub) && isOfLaunch(T->B))) {
      const Bound L = of(T->A), R = L ? of(T->B) : L;
      if (!L || !R ||
          (T->is(Op::Mul) && !IsExact && T->B->constant().value_or(0) < 0))
        return std::nullopt;
      return T->is(Op::Mul) ? *L * *R : *L + (*R * (T->is(Op::Sub) ? -1 : 1));
    }
    if (T->is(Op::Cast) || (T->is(Op::Sub) && Values.of(T->B).Low >= 0))
      return of(T->A);
    if (IsExact)
      return Polynomial(T);
    if (const auto Axis = T->axisFrom(Register::ThreadX))
      return sizeOn(Register::BlockDimX, *Axis);
    if (const auto Axis = T->axisFrom(Register::BlockX))
      return sizeOn(Register::GridDimX, *Axis);
    if (const int64_t High = Values.of(T).High;
        High < INT16_MAX && (Shape.isKnown() || !T->is(Op::Div)))
      return Polynomial(High);
    if (T->is(Op::Rem) && isOfLaunch(T->B))
      return plus(T->B, -1);
    if (T->is(Op::Min))
      return of(isOfLaunch(T->A) ? T->A : T->B);
    if (const Bound Whole =
            (T->is(Op::Div) || T->is(Op::Shr)) && isOfLaunch(T->B)
                ? of(T->A)
                : std::nullopt) {
      const Bound Parts = T->is(Op::Div) && T->B->constant().value_or(0) > 0
                              ? (*Whole + 1).dividedBy(T->B->value())
                              : std::nullopt;
      return Parts
                 ? *Parts + -1
                 : Polynomial(Pool.binary(T->Kind, Whole->toTerm(Pool), T->B));
    }
    return std::nullopt;
  }

  /// What a value is at most, as a term and a constant.
  llvm::DenseMap<const Term *, std::pair<const Term *, int64_t>> Tests;
  Ranges Values;
  const BlockShape &Shape;
  Terms &Pool;
  unsigned Steps = 0;
};

} // namespace

std::optional<Polynomial> greatestValue(const Term *Value, const Guard *Path,
                                        const BlockShape &Shape, Terms &Pool) {
  return Maximiser(Path, Shape, Pool).of(Value);
}

} // namespace cudatidy
