#include "values/Uniformity.h"

#include "values/Origin.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace cudatidy {

/// Larger strides and amounts are forgotten, so that no product overflows.
constexpr int64_t Large = int64_t{1} << 31;

static Variation exactly(int64_t Value) {
  if (Value <= -Large || Value >= Large)
    return {};
  return {Variation::Same, true, 0, Value, Value};
}

static Variation anyOf(const Term *Source) {
  return {Variation::Differs, true, 1, 0, Range::Infinity, Source};
}

static Variation unknown() { return {Variation::Unknown, false}; }

/// Of a value that depends on L and R in some way.
static Variation mixed(const Variation &L, const Variation &R) {
  if (L.Kind == Variation::Unknown || R.Kind == Variation::Unknown)
    return unknown();
  if (L.differs() || R.differs())
    return anyOf(L.differs() ? L.Source : R.Source);
  return {Variation::Same, L.Proven && R.Proven};
}

/// Narrows Rough, which is mixed(L, R), to a stride and amounts.
static Variation shaped(Variation Rough, const Variation &L, const Variation &R,
                        int64_t Stride, int64_t Low, int64_t High) {
  if (Rough.Kind == Variation::Unknown || !L.isBounded() || !R.isBounded() ||
      Low <= -Large || High >= Large)
    return Rough;
  if (Stride >= Large)
    Stride = std::gcd(Stride, Large / 2);
  return {Low == High ? Variation::Same : Variation::Differs,
          L.Proven && R.Proven,
          Stride,
          Low,
          High,
          Rough.Source};
}

static Variation sum(const Variation &L, const Variation &R) {
  return shaped(mixed(L, R), L, R, std::gcd(L.Stride, R.Stride), L.Low + R.Low,
                L.High + R.High);
}

static Variation product(const Variation &L, const Variation &R) {
  const Variation Rough = mixed(L, R);
  if (!L.isBounded() || !R.isBounded())
    return Rough;
  if (R.Kind == Variation::Same && R.Stride == 0) {
    const auto [Low, High] = std::minmax({L.Low * R.Low, L.High * R.Low});
    return shaped(Rough, L, R, std::abs(L.Stride * R.Low), Low, High);
  }
  if (L.Kind == Variation::Same && L.Stride == 0)
    return product(R, L);
  if (Rough.Kind != Variation::Same)
    return Rough;
  return shaped(Rough, L, R,
                std::gcd(L.Stride, L.Low) * std::gcd(R.Stride, R.Low), 0, 0);
}

/// Of a value that is L in all threads or R in all threads.
static Variation oneOf(const Variation &L, const Variation &R) {
  if (!L.isBounded() || !R.isBounded())
    return mixed(L, R);
  return shaped(mixed(L, R), L, R,
                std::gcd(std::gcd(L.Stride, R.Stride), L.Low - R.Low), L.Low,
                L.Low + std::max(L.High - L.Low, R.High - R.Low));
}

static int64_t floorDivide(int64_t L, int64_t R) {
  return (L / R) - (L % R < 0);
}

/// Whether no multiple of Width lies between two threads' values.
static bool staysBetweenMultiples(const Variation &V, int64_t Width) {
  const int64_t Step = std::gcd(V.Stride, Width);
  return V.Kind != Variation::Unknown && V.isBounded() &&
         (Step == 0 ? (V.Low < 0) == (V.High < 0)
                    : floorDivide(V.Low, Step) == floorDivide(V.High, Step));
}

static Variation quotient(const Variation &V, int64_t Divisor) {
  if (V.isBounded() && V.Stride % Divisor == 0)
    return shaped(mixed(V, {}), V, {}, V.Stride / Divisor,
                  floorDivide(V.Low, Divisor), floorDivide(V.High, Divisor));
  return staysBetweenMultiples(V, Divisor)
             ? Variation{Variation::Same, V.Proven}
             : mixed(V, {});
}

static Variation remainder(const Variation &V, int64_t Divisor) {
  if (!staysBetweenMultiples(V, Divisor))
    return V.differs() ? Variation{Variation::Differs, V.Proven, 0, 0,
                                   Divisor - 1,        V.Source}
                       : mixed(V, {});
  const int64_t Step = std::gcd(V.Stride, Divisor);
  const int64_t Base = floorDivide(V.Low, Step) * Step;
  return shaped(mixed(V, {}), V, {}, Step == Divisor ? 0 : Step, V.Low - Base,
                V.High - Base);
}

