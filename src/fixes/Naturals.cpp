#include "fixes/Naturals.h"

#include "cuda/Spaces.h"
#include "ir/Term.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

static bool isNaturalTerm(const Term *Value, bool IsFactor) {
  bool Result = true;
  forEachTerm(Value, [&](const Term *T) {
    switch (T->Kind) {
    case Op::Const:
      Result &= T->value() >= 0 && T->value() <= INT32_MAX;
      return false;
    case Op::Special:
      return false;
    case Op::Input:
    case Op::Load:
    case Op::Part:
      Result &= IsFactor;
      return false;
    case Op::Mul:
      Result &= IsFactor || isNaturalTerm(T, /*IsFactor=*/true);
      return IsFactor;
    case Op::Add:
    case Op::Div:
    case Op::Rem:
    case Op::Shl:
    case Op::Shr:
    case Op::Min:
    case Op::Max:
    case Op::Carried:
      return true;
    default:
      return Result = false;
    }
  });
  return Result;
}

bool Naturals::isNaturalResult(const BinaryOperator &E, bool IsFactor) {
  const BinaryOperatorKind Kind =
      E.isCompoundAssignmentOp()
          ? BinaryOperator::getOpForCompoundAssignment(E.getOpcode())
          : E.getOpcode();
  const Expr &Left = *E.getLHS(), &Right = *E.getRHS();
  switch (Kind) {
  case BO_Add:
  case BO_Or:
  case BO_Xor:
    return isNatural(Left, IsFactor) && isNatural(Right, IsFactor);
  case BO_Mul:
    return isNatural(Left, true) && isNatural(Right, true);
  case BO_Div:
  case BO_Rem:
  case BO_Shl:
  case BO_Shr:
    return isNatural(Left, IsFactor) && isNatural(Right, true);
  case BO_And:
    return isNatural(Left, IsFactor) || isNatural(Right, false);
  case BO_Assign:
    return isNatural(Right, IsFactor);
  default:
    return false;
  }
}

bool Naturals::staysNatural(const DeclRefExpr &Use, bool IsFactor) {
  if (Text.own().verdict(Use, ConstTarget::Variable) == Uses::Reads)
    return true;
  const Stmt *Change = Text.own().parent(Use);
  if (const auto *Step = dyn_cast_or_null<UnaryOperator>(Change))
    return Step->isIncrementOp();
  const auto *Assignment = dyn_cast_or_null<BinaryOperator>(Change);
  return Assignment && Assignment->isAssignmentOp() &&
         isNaturalResult(*Assignment, IsFactor);
}

bool Naturals::isNaturalVariable(const VarDecl &Variable, bool IsFactor) {
  if (!Variable.isLocalVarDeclOrParm())
    return IsFactor;
  // By induction, `i += stride` may take `i` to be natural.
  const Question Asked(&Variable, IsFactor);
  if (const auto [It, IsNew] = Known.try_emplace(Asked, true); !IsNew)
    return It->second;
  const size_t Mark = Tentative.size();
  Tentative.push_back(Asked);
  bool Result =
      !Variable.getType()->isReferenceType() && !Text.hasUnseenUse(Variable);
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(&Variable)) {
    const SmallVector<const Term *> Values = Given(*Parameter);
    Result &= (IsFactor || !Values.empty()) &&
              llvm::all_of(Values, [&](const Term *Each) {
                return isNaturalTerm(Each, IsFactor);
              });
  } else {
    Result = Result && Variable.getInit() &&
             !hasConditionals(Variable.getSourceRange(), Context) &&
             isNatural(*Variable.getInit(), IsFactor);
  }
  Result = Result && (Text.couldBeConst(Variable, ConstTarget::Variable) ||
                      llvm::all_of(Text.own().references(Variable),
                                   [&](const DeclRefExpr *Use) {
                                     return staysNatural(*Use, IsFactor);
                                   }));
  while (!Result && Tentative.size() > Mark)
    Known.erase(Tentative.pop_back_val());
  return Known[Asked] = Result;
}

bool Naturals::isNatural(const Expr &Written, bool IsFactor) {
  const Expr *E = Written.IgnoreParenImpCasts();
  if (const auto *Property = dyn_cast<PseudoObjectExpr>(E))
    E = Property->getSyntacticForm(); // Clang's own threadIdx.x
  if (isa<MSPropertyRefExpr>(E))
    return true;
  if (E->isTypeDependent() ||
      !E->getType()->isIntegralOrUnscopedEnumerationType())
    return false;
  if (Expr::EvalResult Value;
      !E->isValueDependent() && E->EvaluateAsInt(Value, Context))
    return Value.Val.getInt().isNonNegative() &&
           Value.Val.getInt().ule(INT32_MAX);
  if (E->getType()->isUnsignedIntegerType() &&
      Context.isPromotableIntegerType(E->getType()))
    return true;
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return isNaturalResult(*Binary, IsFactor);
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(E))
    return isNatural(*Cast->getSubExpr(), IsFactor);
  if (const auto *Choice = dyn_cast<ConditionalOperator>(E))
    return isNatural(*Choice->getTrueExpr(), IsFactor) &&
           isNatural(*Choice->getFalseExpr(), IsFactor);
  // A field or an element is an input if the object around it is one.
  bool IsPart = false;
  for (;; IsPart = true) {
    if (const auto *Member = dyn_cast<MemberExpr>(E))
      E = Member->getBase()->IgnoreParenImpCasts();
    else if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
      E = Element->getBase()->IgnoreParenImpCasts();
    else
      break;
  }
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  if (!Name)
    return false;
  const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
  if (!Variable) // A template's parameter.
    return IsFactor && isa<NonTypeTemplateParmDecl>(Name->getDecl());
  if (builtinVariable(*Variable))
    return true;
  if (!IsPart)
    return isNaturalVariable(*Variable, IsFactor);
  return IsFactor && !Variable->isLocalVarDecl() &&
         (!isa<ParmVarDecl>(Variable) ||
          Text.couldBeConst(*Variable, Variable->getType()->isPointerType()
                                           ? ConstTarget::Pointee
                                           : ConstTarget::Variable));
}

} // namespace cudatidy
