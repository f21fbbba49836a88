#include "analysis/WideProducts.h"

#include "ir/Spell.h"
#include "values/Items.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

SmallVector<const Term *> factorsOf(const Term *Product) {
  constexpr size_t MaxFactors = 16;
  SmallVector<const Term *> All, Work = {Product};
  while (!Work.empty() && All.size() < MaxFactors)
    if (const Term *T = Work.pop_back_val(); T->is(Op::Mul))
      Work.append({T->B, T->A});
    else if (!T->is(Op::Const))
      All.push_back(T);
  return All;
}

/// A name that is equal for factors of like magnitude: `row + 1` and `row`, or
/// two entries of one table. A factor without a name matches no other.
static std::string nameOfFactor(const Term *T) {
  while (T->is(Op::Cast) || (T->is(Op::Add) && T->B->is(Op::Const)))
    T = T->A;
  if (T->is(Op::Load) && !isInput(*T) && isInput(*baseOf(T->A)))
    return nameOfFactor(baseOf(T->A)) + "[]";
  if (T->mentions(Term::Block) && !T->is(Op::Load) && blockAxesIn(T) == 1 &&
      !anyOperand(T, [](const Term *Each) {
        return Each->is(Op::Rem) || Each->is(Op::BitAnd);
      }))
    return T->mentions(Term::Thread) ? "the thread" : "the block";
  return spell(T).value_or(std::to_string(reinterpret_cast<uintptr_t>(T)));
}

static std::multiset<std::string> namesOfFactors(const Term &Product) {
  std::multiset<std::string> Names;
  for (const Term *Each : factorsOf(&Product))
    Names.insert(nameOfFactor(Each));
  return Names;
}

/// How many variables a product multiplies in its own type.
static size_t operandsOf(const Expr &E, const ASTContext &Context) {
  const auto *Product = dyn_cast<BinaryOperator>(E.IgnoreParens());
  return Product && Product->getOpcode() == BO_Mul
             ? operandsOf(*Product->getLHS(), Context) +
                   operandsOf(*Product->getRHS(), Context)
             : !E.isEvaluatable(Context);
}

/// Whether all factors are multiplied in 64 bits, although the sizes among them
/// are 32-bit. If a size is a `size_t`, the wide product is no evidence.
static bool isWideOnPurpose(const Event &E, const ASTContext &Context) {
  const auto *Site = dyn_cast<Expr>(stmtOf(E.Site));
  if (!Site || Site->isInstantiationDependent())
    return false;
  const SmallVector<const Term *> Factors = factorsOf(E.Value);
  size_t Narrow = 0, Wide = 0;
  for (const Term *Each : Factors)
    if (const Symbol *Named = isInput(*Each) ? declarationOf(*Each) : nullptr)
      ++(Named->Type.Bits == 32 ? Narrow : Wide);
  return Factors.size() > 1 && Narrow > 0 && Wide == 0 &&
         operandsOf(*Site, Context) >= Factors.size();
}

/// The products that are wide on purpose. Only whole ones count:
/// `(size_t)a * b * c` does not say that `a * b` is large.
static std::vector<const Event *> wideProductsIn(const Trace &Code,
                                                 const ASTContext &Context) {
  std::vector<const Event *> All;
  const Event *Last = nullptr;
  for (const Event &E : Code.Events) {
    if (E.Kind != Event::Product || E.Bytes != 8 || !E.Value->is(Op::Mul) ||
        E.Value->B->is(Op::Const))
      continue;
    if (Last && factorsOf(E.Value->A) == factorsOf(Last->Value) &&
        beginOf(E.Site) == beginOf(Last->Site))
      All.pop_back();
    if ((Last = isWideOnPurpose(E, Context) ? &E : nullptr))
      All.push_back(Last);
  }
  return All;
}

namespace {
struct WideProducts {
  /// Of device code, and of host code.
  std::array<
      std::optional<std::map<std::multiset<std::string>, const Symbol *>>, 2>
      Sites;
};
} // namespace

const Symbol *wideTwinOf(const Term &Product, const Trace &In, Program &Unit) {
  const bool IsOfHost = In.Detail == Trace::HostState;
  std::optional<WideProducts> &Kept = Unit.kept<WideProducts>();
  auto &Sites = (Kept ? *Kept : Kept.emplace()).Sites[IsOfHost];
  if (!Sites) {
    Sites.emplace();
    for (const Trace *Code :
         IsOfHost ? Unit.hostTraces() : Unit.deviceTraces(Outline::ThreadState))
      for (const Event *Each : wideProductsIn(*Code, Unit.context()))
        Sites->try_emplace(namesOfFactors(*Each->Value), Each->Site);
  }
  const std::multiset<std::string> Own = namesOfFactors(Product);
  for (const auto &[Names, Site] : *Sites) {
    SmallVector<std::string> Common;
    std::set_intersection(Own.begin(), Own.end(), Names.begin(), Names.end(),
                          std::back_inserter(Common));
    if (Names.size() == Own.size() && Common.size() > 1 &&
        Common.size() + IsOfHost >= Own.size())
      return Site;
  }
  return nullptr;
}

} // namespace cudatidy
