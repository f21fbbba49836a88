#include "fixes/Hoisting.h"

#include "cuda/Spaces.h"
#include "source/Walk.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

namespace cudatidy {

const Stmt *topLevelStatement(const Stmt &Inner, const FunctionDecl &Function,
                              const Uses &In) {
  const Stmt *S = &Inner;
  while (S && In.parent(*S) != Function.getBody())
    S = In.parent(*S);
  return S;
}

struct Hoister::Move {
  /// Where the declarations go.
  SourceLocation Start;
  /// The names that are declared between there and the declaration, and stay.
  llvm::StringSet<> Hidden;
  llvm::DenseSet<const Decl *> Moved;
};

Hoister::Hoister(const FunctionDecl &Function, Index &Functions)
    : Context(Function.getASTContext()), Written(Function, Functions) {
  // These can change what a declaration means, or decide whether it compiles.
  static const llvm::StringSet<> Words = {
      "using", "typedef", "namespace", "struct", "class",
      "union", "enum",    "define",    "undef",  "include"};
  const ArrayRef<RawToken> Tokens = Written.tokens();
  for (size_t I = 0; I + 1 < Tokens.size(); ++I)
    if (Words.contains(Tokens[I].Text) || beginsConditional(Tokens, I) ||
        (Tokens[I].Text == "if" && Tokens[I + 1].Text == "constexpr"))
      Obstacles.push_back(I);
}

size_t Hoister::indexOf(SourceLocation Where) const {
  return llvm::partition_point(
             Written.tokens(),
             [&](const RawToken &T) { return T.Where < Where; }) -
         Written.tokens().begin();
}

/// Whether the statement at an index has a pragma that the AST does not show:
/// one for the host pass or another compiler, or one that a macro stands for.
bool Hoister::followsPragma(size_t At) const {
  const ArrayRef<RawToken> Tokens = Written.tokens();
  while (At > 0) {
    const std::optional<size_t> Hash = directiveAround(Tokens, At - 1);
    if (!Hash)
      return !llvm::is_contained({tok::semi, tok::l_brace, tok::r_brace},
                                 Tokens[At - 1].Kind);
    if (Tokens[*Hash + 1].Text == "pragma")
      break;
    At = *Hash;
  }
  return true;
}

/// Whether the name is used outside the scope that the variable has now.
bool Hoister::clashes(const VarDecl &Variable, SourceRange Scope) const {
  return Written.isInMacro(nameOf(Variable)) ||
         llvm::any_of(Written.spellings(nameOf(Variable)), [&](size_t I) {
           return !Scope.fullyContains(Written.tokens()[I].Where);
         });
}

/// Whether nothing changes a variable. What a `const int &` refers to can
/// change by another name; a group handle is taken not to.
bool Hoister::keepsValue(const VarDecl &Variable) const {
  const QualType Type = Variable.getType().getNonReferenceType();
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (Type->isArrayType()) // Only its address can be used.
    return true;
  if (Type.isVolatileQualified() ||
      (!groupScope(Type) &&
       (Variable.getType()->isReferenceType() ||
        (Class && Class->hasDefinition() && Class->hasMutableFields()))))
    return false;
  return Type.isConstQualified() ||
         (Variable.hasLocalStorage() &&
          Written.couldBeConst(Variable, ConstTarget::Variable));
}

static bool makesGroup(const CallExpr &Call) {
  const auto *Unresolved = dyn_cast<UnresolvedLookupExpr>(Call.getCallee());
  const NamedDecl *Callee = Unresolved && Unresolved->getNumDecls()
                                ? *Unresolved->decls_begin()
                                : Call.getDirectCallee();
  // The results of the others depend on which threads arrive, or on their data.
  return Callee &&
         outermostNamespace(*Callee->getUnderlyingDecl()) ==
             "cooperative_groups" &&
         (nameOf(*Callee).starts_with("this_") || nameOf(*Callee).empty() ||
          llvm::is_contained({"tiled_partition", "thread_rank", "size",
                              "num_threads", "meta_group_rank",
                              "meta_group_size", "block_rank", "thread_index",
                              "group_index"},
                             nameOf(*Callee)));
}

bool Hoister::canMoveNode(const Stmt &S, const Move &To) const {
  const auto CanMoveAll = [&](ArrayRef<TemplateArgumentLoc> Arguments) {
    return llvm::all_of(Arguments, [&](const TemplateArgumentLoc &Each) {
      return Each.getArgument().getKind() != TemplateArgument::Expression ||
             canMove(Each.getSourceExpression(), To);
    });
  };
  if (const auto *Name = dyn_cast<DeclRefExpr>(&S)) {
    const ValueDecl *Named = Name->getDecl();
    if (To.Moved.contains(Named) || builtinVariable(*Named) ||
        Named->isImplicit())
      return true;
    const auto *Variable = dyn_cast<VarDecl>(Named);
    return Context.getSourceManager().isBeforeInTranslationUnit(
               Named->getLocation(), To.Start) &&
           !isa<BindingDecl>(Named) && CanMoveAll(Name->template_arguments()) &&
           (!Variable || keepsValue(*Variable));
  }
  if (const auto *Name = dyn_cast<UnresolvedLookupExpr>(&S))
    return CanMoveAll(Name->template_arguments());
  if (const auto *Call = dyn_cast<CallExpr>(&S))
    return makesGroup(*Call);
  if (const auto *Construction = dyn_cast<CXXConstructExpr>(&S))
    return Construction->getConstructor()->isTrivial() ||
           groupScope(Construction->getType());
  if (const auto *Unary = dyn_cast<UnaryOperator>(&S))
    return Unary->getOpcode() != UO_Deref && !Unary->isIncrementDecrementOp();
  if (const auto *Binary = dyn_cast<BinaryOperator>(&S))
    return !Binary->isAssignmentOp() && !Binary->isPtrMemOp() &&
           ((Binary->getOpcode() != BO_Div && Binary->getOpcode() != BO_Rem) ||
            isa<IntegerLiteral>(Binary->getRHS()->IgnoreParenImpCasts()));
  if (const auto *Member = dyn_cast<MemberExpr>(&S)) {
    const ValueDecl *Named = Member->getMemberDecl();
    const auto *Static = dyn_cast<VarDecl>(Named);
    return !Member->isArrow() && !Named->getType()->isReferenceType() &&
           (!Static || keepsValue(*Static));
  }
  if (const auto *Member = dyn_cast<CXXDependentScopeMemberExpr>(&S))
    return !Member->isArrow();
  return isa<IntegerLiteral, CharacterLiteral, CXXBoolLiteralExpr,
             CXXNullPtrLiteralExpr, GNUNullExpr, ParenExpr, ParenListExpr,
             InitListExpr, CastExpr, ConditionalOperator,
             UnaryExprOrTypeTraitExpr, FullExpr, MaterializeTemporaryExpr,
             CXXBindTemporaryExpr, SubstNonTypeTemplateParmExpr>(S);
}

/// Whether an expression gives the same value, and cannot fault, anywhere from
/// the new place on.
bool Hoister::canMove(const Stmt *Initializer, const Move &To) const {
  bool Result = true;
  walk(Initializer, [&](const Stmt &S) {
    const auto *Unary = dyn_cast<UnaryOperator>(&S);
    const auto *Element =
        Unary && Unary->getOpcode() == UO_AddrOf
            ? dyn_cast<ArraySubscriptExpr>(Unary->getSubExpr())
            : nullptr;
    // `&p[i]` loads nothing itself.
    Result = Result && (Element ? canMove(Element->getLHS(), To) &&
                                      canMove(Element->getRHS(), To)
                                : canMoveNode(S, To));
    return Result && !Element;
  });
  return Result;
}

Fix Hoister::hoist(ArrayRef<const VarDecl *> Variables, const Stmt &Target,
                   SmallVectorImpl<const VarDecl *> &Moved) const {
  const Uses &In = uses();
  Move To{statementStart(Target, Context), {}, {}};
  const Stmt *Block = In.parent(Target);
  const size_t First = indexOf(To.Start);
  if (To.Start.isInvalid() || !isa_and_nonnull<CompoundStmt>(Block) ||
      isa_and_nonnull<SwitchStmt>(In.parent(*Block)) ||
      isa<SwitchCase, LabelStmt>(Target) || followsPragma(First) ||
      !Written.spellings("goto").empty() || Written.isInMacro("goto"))
    return {};
  const auto Obstacle = llvm::lower_bound(Obstacles, First);
  const llvm::DenseSet<const VarDecl *> Wanted(Variables.begin(),
                                               Variables.end());
  Fix Edits;
  std::vector<std::string> Lines;
  const auto TryToMove = [&](const VarDecl &Variable,
                             const DeclStmt &Declaration) {
    const Stmt *Scope = In.parent(Declaration);
    if (!Wanted.contains(&Variable) || !Declaration.isSingleDecl() ||
        !isa_and_nonnull<CompoundStmt>(Scope) || !Variable.getInit() ||
        !Variable.hasLocalStorage() ||
        !isWritten(Declaration.getSourceRange()) ||
        !isWritten(Scope->getSourceRange()))
      return false;
    const size_t Begin = indexOf(Declaration.getBeginLoc()),
                 End = indexOf(Declaration.getEndLoc());
    // A local constant may also stand in the type: `thread_block_tile<N> tile`.
    const bool NamesHidden = llvm::any_of(
        Written.tokens().slice(Begin, End - Begin),
        [&](const RawToken &T) { return To.Hidden.contains(T.Text); });
    if (NamesHidden || (Obstacle != Obstacles.end() && *Obstacle < End) ||
        clashes(Variable, {Declaration.getBeginLoc(), Scope->getEndLoc()}) ||
        !(Variable.getType()->isReferenceType() || keepsValue(Variable)) ||
        !canMove(Variable.getInit(), To))
      return false;
    Moved.push_back(&Variable);
    To.Moved.insert(&Variable);
    Lines.push_back(textOf(Declaration.getSourceRange(), Context).str());
    Edits.push_back(removeTokens(Declaration.getSourceRange(), Context));
    return true;
  };
  forEachVariable(
      &Target, [&](const VarDecl &Variable, const DeclStmt &Declaration) {
        if (!TryToMove(Variable, Declaration) && Variable.getIdentifier())
          To.Hidden.insert(Variable.getName());
        if (const auto *Parts = dyn_cast<DecompositionDecl>(&Variable))
          for (const BindingDecl *Part : Parts->bindings())
            To.Hidden.insert(Part->getName());
      });
  if (!Lines.empty())
    Edits.push_back(insertBefore(To.Start, Lines, Context));
  return Edits;
}

} // namespace cudatidy
