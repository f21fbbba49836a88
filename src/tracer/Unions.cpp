// The trace of device code holds a local union of up to 64 bits as one number,
// since that is how the descriptor of a matrix is put together:
//
//   desc.bitfield.start_address = address >> 4;
//   desc.halves[0] += offset;
//   wgmma(desc.whole);
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"

namespace cudatidy {

/// Empty unless the address is that of an unsigned integer in such a union.
std::optional<Tracer::BitRange> Tracer::bitsAt(const Term *Address) const {
  int64_t First = 0;
  for (const Term *At = Address; isOfDevice(); At = At->A) {
    if (At->is(Op::Element) && At->B->is(Op::Const)) {
      First += At->B->value() * At->stride() * 8;
      continue;
    }
    if (!At->is(Op::Field))
      break;
    const auto *Member = cast_or_null<FieldDecl>(namedOf(At->symbol()));
    if (!Member)
      break;
    const RecordDecl *Class = Member->getParent();
    if (Class->isInvalidDecl() || Class->isDependentType())
      break;
    First += static_cast<int64_t>(Context.getFieldOffset(Member));
    if (!Class->isUnion())
      continue;
    const QualType Type = typeAt(Address);
    if (Type.isNull() || !Type->isUnsignedIntegerType() ||
        !isPrivateBase(baseOf(At)) ||
        llvm::any_of(Class->fields(), [&](const FieldDecl *Each) {
          return sizeOf(Each->getType()) > 8;
        }))
      break;
    const auto *Leaf = Address->is(Op::Field)
                           ? llvm::cast<FieldDecl>(declOf(Address->symbol()))
                           : nullptr;
    const int64_t Count =
        Leaf && Leaf->isBitField()
            ? Leaf->getBitWidth()->EvaluateKnownConstInt(Context).getExtValue()
            : 8 * sizeOf(Type);
    if (First < 0 || First + Count > 64)
      break;
    return BitRange{At->A, static_cast<unsigned>(First),
                    static_cast<unsigned>(Count)};
  }
  return std::nullopt;
}

static int64_t lowBits(unsigned Count) {
  return IntType{Count, false}.wrap(-1);
}

const Term *Tracer::readBits(const BitRange &Bits) {
  const Term *Whole = peek(Bits.Union);
  return Bits.Count == 64
             ? Whole
             : Pool.binary(Op::BitAnd,
                           Pool.binary(Op::Shr, Whole,
                                       Pool.constant(Bits.First), {64, false}),
                           Pool.constant(lowBits(Bits.Count)));
}

/// The union after a store.
const Term *Tracer::withBits(const BitRange &Bits, const Term *Value) {
  if (Bits.Count == 64)
    return Value;
  const Term *Whole = peek(Bits.Union), *Shift = Pool.constant(Bits.First),
             *Mask = Pool.constant(lowBits(Bits.Count));
  const Term *Others = Pool.binary(
      Op::BitXor, Pool.binary(Op::Shl, Mask, Shift), Pool.constant(-1));
  return Pool.binary(
      Op::BitOr,
      Whole->is(Op::Undefined) ? Pool.constant(0)
                               : Pool.binary(Op::BitAnd, Whole, Others),
      Pool.binary(Op::Shl, Pool.binary(Op::BitAnd, Value, Mask), Shift));
}

} // namespace cudatidy
