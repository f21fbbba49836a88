#include "analysis/Aliasing.h"

#include "analysis/Footprint.h"
#include "source/Symbols.h"
#include "source/Uses.h"
#include "values/Origin.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace cudatidy {

static bool isLeaf(const Term *T) {
  return !T->is(Op::Const) && !T->isOperator();
}

/// The inputs, loads, counters and so on that an integer is computed from.
static llvm::SmallPtrSet<const Term *, 8> leavesOf(const Term *Value) {
  llvm::SmallPtrSet<const Term *, 8> Result;
  forEachTerm(Value, [&](const Term *T) {
    return !isLeaf(T) || (Result.insert(T), false);
  });
  return Result;
}

static bool shareLeaves(const Term *L, const Term *R) {
  const auto Leaves = leavesOf(L);
  return llvm::any_of(leavesOf(R),
                      [&](const Term *T) { return Leaves.contains(T); });
}

static const Term *withoutSubscripts(const Term *Address) {
  while (Address->is(Op::Offset) || Address->is(Op::Element))
    Address = Address->A;
  return Address;
}

/// The thread's index, or the `i` of a `[=] __device__(int i)` that host code
/// hands to a forall.
static bool isItem(const Term *T) {
  return T->is(Register::ThreadX) || T->is(Register::Rank) ||
         (T->parameter() && T->parameter()->is(Symbol::Item));
}

/// Whether each thread passes its own index to the call, and no index comes
/// from loaded data.
static bool variesByItem(const Promise &Made) {
  bool Varies = false, IsData = false;
  for (const auto &[Own, Value] : Made.Sizes)
    forEachTerm(Value, [&](const Term *T) {
      Varies |= isItem(T);
      IsData |= T->is(Op::Load) && !isInput(*T);
      return true;
    });
  return Varies && !IsData && !Made.Maker->is(Symbol::Kernel);
}

namespace {

/// Examines two pointers of one promise.
class Pair {
public:
  Pair(const Promise &Made, unsigned First, unsigned Second, Terms &Pool,
       Bodies BodyOf)
      : Made(Made), Index{First, Second}, Pool(Pool), BodyOf(BodyOf) {}

  std::optional<Alias> find() {
    const Pointers Values = {Made.Pointers[Index[0]], Made.Pointers[Index[1]]};
    if (const std::optional<Alias> Found = compare(Values, Made.Condition, 0))
      return Found;
    for (unsigned Side = 0; Side < 2; ++Side)
      if (Values[Side]->is(Op::Carried))
        return compareLater(Values, Side);
    return std::nullopt;
  }

private:
  using Pointers = std::array<const Term *, 2>;

  /// Tries the later iterations of a loop that ends in `in = out`.
  std::optional<Alias> compareLater(Pointers Values, unsigned Side) {
    const Carry &Variable = Values[Side]->carry();
    if (!Variable.Next || baseOf(Variable.Next) != baseOf(Values[1 - Side]))
      return std::nullopt;
    Values[Side] = Variable.Next;
    const Term *Reached = Pool.substitute(Made.Condition, [&](const Term *T) {
      return T == Variable.In->Test ? Pool.constant(1) : nullptr;
    });
    return (Values[0]->Loops | Values[1]->Loops | Reached->Loops) &
                   Variable.In->bit()
               ? std::nullopt
               : compare(Values, Reached, 1);
  }

  /// Tries both outcomes of the conditions that choose between pointers.
  std::optional<Alias> compare(Pointers Values, const Term *Reached,
                               unsigned Depth) {
    if (Reached->isConst(0))
      return std::nullopt;
    const Term *L = baseOf(Values[0]), *R = baseOf(Values[1]);
    if (L == R)
      return L->is(Op::Const) || L->is(Op::Undefined)
                 ? std::nullopt
                 : compareOffsets(Values, Depth > 0);
    // Pointers that different conditions select are not compared: the
    // conditions may be correlated, as with ping-pong buffers.
    if (Depth > 3 || (L->is(Op::Select) == R->is(Op::Select) &&
                      (!L->is(Op::Select) || L->A != R->A)))
      return std::nullopt;
    const Term *Condition = (L->is(Op::Select) ? L : R)->A;
    for (const int64_t Outcome : {1, 0}) {
      const auto Assume = [&](const Term *Value) {
        return Pool.substitute(Value, [&](const Term *T) {
          return T == Condition ? Pool.constant(Outcome) : nullptr;
        });
      };
      const Pointers Chosen = {Assume(Values[0]), Assume(Values[1])};
      const Term *StillReached = Assume(Reached);
      if (Chosen != Values && !shareLeaves(StillReached, Condition))
        if (const std::optional<Alias> Found =
                compare(Chosen, StillReached, Depth + 1))
          return Found;
    }
    return std::nullopt;
  }

