// Sums of products of terms, and the greatest value that an offset can have as
// one: `row * cols + col` is at most `rows * cols - 1`.
#ifndef CUDA_TIDY_VALUES_POLYNOMIAL_H
#define CUDA_TIDY_VALUES_POLYNOMIAL_H

#include "ir/Trace.h"

namespace cudatidy {

class Polynomial {
public:
  Polynomial(int64_t Constant = 0);
  explicit Polynomial(const Term *Factor) : Parts{{{Factor}, 1}} {}

  Polynomial operator+(const Polynomial &Other) const;
  Polynomial operator*(const Polynomial &Other) const;
  /// Rounded up. Nothing unless the divisor divides each product.
  std::optional<Polynomial> dividedBy(int64_t Divisor) const;
  /// Whether it is not negative, if no factor is.
  bool hasNoMinus() const;
  size_t size() const { return Parts.size(); }
  const Term *toTerm(Terms &Pool) const;

private:
  using Factors = SmallVector<const Term *, 2>;
  void add(const Factors &Product, int64_t Times);

  /// In the order in which they came.
  SmallVector<std::pair<Factors, int64_t>, 2> Parts;
};

/// In the inputs and the sizes of the launch, for a thread on a path. Inputs
/// are taken not to be negative. Nothing if data has a say.
std::optional<Polynomial> greatestValue(const Term *Value, const Guard *Path,
                                        const BlockShape &Shape, Terms &Pool);

} // namespace cudatidy

#endif
