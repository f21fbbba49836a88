#include "analysis/host/HostOverflows.h"

#include "analysis/WideProducts.h"
#include "values/Origin.h"
#include "values/Range.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

/// Whether the tests on a path keep a value in 32 bits.
static bool isKeptSmall(const Term *Value, const Guard *Path, Terms &Pool) {
  Ranges Plain({}), Tested({});
  Tested.assumeInsideLoops();
  for (; Path; Path = Path->Outer)
    for (const Term *Each : conjunctsOf(Path->Condition, Pool))
      Tested.assume(Each, Plain);
  SmallVector<const Term *> Factors = factorsOf(Value);
  double Most = 1;
  for (const Term *Each : Factors)
    Most *= static_cast<double>(Tested.of(Each).High);
  return Tested.of(Value).High <= UINT32_MAX || Most <= INT32_MAX;
}

namespace {

class OverflowFinder {
public:
  OverflowFinder(const Trace &Host, Program &Unit) : Host(Host), Unit(Unit) {}

  std::vector<HostOverflow> run() {
    for (const Event &E : Host.Events) {
      if (E.Kind == Event::Product && E.Bytes == 4)
        Products[E.Value] = &E;
      else if (E.Kind == Event::Widened || E.Kind == Event::Narrowed ||
               E.Kind == Event::Indexed)
        Steps.emplace_back(&E, productIn(E.Value));
      else if (E.Start)
        for (const Term *Each : E.Start->Arguments)
          checkArgument(Each, E);
      else if (E.Asks)
        checkCall(E);
    }
    return std::move(All);
  }

private:
  /// The last 32-bit product of two variables that a sum has; else null.
  const Event *productIn(const Term *Sum) const {
    const Event *Found = nullptr;
    forEachTerm(Sum, [&](const Term *T) {
      Found = Found || factorsOf(T).size() < 2 ? Found : Products.lookup(T);
      return T->is(Op::Add) || T->is(Op::Sub);
    });
    return Found;
  }

  void check(HostOverflow::Kinds Kind, Event::Kinds Step, const Term *Root,
             const Event &Use) {
    llvm::DenseSet<const Term *> Parts;
    forEachTerm(Steps.empty() ? nullptr : Root, [&](const Term *T) {
      Parts.insert(Step != Event::Indexed ? T
                   : T->is(Op::Offset)    ? T->B
                                          : nullptr);
      return !T->is(Op::Allocation) && !T->is(Op::Load) && !T->is(Op::Opaque) &&
             !T->is(Op::Storage);
    });
    for (const auto &[Each, Product] : Steps) {
      if (Each->Kind != Step || !Parts.contains(Each->Value) ||
          isKeptSmall(Each->Value, Use.Path, Unit.terms()))
        continue;
      if (Step == Event::Narrowed
              ? isa<ImplicitCastExpr>(stmtOf(Each->Site)) &&
                    !cast<ImplicitCastExpr>(stmtOf(Each->Site))
                         ->isPartOfExplicitCast()
              : Product != nullptr)
        All.push_back(
            {Kind, Each, &Use, Step == Event::Narrowed ? nullptr : Product,
             Product ? wideTwinOf(*Product->Value, Host, Unit) : nullptr});
    }
  }

  void checkArgument(const Term *Value, const Event &Use) {
    if (Value->isDerived() || Value->is(Op::Carried))
      return check(HostOverflow::Slice, Event::Indexed, Value, Use);
    if (!Value->is(Op::With) && !Value->is(Op::Overwritten) &&
        !Value->is(Op::AfterLoop))
      return;
    check(HostOverflow::Slice, Event::Indexed, Value, Use);
    check(HostOverflow::Entry, Event::Widened, Value, Use);
    check(HostOverflow::CutEntry, Event::Narrowed, Value, Use);
  }

  void checkCall(const Event &Use) {
    const HostCall &Call = *Use.Asks;
    if (Call.Kind > HostCall::Fill ||
        (Call.Kind == HostCall::Allocate && isPageable(Call.Memory)))
      return;
    check(HostOverflow::Size, Event::Widened, Call.Bytes, Use);
    for (const Term *Pointer : {Call.To, Call.From})
      check(HostOverflow::Slice, Event::Indexed, Pointer, Use);
  }

  const Trace &Host;
  Program &Unit;
  llvm::DenseMap<const Term *, const Event *> Products;
  /// Each widening, truncation and subscript so far, with its product.
  std::vector<std::pair<const Event *, const Event *>> Steps;
  std::vector<HostOverflow> All;
};

} // namespace

std::vector<HostOverflow> findHostOverflows(const Trace &Host, Program &Unit) {
  return OverflowFinder(Host, Unit).run();
}

} // namespace cudatidy
