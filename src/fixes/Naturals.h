// Tells from the way that an integer is computed that it is never below zero.
#ifndef CUDA_TIDY_FIXES_NATURALS_H
#define CUDA_TIDY_FIXES_NATURALS_H

#include "source/WrittenUses.h"

namespace cudatidy {

class Term;

/// A natural number is built from a thread's position and constants, with no
/// subtraction. Unsigned arithmetic does not count as such: `threadIdx.x - 1`
/// stands for -1 in thread 0.
///
/// One thing is assumed: an input that is a factor or a divisor, as `width` is
/// in `row * width`, is a length, unless a caller shows otherwise.
class Naturals {
public:
  /// What the calls or launches of the unit pass for a parameter.
  using Arguments =
      std::function<SmallVector<const Term *>(const ParmVarDecl &)>;

  Naturals(const WrittenUses &Text, const ASTContext &Context, Arguments Given)
      : Text(Text), Context(Context), Given(std::move(Given)) {}

  bool isNatural(const Expr &E, bool IsFactor);

private:
  bool isNaturalResult(const BinaryOperator &E, bool IsFactor);
  bool isNaturalVariable(const VarDecl &Variable, bool IsFactor);
  bool staysNatural(const DeclRefExpr &Use, bool IsFactor);

  const WrittenUses &Text;
  const ASTContext &Context;
  Arguments Given;
  using Question = std::pair<const VarDecl *, unsigned>;
  llvm::DenseMap<Question, bool> Known;
  /// Those that were answered while another one was open.
  SmallVector<Question> Tentative;
};

} // namespace cudatidy

#endif
