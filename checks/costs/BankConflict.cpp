#include "Evidence.h"
#include "costs/Explanation.h"
#include "source/Text.h"
#include "source/Uses.h"
#include "values/Origin.h"
#include "values/Range.h"

namespace cudatidy {
namespace {

/// Whether an element is read or written as a value. A reference to it, or its
/// address, could reach its neighbours.
bool isUsedAsValue(const Expr &Element, const Uses &In) {
  const Stmt *Parent = In.parent(Element);
  const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Parent);
  const auto *Member = dyn_cast_or_null<MemberExpr>(Parent);
  if (Cast && Cast->getCastKind() == CK_LValueToRValue)
    return true;
  if ((Cast && Cast->getCastKind() == CK_NoOp) || Member)
    return isUsedAsValue(*cast<Expr>(Parent), In);
  if (const auto *Unary = dyn_cast_or_null<UnaryOperator>(Parent))
    return Unary->isIncrementDecrementOp();
  if (const auto *Binary = dyn_cast_or_null<BinaryOperator>(Parent))
    return Binary->isAssignmentOp();
  // Those of float4 or __half.
  const auto *Made = dyn_cast_or_null<CXXConstructExpr>(Parent);
  const FunctionDecl *Callee =
      Made ? Made->getConstructor()
      : isa_and_nonnull<CXXOperatorCallExpr, CXXMemberCallExpr>(Parent)
          ? cast<CallExpr>(Parent)->getDirectCallee()
          : nullptr;
  return Callee && (Callee->isTrivial() || isLibrary(*Callee)) &&
         Callee->getOverloadedOperator() != OO_Amp;
}

/// Whether each use names one element, so that nothing relies on the layout.
bool isOnlySubscripted(const VarDecl &Array, const FunctionDecl &Function) {
  const Uses In(Function);
  return !hasConditionals(Function.getSourceRange(), Array.getASTContext()) &&
         llvm::all_of(In.references(Array), [&](const Expr *Use) {
           while (Use->getType()->isArrayType()) {
             const Stmt *Decay = In.parent(*Use);
             Use = isa_and_nonnull<ImplicitCastExpr>(Decay)
                       ? dyn_cast_or_null<ArraySubscriptExpr>(In.parent(*Decay))
                       : nullptr;
             if (!Use)
               return false;
           }
           return isUsedAsValue(*Use, In);
         });
}

/// Whether every column index is known to lie within its row. `t[0][i]` may run
/// through all rows.
bool staysInRows(const Term *Array, int64_t Columns, const KernelCosts &All) {
  Ranges Plain(All.Block);
  return llvm::all_of(All.Kernel->Events, [&](const Event &E) {
    if (!E.isAccess() || baseOf(E.Value) != Array)
      return true;
    const Term *Element = E.Value;
    while (Element->is(Op::Field))
      Element = Element->A;
    Ranges Guarded(All.Block);
    Guarded.assumeInsideLoops();
    for (const Guard *G = E.Path; G; G = G->Outer)
      Guarded.assume(G->Condition, Plain);
    return Element->is(Op::Element) && Element->A->is(Op::Element) &&
           Range{0, Columns - 1}.contains(Guarded.of(Element->B));
  });
}

/// The static shared memory of a kernel, as far as it is accessed.
int64_t sharedBytesOf(const Trace &Kernel, const ASTContext &Context) {
  llvm::SmallPtrSet<const Symbol *, 8> Seen;
  int64_t Bytes = 0;
  for (const Event &E : Kernel.Events)
    if (const Symbol *Array =
            E.Value && pointsToShared(E.Value) ? variableAt(E.Value) : nullptr;
        Array && Seen.insert(Array).second)
      // What a launch adds to it is not known here.
      Bytes += Array->IsExtern
                   ? INT32_MAX
                   : Context.getTypeSizeInChars(variableOf(Array)->getType())
                         .getQuantity();
  return Bytes;
}

class BankConflict : public CostCheck {
public:
  using CostCheck::CostCheck;

private:
  const unsigned Factor = std::max(option("Factor", 4U), 2U);

  void offerPadding(const AccessCost &Cost, const KernelCosts &All,
                    Program &Unit) {
    constexpr int64_t SharedLimit = 49152;
    const ASTContext &Context = Unit.context();
    const Symbol *Named = variableAt(Cost.At->Value);
    const auto *Array = cast_or_null<VarDecl>(namedOf(Named));
    const auto *Owner =
        Array ? dyn_cast<FunctionDecl>(Array->getDeclContext()) : nullptr;
    if (!Owner || !isKernel(*Owner) ||
        Unit.index().instances(writtenForm(*Owner)).size() != 1 ||
        !isOnlySubscripted(*Array, *Owner))
      return;
    ConstantArrayTypeLoc Row;
    unsigned Rank = 0;
    for (TypeLoc Type =
             Array->getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
         const auto Next = Type.getAsAdjusted<ConstantArrayTypeLoc>();
         Type = Next.getElementLoc().getUnqualifiedLoc(), ++Rank)
      Row = Next;
    if (Rank < 2 || !isWritten(Row.getBracketsRange()) ||
        Row.getElementLoc().getType()->isArrayType())
      return;
    const Expr *Size = Row.getSizeExpr()->IgnoreImplicit();
    const auto *Binary = dyn_cast<BinaryOperator>(Size);
    const int64_t Columns = Row.getTypePtr()->getSize().getSExtValue(),
                  Element =
                      Context.getTypeSizeInChars(Row.getElementLoc().getType())
                          .getQuantity();
    const unsigned Extra = Columns > 0 && Element > 0
                               ? paddingFor(Cost, All, Element, Columns)
                               : 0;
    if (Extra && staysInRows(baseOf(Cost.At->Value), Columns, All) &&
        !isa<ConditionalOperator>(Size) &&
        (!Binary || Binary->isAdditiveOp() || Binary->isMultiplicativeOp()) &&
        sharedBytesOf(*All.Kernel, Context) +
                (Context.getTypeSizeInChars(Array->getType()).getQuantity() /
                 Columns * Extra) <=
            SharedLimit)
      note(Row.getRBracketLoc(),
           "pad each row with " + Twine(Extra) +
               (Extra == 1 ? " element" : " elements"),
           {FixItHint::CreateInsertion(Row.getRBracketLoc(),
                                       " + " + std::to_string(Extra))});
  }

  void examine(const AccessCost &Cost, const KernelCosts &All,
               Program &Unit) override {
    if (Cost.IsShared && Cost.factor() >= Factor &&
        warnAbout(Cost, All,
                  Twine(Cost.factor()) + "-way bank conflict: a warp " +
                      verb(*Cost.At) + " " +
                      nameOfMemory(Cost.At->Value, "shared memory") + " in " +
                      Twine(Cost.WorstUnits) + " wavefronts where " +
                      Twine(Cost.WorstLeast) +
                      " would do; pad its rows, or swizzle the index") &&
        Padded.insert(baseOf(Cost.At->Value)).second)
      offerPadding(Cost, All, Unit);
  }

  llvm::DenseSet<const Term *> Padded;
};

} // namespace

DEFINE_CHECK(BankConflict)

} // namespace cudatidy
