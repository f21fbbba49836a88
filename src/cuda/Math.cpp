#include "cuda/Math.h"

#include "llvm/ADT/StringMap.h"

namespace cudatidy {

Computation::Kinds computationNamed(StringRef Name) {
  using C = Computation;
  static const llvm::StringMap<C::Kinds> Table = {
      {"abs", C::Abs},
      {"labs", C::Abs},
      {"llabs", C::Abs},
      {"fabs", C::Abs},
      {"min", C::Min},
      {"fmin", C::Min},
      {"max", C::Max},
      {"fmax", C::Max},
      {"fmod", C::Remainder},
      {"pow", C::Power},
      {"floor", C::Floor},
      {"ceil", C::Ceil},
      {"trunc", C::Truncate},
      {"round", C::Round},
      {"lround", C::Round},
      {"llround", C::Round},
      {"rint", C::RoundToEven},
      {"lrint", C::RoundToEven},
      {"llrint", C::RoundToEven},
      {"nearbyint", C::RoundToEven},
      {"sqrt", C::Root},
      {"rsqrt", C::InverseRoot},
      {"exp", C::Exp},
      {"exp2", C::Exp2},
      {"log", C::Log},
      {"log2", C::Log2},
      {"fadd_rn", C::Add},
      {"fsub_rn", C::Subtract},
      {"fmul_rn", C::Multiply},
      {"fdiv_rn", C::Divide},
      {"fdivide", C::Divide},
      {"clz", C::LeadingZeros},
      {"ffs", C::FirstBit},
      {"brev", C::ReverseBits},
      {"mulhi", C::MultiplyHigh},
      {"umulhi", C::MultiplyHigh},
      {"mul64hi", C::MultiplyHigh},
      {"umul64hi", C::MultiplyHigh},
      {"float_as_int", C::Reinterpret},
      {"float_as_uint", C::Reinterpret},
      {"int_as_float", C::Reinterpret},
      {"uint_as_float", C::Reinterpret},
      {"double_as_longlong", C::Reinterpret},
      {"longlong_as_double", C::Reinterpret},
      {"int2float_rn", C::Convert},
      {"uint2float_rn", C::Convert},
      {"float2int_rz", C::Truncate},
      {"float2uint_rz", C::Truncate},
      {"float2int_rd", C::Floor},
      {"float2uint_rd", C::Floor},
      {"float2int_ru", C::Ceil},
      {"float2uint_ru", C::Ceil},
      {"float2int_rn", C::RoundToEven},
      {"float2uint_rn", C::RoundToEven}};
  Name.consume_front("__");
  if (!Table.contains(Name) && !Name.consume_back("f"))
    Name.consume_back("ll");
  return Table.lookup(Name);
}

} // namespace cudatidy
