#include "source/Walk.h"

#include "clang/AST/Expr.h"
#include "clang/AST/StmtCXX.h"

namespace cudatidy {

void walk(const Stmt *Root, llvm::function_ref<bool(const Stmt &)> Visit) {
  SmallVector<const Stmt *, 64> Work{Root};
  while (!Work.empty()) {
    const Stmt *S = Work.pop_back_val();
    if (!S || !Visit(*S))
      continue;
    const size_t First = Work.size();
    for (const Stmt *Child : S->children())
      Work.push_back(Child);
    std::reverse(Work.begin() + First, Work.end());
  }
}

void forEachVariable(
    const Stmt *Root,
    llvm::function_ref<void(const VarDecl &, const DeclStmt &)> Visit) {
  forEach<DeclStmt>(Root, [&](const DeclStmt &Statement) {
    for (const Decl *D : Statement.decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D))
        Visit(*Variable, Statement);
  });
}

bool mentions(const Stmt *Root, const ValueDecl &Declaration) {
  bool Found = false;
  forEach<DeclRefExpr>(Root, [&](const DeclRefExpr &Reference) {
    Found |= Reference.getDecl() == &Declaration;
  });
  return Found;
}

bool isLoop(const Stmt &S) {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(S);
}

} // namespace cudatidy