/// Finds the variation of terms within one scope. Loop-carried variables start
/// out as their first values, and are widened until nothing changes.
class Uniformity::Solver {
public:
  Solver(Uniformity &Owner, Scope Threads, Table &Final)
      : Owner(Owner), Threads(Threads), Final(Final) {}

  Variation solve(const Term *Root) {
    for (unsigned Round = 0;; ++Round) {
      const Variation Result = of(Root);
      if (!widen(/*GiveUp=*/Round > 40)) {
        Final.insert(Tentative.begin(), Tentative.end());
        return Result;
      }
      Tentative.clear();
    }
  }

private:
  bool widen(bool GiveUp) {
    bool Changed = false;
    // Looking at one variable may discover others.
    for (size_t I = 0; I < Assumed.size(); ++I) {
      const auto [Variable, Old] = Assumed.begin()[I];
      const Carry &Carried = Variable->carry();
      Variation New = Old;
      for (const Term *Value : {Carried.Initial, Carried.Next})
        if (Value && !Value->is(Op::Undefined))
          New = oneOf(New, of(Value));
      if (New.isBounded() && New.High - New.Low > Old.High - Old.Low)
        New = anyOf(New.Source);
      if (std::tie(New.Kind, New.Proven, New.Stride, New.High) ==
          std::tie(Old.Kind, Old.Proven, Old.Stride, Old.High))
        continue;
      Assumed.begin()[I].second = GiveUp ? unknown() : New;
      Changed = true;
    }
    return Changed;
  }

  Variation of(const Term *T) {
    if (!T)
      return {};
    Table &Memo = T->Loops || T->Height > 0 ? Tentative : Final;
    if (const auto Found = Final.find(T); Found != Final.end())
      return Found->second;
    if (const auto Found = Memo.find(T); Found != Memo.end())
      return Found->second;
    const Range Values = Owner.Bounds.of(T);
    const Variation Result =
        Values.isPoint() ? exactly(Values.Low) : compute(*T);
    return Memo[T] = Result;
  }

  Variation threadIndex(const Term &T) const {
    const auto Which = T.reg();
    const unsigned Own = T.axisFrom(Register::ThreadX).value_or(0);
    const std::array<unsigned, 3> &Size = Owner.Shape.Size;
    const int64_t Count = Owner.Bounds.of(&T).High + 1;
    const auto Spread = [&](int64_t Stride, int64_t Values) {
      return Variation{Values > 1 ? Variation::Differs : Variation::Same,
                       true,
                       Stride,
                       0,
                       Values - 1,
                       &T};
    };
    if (Threads >= BlockScope)
      return Spread(0, Count);
    // How many values a tile would have on this axis if the axis had no end.
    int64_t Span = Threads;
    for (unsigned Axis = 0; Axis < Own; ++Axis) {
      if (!Size[Axis] || Size[Axis] % Span == 0)
        return Variation{Variation::Same, Size[Axis] != 0 || Axis == 0};
      if (Span % Size[Axis] != 0)
        return Spread(0, Count);
      Span /= Size[Axis];
    }
    // The last axis may end in part of a tile; another would spill into the
    // next.
    const bool IsWhole = Which == Register::Rank || !Size[Own] ||
                         Count % Span == 0 ||
                         std::all_of(Size.begin() + Own + 1, Size.end(),
                                     [](unsigned Later) { return Later == 1; });
    return IsWhole && Count > Span ? Spread(Span, Span) : Spread(0, Count);
  }

  Variation special(const Term &T) const {
    const auto Which = T.reg();
    if (T.mentions(Term::Thread))
      return threadIndex(T);
    // blockDim is taken to be a multiple of the tile. That counts as proven
    // only for blockDim.x.
    if (Which >= Register::BlockDimX && Which <= Register::BlockDimZ &&
        Threads < BlockScope)
      return {Variation::Same, Which == Register::BlockDimX, Threads};
    const bool NamesBlock =
        Which <= Register::BlockZ || Which == Register::ClusterRank;
    if (!NamesBlock || Threads <= BlockScope)
      return {};
    // Which coordinates the blocks of a cluster share is up to the launch.
    return Threads == ClusterScope && Which != Register::ClusterRank
               ? unknown()
               : anyOf(&T);
  }

