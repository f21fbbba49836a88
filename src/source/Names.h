// Visits every name that the project's code declares or uses.

#ifndef CUDA_TIDY_SOURCE_NAMES_H
#define CUDA_TIDY_SOURCE_NAMES_H

#include "cuda/Clang.h"
#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace cudatidy {

struct NameUse {
  SourceLocation Where;
  /// What the name means. Null if that depends on template arguments.
  const NamedDecl *Named = nullptr;
  /// Null for a declaration and for the name of a type.
  const Expr *Use = nullptr;
  bool IsDeclaration = false;
};

/// Unlike walk(), it also enters types, template arguments, default arguments
/// and the initialisers of fields. A set of overloads is one use for each.
void forEachName(ASTContext &Context, bool InInstances,
                 llvm::function_ref<void(const NameUse &)> Visit);

} // namespace cudatidy

#endif
