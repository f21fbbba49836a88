#include "launch/Extents.h"

#include "launch/Dependence.h"
#include "values/Origin.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {

static void forEachOperand(const LaunchContext &Context,
                           llvm::function_ref<bool(const Term *)> Visit) {
  llvm::DenseSet<const Term *> Seen;
  restated(Context, [&](const Term *Root) {
    forEachTerm(
        Root, [&](const Term *T) { return Seen.insert(T).second && Visit(T); });
    return Root;
  });
}

static void replace(LaunchContext &Context, Terms &Pool, Terms::Replacer By) {
  Terms::Memo Done;
  Context = restated(std::move(Context), [&](const Term *Root) {
    return Pool.substitute(Root, By, Done);
  });
}

/// The measure and the value of the first condition like `x.size(0) == n` whose
/// measure is wanted; else nulls.
static std::pair<const Term *, const Term *>
statedMeasure(const LaunchContext &Context, Terms &Pool,
              llvm::function_ref<bool(const Term &)> IsWanted) {
  for (const Term *Condition : Context.Conditions)
    for (const Term *Each : conjunctsOf(Condition, Pool))
      for (const auto &[Own, Value] :
           {std::pair(Each->A, Each->B), {Each->B, Each->A}})
        if (Each->is(Op::Eq) && Own->isMeasure() && IsWanted(*Own) &&
            !anyTerm(Value, [Own = Own](const Term *T) { return T == Own; }))
          return {Own, Value};
  return {};
}

/// Replaces each wanted measure by the value that a condition equates it with,
/// and calls Visit on each such pair.
static void applyEqualities(
    LaunchContext &Context, Terms &Pool,
    llvm::function_ref<bool(const Term &)> IsWanted,
    llvm::function_ref<void(const Term &, const Term *)> Visit = nullptr) {
  constexpr unsigned MaxEqualities = 200;
  for (unsigned Count = 0; Count < MaxEqualities; ++Count) {
    const Term *Own = nullptr, *Value = nullptr;
    std::tie(Own, Value) = statedMeasure(Context, Pool, IsWanted);
    if (!Own)
      return;
    if (Visit)
      Visit(*Own, Value);
    replace(Context, Pool, [&](const Term *T) -> const Term * {
      if (Own->is(Measure::Shape) && Value->isMeasure() && T->isMeasure() &&
          T->A == Own->A && !T->is(Measure::Stride))
        return Pool.part(Value->A, T->B);
      return T == Own ? Value : nullptr;
    });
  }
}

/// Assumes that tensors are contiguous. One of unknown rank may have more axes
/// than the program queries.
static void relateMeasures(LaunchContext &Context, Terms &Pool) {
  constexpr int64_t MaxRank = 16;
  applyEqualities(Context, Pool,
                  [](const Term &T) { return T.is(Measure::Shape); });
  llvm::DenseMap<const Term *, int64_t> Ranks;
  applyEqualities(
      Context, Pool, [](const Term &T) { return T.is(Measure::Rank); },
      [&](const Term &Own, const Term *Value) {
        if (Value->is(Op::Const) && Value->value() <= MaxRank)
          Ranks[Own.A] = Value->value();
      });
  llvm::DenseMap<const Term *, SmallVector<const Term *>> Asked;
  forEachOperand(Context, [&](const Term *T) {
    if (T->isMeasure() && T->is(Measure::Size))
      Asked[T->A].push_back(T);
    return true;
  });
  replace(Context, Pool, [&](const Term *T) -> const Term * {
    if (!T->isMeasure() || T->B->measure() > Measure::Elements ||
        T->is(Measure::Rank))
      return nullptr;
    const int64_t Rank = Ranks.lookup(T->A);
    if (Rank <= 0 && !(T->is(Measure::Elements) && Asked.contains(T->A)))
      return T;
    const Term *Product = Pool.constant(1);
    if (Rank <= 0) {
      for (const Term *Size : Asked.lookup(T->A))
        Product = Pool.binary(Op::Mul, Product, Size);
      return Pool.binary(Op::Mul, Product,
                         Pool.measure(T->A, Measure::OtherSizes));
    }
    const int64_t Axis = T->B->axis() + (T->B->axis() < 0 ? Rank : 0);
    if (T->is(Measure::Size))
      return Pool.measure(T->A, Measure::Size, Axis);
    for (int64_t Next = T->is(Measure::Stride) ? std::max<int64_t>(Axis + 1, 0)
                                               : 0;
         Next < Rank; ++Next)
      Product = Pool.binary(Op::Mul, Product,
                            Pool.measure(T->A, Measure::Size, Next));
    return Product;
  });
  applyEqualities(Context, Pool, [](const Term &T) {
    return T.is(Measure::Size) || T.is(Measure::Elements);
  });
}

