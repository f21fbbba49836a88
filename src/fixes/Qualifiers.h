// Edits to the type of a parameter or variable.
#ifndef CUDA_TIDY_FIXES_QUALIFIERS_H
#define CUDA_TIDY_FIXES_QUALIFIERS_H

#include "fixes/Lines.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace cudatidy {

class Index;

/// Whether the types of a function's parameters can change with no edit but to
/// its declarations: it is not virtual or overloaded, and no pointer is made to
/// it.
bool hasFreeSignature(const FunctionDecl &Written, Index &Functions);

/// Applies Edit to a parameter in every declaration of its function. Gives no
/// fix if one of them has none, or if the text spells the signature where the
/// AST has no declaration.
Fix editEverywhere(const ParmVarDecl &Parameter, Index &Functions,
                   llvm::function_ref<Fix(const ParmVarDecl &)> Edit);

/// `T *p` or `T p[]` becomes `const T *p` or `const T p[]`.
Fix addPointeeConst(const VarDecl &Variable);

/// `T v` becomes `const T v`.
Fix addConst(const VarDecl &Variable);

/// `T v` becomes `const T &v`.
Fix makeConstReference(const VarDecl &Variable);

/// `const T &v` becomes `const T v`, with Qualifier after the const.
Fix makeValue(const VarDecl &Variable, StringRef Qualifier);

Fix addRestrict(const VarDecl &Variable);

/// Removes restrict, or the macro that stands for it alone. A parameter loses
/// it in every declaration, or in none.
Fix dropRestrict(const DeclaratorDecl &Declaration, Index &Functions);

} // namespace cudatidy

#endif