  /// Finds how the promising function uses a pointer, given its constant
  /// arguments.
  void findUses(unsigned Side) {
    const Channel &Through = Made.Channels[Index[Side]];
    const Symbol &Pointer = *Through.Declaration;
    Body = Through.Own ? BodyOf(*Made.Maker) : nullptr;
    if (!Body) {
      IsUsed[Side] = !Pointer.is(Symbol::Unused);
      IsWritten[Side] = !Pointer.is(Symbol::ReadOnly) &&
                        (Through.Own || Pointer.IsStored ||
                         !Uses(*functionOf(Made.Maker))
                              .onlyReadsThrough(*variableOf(&Pointer)));
      return;
    }
    const auto Fixed = [&](const Term *T) -> const Term * {
      for (const auto &[Own, Value] : Made.Sizes)
        if (Own == T && Value->is(Op::Const))
          return Value;
      for (const auto [Other, Value] : llvm::zip(Made.Channels, Made.Pointers))
        if (Other.Own == T && Value->isConst(0))
          return Value;
      // The function may test whether it got the same pointer twice.
      return IsSame && T == Made.Channels[Index[1]].Own
                 ? Made.Channels[Index[0]].Own
                 : nullptr;
    };
    Accesses[Side] = accessesThrough(*Body, Through.Own);
    Terms::Memo Done;
    llvm::erase_if(Accesses[Side], [&](const Event *E) {
      return Pool.substitute(conjunction(Pool, E->Path), Fixed, Done)
          ->isConst(0);
    });
    IsUsed[Side] = !Accesses[Side].empty();
    IsWritten[Side] =
        llvm::any_of(Accesses[Side], [](const Event *E) { return writes(*E); });
    IsSingle[Side] = llvm::all_of(Accesses[Side], [&](const Event *E) {
      const Origin At = originOf(E->Value, Pool);
      return Pointer.is(Symbol::Reference) ||
             (E->isAccess() && At.Base == Through.Own &&
              At.Offset->is(Op::Const));
    });
  }

  /// Runs the promising function with small, rising or falling values for what
  /// the caller leaves unconstrained.
  Overlap tryWith(unsigned Sample, const Term *Distance,
                  const Pointers &Values) {
    int64_t Count = 0, Item = 0;
    llvm::DenseMap<const Term *, const Term *> Chosen;
    std::function<const Term *(const Term *)> Choose =
        [&](const Term *T) -> const Term * {
      if (!isLeaf(T))
        return nullptr;
      if (T->is(Op::Carried))
        return Pool.substitute(T->carry().Initial, Choose);
      if (isItem(T))
        return Pool.constant(Item);
      if (T->is(Op::Special))
        return Pool.constant(
            T->reg() < Register::BlockDimX || T->mentions(Term::Thread) ? 0
                                                                        : 32);
      if (!Chosen.contains(T))
        Chosen[T] = Pool.constant(
            Sample == 0   ? 2
            : Sample == 1 ? 16 + (8 * Count++)
                          : std::max<int64_t>(96 - (8 * Count++), 8));
      return Chosen[T];
    };
    const std::optional<int64_t> Bytes =
        Pool.substitute(Distance, Choose)->constant();
    if (!Bytes || *Bytes > MaxDistance || *Bytes < -MaxDistance)
      return Overlap::Incomplete;
    PointerPair Case{{Made.Channels[Index[0]].Own, Made.Channels[Index[1]].Own},
                     {Accesses[0], Accesses[1]},
                     *Bytes};
    Case.IsShared = !Values[0]->mentions(Term::Thread) &&
                    !Values[1]->mentions(Term::Thread);
    const int64_t Items =
        Case.IsShared && variesByItem(Made) &&
                Pool.substitute(Made.Condition, Choose)->isConst(1)
            ? 2
            : 1;
    for (; Item < Items &&
           (Item == 0 || Pool.substitute(Made.Condition, Choose)->isConst(1));
         ++Item) {
      auto &Sizes = Case.Calls.emplace_back();
      for (const auto &[Own, Value] : Made.Sizes)
        if (const std::optional<int64_t> Size =
                Pool.substitute(Value, Choose)->constant())
          Sizes[Own] = *Size;
    }
    return findOverlap(*Body, Case, Pool);
  }