void addExtents(LaunchContext &Context, Terms &Pool) {
  bool HasMeasures = false;
  decltype(Context.Extents) All;
  forEachOperand(Context, [&](const Term *T) {
    HasMeasures |= T->isMeasure();
    if (const Term *Memory = T->is(Op::Storage) ? T->A : T;
        Memory->is(Op::Allocation) && Memory->B)
      All.emplace_back(T, Memory->B);
    return true;
  });
  if (HasMeasures)
    applyEqualities(
        Context, Pool,
        [](const Term &T) {
          return T.is(Measure::ElementBytes) && T.A->is(Op::Storage);
        },
        [&](const Term &Own, const Term *Bytes) {
          All.emplace_back(
              Own.A,
              Pool.binary(Op::Mul, Pool.measure(Own.A->A, Measure::Elements),
                          Bytes));
        });
  Context.Extents = std::move(All);
  if (HasMeasures)
    relateMeasures(Context, Pool);
  // Drop extents that are unrelated to the launch's operands. In
  // `cudaMalloc(&p, bytes); kernel<<<...>>>(p, n)`, only a caller knows how
  // `bytes` relates to `n`.
  llvm::DenseSet<const Term *> Given;
  for (const Term *Root : llvm::concat<const Term *const>(
           Context.Grid, Context.Block, Context.Arguments,
           llvm::to_vector(llvm::make_second_range(Context.Constants))))
    forEachTerm(Root, [&](const Term *T) {
      return Given.insert(T).second && !T->is(Op::Allocation) &&
             !T->is(Op::Storage);
    });
  llvm::erase_if(Context.Extents, [&](const auto &Each) {
    FreeValues Own;
    addFreeValues(Each.second, Own);
    return !llvm::set_is_subset(Own, Given);
  });
}

static bool computes(const Term *T, Computation::Kinds Kind) {
  return T->is(Op::Apply) && T->A && T->computation().Kind == Kind;
}

static const Term *unconverted(const Term *T) {
  while (T->is(Op::Cast) || computes(T, Computation::Convert))
    T = T->A;
  return T;
}

/// `ceil(n / 256.f)`.
static RoundedCount roundedReal(const Term &Quotient, Terms &Pool) {
  const Term *By = unconverted(Quotient.B), *Items = unconverted(Quotient.A);
  if (By->isRealConstant())
    By = Pool.constant(static_cast<int64_t>(std::clamp(
        Quotient.computation().Operand.toReal(By->tag()), 0.0, 1e9)));
  return By->is(Op::Apply) || Items->is(Op::Apply) || By->isConst(0)
             ? RoundedCount()
             : RoundedCount{Items, By, Pool.constant(1)};
}

RoundedCount roundedCountIn(const Term *Blocks, Terms &Pool) {
  const Term *T = unconverted(Blocks), *One = Pool.constant(1);
  if (computes(T, Computation::Ceil) &&
      computes(unconverted(T->A), Computation::Divide))
    return roundedReal(*unconverted(T->A), Pool);
  if (T->is(Op::Max) && (T->A == One || T->B == One))
    return roundedCountIn(T->A == One ? T->B : T->A, Pool);
  if (T->is(Op::Select) && (T->B == One || T->C == One))
    return roundedCountIn(T->B == One ? T->C : T->B, Pool);
  if (T->is(Op::Select) && (T->B->A == T->C || T->C->A == T->B))
    return roundedCountIn(T->B->A == T->C ? T->B : T->C, Pool);
  if (T->is(Op::Mul)) {
    for (const auto &[Own, Times] : {std::pair(T->A, T->B), {T->B, T->A}})
      if (RoundedCount Inner = roundedCountIn(Own, Pool); Inner.Repeats == One)
        return {Inner.Items, Inner.PerBlock, Times};
    return {};
  }
  const bool Adds =
      T->is(Op::Add) && (T->B == One || T->B->is(Op::Not) || T->B->is(Op::Lt));
  const Term *Quotient = Adds ? T->A : T;
  if (!Quotient->is(Op::Div) &&
      !(Quotient->is(Op::Shr) && Quotient->B->is(Op::Const)))
    return {};
  const Term *By = Quotient->is(Op::Div)
                       ? Quotient->B
                       : Pool.binary(Op::Shl, One, Quotient->B);
  LinearForm Items;
  Items.add(Quotient->A);
  if (Adds)
    return {
        Pool.binary(Op::Add, Quotient->A, Pool.constant(Items.Constant == -1)),
        By, One};
  const LinearForm Written = Items;
  Items.add(By, -1);
  ++Items.Constant;
  const bool IsRounded =
      By->is(Op::Const) ? By->value() > 1 && Written.Constant >= By->value() / 2
                        : Items.Multiples.size() < Written.Multiples.size() &&
                              Written.Constant < 0;
  return IsRounded ? RoundedCount{Items.toTerm(Pool), By, One} : RoundedCount();
}

} // namespace cudatidy
