// Makes arithmetic that is double by accident a float's.
#ifndef CUDA_TIDY_FIXES_NARROWING_H
#define CUDA_TIDY_FIXES_NARROWING_H

#include "fixes/Lines.h"

namespace cudatidy {

class Index;

/// How to write a float's type where it may be double in another build or
/// instance: "float" if it is just that. Empty if it has no name here, or is
/// neither float nor double in some instance.
std::string spellingOfFloat(QualType Type, const FunctionDecl &In,
                            Index &Functions);

/// Gives the Literals of an expression a type, if that changes no more than the
/// rounding. There is no fix for `x * 1e-50 * 1e45`, or for `x / (1 -
/// 0.99999999)`.
Fix narrow(const Expr &Whole, ArrayRef<const Expr *> Literals, StringRef Type,
           const ASTContext &Context);

} // namespace cudatidy

#endif
