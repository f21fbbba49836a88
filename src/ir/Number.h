// The types of scalars, and the computations that are no integer operators. A
// value is 64 bits: an integer extended by its sign, or a real number's own
// bits.
#ifndef CUDA_TIDY_IR_NUMBER_H
#define CUDA_TIDY_IR_NUMBER_H

#include <cstdint>
#include <optional>

namespace cudatidy {

/// The width and signedness of an integer.
struct IntType {
  unsigned Bits = 64;
  bool Signed = true;

  /// The number that a value becomes in this type.
  int64_t wrap(int64_t Value) const {
    const unsigned Spare = (64 - Bits) % 64;
    const uint64_t Raised = static_cast<uint64_t>(Value) << Spare;
    return Signed ? static_cast<int64_t>(Raised) >> Spare
                  : static_cast<int64_t>(Raised >> Spare);
  }
};

struct NumberType {
  enum Kinds : uint8_t { Other, Bool, Unsigned, Signed, Real, Pointer };

  Kinds Kind = Other;
  /// Up to 8; 0 for anything larger.
  uint8_t Bytes = 0;

  bool isInteger() const { return Kind >= Bool && Kind <= Signed; }
  /// The value whose low bytes these are.
  int64_t extend(int64_t Bits) const {
    return IntType{8U * Bytes, Kind == Signed}.wrap(Bits);
  }
  double toReal(int64_t Value) const;
  int64_t fromReal(double Value) const;

  int64_t code() const { return (Kind * 16) + Bytes; }
  static NumberType ofCode(int64_t Code) {
    return {static_cast<Kinds>(Code >> 4 & 15),
            static_cast<uint8_t>(Code & 15)};
  }
};

/// What an Op::Apply does with its operands.
struct Computation {
  enum Kinds : uint8_t {
    /// It is not modelled.
    Unknown,
    /// As a cast in C++.
    Convert,
    /// As __float_as_int.
    Reinterpret,
    // Of real numbers.
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Equal,
    Min,
    Max,
    Remainder,
    Power,
    Floor,
    Ceil,
    Truncate,
    Round,
    RoundToEven,
    Root,
    InverseRoot,
    Exp,
    Exp2,
    Log,
    Log2,
    // Of either.
    Abs,
    // Of integers.
    LeadingZeros,
    FirstBit,
    ReverseBits,
    MultiplyHigh,
  };

  Kinds Kind = Unknown;
  NumberType Operand, Result;

  /// Nothing for an unknown computation.
  std::optional<int64_t> operator()(int64_t A, int64_t B) const;

  int64_t tag() const {
    return (int64_t{Kind} << 24) + (Operand.code() << 16) +
           (Result.code() << 8);
  }
  static Computation ofTag(int64_t Tag) {
    return {static_cast<Kinds>(Tag >> 24 & 255), NumberType::ofCode(Tag >> 16),
            NumberType::ofCode(Tag >> 8)};
  }
};

} // namespace cudatidy

#endif
