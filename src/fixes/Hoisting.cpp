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
  const FunctionDecl &Template = writtenAround(Function);
  llvm::SmallSetVector<const FunctionDecl *, 4> Forms;
  Forms.insert(&Template);
  for (const FunctionDecl *Instance : Functions.instances(Template))
    Forms.insert(Instance);
  for (const FunctionDecl *Instance :
       Functions.instances(writtenForm(Function)))
    Forms.insert(Instance);
  Forms.insert(&Function);
  for (const FunctionDecl *Form : Forms)
    forEachVariable(Form->getBody(), [&](const VarDecl &Local,
                                         const DeclStmt &) {
      if (SmallVector<const VarDecl *, 1> &Same = Locals[Local.getLocation()];
          !llvm::is_contained(Same, &Local))
        Same.push_back(&Local);
    });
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

/// Whether the name is used outside the scope that the variable has now.
bool Hoister::clashes(const VarDecl &Variable, SourceRange Scope) const {
  return Written.isInMacro(nameOf(Variable)) ||
         llvm::any_of(Written.spellings(nameOf(Variable)), [&](size_t I) {
           return !Scope.fullyContains(Written.tokens()[I].Where);
         });
}

/// What a `const int &` refers to can change by another name; a group handle is
/// taken not to.
static bool changesOnlyByName(QualType Declared) {
  const QualType Type = Declared.getNonReferenceType();
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return Type->isArrayType() || // Only its address can be used.
         (!Type.isVolatileQualified() &&
          (groupScope(Type) ||
           (!Declared->isReferenceType() &&
            !(Class && Class->hasDefinition() && Class->hasMutableFields()))));
}

bool Hoister::keepsValue(const VarDecl &Variable) const {
  const QualType Type = Variable.getType().getNonReferenceType();
  return changesOnlyByName(Variable.getType()) &&
         (Type->isArrayType() || Type.isConstQualified() ||
          (Variable.hasLocalStorage() &&
           Written.couldBeConst(Variable, ConstTarget::Variable)));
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

/// Whether a node computes its value from its operands alone, and cannot fault.
/// One that depends on a template's arguments is judged in the instances.
static bool isPlainNode(const Stmt &S) {
  if (const auto *Name = dyn_cast<DeclRefExpr>(&S))
    return !isa<BindingDecl>(Name->getDecl()) &&
           changesOnlyByName(Name->getDecl()->getType());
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
    return !Member->isArrow() && changesOnlyByName(Named->getType()) &&
           (!isa<VarDecl>(Named) || Named->getType().isConstQualified());
  }
  if (const auto *Member = dyn_cast<CXXDependentScopeMemberExpr>(&S))
    return !Member->isArrow();
  return isa<IntegerLiteral, CharacterLiteral, CXXBoolLiteralExpr,
             CXXNullPtrLiteralExpr, GNUNullExpr, ParenExpr, ParenListExpr,
             InitListExpr, CastExpr, ConditionalOperator, UnresolvedLookupExpr,
             UnaryExprOrTypeTraitExpr, FullExpr, MaterializeTemporaryExpr,
             CXXBindTemporaryExpr, SubstNonTypeTemplateParmExpr>(S);
}

/// `&p[i]` loads nothing itself, so only `p` and `i` are asked about.
static bool allNodes(const Stmt *Root,
                     llvm::function_ref<bool(const Stmt &)> Holds) {
  bool Result = true;
  walk(Root, [&](const Stmt &S) {
    const auto *Unary = dyn_cast<UnaryOperator>(&S);
    const auto *Element =
        Unary && Unary->getOpcode() == UO_AddrOf
            ? dyn_cast<ArraySubscriptExpr>(Unary->getSubExpr())
            : nullptr;
    Result = Result && (Element ? allNodes(Element->getLHS(), Holds) &&
                                      allNodes(Element->getRHS(), Holds)
                                : Holds(S));
    return Result && !Element;
  });
  return Result;
}

/// In a template, `it + 1` may be an overloaded operator, `p + n` a conversion
/// and `view.offset` a reference. The instances tell, if this file has them
/// all. With pointers, numbers and groups alone, they need not.
bool Hoister::isPlainInEveryInstance(const VarDecl &Variable) const {
  const ArrayRef<const VarDecl *> Forms =
      Locals.find(Variable.getLocation())->second;
  const auto IsClosed = [](const Stmt &S) {
    const auto *Name = dyn_cast<DeclRefExpr>(&S);
    const auto *Cast = dyn_cast<ExplicitCastExpr>(&S);
    const QualType Type = Name   ? Name->getType()
                          : Cast ? Cast->getType()
                                 : QualType();
    return Type.isNull() || !Type->isDependentType() || Type->isPointerType() ||
           Type->isArrayType() || groupScope(Type);
  };
  return llvm::all_of(Forms,
                      [](const VarDecl *Each) {
                        return allNodes(Each->getInit(), isPlainNode);
                      }) &&
         (allNodes(Forms.front()->getInit(), IsClosed) ||
          (Forms.size() > 1 &&
           Context.getSourceManager().isInMainFile(Variable.getLocation())));
}

bool Hoister::canMoveName(const DeclRefExpr &Name, const Move &To) const {
  const ValueDecl *Named = Name.getDecl();
  const auto *Variable = dyn_cast<VarDecl>(Named);
  return To.Moved.contains(Named) || builtinVariable(*Named) ||
         Named->isImplicit() ||
         (Context.getSourceManager().isBeforeInTranslationUnit(
              Named->getLocation(), To.Start) &&
          (!Variable || keepsValue(*Variable)));
}

/// Whether all names in an expression have the same values anywhere from the
/// new place on.
bool Hoister::canMove(const Stmt *Initializer, const Move &To) const {
  const auto CanMoveAll = [&](ArrayRef<TemplateArgumentLoc> Arguments) {
    return llvm::all_of(Arguments, [&](const TemplateArgumentLoc &Each) {
      return Each.getArgument().getKind() != TemplateArgument::Expression ||
             canMove(Each.getSourceExpression(), To);
    });
  };
  return allNodes(Initializer, [&](const Stmt &S) {
    if (const auto *Name = dyn_cast<DeclRefExpr>(&S))
      return canMoveName(*Name, To) && CanMoveAll(Name->template_arguments());
    const auto *Overloads = dyn_cast<UnresolvedLookupExpr>(&S);
    return !Overloads || CanMoveAll(Overloads->template_arguments());
  });
}

Fix Hoister::hoist(ArrayRef<const VarDecl *> Variables, const Stmt &Target,
                   SmallVectorImpl<const VarDecl *> &Moved) const {
  const Uses &In = uses();
  Move To{placeBefore(Target, Written.tokens(), Context), {}, {}};
  const Stmt *Block = In.parent(Target);
  const size_t First = indexOf(To.Start);
  if (To.Start.isInvalid() || !isa_and_nonnull<CompoundStmt>(Block) ||
      isa_and_nonnull<SwitchStmt>(In.parent(*Block)) ||
      isa<SwitchCase, LabelStmt>(Target) ||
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
        !canMove(Variable.getInit(), To) || !isPlainInEveryInstance(Variable))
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
