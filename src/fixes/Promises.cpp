#include "fixes/Promises.h"

#include "cuda/Spaces.h"
#include "source/Walk.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

static bool isNumber(QualType Type) {
  return Type->isArithmeticType() || Type->isEnumeralType();
}

/// A pointer that is only tested, as in `if (out)`, touches nothing. Nor does
/// the `n` of `job.n`, unless its address is taken.
bool RestrictScopes::leadsToMemory(const DeclRefExpr &Name) const {
  const ValueDecl &Named = *Name.getDecl();
  if (!isa<VarDecl, BindingDecl>(Named) || builtinVariable(Named) ||
      groupScope(Name.getType()))
    return false;
  const Expr *Value = &Name;
  while (const auto *Part =
             dyn_cast_or_null<MemberExpr>(Text.own().parent(*Value))) {
    if (Part->isArrow())
      break;
    Value = Part;
  }
  const auto *Variable = dyn_cast<VarDecl>(&Named);
  const bool IsOwn = Variable && !Variable->getType()->isReferenceType() &&
                     (Variable->hasLocalStorage() || Variable->isConstexpr() ||
                      Variable->getType().isConstQualified());
  const Stmt *Use = Text.own().parent(*Value);
  const auto *Unary = dyn_cast_or_null<UnaryOperator>(Use);
  if (!IsOwn || (Unary && Unary->getOpcode() == UO_AddrOf))
    return true;
  if (isNumber(Value->getType()))
    return false;
  const auto *Test = dyn_cast_or_null<CastExpr>(
      isa_and_nonnull<ImplicitCastExpr>(Use) ? Text.own().parent(*Use) : Use);
  return !Test || Test->getCastKind() != CK_PointerToBoolean;
}

RestrictScopes::Source RestrictScopes::sourceOf(const DeclRefExpr &Name) const {
  const Stmt *Parent = Text.own().parent(Name);
  StringRef Field;
  if (const auto *Part = dyn_cast_or_null<MemberExpr>(Parent);
      Part && !Part->isArrow() && isa<FieldDecl>(Part->getMemberDecl()) &&
      !Name.getType()->isUnionType())
    Field = nameOf(*Part->getMemberDecl());
  return {dyn_cast<VarDecl>(Name.getDecl()), Field};
}

RestrictScopes::RestrictScopes(const FunctionDecl &Function,
                               const WrittenUses &Text)
    : Text(Text), HasDroppedCode(hasConditionals(Function.getSourceRange(),
                                                 Function.getASTContext())) {
  forEach<Expr>(Function.getBody(), [&](const Expr &E) {
    const auto *Name = dyn_cast<DeclRefExpr>(&E);
    const auto *Call = dyn_cast<CallExpr>(&E);
    const auto *Made = dyn_cast<CXXConstructExpr>(&E);
    const FunctionDecl *Callee = Call   ? Call->getDirectCallee()
                                 : Made ? Made->getConstructor()
                                        : nullptr;
    if (Name && leadsToMemory(*Name))
      Accesses.push_back({Name, sourceOf(*Name)});
    else if (isa<CXXThisExpr>(E) ||
             (isa<ExplicitCastExpr>(E) && E.getType()->isPointerType() &&
              isNumber(cast<CastExpr>(E).getSubExpr()->getType())) ||
             ((Call || Made) &&
              !(Callee && (isLibrary(*Callee) || Callee->isTrivial()))))
      Accesses.push_back({&E, {}});
  });
}

/// Follows `q = row; row = data + i;` back to `data`. Derivation gets the names
/// on that way. Returns false unless it ends in parameters and local arrays.
bool RestrictScopes::addSources(
    const VarDecl &Local, SmallVectorImpl<Source> &Sources,
    llvm::DenseSet<const Expr *> &Derivation) const {
  bool IsKnown = Local.getInit() != nullptr;
  walk(Local.getInit(), [&](const Stmt &S) {
    const auto *E = dyn_cast<Expr>(&S);
    const auto *Name = dyn_cast<DeclRefExpr>(&S);
    if (const auto *Cast = dyn_cast<CastExpr>(&S))
      IsKnown &= Cast->getCastKind() != CK_IntegralToPointer;
    if (!E || (isNumber(E->getType()) && E->isPRValue()))
      return false;
    const auto *Member = dyn_cast<MemberExpr>(E);
    const auto *Unary = dyn_cast<UnaryOperator>(E);
    // A pointer that is loaded or returned may be any other one.
    IsKnown &= !isa<CallExpr, CXXThisExpr>(E) &&
               !(E->getType()->isPointerType() &&
                 (isa<ArraySubscriptExpr>(E) || (Member && Member->isArrow()) ||
                  (Unary && Unary->getOpcode() == UO_Deref)));
    if (!Name || !leadsToMemory(*Name) || !Derivation.insert(Name).second)
      return IsKnown;
    const VarDecl *From = Sources.emplace_back(sourceOf(*Name)).first;
    IsKnown =
        IsKnown && From && From->isLocalVarDeclOrParm() &&
        !From->hasExternalStorage() && !Text.hasUnseenUse(*From) &&
        (From->getType()->isArrayType() ||
         (Text.couldBeConst(*From, ConstTarget::Variable) &&
          (isa<ParmVarDecl>(From) || addSources(*From, Sources, Derivation))));
    return IsKnown;
  });
  return IsKnown;
}

WiderPromise RestrictScopes::atTop(const VarDecl &Local,
                                   const DeclStmt &Declaration) const {
  SmallVector<Source> Sources;
  llvm::DenseSet<const Expr *> Derivation;
  if (!addSources(Local, Sources, Derivation))
    return WiderPromise::MayBreak;
  const Uses &In = Text.own();
  const Stmt *Scope = In.parent(Declaration);
  // In a loop, the promise held within each iteration alone.
  for (const Stmt *S = Scope; S; S = In.parent(*S))
    if (isLoop(*S))
      Scope = nullptr;
  WiderPromise Result =
      HasDroppedCode ? WiderPromise::UpToCallers : WiderPromise::Holds;
  for (const Access &Other : Accesses) {
    const auto [Variable, Field] = Other.Through;
    if (Variable == &Local || Derivation.contains(Other.At) ||
        (Scope && In.contains(Scope, Other.At)))
      continue;
    if (llvm::any_of(Sources, [&](const Source &Own) {
          return Own.first == Other.Through.first &&
                 (Own.second.empty() || Other.Through.second.empty() ||
                  Own.second == Other.Through.second);
        }))
      return WiderPromise::MayBreak;
    // A restrict parameter has promised to be apart, and a local array is.
    const bool IsApart =
        Variable &&
        (isa<ParmVarDecl>(Variable)
             ? isRestrict(Variable->getType())
             : Variable->isLocalVarDecl() && !Variable->hasExternalStorage() &&
                   Variable->getType()->isArrayType() &&
                   isNumber(QualType(
                       Variable->getType()->getBaseElementTypeUnsafe(), 0)));
    if (!IsApart)
      Result = WiderPromise::UpToCallers;
  }
  return Result;
}

} // namespace cudatidy
