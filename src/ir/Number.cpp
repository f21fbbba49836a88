#include "ir/Number.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>

namespace cudatidy {

double NumberType::toReal(int64_t Value) const {
  if (Kind == Real)
    return Bytes == 4 ? llvm::bit_cast<float>(static_cast<uint32_t>(Value))
                      : llvm::bit_cast<double>(Value);
  return Kind == Signed
             ? static_cast<double>(extend(Value))
             : static_cast<double>(static_cast<uint64_t>(extend(Value)));
}

/// As PTX's cvt does, it clamps to an integer's range, and makes 0 of NaN.
int64_t NumberType::fromReal(double Value) const {
  if (Kind == Real)
    return Bytes == 4 ? llvm::bit_cast<uint32_t>(static_cast<float>(Value))
                      : llvm::bit_cast<int64_t>(Value);
  if (Kind == Bool || std::isnan(Value))
    return Kind == Bool && Value != 0;
  const int Bits = Bytes > 4 ? 64 : 32;
  if (Value >= std::ldexp(1, Bits - (Kind == Signed)))
    return extend(llvm::maskTrailingOnes<uint64_t>(Bits - (Kind == Signed)));
  return extend(Kind == Signed ? static_cast<int64_t>(
                                     std::max(Value, -std::ldexp(1, Bits - 1)))
                               : static_cast<uint64_t>(std::max(Value, 0.0)));
}

/// A double has enough digits that rounding its result gives a float's.
static std::optional<double> ofReals(Computation::Kinds Kind, double A,
                                     double B) {
  switch (Kind) {
  case Computation::Convert:
    return A;
  case Computation::Add:
    return A + B;
  case Computation::Subtract:
    return A - B;
  case Computation::Multiply:
    return A * B;
  case Computation::Divide:
    return A / B;
  case Computation::Negate:
    return -A;
  case Computation::Equal:
    return A == B;
  case Computation::Min:
    return std::fmin(A, B);
  case Computation::Max:
    return std::fmax(A, B);
  case Computation::Remainder:
    return std::fmod(A, B);
  case Computation::Power:
    return std::pow(A, B);
  case Computation::Floor:
    return std::floor(A);
  case Computation::Ceil:
    return std::ceil(A);
  case Computation::Truncate:
    return std::trunc(A);
  case Computation::Round:
    return std::round(A);
  case Computation::RoundToEven:
    return std::nearbyint(A);
  case Computation::Root:
    return std::sqrt(A);
  case Computation::InverseRoot:
    return 1 / std::sqrt(A);
  case Computation::Exp:
    return std::exp(A);
  case Computation::Exp2:
    return std::exp2(A);
  case Computation::Log:
    return std::log(A);
  case Computation::Log2:
    return std::log2(A);
  case Computation::Abs:
    return std::fabs(A);
  default:
    return std::nullopt;
  }
}

std::optional<int64_t> Computation::operator()(int64_t A, int64_t B) const {
  if (Kind == Reinterpret)
    return Result.extend(A);
  if (Operand.Kind == NumberType::Other || Result.Kind == NumberType::Other)
    return std::nullopt;
  if (Kind <= Abs && (Kind != Abs || !Operand.isInteger())) {
    const std::optional<double> Value =
        ofReals(Kind, Operand.toReal(A), Operand.toReal(B));
    return Value ? std::optional(Result.fromReal(*Value)) : std::nullopt;
  }
  const unsigned Bits = 8 * std::max<unsigned>(Operand.Bytes, 1);
  const llvm::APInt L = llvm::APInt(64, A).trunc(Bits),
                    R = llvm::APInt(64, B).trunc(Bits);
  switch (Kind) {
  case Abs:
    return Result.extend(L.abs().getSExtValue());
  case LeadingZeros:
    return L.countl_zero();
  case FirstBit:
    return L.isZero() ? 0 : L.countr_zero() + 1;
  case ReverseBits:
    return Result.extend(L.reverseBits().getSExtValue());
  case MultiplyHigh:
    return Result.extend((Operand.Kind == NumberType::Signed
                              ? llvm::APIntOps::mulhs(L, R)
                              : llvm::APIntOps::mulhu(L, R))
                             .getSExtValue());
  default:
    return std::nullopt;
  }
}

} // namespace cudatidy
