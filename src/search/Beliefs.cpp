#include "search/Beliefs.h"

namespace cudatidy {

/// The `n` of `item <= n`, which lets one thread too many pass; else null.
static const Term *inclusiveLimit(const Term *Condition, Terms &Pool) {
  const std::optional<ItemTest> Test =
      Condition->is(Op::Not) ? itemTestIn(Condition, Pool) : std::nullopt;
  return Test && Test->Shift == -1 ? Test->Limit : nullptr;
}

Beliefs::Beliefs(const Trace &Kernel, Terms &Pool) : Pool(Pool) {
  if (!Kernel.Function->is(Symbol::Kernel))
    return;
  for (const Event &E : Kernel.Events)
    if (E.isAccess() && E.Value->mentions(Term::Block) &&
        isInput(*baseOf(E.Value)))
      add(E);
  llvm::DenseSet<const Term *> Done;
  const auto Scan = [&](const Term *Root) {
    forEachTerm(Root, [&](const Term *T) {
      if ((!T->mentions(Term::Block) && !T->Loops) || !Done.insert(T).second)
        return false;
      if ((T->is(Op::Lt) || T->is(Op::Min)) &&
          T->mentions(Term::Inputs | Term::Memory) && !isScattered(T) &&
          !(T->is(Op::Lt) && inclusiveLimit(Pool.negate(T), Pool)))
        Compared |= blockAxesIn(T);
      return !T->is(Op::Load);
    });
  };
  Seen.clear();
  for (const Event &E :
       Suspects.empty() ? ArrayRef<Event>() : ArrayRef(Kernel.Events)) {
    for (const Guard *G = E.Path; G && Seen.insert(G).second; G = G->Outer)
      Scan(G->Condition);
    if (E.isAccess())
      llvm::for_each(std::array{E.Value, E.Stored}, Scan);
  }
}

void Beliefs::add(const Event &Access) {
  unsigned Tested = 0;
  std::array<const Term *, 3> Inclusive = {};
  for (const Guard *G = Access.Path; G; G = G->Outer) {
    if (!G->Condition->mentions(Term::Block))
      continue;
    const bool IsNew = Seen.insert(G).second;
    for (const Term *Each : conjunctsOf(G->Condition, Pool)) {
      const std::optional<ItemTest> Test = itemTestIn(Each, Pool);
      if (Test && inclusiveLimit(Each, Pool))
        Inclusive[Test->Of.Axis] = Test->Limit;
      else
        Tested |= blockAxesIn(Each);
      if (Test && IsNew && Test->Shift >= 0)
        Siblings.push_back({*Test, Each->is(Op::Not) ? Each->A : Each, G});
    }
  }
  for (const GridItem &Item : itemsIn(Access.Value, Pool))
    if (!(Tested >> Item.Axis & 1)) {
      Suspects.push_back({&Access, Item, Inclusive[Item.Axis]});
      Stored |= unsigned{Access.Kind != Event::Read} << Item.Axis;
    }
}

/// A test that guards another access to the same item, or null. That in
/// `padded[i] = i < n ? in[i] : 0` does not count: the store is meant for all
/// threads.
const Beliefs::Sibling *Beliefs::siblingOf(const Suspect &Unguarded) const {
  const auto Found = llvm::find_if(Siblings, [&](const Sibling &Each) {
    return !Each.Test.Of.Within.isConstant() &&
           Unguarded.Item.isLike(Each.Test.Of) &&
           !anyTerm(Unguarded.At->Stored,
                    [&](const Term *T) { return T == Each.Condition; });
  });
  return Found == Siblings.end() ? nullptr : &*Found;
}

/// The `n` of `kernel<<<blocksFor(n), 256>>>(p, n)`, where that function is not
/// seen; else null.
static const Term *countBehind(const LaunchContext &Context, unsigned Axis) {
  const Term *Blocks = Context.Grid[Axis], *Count = nullptr;
  Blocks = Blocks->is(Op::Part) ? Blocks->A : Blocks;
  for (const Term *Operands = Blocks->is(Op::Unknown) ? Blocks->A : nullptr;
       Operands && Operands->is(Op::Opaque); Operands = Operands->A)
    Count = Operands->B;
  return Count && !Count->is(Op::Const) &&
                 llvm::is_contained(Context.Arguments, Count)
             ? Count
             : nullptr;
}

std::vector<ItemBound> Beliefs::in(const LaunchContext &Context) const {
  InHostTerms Bound(Context, Pool);
  std::vector<ItemBound> All;
  for (const Suspect &Each : Suspects) {
    const GridItem &Item = Each.Item;
    const RoundedCount &Count = Context.Counts[Item.Axis];
    const Sibling *Other = siblingOf(Each);
    if (Bound.extentAround(Each.At->Value) ||
        (Each.Inclusive && Bound(Each.Inclusive) != Count.Items))
      continue;
    const auto Add = [&](const Term *Items, const Term *PerBlock,
                         bool IsOfGrid) {
      // In `blockIdx.x * pitch + threadIdx.x`, a block's items are not
      // consecutive with the next block's, so the count does not bound them.
      if (Item.PerBlock->mentions(Term::Inputs) &&
          Bound(Item.PerBlock) != PerBlock &&
          !Bound(Item.PerBlock)->is(Op::Const))
        return;
      const Term *Scaled = Pool.binary(Op::Mul, Items, Bound(Item.PerBlock));
      All.push_back(
          {Each.At, Item.number(Pool),
           Pool.binary(Op::Div,
                       Pool.binary(Op::Add,
                                   Pool.binary(Op::Add, Scaled, PerBlock),
                                   Pool.constant(-1)),
                       PerBlock),
           Items, PerBlock, Other ? Other->By : nullptr, IsOfGrid});
    };
    if (Count.Items && Count.Repeats == Bound(Item.Repeats)) {
      if (Other || !(Compared >> Item.Axis & 1))
        Add(Count.Items, Count.PerBlock, /*IsOfGrid=*/true);
    } else if (const Term *Given = Compared >> Item.Axis & 1
                                       ? nullptr
                                       : countBehind(Context, Item.Axis)) {
      Add(Given, Bound(Item.PerBlock), /*IsOfGrid=*/false);
    } else if (Other && !(Stored >> Item.Axis & 1)) {
      // Only for reads. In `if (i < m) a[i] = 0; b[i] = 0;`, the grid is
      // presumably sized for `b`.
      Add(Bound(Other->Test.Limit), Bound(Other->Test.Of.PerBlock),
          /*IsOfGrid=*/false);
    }
  }
  return All;
}

} // namespace cudatidy
