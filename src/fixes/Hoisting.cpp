#include "fixes/Hoisting.h"

#include "analysis/Text.h"
#include "analysis/Uses.h"
#include "analysis/Walk.h"
#include "cuda/Spaces.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/Sequence.h"

namespace cudatidy {

const Stmt *topLevelStatement(const Stmt &Inner, const FunctionDecl &Function,
                              const Uses &In) {
  const Stmt *S = &Inner;
  while (S && In.parent(*S) != Function.getBody())
    S = In.parent(*S);
  return S;
}

/// Whether an expression gives the same value, and cannot fault, anywhere from
/// Target on.
static bool canMove(const Expr &Initializer, SourceLocation Target,
                    const Uses &In, ArrayRef<const VarDecl *> Moved) {
  bool Result = true;
  walk(&Initializer, [&](const Stmt &S) {
    if (const auto *Name = dyn_cast<DeclRefExpr>(&S)) {
      const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
      if (!Variable || llvm::is_contained(Moved, Variable) ||
          builtinVariable(*Variable))
        return true;
      const bool IsVisible =
          Variable->getASTContext()
              .getSourceManager()
              .isBeforeInTranslationUnit(Variable->getLocation(), Target);
      const bool IsFixed =
          Variable->getType().getNonReferenceType().isConstQualified() ||
          Variable->getType()->isArrayType() ||
          groupScope(Variable->getType()) ||
          (Variable->hasLocalStorage() &&
           !Variable->getType()->isReferenceType() &&
           In.onlyReads(*Variable, ConstTarget::Variable));
      Result &= IsVisible && IsFixed;
    } else if (const auto *Call = dyn_cast<CallExpr>(&S)) {
      const auto *Unresolved =
          dyn_cast<UnresolvedLookupExpr>(Call->getCallee());
      const NamedDecl *Callee = Unresolved && Unresolved->getNumDecls()
                                    ? *Unresolved->decls_begin()
                                    : Call->getDirectCallee();
      Result &= Callee &&
                outermostNamespace(*Callee->getUnderlyingDecl()) ==
                    "cooperative_groups" &&
                !nameOf(*Callee).contains("coalesced");
    } else if (const auto *Unary = dyn_cast<UnaryOperator>(&S)) {
      // `&p[i]` loads nothing itself.
      if (const auto *Element =
              dyn_cast<ArraySubscriptExpr>(Unary->getSubExpr());
          Element && Unary->getOpcode() == UO_AddrOf) {
        Result &= canMove(*Element->getLHS(), Target, In, Moved) &&
                  canMove(*Element->getRHS(), Target, In, Moved);
        return false;
      }
      Result &=
          Unary->getOpcode() != UO_Deref && !Unary->isIncrementDecrementOp();
    } else if (const auto *Binary = dyn_cast<BinaryOperator>(&S)) {
      Result &=
          !Binary->isAssignmentOp() &&
          ((Binary->getOpcode() != BO_Div && Binary->getOpcode() != BO_Rem) ||
           isa<IntegerLiteral>(Binary->getRHS()->IgnoreParenImpCasts()));
    } else if (const auto *Member = dyn_cast<MemberExpr>(&S)) {
      Result &= !Member->isArrow();
    } else if (const auto *Member = dyn_cast<CXXDependentScopeMemberExpr>(&S)) {
      Result &= !Member->isArrow();
    } else {
      Result &= !isa<ArraySubscriptExpr, LambdaExpr, StmtExpr, CXXNewExpr,
                     RecoveryExpr>(S);
    }
    return Result;
  });
  return Result;
}

/// Whether something between Target and a declaration could change what that
/// declaration means: a label, a directive, a local type or a `using`, or a
/// test that the compiler decides.
static bool hasObstacle(ArrayRef<RawToken> Tokens, SourceLocation From,
                        SourceLocation To) {
  static const llvm::StringSet<> Words = {"using",  "typedef", "namespace",
                                          "struct", "class",   "enum",
                                          "goto",   "define",  "undef"};
  for (size_t I = 0; I + 1 < Tokens.size() && Tokens[I].Where < To; ++I)
    if (Tokens[I].Text == "goto" ||
        (From <= Tokens[I].Where &&
         (Words.contains(Tokens[I].Text) || beginsConditional(Tokens, I) ||
          (Tokens[I].Text == "if" && Tokens[I + 1].Text == "constexpr"))))
      return true;
  return false;
}

Fix hoist(ArrayRef<const VarDecl *> Variables, const Stmt &Target,
          const FunctionDecl &Function, const Uses &In,
          SmallVectorImpl<const VarDecl *> &Moved) {
  const ASTContext &Context = Function.getASTContext();
  const SourceLocation Start = statementStart(Target, Context);
  const Stmt *Block = In.parent(Target);
  if (Start.isInvalid() || !isa_and_nonnull<CompoundStmt>(Block) ||
      isa_and_nonnull<SwitchStmt>(In.parent(*Block)) ||
      isa<SwitchCase, LabelStmt>(Target))
    return {};
  const std::vector<RawToken> Tokens =
      rawTokens(Function.getSourceRange(), Context);
  Fix Edits;
  std::vector<std::string> Lines;
  forEachVariable(&Target, [&](const VarDecl &Variable,
                               const DeclStmt &Declaration) {
    const Stmt *Scope = In.parent(Declaration);
    if (!llvm::is_contained(Variables, &Variable) ||
        !Declaration.isSingleDecl() || !isa_and_nonnull<CompoundStmt>(Scope) ||
        !Variable.getInit() || !Variable.hasLocalStorage() ||
        !isWritten(Declaration.getSourceRange()) ||
        !isWritten(Scope->getSourceRange()))
      return;
    const bool Clashes =
        llvm::any_of(llvm::seq<size_t>(1, Tokens.size()), [&](size_t I) {
          return Tokens[I].Text == nameOf(Variable) &&
                 Tokens[I - 1].Kind != tok::period &&
                 Tokens[I - 1].Kind != tok::arrow &&
                 (Tokens[I].Where < Declaration.getBeginLoc() ||
                  Scope->getEndLoc() < Tokens[I].Where);
        });
    const bool IsStable = groupScope(Variable.getType()) ||
                          Variable.getType()->isReferenceType() ||
                          In.onlyReads(Variable, ConstTarget::Variable);
    if (Clashes || !IsStable ||
        hasObstacle(Tokens, Start, Declaration.getEndLoc()) ||
        !canMove(*Variable.getInit(), Start, In, Moved))
      return;
    Moved.push_back(&Variable);
    Lines.push_back(textOf(Declaration.getSourceRange(), Context).str());
    Edits.push_back(removeTokens(Declaration.getSourceRange(), Context));
  });
  if (!Lines.empty())
    Edits.push_back(insertBefore(Start, Lines, Context));
  return Edits;
}

} // namespace cudatidy
