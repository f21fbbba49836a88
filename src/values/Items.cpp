#include "values/Items.h"

#include "llvm/ADT/MapVector.h"

namespace cudatidy {

unsigned blockAxesIn(const Term *Value) {
  unsigned Axes = 0;
  forEachTerm(Value, [&](const Term *T) {
    if (const std::optional<unsigned> Axis = T->axisFrom(Register::BlockX))
      Axes |= 1U << *Axis;
    return T->mentions(Term::Block) || T->Loops;
  });
  return Axes;
}

bool isOfLaunch(const Term *Value) {
  return !Value->Loops && !Value->mentions(Term::Thread) &&
         !anyOperand(Value, [](const Term *T) {
           return T->is(Op::Special)
                      ? T->axisFrom(Register::BlockX).has_value()
                      : !T->isOperator() && !T->is(Op::Const) && !isInput(*T);
         });
}

/// Whether a value is a thread's place in its block, or a loop's counter.
static bool isPlaceInBlock(const Term *Value) {
  return (Value->mentions(Term::Thread) || Value->Loops) &&
         !Value->mentions(Term::Block | Term::Memory | Term::Inputs |
                          Term::Unknowns) &&
         blockAxesIn(Value) == 0;
}

/// The item that begins at one multiple of a sum, if one does.
static std::optional<GridItem> itemAt(const Term *Start, int64_t Factor,
                                      const LinearForm &Sum, Terms &Pool) {
  const Term *Number = Start, *One = Pool.constant(1), *Size = One,
             *Repeats = One;
  while (Number->is(Op::Mul) &&
         (isOfLaunch(Number->A) || isOfLaunch(Number->B))) {
    const bool IsFirst = isOfLaunch(Number->A);
    Size = Pool.binary(Op::Mul, Size, IsFirst ? Number->A : Number->B);
    Number = IsFirst ? Number->B : Number->A;
  }
  if (Number->is(Op::Div) && isOfLaunch(Number->B))
    std::tie(Number, Repeats) = std::pair(Number->A, Number->B);
  // `blockIdx.y * gridDim.x + blockIdx.x` folds a long row of blocks.
  for (const auto &[Own, Rows] :
       {std::pair(Number->A, Number->B), {Number->B, Number->A}})
    if (Number->is(Op::Add) && Own->is(Register::BlockX) && Rows->is(Op::Mul) &&
        (Rows->A->is(Register::GridDimX) || Rows->B->is(Register::GridDimX)))
      Number = Own;
  const std::optional<unsigned> Axis = Number->axisFrom(Register::BlockX);
  if (!Axis || Factor == INT64_MIN)
    return std::nullopt;
  const int64_t Sign = Factor < 0 ? -1 : 1;
  GridItem Item{*Axis,
                Repeats,
                Pool.binary(Op::Mul, Size, Pool.constant(Factor * Sign)),
                Start,
                Factor * Sign,
                {}};
  for (const auto &[Part, Times] : Sum.Multiples)
    if (isPlaceInBlock(Part) && (Times < 0) == (Sign < 0) &&
        Times != INT64_MIN &&
        (!Size->is(Op::Const) || Times * Sign < Item.PerBlock->value()))
      Item.Within.Multiples.emplace_back(Part, Times * Sign);
  return Item;
}

const Term *GridItem::number(Terms &Pool) const {
  const Term *Place = Pool.constant(0);
  for (const auto &[Part, Times] : Within.Multiples) {
    const Term *Own = Pool.binary(Op::Mul, Part, Pool.constant(Times));
    Place = Pool.binary(
        Op::Add, Place,
        Pool.select(Pool.binary(Op::Lt, Own, PerBlock), Own, Pool.constant(0)));
  }
  return Pool.binary(
      Op::Add, Pool.binary(Op::Mul, Start, Pool.constant(Factor)),
      Pool.binary(Op::Min, Place,
                  Pool.binary(Op::Add, PerBlock, Pool.constant(-1))));
}

/// Counters of different loops are alike if they begin and step alike.
static bool areAlike(const Term *L, const Term *R) {
  if (L == R || !L->is(Op::Carried) || !R->is(Op::Carried))
    return L == R;
  const Carry &A = L->carry(), &B = R->carry();
  return A.Initial == B.Initial && A.Next && B.Next &&
         A.Next->Kind == B.Next->Kind && A.Next->A == L && B.Next->A == R &&
         A.Next->B == B.Next->B;
}

bool GridItem::isLike(const GridItem &Other) const {
  return Start == Other.Start &&
         llvm::all_of(Other.Within.Multiples, [&](const auto &Theirs) {
           return llvm::any_of(Within.Multiples, [&](const auto &Own) {
             return areAlike(Own.first, Theirs.first) &&
                    compute(Op::Mul, Own.second, Other.Factor) ==
                        compute(Op::Mul, Theirs.second, Factor);
           });
         });
}

/// The `first + j` of `first * pitch + j * pitch`, for each pitch that a sum
/// has more than once. `j * (pitch / 8) * 8` counts as `j * pitch`.
static SmallVector<const Term *> rowsIn(const LinearForm &Sum, Terms &Pool) {
  llvm::SmallMapVector<const Term *, std::pair<LinearForm, unsigned>, 4> Rows;
  for (auto [T, Factor] : Sum.Multiples) {
    if (!T->is(Op::Mul) || isOfLaunch(T->A) == isOfLaunch(T->B))
      continue;
    const Term *Pitch = isOfLaunch(T->A) ? T->A : T->B,
               *Row = Pitch == T->A ? T->B : T->A;
    if (const int64_t Unit =
            Pitch->is(Op::Div) ? Pitch->B->constant().value_or(0) : 0;
        Unit > 0 && Factor % Unit == 0)
      std::tie(Pitch, Factor) = std::pair(Pitch->A, Factor / Unit);
    if (!Pitch->mentions(Term::Inputs))
      continue;
    Rows[Pitch].first.add(Row, Factor);
    ++Rows[Pitch].second;
  }
  SmallVector<const Term *> All;
  for (const auto &[Row, Count] : llvm::make_second_range(Rows))
    if (Count > 1)
      All.push_back(Row.toTerm(Pool));
  return All;
}

SmallVector<GridItem, 1> itemsIn(const Term *Address, Terms &Pool) {
  constexpr size_t MaxSums = 16;
  SmallVector<GridItem, 1> All;
  SmallVector<const Term *> Sums = {Address};
  for (size_t Done = 0; Done < std::min(Sums.size(), MaxSums); ++Done) {
    LinearForm Sum;
    Sum.add(Sums[Done]);
    Sums.append(rowsIn(Sum, Pool));
    for (const auto &[T, Factor] : Sum.Multiples) {
      if (!T->mentions(Term::Block))
        continue;
      if (std::optional<GridItem> Item = itemAt(T, Factor, Sum, Pool)) {
        if (!Item->Within.isConstant())
          All.push_back(std::move(*Item));
      } else if (T->is(Op::Carried)) {
        Sums.push_back(T->carry().Initial);
      } else if (T->is(Op::Mul) && isOfLaunch(T->A)) {
        Sums.push_back(T->B);
      } else if (T->is(Op::Cast) || T->is(Op::Field) || T->is(Op::Punned) ||
                 ((T->is(Op::Mul) || T->is(Op::Div) || T->is(Op::Shr)) &&
                  isOfLaunch(T->B))) {
        Sums.push_back(T->A);
      }
    }
  }
  return All;
}

std::optional<ItemTest> itemTestIn(const Term *Condition, Terms &Pool) {
  const bool IsNegated = Condition->is(Op::Not);
  const Term *Test = IsNegated ? Condition->A : Condition;
  if (!Test->is(Op::Lt) || !Test->mentions(Term::Block))
    return std::nullopt;
  const auto Plain = [](const Term *T) { return T->is(Op::Cast) ? T->A : T; };
  const Term *Less = Plain(IsNegated ? Test->B : Test->A),
             *More = Plain(IsNegated ? Test->A : Test->B);
  LinearForm Sum, Limit;
  Sum.add(Less);
  if (!isOfLaunch(More))
    Sum.add(More, -1);
  else
    Limit.add(More);
  std::optional<GridItem> Item;
  size_t Parts = 0;
  for (const auto &[T, Factor] : Sum.Multiples)
    if (isOfLaunch(T))
      Limit.add(T, -Factor);
    else if (++Parts; !Item && Factor > 0)
      Item = itemAt(T, Factor, Sum, Pool);
  if (!Item || Parts != Item->Within.Multiples.size() + 1 || Limit.isConstant())
    return std::nullopt;
  const int64_t Shift =
      Sum.Constant - std::exchange(Limit.Constant, 0) - IsNegated;
  return ItemTest{*Item, Limit.toTerm(Pool), Shift};
}

} // namespace cudatidy
