// The values of integer constant expressions.
#ifndef CUDA_TIDY_TRACER_CONSTANTS_H
#define CUDA_TIDY_TRACER_CONSTANTS_H

#include "ir/Term.h"
#include "source/Symbols.h"

namespace cudatidy {

/// Clang runs a constexpr function anew for each call, and projects keep long
/// tables of tuning parameters in them. So each result is kept.
class Constants {
public:
  Constants(const ASTContext &Context, Symbols &Named, Terms &Pool)
      : Context(Context), Named(Named), Pool(Pool) {}

  /// Null if it is no integer constant.
  const Term *of(const Expr &E);
  /// The value that Clang found when the variable was declared; else null.
  const Term *of(const VarDecl &Variable);

private:
  const Term *evaluate(const Expr &E);
  const Term *keyOf(const CallExpr &Call);

  const ASTContext &Context;
  Symbols &Named;
  Terms &Pool;
  llvm::DenseMap<const Expr *, const Term *> Expressions;
  llvm::DenseMap<const Term *, const Term *> Calls;
};

} // namespace cudatidy

#endif
