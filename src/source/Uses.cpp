#include "source/Uses.h"

#include "source/Walk.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/ParentMap.h"

namespace cudatidy {

/// How many locals a pointer is followed through.
constexpr unsigned MaxDepth = 8;

Uses::Uses(const FunctionDecl &Function, bool EditsCopies)
    : Parents(std::make_unique<ParentMap>(Function.getBody())),
      EditsCopies(EditsCopies) {
  const auto Collect = [&](const Stmt *Root) {
    forEach<DeclRefExpr>(Root, [&](const DeclRefExpr &Reference) {
      References[Reference.getDecl()].push_back(&Reference);
    });
  };
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
    for (const CXXCtorInitializer *Initializer : Constructor->inits()) {
      Parents->addStmt(Initializer->getInit());
      Collect(Initializer->getInit());
    }
  Collect(Function.getBody());
}

Uses::~Uses() = default;

ArrayRef<const DeclRefExpr *>
Uses::references(const ValueDecl &Variable) const {
  const auto Found = References.find(&Variable);
  return Found == References.end() ? ArrayRef<const DeclRefExpr *>()
                                   : ArrayRef(Found->second);
}

const Stmt *Uses::parent(const Stmt &Child) const {
  const Stmt *Result = Parents->getParent(&Child);
  while (isa_and_nonnull<ParenExpr, FullExpr>(Result))
    Result = Parents->getParent(Result);
  return Result;
}

bool Uses::contains(const Stmt *Outer, const Stmt *Inner) const {
  while (Inner && Inner != Outer)
    Inner = parent(*Inner);
  return Inner != nullptr;
}

static bool is(const Expr *Operand, const Expr &E) {
  return Operand && Operand->IgnoreParens() == &E;
}

/// Whether the node tests or discards its child.
static bool isPlainStatement(const Stmt *S) {
  return S && !isa<Expr, ReturnStmt, DeclStmt, AsmStmt, CXXForRangeStmt>(S);
}

static bool pointsToConst(QualType Type) {
  const QualType Pointee = Type->getPointeeType();
  return !Pointee.isNull() && Pointee.isConstQualified();
}

/// Whether a local is declared as `float *q = ...`, from one pointer alone.
static bool isPlainCopy(const VarDecl &Local) {
  const TypeSourceInfo *Info = Local.getTypeSourceInfo();
  const auto Pointer =
      Info ? Info->getTypeLoc().getUnqualifiedLoc().getAs<PointerTypeLoc>()
           : PointerTypeLoc();
  bool Chooses = false;
  forEach<AbstractConditionalOperator>(
      Local.getInit(), [&](const Expr &Choice) {
        Chooses |= !Choice.getType()->isArithmeticType();
      });
  return Pointer && Pointer.getStarLoc().isFileID() &&
         Local.getBeginLoc().isFileID() && Local.hasLocalStorage() &&
         !Local.getType()->getPointeeType()->isPointerType() && !Chooses;
}

Uses::Verdict Uses::ofInitializer(const Expr &E, const DeclStmt &In,
                                  ConstTarget Target, unsigned Depth) const {
  for (const Decl *D : In.decls()) {
    const auto *Local = dyn_cast<VarDecl>(D);
    if (!Local || !Local->getInit() ||
        Local->getInit()->IgnoreParens()->IgnoreImplicit() !=
            E.IgnoreImplicit())
      continue;
    const QualType Type = Local->getType();
    if (pointsToConst(Type) ||
        (Target == ConstTarget::Variable && !Type->isReferenceType()))
      return Reads;
    // A local declared with auto becomes const too, unless it shares the auto.
    const bool Follows = Type->getContainedAutoType()
                             ? !isa<DecompositionDecl>(Local)
                             : EditsCopies &&
                                   Examined->getType()->isPointerType() &&
                                   isPlainCopy(*Local);
    if (Follows && In.isSingleDecl() && Depth < MaxDepth &&
        Type->isReferenceType() == (Target == ConstTarget::Variable)) {
      Copies.push_back(Local);
      return worst(*Local, Target, Depth + 1);
    }
  }
  return NeedsMutable;
}

/// Whether a call takes any arguments and does nothing, as those do that mark
/// variables as used.
static bool isSink(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || !Callee->getPrimaryTemplate())
    return false;
  const FunctionDecl &Written = writtenForm(*Callee);
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Written.getBody());
  return Body && Body->body_empty() && Written.getNumParams() == 1 &&
         Written.getParamDecl(0)
             ->getType()
             .getNonPackExpansionType()
             .getNonReferenceType()
             ->isTemplateTypeParmType();
}

