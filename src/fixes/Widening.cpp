#include "fixes/Widening.h"

#include "source/Text.h"
#include "source/Walk.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

SmallVector<const BinaryOperator *> writtenProducts(const Expr &E) {
  const auto *Binary = dyn_cast<BinaryOperator>(E.IgnoreParenImpCasts());
  if (!Binary || !Binary->isAdditiveOp())
    return Binary && Binary->getOpcode() == BO_Mul
               ? SmallVector<const BinaryOperator *>{Binary}
               : SmallVector<const BinaryOperator *>();
  auto Result = writtenProducts(*Binary->getLHS());
  llvm::append_range(Result, writtenProducts(*Binary->getRHS()));
  return Result;
}

static bool castOperands(const Expr &E, StringRef Type, Fix &Edits,
                         const ASTContext &Context) {
  for (const BinaryOperator *Product : writtenProducts(E)) {
    const size_t Before = Edits.size();
    const Expr &First = *Product->getLHS();
    if (!castOperands(First, Type, Edits, Context) ||
        !castOperands(*Product->getRHS(), Type, Edits, Context))
      return false;
    if (Edits.size() > Before)
      continue;
    if (!isWritten(First.getSourceRange()))
      return false;
    Edits.push_back(FixItHint::CreateInsertion(
        First.getBeginLoc(), ("static_cast<" + Type + ">(").str()));
    Edits.push_back(FixItHint::CreateInsertion(
        afterToken(First.getEndLoc(), Context), ")"));
  }
  return true;
}

/// A large odd factor makes a hash, whose point is that it wraps.
static bool isHash(const Expr &Offset, const ASTContext &Context) {
  return llvm::any_of(writtenProducts(Offset), [&](const Expr *Product) {
    return llvm::any_of(Product->children(), [&](const Stmt *Child) {
      const Expr &Factor = *cast<Expr>(Child);
      Expr::EvalResult Known;
      return !Factor.isValueDependent() && Factor.EvaluateAsInt(Known, Context)
                 ? Known.Val.getInt().abs().getActiveBits() > 16 &&
                       Known.Val.getInt()[0]
                 : isHash(Factor, Context);
    });
  });
}

Widener::Widener(const FunctionDecl &Written, Index &Functions,
                 Naturals::Arguments Given)
    : Context(Written.getASTContext()), Text(Written, Functions),
      Signs(Text, Context, std::move(Given)) {
  forEach<BinaryOperator>(Written.getBody(), [&](const BinaryOperator &Each) {
    Operations[Each.getOperatorLoc()] = &Each;
  });
}

/// A signed operand keeps its value in a wider sum. An unsigned one does too,
/// and so must not have wrapped.
bool Widener::hasPlainOperands(const Expr &E, bool IsFactor) {
  if (writtenProducts(E).empty()) {
    const QualType Type = E.IgnoreUnlessSpelledInSource()->getType();
    return Type->isIntegralOrUnscopedEnumerationType() &&
           (Type->isSignedIntegerOrEnumerationType() ||
            Signs.isNatural(E, IsFactor));
  }
  const auto *Binary = cast<BinaryOperator>(E.IgnoreParenImpCasts());
  return llvm::all_of(Binary->children(), [&](const Stmt *Side) {
    return hasPlainOperands(*cast<Expr>(Side), Binary->getOpcode() == BO_Mul);
  });
}

/// In a template, `row * n < limit` or `cells[row * n]` may call an overload,
/// or compare with another sign, in some instance.
bool Widener::hasPlainUse(const Expr &Offset) const {
  const auto *Use = dyn_cast_or_null<Expr>(Text.own().parent(Offset));
  if (!Use || !Use->isTypeDependent())
    return true;
  const auto *Sum = dyn_cast<BinaryOperator>(Use);
  if (!isa<ArraySubscriptExpr>(Use) &&
      !(Sum && (Sum->isAdditiveOp() || Sum->isCompoundAssignmentOp())))
    return false;
  const QualType Base = cast<Expr>(*Use->child_begin())->getType();
  return Base->isPointerType() || Base->isArrayType();
}

Fix Widener::widen(const Expr &Offset, QualType Widened) {
  const BinaryOperator *Sum = Operations.lookup(
      cast<BinaryOperator>(Offset.IgnoreParenImpCasts())->getOperatorLoc());
  if (!Sum || Sum->isTypeDependent() || isHash(Offset, Context) ||
      hasConditionals(Sum->getSourceRange(), Context) ||
      !hasPlainOperands(*Sum, /*IsFactor=*/false) || !hasPlainUse(*Sum))
    return {};
  // An unsigned sum below zero gives 2^32 less than that, and would give 2^64
  // less. No pointer has an element there, but a variable can hold the number.
  if (!Widened.isNull() && Sum->getType()->isUnsignedIntegerType() &&
      !Signs.isNatural(*Sum, /*IsFactor=*/false))
    return {};
  const QualType Result = Widened.isNull() ? Sum->getType() : Widened;
  Fix Edits;
  return castOperands(*Sum,
                      Result->isSignedIntegerType() ? "long long" : "size_t",
                      Edits, Context)
             ? Edits
             : Fix();
}

} // namespace cudatidy
