#include "analysis/Uses.h"

#include "analysis/Text.h"
#include "analysis/Walk.h"
#include "cuda/Spaces.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/ParentMap.h"
#include "clang/Basic/SourceManager.h"

namespace cudatidy {

/// How many locals a pointer is followed through.
constexpr unsigned MaxDepth = 8;

Uses::Uses(const FunctionDecl &Function)
    : Parents(std::make_unique<ParentMap>(Function.getBody())) {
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
    // A local declared with auto becomes const too.
    if (Type->getContainedAutoType() && !isa<DecompositionDecl>(Local) &&
        Depth < MaxDepth &&
        Type->isReferenceType() == (Target == ConstTarget::Variable))
      return worst(*Local, Target, Depth + 1);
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
  if (isPlainStatement(Parent) ||
      isa<UnaryExprOrTypeTraitExpr, LambdaExpr>(Parent) ||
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

WrittenUses::WrittenUses(const FunctionDecl &Written, Index &Functions)
    : Written(Written), Own(Written),
      IsBroken(Functions.outline(Written).has(Outline::Broken)) {
  for (const FunctionDecl *Instance : Functions.instances(Written)) {
    IsBroken |= Functions.outline(*Instance).has(Outline::Broken);
    if (Instance != &Written)
      Instances.emplace_back(Instance, std::make_unique<Uses>(*Instance));
  }
}

/// Whether the name at an index is only marked as used, as in `(void)name` or
/// `MARK_UNUSED(other, name)`.
static bool isMarkedUnused(ArrayRef<RawToken> Tokens, size_t At) {
  if (At < 3 || At + 1 >= Tokens.size())
    return false;
  if (Tokens[At - 1].Kind == tok::r_paren)
    return Tokens[At - 2].Text == "void" && Tokens[At + 1].Kind == tok::semi;
  if (Tokens[At + 1].Kind != tok::comma && Tokens[At + 1].Kind != tok::r_paren)
    return false;
  while (At > 3 && Tokens[At - 1].Kind == tok::comma &&
         Tokens[At - 2].Kind == tok::raw_identifier)
    At -= 2;
  return Tokens[At - 1].Kind == tok::l_paren &&
         Tokens[At - 2].Text.contains_insensitive("unused");
}

/// Whether the name at an index is plainly read, as in `sum += name[i]`.
static bool isSurelyRead(ArrayRef<RawToken> Tokens, size_t At) {
  static const llvm::StringSet<> Before = {
      "+=", "-=", "*=", "/=", "+", "-", "/", "<", ">", "<=", ">=", "==", "!="};
  static const llvm::StringSet<> After = {";", ")",  "+",  "-",  "*",  "/", "<",
                                          ">", "<=", ">=", "==", "!=", "?"};
  if (At < 2 || At + 1 >= Tokens.size() || Tokens[At + 1].Kind != tok::l_square)
    return false;
  const bool IsAssignedFrom =
      Tokens[At - 1].Kind == tok::equal &&
      (Tokens[At - 2].Kind == tok::r_square ||
       (At > 2 && !Tokens[At - 3].Text.starts_with("&")));
  int Depth = 0;
  size_t End = At + 1;
  do
    Depth += (Tokens[End].Kind == tok::l_square) -
             (Tokens[End].Kind == tok::r_square);
  while (++End < Tokens.size() && Depth > 0);
  return End < Tokens.size() && After.contains(Tokens[End].Text) &&
         (IsAssignedFrom || Before.contains(Tokens[At - 1].Text));
}

bool WrittenUses::couldBeConst(const VarDecl &Variable,
                               ConstTarget Target) const {
  if (IsBroken)
    return false;
  llvm::DenseSet<SourceLocation> Resolved, Seen;
  for (const auto &[Instance, Its] : Instances) {
    const VarDecl *Same = counterpart(Variable, *Instance);
    if (!Same)
      continue;
    if (!Its->onlyReads(*Same, Target))
      return false;
    for (const DeclRefExpr *Reference : Its->references(*Same))
      Resolved.insert(Reference->getLocation());
  }
  const ASTContext &Context = Written.getASTContext();
  for (const DeclRefExpr *Reference : Own.references(Variable)) {
    const Uses::Verdict Use = Own.verdict(*Reference, Target);
    if (Use == Uses::NeedsMutable ||
        (Use == Uses::Unclear && !Resolved.contains(Reference->getLocation())))
      return false;
    Seen.insert(
        Context.getSourceManager().getSpellingLoc(Reference->getLocation()));
  }
  // A mention that the AST lacks is in dropped code, or in a decltype.
  if (Tokens.empty())
    Tokens = rawTokens(Written.getSourceRange(), Context);
  const bool IsScalar = Target == ConstTarget::Pointee &&
                        !Variable.getType()->getPointeeType()->isArrayType();
  bool IsInScope = false;
  for (size_t I = 1; I < Tokens.size(); ++I) {
    const tok::TokenKind Previous = Tokens[I - 1].Kind;
    if (IsInScope && Tokens[I].Text == nameOf(Variable) &&
        !Seen.contains(Tokens[I].Where) && Previous != tok::period &&
        Previous != tok::arrow && Previous != tok::coloncolon &&
        !isMarkedUnused(Tokens, I) && !(IsScalar && isSurelyRead(Tokens, I)))
      return false;
    IsInScope |= Tokens[I].Where == Variable.getLocation();
  }
  return IsInScope;
}

} // namespace cudatidy