/// The uses that mean the same for an object and for a pointer to one.
std::optional<Uses::Verdict> Uses::ofAnyUse(const Expr &E,
                                            unsigned Depth) const {
  const Stmt *Parent = parent(E);
  if (!Parent)
    return NeedsMutable;
  // The body of a lambda uses the variable itself, except after `[q = p]`.
  if (const auto *Lambda = dyn_cast<LambdaExpr>(Parent)) {
    for (const auto [Capture, Value] :
         llvm::zip(Lambda->captures(), Lambda->capture_inits()))
      if (is(Value, E) && Lambda->isInitCapture(&Capture))
        return NeedsMutable;
    return Reads;
  }
  if (isPlainStatement(Parent) || isa<UnaryExprOrTypeTraitExpr>(Parent) ||
      (isa<CallExpr>(Parent) && isSink(*cast<CallExpr>(Parent))))
    return Reads;
  const auto *Member = dyn_cast<MemberExpr>(Parent);
  if (!Member)
    return std::nullopt;
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Member->getMemberDecl()))
    return Method->isStatic() || Method->isConst() ? Reads : NeedsMutable;
  return isa<FieldDecl>(Member->getMemberDecl()) ? ofObject(*Member, Depth)
                                                 : Reads;
}

/// E is an lvalue that would become const.
Uses::Verdict Uses::ofObject(const Expr &E, unsigned Depth) const {
  if (const std::optional<Verdict> Known = ofAnyUse(E, Depth))
    return *Known;
  const Stmt *Parent = parent(E);
  if (const auto *Cast = dyn_cast<CastExpr>(Parent)) {
    switch (Cast->getCastKind()) {
    case CK_LValueToRValue:
    case CK_ToVoid:
      return Reads;
    case CK_ArrayToPointerDecay:
      return ofPointer(*Cast, Depth);
    default:
      if (!Cast->isGLValue() || Cast->getType().isConstQualified())
        return Reads;
      return isa<ImplicitCastExpr>(Cast) ? ofObject(*Cast, Depth)
                                         : NeedsMutable;
    }
  }

  if (const auto *Unary = dyn_cast<UnaryOperator>(Parent)) {
    if (Unary->getOpcode() == UO_AddrOf)
      return ofPointer(*Unary, Depth);
    return Unary->isIncrementDecrementOp() ? NeedsMutable : Reads;
  }
  if (const auto *Binary = dyn_cast<BinaryOperator>(Parent)) {
    if (Binary->isCommaOp())
      return is(Binary->getRHS(), E) ? ofObject(*Binary, Depth) : Reads;
    return Binary->isAssignmentOp() && is(Binary->getLHS(), E) ? NeedsMutable
                                                               : Reads;
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(Parent))
    return is(Choice->getCond(), E) ? Reads : ofObject(*Choice, Depth);
  if (const auto *Declarations = dyn_cast<DeclStmt>(Parent))
    return ofInitializer(E, *Declarations, ConstTarget::Variable, Depth);
  if (const auto *Ptx = dyn_cast<GCCAsmStmt>(Parent))
    return llvm::any_of(Ptx->outputs(), [&](const Expr *O) { return is(O, E); })
               ? NeedsMutable
               : Reads;
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Parent))
    return is(Element->getRHS(), E) ? Reads : Unclear;
  // With a const lvalue already, the callee cannot want a mutable one.
  if (E.getType().isConstQualified())
    return Reads;
  const auto *Around = dyn_cast<Expr>(Parent);
  return E.isTypeDependent() || (Around && Around->isTypeDependent())
             ? Unclear
             : NeedsMutable;
}