  /// Sums are flattened first, so that what is added and taken away cancels.
  Variation linear(const Term *First, const Term *Second, int64_t Sign) {
    LinearForm Form;
    Form.add(First);
    if (Second)
      Form.add(Second, Sign);
    // A counter with a uniform step is its first value plus a uniform amount.
    Variation Steps = exactly(0);
    for (const auto &[Part, Factor] : LinearForm(Form).Multiples) {
      const Term *Next = Part->is(Op::Carried) ? Part->carry().Next : nullptr;
      if (!Next || !(Next->is(Op::Add) || Next->is(Op::Offset)) ||
          Next->A != Part || Next->B->Loops & Part->carry().In->bit() ||
          of(Next->B).Kind != Variation::Same)
        continue;
      const Variation Step = product(
          of(Next->B), exactly(Next->is(Op::Offset) ? Next->stride() : 1));
      Steps = sum(Steps, product(product(Step, {}), exactly(Factor)));
      Form.add(Part, -Factor);
      Form.add(Part->carry().Initial, Factor);
    }
    Form.mergeProducts();
    Variation Result = sum(Steps, exactly(Form.Constant));
    for (const auto &[Part, Factor] : Form.Multiples)
      Result = sum(Result, product(of(Part), exactly(Factor)));
    return Result;
  }

  /// Whether an operand may be negative for some threads and not for others,
  /// which matters to unsigned operators and to signed division.
  bool mayChangeSign(const Term *T) {
    return Owner.Bounds.of(T).Low < 0 && of(T).differs();
  }

  Variation comparison(const Term &T) {
    const Variation Difference = linear(T.A, T.B, -1);
    if (!T.type().Signed && T.is(Op::Lt))
      for (const Term *Operand : {T.A, T.B})
        if (mayChangeSign(Operand) && !staysBetweenMultiples(of(Operand), 0))
          return mixed(of(T.A), of(T.B));
    Variation Shifted = Difference;
    Shifted.Low -= T.is(Op::Eq);
    return Difference.Kind == Variation::Same ||
                   staysBetweenMultiples(Shifted, 0)
               ? Variation{Variation::Same, Difference.Proven}
               : mixed(Difference, {});
  }

  Variation division(const Term &T) {
    const Variation L = of(T.A);
    const Range By = Owner.Bounds.of(T.B);
    if (!By.isPoint() || By.Low <= 0 ||
        By.Low >= (T.is(Op::Shr) ? 31 : Large)) {
      // A divisor chosen at run time may well be a number of whole tiles.
      const bool MayKeepTogether =
          !T.is(Op::Rem) && of(T.B).Kind == Variation::Same &&
          (Threads < BlockScope || T.A->mentions(Term::Block));
      return L.differs() && MayKeepTogether ? unknown() : mixed(L, of(T.B));
    }
    const int64_t Divisor = T.is(Op::Shr) ? int64_t{1} << By.Low : By.Low;
    Variation Result =
        T.is(Op::Rem) ? remainder(L, Divisor) : quotient(L, Divisor);
    // Negative numbers round towards zero, or wrap.
    if (Owner.Bounds.of(T.A).Low < 0 && (!T.is(Op::Shr) || !T.type().Signed)) {
      if (L.Kind == Variation::Same)
        return mixed(L, {});
      Result.Proven = false;
    }
    return Result;
  }

  Variation bitwise(const Term &T) {
    const Variation L = of(T.A), Rough = mixed(L, of(T.B));
    const int64_t Mask =
        T.B->is(Op::Const) ? IntType{32, true}.wrap(T.B->value()) : 0;

    if (Mask == 0 || Mask == INT32_MIN)
      return Rough;
    if (T.is(Op::BitAnd)) {
      if (Mask > 0 && llvm::isPowerOf2_64(Mask + 1))
        return remainder(L, Mask + 1);
      const int64_t Lowest = Mask & -Mask;
      return L.Kind == Variation::Same || staysBetweenMultiples(L, Lowest)
                 ? Variation{Variation::Same, L.Proven, Lowest}
                 : Rough;
    }

    // Changing low bits keeps a value between the same multiples.
    for (int64_t Width = 2; Mask > 0 && L.differs() && Width <= 1024;
         Width *= 2)
      if (Width > Mask && staysBetweenMultiples(L, Width))
        return shaped(Rough, L, {}, Width, 0, Width - 1);
    return Rough;
  }

