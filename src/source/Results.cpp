#include "source/Results.h"

#include "source/Symbols.h"
#include "source/Uses.h"
#include "source/Walk.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/SourceManager.h"

namespace cudatidy {

/// The local that a call's result is assigned to or initialises, if any.
static const VarDecl *receiverOf(const Stmt &Call, const Uses &In) {
  const Stmt *Around = In.parent(Call);
  while (isa_and_nonnull<CastExpr>(Around))
    Around = In.parent(*Around);
  if (const auto *Declaration = dyn_cast_or_null<DeclStmt>(Around))
    for (const Decl *Each : Declaration->decls())
      if (const auto *Local = dyn_cast<VarDecl>(Each);
          Local && Local->getInit() && In.contains(Local->getInit(), &Call))
        return Local;
  const auto *Store = dyn_cast_or_null<BinaryOperator>(Around);
  const auto *Name = Store && Store->getOpcode() == BO_Assign
                         ? dyn_cast<DeclRefExpr>(Store->getLHS())
                         : nullptr;
  return Name && !mentions(&Call, *Name->getDecl())
             ? dyn_cast<VarDecl>(Name->getDecl())
             : nullptr;
}

/// Whether Use runs only after a test that Call does not wait for.
static bool isTested(const Stmt *Use, const Stmt &Call, const Uses &In) {
  for (const Stmt *S = In.parent(*Use); S && !In.contains(S, &Call);
       Use = S, S = In.parent(*S)) {
    const Expr *Test = nullptr;
    if (const auto *If = dyn_cast<IfStmt>(S))
      Test = If->isConstexpr() ? nullptr : If->getCond();
    else if (const auto *Choice = dyn_cast<ConditionalOperator>(S))
      Test = Choice->getCond();
    else if (const auto *Logic = dyn_cast<BinaryOperator>(S))
      Test = Logic->isLogicalOp() ? Logic->getLHS() : nullptr;
    if (Test && Test->IgnoreParens() != Use && Test != Use)
      return true;
  }
  return false;
}

bool isResultTested(const Event &E) {
  const Stmt *Call = stmtOf(E.Site);
  for (const Frame *F = E.In; F; Call = stmtOf(F->Call), F = F->Caller) {
    const Uses In(*functionOf(F->Function));
    if (isa_and_nonnull<ReturnStmt>(In.parent(*Call)))
      continue;
    const VarDecl *Result = receiverOf(*Call, In);
    if (!Result || !Result->isLocalVarDecl())
      return false;
    const SourceManager &Sources = Result->getASTContext().getSourceManager();
    return llvm::all_of(In.references(*Result), [&](const DeclRefExpr *Use) {
      return Sources.isBeforeInTranslationUnit(Use->getLocation(),
                                               Call->getEndLoc()) ||
             isTested(Use, *Call, In);
    });
  }
  return false;
}

} // namespace cudatidy
