// The least and greatest value that a term can have.
#ifndef CUDA_TIDY_VALUES_RANGE_H
#define CUDA_TIDY_VALUES_RANGE_H

#include "ir/Trace.h"

namespace cudatidy {

struct Range {
  /// Beyond this, a bound counts as infinite.
  static constexpr int64_t Infinity = int64_t{1} << 60;
  int64_t Low = -Infinity, High = Infinity;

  bool isPoint() const { return Low == High && isBounded(); }
  bool contains(Range Other) const {
    return Low <= Other.Low && Other.High <= High;
  }
  bool isBounded() const { return Low > -Infinity && High < Infinity; }
};

class Ranges {
public:
  explicit Ranges(BlockShape Shape) : Shape(Shape) {}
  Range of(const Term *Value);

  /// From here on, a counter is taken as its loop's body sees it: below the
  /// bound that the loop tests.
  void assumeInsideLoops() { IsInsideLoops = true; }
  /// Narrows the ranges of a comparison's sides. It comes before of().
  void assume(const Term *Condition, Ranges &Plain);

private:
  Range compute(const Term &Value);
  Range special(Register Which) const;
  Range carried(const Term &Value);
  Range operand(const Term &Operator, const Term *Value);

  BlockShape Shape;
  bool IsInsideLoops = false;
  llvm::DenseMap<const Term *, Range> Known;
};

} // namespace cudatidy

#endif
