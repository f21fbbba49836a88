// Walks over statements without recursion.
#ifndef CUDA_TIDY_SOURCE_WALK_H
#define CUDA_TIDY_SOURCE_WALK_H

#include "cuda/Clang.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace cudatidy {

/// Calls Visit on Root and everything in it, in source order. Visit returns
/// whether to go on into the children. Lambda bodies count as children.
void walk(const Stmt *Root, llvm::function_ref<bool(const Stmt &)> Visit);

/// Calls Visit on every node of one class.
template <class Node>
void forEach(const Stmt *Root, llvm::function_ref<void(const Node &)> Visit) {
  walk(Root, [&](const Stmt &S) {
    if (const auto *Found = dyn_cast<Node>(&S))
      Visit(*Found);
    return true;
  });
}

/// Calls Visit on every variable declared in Root.
void forEachVariable(
    const Stmt *Root,
    llvm::function_ref<void(const VarDecl &, const DeclStmt &)> Visit);

/// Whether Root refers to a declaration.
bool mentions(const Stmt *Root, const ValueDecl &Declaration);

bool isLoop(const Stmt &S);

} // namespace cudatidy

#endif
