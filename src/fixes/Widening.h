// Makes an offset that is computed in 32 bits a 64-bit one.

#ifndef CUDA_TIDY_FIXES_WIDENING_H
#define CUDA_TIDY_FIXES_WIDENING_H

#include "fixes/Lines.h"
#include "fixes/Naturals.h"

namespace cudatidy {

/// The multiplications that are written in a sum, outermost only.
SmallVector<const BinaryOperator *> writtenProducts(const Expr &E);

/// Widens the offsets of one function as it is written, so that a fix holds for
/// all its instances.
class Widener {
public:
  Widener(const FunctionDecl &Written, Index &Functions,
          Naturals::Arguments Given);

  /// Casts the first operand of each innermost product of an Offset, which may
  /// lie in an instance. Widened is the type that the code converts the offset
  /// to, or null if it adds the offset to a pointer.
  ///
  /// The result is the same wherever nothing overflowed before, because all
  /// operands are integers and no unsigned one stands for a negative number.
  /// Where that is not known, as in `row * n + (threadIdx.x - 1)`, there is no
  /// fix.
  Fix widen(const Expr &Offset, QualType Widened);

private:
  bool hasPlainOperands(const Expr &E, bool IsFactor);
  bool hasPlainUse(const Expr &Offset) const;

  const ASTContext &Context;
  WrittenUses Text;
  Naturals Signs;
  /// By the place of the operator.
  llvm::DenseMap<SourceLocation, const BinaryOperator *> Operations;
};

} // namespace cudatidy

#endif
