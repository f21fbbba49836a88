// Atomic operations: CUDA's functions, and those of cuda::atomic.
#include "tracer/Tracer.h"

namespace cudatidy {

/// Returns the value that was in memory.
const Term *Tracer::atomic(const Stmt &Site, const AtomicForm &Form,
                           const Term *Address, NumberType Type, int64_t Bytes,
                           const Term *Operand, const Term *Expected) {
  const Term *Old = Pool.varying(Named.of(&Site));
  Event &Made = emit(Event::Atomic, Site, Address);
  Made.Bytes = Bytes;
  Made.Alignment = std::clamp<int64_t>(Bytes & -Bytes, 1, 16);
  Made.Type = Type;
  Made.Stored = Operand ? Operand : Pool.constant(0);
  Made.Operand = Expected;
  Made.Result = Old;
  Made.Does = Form.Does;
  Made.Operation.Threads = Form.Threads;
  Made.Acquires = Form.Acquires;
  Made.Releases = Form.Releases;
  if (Form.Acquires)
    Epoch = Pool.fresh();
  if (Form.Does != Event::OnlyReads)
    poke(Address, Pool.unknown());
  return Old;
}

/// Values are the arguments but for the address, of which First come before.
const Term *Tracer::atomicCall(const CallExpr &E, AtomicForm Form,
                               const Term *Address, QualType Type,
                               const Arguments &Values, unsigned First) {
  const auto At = [&](unsigned I) {
    return I < Values.size() ? Values[I] : Pool.unknown();
  };
  if (Form.Order)
    Form.setOrder(At(*Form.Order)->constant().value_or(INT64_MAX));
  const bool Compares = Form.Does == Event::ReplacesIfEqual;
  const auto Operator = E.getDirectCallee()->getOverloadedOperator();
  const Term *Operand = Operator == OO_PlusPlus || Operator == OO_MinusMinus
                            ? Pool.constant(1)
                        : Form.Does == Event::OnlyReads ? nullptr
                                                        : At(First + Compares);
  const Term *Expected = !Compares      ? nullptr
                         : Form.IsOfCpp ? peek(At(First), /*IsPointer=*/false)
                                        : At(First);
  const Term *Old = atomic(E, Form, Address, numberType(Type), sizeOf(Type),
                           Operand, Expected);
  if (Form.IsOfCpp) {
    poke(At(First), Old);
    return Pool.binary(Op::Eq, Old, Expected, intType(Type));
  }
  if (!Form.GivesNew)
    return Old;
  if (Form.Does == Event::OnlyWrites)
    return Operand;
  return !Type->isIntegerType()
             ? Pool.opaque(Old, Operand)
             : Pool.binary(Form.Does == Event::Adds        ? Op::Add
                           : Form.Does == Event::Subtracts ? Op::Sub
                           : Form.Does == Event::Ands      ? Op::BitAnd
                           : Form.Does == Event::Ors       ? Op::BitOr
                                                           : Op::BitXor,
                           Old, Operand, intType(Type));
}

} // namespace cudatidy
