// Answers whether all threads of a scope have the same value of a term.
#ifndef CUDA_TIDY_VALUES_UNIFORMITY_H
#define CUDA_TIDY_VALUES_UNIFORMITY_H

#include "values/Range.h"

#include <map>

namespace cudatidy {

/// How a value varies within one scope. It is a base that the threads share,
/// which is a multiple of Stride, plus an amount of their own from Low to High.
/// That is how `threadIdx.x / 32` comes out the same for a warp.
struct Variation {
  enum Kinds : uint8_t {
    Same,
    /// There is a witness: Source.
    Differs,
    /// There is no witness either way.
    Unknown,
  };

  Kinds Kind = Same;
  /// False if Same rests on a guess, such as that callers pass uniform values.
  bool Proven = true;
  /// 0 if the base is 0.
  int64_t Stride = 1;
  int64_t Low = 0, High = 0;
  /// The register or thread-specific result that makes it differ.
  const Term *Source = nullptr;

  bool isUniform() const { return Kind == Same && Proven; }
  bool differs() const { return Kind == Differs; }
  bool isBounded() const { return High < Range::Infinity; }
};

class Uniformity {
public:
  explicit Uniformity(BlockShape Shape) : Shape(Shape), Bounds(Shape) {}

  /// Where the shape is unknown, rows are taken to hold whole tiles.
  Variation of(const Term *Value, Scope Threads);
  Range range(const Term *Value) { return Bounds.of(Value); }

private:
  class Solver;
  using Table = llvm::DenseMap<const Term *, Variation>;

  BlockShape Shape;
  Ranges Bounds;
  std::map<Scope, Table> Solved;
};

} // namespace cudatidy

#endif