  std::optional<Alias> compareOffsets(const Pointers &Values,
                                      bool IsConditional) {
    const Origin L = originOf(Values[0], Pool), R = originOf(Values[1], Pool);
    if (L.Base != R.Base)
      return std::nullopt;
    LinearForm Form;
    Form.add(R.Offset);
    Form.add(L.Offset, -1);
    IsSame = Form.isConstant() && Form.Constant == 0;
    findUses(0);
    findUses(1);
    if (!IsUsed[0] || !IsUsed[1] || (!IsWritten[0] && !IsWritten[1]))
      return std::nullopt;
    bool AlwaysRaces = false;
    const auto Found = [&](Alias::Kinds Kind) {
      return Alias{Kind,        Index[0],     Index[1], Index[!IsWritten[0]],
                   AlwaysRaces, IsConditional};
    };
    if (!Body)
      return IsSame && Values[0]->is(Op::Field) == Values[1]->is(Op::Field)
                 ? std::optional(Found(Alias::SamePointer))
                 : std::nullopt;
    const Term *Distance = Pool.constant(Form.Constant);
    for (const auto &[Part, Factor] : Form.Multiples)
      Distance = Pool.binary(Op::Add, Distance,
                             Pool.binary(Op::Mul, Part, Pool.constant(Factor)));
    // Whether the distance is computed from the call's sizes alone.
    const bool IsTied = llvm::all_of(leavesOf(Distance), [&](const Term *Leaf) {
      return llvm::any_of(Made.Sizes, [&](const auto &Size) {
        return leavesOf(Size.second).contains(Leaf);
      });
    });
    const Term *Array = Values[IsSingle[0]];
    const bool MayBeElement =
        IsSingle[0] != IsSingle[1] &&
        withoutSubscripts(Values[0]) == withoutSubscripts(Values[1]) &&
        (Array == withoutSubscripts(Array) || Array->B->isConst(0));
    bool IsEverDisjoint = false, AlwaysOverlaps = IsTied;
    for (unsigned Sample = 0;
         Sample < 3 && (IsSame || MayBeElement || AlwaysOverlaps); ++Sample) {
      const Overlap Result = tryWith(Sample, Distance, Values);
      // A race counts only if it occurs for all samples, as one may have
      // inconsistent sizes.
      AlwaysRaces =
          Result == Overlap::Racing && (Sample == 0 || IsSame || AlwaysRaces);
      for (unsigned Other = Sample + 1; IsSame && AlwaysRaces && Other < 3;
           ++Other)
        AlwaysRaces = tryWith(Other, Distance, Values) == Overlap::Racing;
      if (IsSame && Result != Overlap::Disjoint && Result != Overlap::Unused)
        return Found(Alias::SamePointer);
      if (!IsSame && MayBeElement &&
          (Result <= Overlap::Found ||
           (Result == Overlap::DataDependent && !IsTied)))
        return Found(Alias::ElementOfArray);
      IsEverDisjoint |= Result == Overlap::Disjoint;
      AlwaysOverlaps &= Result <= Overlap::Found;
    }
    if (IsSame && !IsEverDisjoint)
      return Found(Alias::SamePointer);
    if (AlwaysOverlaps)
      return Found(Alias::OverlappingSlices);
    return std::nullopt;
  }

  static constexpr int64_t MaxDistance = int64_t{1} << 38;

  const Promise &Made;
  const std::array<unsigned, 2> Index;
  Terms &Pool;
  Bodies BodyOf;
  const Trace *Body = nullptr;
  bool IsSame = false;
  std::array<std::vector<const Event *>, 2> Accesses;
  std::array<bool, 2> IsUsed = {}, IsWritten = {}, IsSingle = {};
};

} // namespace

std::vector<Alias> findAliases(const Promise &Made, Terms &Pool,
                               Bodies BodyOf) {
  std::vector<Alias> Result;
  const auto Promises = [&](unsigned I) {
    return Made.Channels[I].Declaration->is(Symbol::Restrict);
  };
  for (unsigned Second = 1; Second < Made.Channels.size(); ++Second)
    for (unsigned First = 0; First < Second; ++First) {
      if (!Promises(First) && !Promises(Second))
        continue;
      const std::optional<Alias> Found =
          Pair(Made, First, Second, Pool, BodyOf).find();
      bool IsNew = Found.has_value();
      for (const Promise *Inner = Made.Inner; IsNew && Inner;
           Inner = Inner->Inner)
        IsNew = !Pair(*Inner, First, Second, Pool, BodyOf).find();
      if (IsNew)
        Result.push_back(*Found);
    }
  return Result;
}

} // namespace cudatidy
