// Makes an offset that is computed in 32 bits a 64-bit one.

#ifndef CUDA_TIDY_FIXES_WIDENING_H
#define CUDA_TIDY_FIXES_WIDENING_H

#include "fixes/Lines.h"

namespace cudatidy {

class Term;

/// The multiplications that are written in a sum, outermost only.
SmallVector<const BinaryOperator *> writtenProducts(const Expr &E);

/// Casts the first operand of each innermost product. Value is the offset's
/// term, and Result the type that it is used as. There is no fix where the code
/// may rely on a wrap, as `row * n + (threadIdx.x - 1)` does in thread 0.
Fix widen(const Expr &Offset, const Term *Value, QualType Result,
          const ASTContext &Context);

} // namespace cudatidy

#endif
