// Moves declarations out of branches and loops.
#ifndef CUDA_TIDY_FIXES_HOISTING_H
#define CUDA_TIDY_FIXES_HOISTING_H

#include "fixes/Lines.h"
#include "source/WrittenUses.h"

namespace cudatidy {

/// The statement of a function's body that contains another.
const Stmt *topLevelStatement(const Stmt &Inner, const FunctionDecl &Function,
                              const Uses &In);

/// Makes the hoists of one function, whose text it reads once.
class Hoister {
public:
  Hoister(const FunctionDecl &Function, Index &Functions);

  const WrittenUses &text() const { return Written; }
  const Uses &uses() const { return Written.own(); }

  /// Moves the declarations to just before Target, a statement in a block.
  /// Leaves out each one whose name could clash, whose value could change, or
  /// whose initialiser could fault or depends on one left out. Moved says which
  /// were taken, in source order.
  Fix hoist(ArrayRef<const VarDecl *> Variables, const Stmt &Target,
            SmallVectorImpl<const VarDecl *> &Moved) const;

private:
  struct Move;

  size_t indexOf(SourceLocation Where) const;
  bool clashes(const VarDecl &Variable, SourceRange Scope) const;
  bool keepsValue(const VarDecl &Variable) const;
  bool canMove(const Stmt *Initializer, const Move &To) const;
  bool canMoveName(const DeclRefExpr &Name, const Move &To) const;
  bool isPlainInEveryInstance(const VarDecl &Variable) const;

  const ASTContext &Context;
  /// Each local by its place: as it is written, and then in each instance.
  llvm::DenseMap<SourceLocation, SmallVector<const VarDecl *, 1>> Locals;
  WrittenUses Written;
  /// The indices of the tokens that no declaration is moved across.
  std::vector<size_t> Obstacles;
};

} // namespace cudatidy

#endif