  /// The result of a collective, seen from a scope wider than its own. Values
  /// from shared memory are often the same in every warp.
  Variation acrossGroups(const Term &T) {
    const Variation Operand =
        mixed(of(T.A), T.is(Op::Shuffled) ? of(T.B) : Variation());
    return Operand.differs() && T.A->mentions(Term::SharedMemory) ? unknown()
                                                                  : Operand;
  }

  bool isWithin(int64_t Group) const {
    return Threads <= Group ||
           (Threads <= BlockScope && Owner.Shape.Limit <= Group);
  }

  Variation shuffled(const Term &T) {
    if (!T.A->Loops && Owner.of(T.A, WarpScope).Kind == Variation::Same)
      return of(T.A);
    if (of(T.A).Kind == Variation::Same)
      return of(T.A);
    if (!isWithin(T.scope()))
      return acrossGroups(T);
    // A series of __shfl_xor_sync may leave one sum in all lanes, so a shuffle
    // does not prove that they differ.
    return T.B && of(T.B).Kind == Variation::Same ? mixed(of(T.B), {})
                                                  : unknown();
  }

  Variation afterLoop(const Term &T) {
    Variation Leaves;
    for (const Guard *Stays : T.loop().Stays)
      if (Stays->Kind == Guard::Branch || Stays->Kind == Guard::Jump)
        Leaves = mixed(Leaves, of(Stays->Condition));
    Variation Result =
        Leaves.Kind == Variation::Same ? of(T.A) : mixed(Leaves, of(T.A));
    Result.Proven &= Leaves.Proven;
    return Result;
  }

  Variation select(const Term &T) {
    if (const Range Decided = Owner.Bounds.of(T.A); Decided.isPoint())
      return of(Decided.Low ? T.B : T.C);
    const Variation Condition = of(T.A);
    Variation Result = oneOf(of(T.B), of(T.C));
    Result.Proven &= Condition.Proven;
    return Condition.Kind == Variation::Same ? Result
                                             : mixed(Condition, Result);
  }

  Variation compute(const Term &T) {
    switch (T.Kind) {
    case Op::Special:
      return special(T);
    case Op::Input:
      return {Variation::Same, T.isKernelArgument()};
    case Op::Undefined:
    case Op::Temporary:
      return {Variation::Same, false};
    case Op::Variable:
      // Each block has its own shared memory, which may hold the same values.
      if (T.mentions(Term::SharedMemory) && Threads > BlockScope)
        return unknown();
      return {Variation::Same, !isPrivateBase(&T)};
    case Op::Unknown:
    case Op::Allocation:
      return unknown();
    case Op::Varying:
      return anyOf(&T);
    case Op::Opaque:
      return mixed(of(T.A), of(T.B)).Kind == Variation::Same
                 ? Variation{Variation::Same, false}
                 : unknown();
    case Op::Combined:
      return isWithin(T.scope()) ? Variation() : acrossGroups(T);
    case Op::Shuffled:
      return shuffled(T);
    case Op::Add:
    case Op::Sub:
      return linear(T.A, T.B, T.is(Op::Add) ? 1 : -1);
    case Op::Mul:
      return product(of(T.A), of(T.B));
    case Op::Div:
    case Op::Rem:
    case Op::Shr:
      return division(T);
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor:
      return bitwise(T);
    case Op::Lt:
    case Op::Eq:
      return comparison(T);
    case Op::And:
    case Op::Or:
      return of(T.A).differs()   ? of(T.A)
             : of(T.B).differs() ? of(T.B)
                                 : mixed(of(T.A), of(T.B));
    case Op::Select:
      return select(T);
    case Op::AfterLoop:
      return afterLoop(T);
    case Op::Carried:
      if (!Assumed.contains(&T)) {
        const Variation Initial = of(T.carry().Initial);
        Assumed[&T] = Initial;
      }
      return Assumed[&T];
    default:
      return mixed(of(T.A), mixed(of(T.B), of(T.C)));
    }
  }

  Uniformity &Owner;
  const Scope Threads;
  Table &Final;
  Table Tentative;
  llvm::MapVector<const Term *, Variation> Assumed;
};

Variation Uniformity::of(const Term *Value, Scope Threads) {
  return Solver(*this, Threads, Solved[Threads]).solve(Value);
}

} // namespace cudatidy