/// E is a pointer whose pointee would become const.
Uses::Verdict Uses::ofPointer(const Expr &E, unsigned Depth) const {
  if (const std::optional<Verdict> Known = ofAnyUse(E, Depth))
    return *Known;
  const Stmt *Parent = parent(E);
  if (const auto *Cast = dyn_cast<CastExpr>(Parent)) {
    if (Cast->getType()->isBooleanType() || Cast->getType()->isVoidType() ||
        pointsToConst(Cast->getType()))
      return Reads;
    // Unlike the named casts, C's compiles whatever it drops.
    return isa<ImplicitCastExpr>(Cast) ||
                   (isa<CStyleCastExpr>(Cast) &&
                    Cast->getType()->isPointerType() &&
                    !Cast->getType()->getPointeeType().isVolatileQualified())
               ? ofPointer(*Cast, Depth)
               : NeedsMutable;
  }
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Parent))
    return ofObject(*Element, Depth);

  if (const auto *Unary = dyn_cast<UnaryOperator>(Parent)) {
    if (Unary->getOpcode() == UO_Deref)
      return ofObject(*Unary, Depth);
    return Unary->getOpcode() == UO_LNot ? Reads : NeedsMutable;
  }
  if (const auto *Binary = dyn_cast<BinaryOperator>(Parent)) {
    if (Binary->isComparisonOp() || Binary->isLogicalOp() ||
        (Binary->isAdditiveOp() && Binary->getType()->isIntegerType()))
      return Reads;
    if (Binary->isAdditiveOp())
      return ofPointer(*Binary, Depth);
    // `p = p + 1` stays within what becomes const.
    const auto *Target =
        dyn_cast<DeclRefExpr>(Binary->getLHS()->IgnoreParens());
    return Binary->getOpcode() == BO_Assign &&
                   (pointsToConst(Binary->getLHS()->getType()) ||
                    (Target && Target->getDecl() == Examined))
               ? Reads
               : NeedsMutable;
  }
  if (const auto *Choice = dyn_cast<ConditionalOperator>(Parent))
    return is(Choice->getCond(), E) ? Reads : ofPointer(*Choice, Depth);
  if (const auto *Declarations = dyn_cast<DeclStmt>(Parent))
    return ofInitializer(E, *Declarations, ConstTarget::Pointee, Depth);
  const auto *Around = dyn_cast<Expr>(Parent);
  return Around && Around->isTypeDependent() ? Unclear : NeedsMutable;
}

/// E is an lvalue: a pointer variable whose pointee would become const.
Uses::Verdict Uses::ofPointerVariable(const Expr &E, unsigned Depth) const {
  const Stmt *Parent = parent(E);
  if (const auto *Unary = dyn_cast_or_null<UnaryOperator>(Parent);
      Unary && Unary->isIncrementDecrementOp())
    return Unary->isPrefix() ? ofPointerVariable(*Unary, Depth)
                             : ofPointer(*Unary, Depth);
  if (const auto *Binary = dyn_cast_or_null<BinaryOperator>(Parent)) {
    if (Binary->isAssignmentOp() && is(Binary->getLHS(), E))
      return ofPointerVariable(*Binary, Depth);
    if (Binary->isCommaOp() &&
        (is(Binary->getLHS(), E) || isPlainStatement(parent(*Binary))))
      return Reads;
  }
  return ofPointer(E, Depth);
}

Uses::Verdict Uses::verdict(const DeclRefExpr &Reference,
                            ConstTarget Target) const {
  Examined = Reference.getDecl();
  return Target == ConstTarget::Pointee ? ofPointerVariable(Reference, 0)
                                        : ofObject(Reference, 0);
}

Uses::Verdict Uses::worst(const VarDecl &Variable, ConstTarget Target,
                          unsigned Depth) const {
  Verdict Result = Reads;
  for (const DeclRefExpr *Reference : references(Variable))
    Result = std::max(Result, Target == ConstTarget::Pointee
                                  ? ofPointerVariable(*Reference, Depth)
                                  : ofObject(*Reference, Depth));
  return Result;
}

bool Uses::onlyReads(const VarDecl &Variable, ConstTarget Target) const {
  Examined = &Variable;
  return worst(Variable, Target, 0) == Reads;
}

bool Uses::onlyReadsThrough(const VarDecl &Variable) const {
  return onlyReads(Variable, Variable.getType()->isReferenceType()
                                 ? ConstTarget::Variable
                                 : ConstTarget::Pointee);
}

const VarDecl *counterpart(const VarDecl &Variable,
                           const FunctionDecl &Instance) {
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(&Variable)) {
    const unsigned Position = Parameter->getFunctionScopeIndex();
    const bool FollowsPack = llvm::any_of(
        writtenForm(Instance).parameters().take_front(Position + 1),
        [](const ParmVarDecl *P) { return P->isParameterPack(); });
    return !FollowsPack && Position < Instance.getNumParams()
               ? Instance.getParamDecl(Position)
               : nullptr;
  }
  const VarDecl *Result = nullptr;
  forEachVariable(Instance.getBody(),
                  [&](const VarDecl &Local, const DeclStmt &) {
                    if (Local.getLocation() == Variable.getLocation())
                      Result = &Local;
                  });
  return Result;
}

} // namespace cudatidy
