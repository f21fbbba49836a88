// Whether a restrict local still tells the truth at the top of its function.
// There its promise covers the whole function, and all iterations of a loop.
#ifndef CUDA_TIDY_FIXES_PROMISES_H
#define CUDA_TIDY_FIXES_PROMISES_H

#include "source/WrittenUses.h"

namespace cudatidy {

enum class WiderPromise : uint8_t {
  /// Nothing in the code that it gains can reach the local's memory.
  Holds,
  /// Other pointers are used there, and only the callers know where they point.
  UpToCallers,
  /// The pointer that it is made from is used there, or has no known origin.
  MayBreak,
};

class RestrictScopes {
public:
  RestrictScopes(const FunctionDecl &Function, const WrittenUses &Text);

  WiderPromise atTop(const VarDecl &Local, const DeclStmt &Declaration) const;

private:
  /// A parameter or a local, or one field of it.
  using Source = std::pair<const VarDecl *, StringRef>;
  /// A name that may lead to memory, or a call that may touch any.
  struct Access {
    const Expr *At;
    Source Through;
  };

  bool addSources(const VarDecl &Local, SmallVectorImpl<Source> &Sources,
                  llvm::DenseSet<const Expr *> &Derivation) const;
  Source sourceOf(const DeclRefExpr &Name) const;
  bool leadsToMemory(const DeclRefExpr &Name) const;

  const WrittenUses &Text;
  std::vector<Access> Accesses;
  bool HasDroppedCode;
};

} // namespace cudatidy

#endif
