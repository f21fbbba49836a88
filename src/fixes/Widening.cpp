#include "fixes/Widening.h"

#include "cuda/Collectives.h"
#include "ir/Term.h"
#include "source/Text.h"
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

/// Whether a sum has a part that is taken away, and so may pass below zero.
static bool subtracts(const Term *Value) {
  bool Result = false;
  forEachTerm(Value, [&](const Term *T) {
    Result |= T->is(Op::Sub) ||
              (T->is(Op::Const) && (T->value() < 0 || T->value() > INT32_MAX));
    return T->is(Op::Add) || T->is(Op::Mul) || T->is(Op::Select);
  });
  return Result;
}

/// Whether an operand that stays 32 bits wide may stand for a negative number,
/// which only a 32-bit sum turns back into one.
static bool mayHaveWrapped(const Expr &Operand, bool SumSubtracts,
                           const ASTContext &Context) {
  const Expr &E = *Operand.IgnoreParenImpCasts();
  if (!E.getType()->isUnsignedIntegerType())
    return false;
  if (Expr::EvalResult Known;
      !E.isValueDependent() && E.EvaluateAsInt(Known, Context))
    return Known.Val.getInt().ugt(INT32_MAX);
  const auto *Binary = dyn_cast<BinaryOperator>(&E);
  if (!Binary) {
    const auto *Member = dyn_cast<MemberExpr>(&E);
    const auto *Name =
        Member ? dyn_cast<DeclRefExpr>(Member->getBase()) : nullptr;
    return isa<UnaryOperator>(E) ||
           (SumSubtracts && !(Name && builtinVariable(*Name->getDecl())));
  }
  if (Binary->getOpcode() != BO_Add && Binary->getOpcode() != BO_Shl)
    return Binary->getOpcode() == BO_Sub;
  return llvm::any_of(Binary->children(), [&](const Stmt *Child) {
    const Expr &Side = *cast<Expr>(Child)->IgnoreParenImpCasts();
    Expr::EvalResult Known;
    const bool IsNatural = !Side.isValueDependent() &&
                           Side.EvaluateAsInt(Known, Context) &&
                           Known.Val.getInt().isNonNegative();
    return Side.getType()->isSignedIntegerType()
               ? !IsNatural
               : mayHaveWrapped(Side, SumSubtracts, Context);
  });
}

/// A large odd factor makes a hash, whose point is that it wraps.
static bool isHashFactor(const Expr &E, const ASTContext &Context) {
  Expr::EvalResult Known;
  return !E.isValueDependent() && E.EvaluateAsInt(Known, Context) &&
         Known.Val.getInt().getActiveBits() > 16 && Known.Val.getInt()[0];
}

static bool reliesOnWrap(const Expr &E, bool SumSubtracts,
                         const ASTContext &Context) {
  if (writtenProducts(E).empty())
    return mayHaveWrapped(E, SumSubtracts, Context);
  const auto *Binary = cast<BinaryOperator>(E.IgnoreParenImpCasts());
  return llvm::any_of(Binary->children(), [&](const Stmt *Child) {
    const Expr &Side = *cast<Expr>(Child);
    return (Binary->getOpcode() == BO_Mul && isHashFactor(Side, Context)) ||
           reliesOnWrap(Side, SumSubtracts, Context);
  });
}

Fix widen(const Expr &Offset, const Term *Value, QualType Result,
          const ASTContext &Context) {
  const bool IsSigned = Result->isSignedIntegerType();
  // `long i = row * n - 1` is never negative while the sum is unsigned.
  const bool GainsSign = IsSigned && Offset.getType()->isUnsignedIntegerType();
  Fix Edits;
  if ((GainsSign && subtracts(Value)) ||
      reliesOnWrap(Offset, subtracts(Value), Context) ||
      !castOperands(Offset, IsSigned ? "long long" : "size_t", Edits, Context))
    return {};
  return Edits;
}

} // namespace cudatidy
