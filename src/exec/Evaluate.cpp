// Evaluates terms for each lane of a warp.
#include "exec/Interpreter.h"

#include "values/Origin.h"

namespace cudatidy {

/// Fills Into with a function of two operands.
template <class Function>
static void combine(const LaneValues &L, const LaneValues &R, LaneValues &Into,
                    const Function &Of) {
  Into.setAll(0);
  Into.inherit(L);
  Into.inherit(R);
  Into.IsUniform = L.IsUniform && R.IsUniform;
  const int64_t Left = L.Cells[0], Right = R.Cells[0];
  if (Into.IsUniform)
    Into.Cells[0] = Of(Left, Right);
  else if (R.IsUniform)
    llvm::transform(L.Cells, Into.Cells.begin(),
                    [&](int64_t A) { return Of(A, Right); });
  else if (L.IsUniform)
    llvm::transform(R.Cells, Into.Cells.begin(),
                    [&](int64_t B) { return Of(Left, B); });
  else
    std::transform(L.Cells.begin(), L.Cells.end(), R.Cells.begin(),
                   Into.Cells.begin(), Of);
}

/// Sums and products keep all 64 bits. Whatever reads them wraps them to its
/// type.
static void arithmetic(const Term &T, const LaneValues &L, const LaneValues &R,
                       LaneValues &Into) {
  const auto Each = [&](auto Of) { combine(L, R, Into, Of); };
  if (T.is(Op::Add) || T.is(Op::Element) || T.is(Op::Offset))
    return Each([Size = T.is(Op::Add) ? 1 : T.stride()](uint64_t A,
                                                        uint64_t B) -> int64_t {
      return A + (B * Size);
    });
  if (T.is(Op::Mul))
    return Each([](uint64_t A, uint64_t B) -> int64_t { return A * B; });
  if (T.is(Op::BitXor))
    return Each([](int64_t A, int64_t B) { return A ^ B; });
  // Fast paths for the most common other operators, which the compiler
  // vectorises.
  const IntType Type = T.type();
  const auto By = static_cast<uint64_t>(Type.wrap(R.Cells[0]));
  const auto AreNatural = [&] {
    return llvm::all_of(L.Cells, [&](int64_t A) { return Type.wrap(A) >= 0; });
  };
  if (T.is(Op::Lt) && Type.Bits == 32 && Type.Signed)
    Each([](int32_t A, int32_t B) -> int64_t { return A < B; });
  else if (T.is(Op::Eq))
    Each(
        [&](int64_t A, int64_t B) -> int64_t { return Type.wrap(A ^ B) == 0; });
  else if (T.is(Op::BitAnd))
    Each(std::bit_and<int64_t>());
  else if (T.is(Op::BitOr))
    Each(std::bit_or<int64_t>());
  else if (T.is(Op::Shl))
    Each([](uint64_t A, uint64_t B) -> int64_t { return B < 64 ? A << B : 0; });
  else if (!L.IsUniform && R.IsUniform &&
           (T.is(Op::Shr) ? By < 64
                          : (T.is(Op::Div) || T.is(Op::Rem)) &&
                                By < INT64_MAX && llvm::isPowerOf2_64(By)) &&
           AreNatural())
    Each([&,
          Shift = T.is(Op::Shr)   ? By
                  : T.is(Op::Div) ? llvm::Log2_64(By)
                                  : 0,
          Mask = T.is(Op::Rem) ? By - 1 : ~uint64_t{0}](int64_t A,
                                                        int64_t) -> int64_t {
      return static_cast<uint64_t>(Type.wrap(A)) >> Shift & Mask;
    });
  else
    Each([&](int64_t A, int64_t B) {
      return compute(T.Kind, A, B, Type).value_or(0);
    });
  Into.compact();
}

/// The four basic operations, as a Computation does them, in a form that the
/// compiler vectorises.
template <class Real, class Bits>
static void realArithmetic(Computation::Kinds Kind, const LaneValues &L,
                           const LaneValues &R, LaneValues &Into) {
  const auto Each = [&](auto Of) {
    combine(L, R, Into, [&](Bits A, Bits B) -> int64_t {
      return llvm::bit_cast<Bits>(
          Of(llvm::bit_cast<Real>(A), llvm::bit_cast<Real>(B)));
    });
  };
  Kind == Computation::Add        ? Each(std::plus<Real>())
  : Kind == Computation::Subtract ? Each(std::minus<Real>())
  : Kind == Computation::Multiply ? Each(std::multiplies<Real>())
                                  : Each(std::divides<Real>());
}

std::pair<LaneMask, Taints> Interpreter::reached(Actor &Who, Slot Path) {
  if (Path == NoSlot)
    return {Who.Lanes, 0};
  const LaneValues &Passing = valueOf(Who, Path);
  return {Passing.Cells[0] & Who.Lanes, Passing.Taint};
}

void Interpreter::latch(Actor &Who, Slot Which, const LaneValues &New,
                        LaneMask Lanes) {
  LaneValues &Into = Who.Registers[Which];
  const PlanRegister &Own = Code.Registers[Which];
  if (Own.IsRelatched)
    Who.Relatched = ++Who.Time;
  // The other lanes keep their values, unless those are from an earlier
  // iteration.
  const bool IsFirst =
      Who.Computed[Which] == 0 ||
      (Who.Computed[Which] < Who.Changed[Own.Depth] && !Own.Of);
  Who.Computed[Which] = Who.Time;
  if (IsFirst || !(Who.Lanes & ~Lanes)) {
    Into = New;
    Into.Undefined &= Lanes;
    return;
  }
  Into.spread();
  forEachLane(Lanes, [&](unsigned Lane) { Into.Cells[Lane] = New[Lane]; });
  Into.Undefined &= ~Lanes;
  Into.inherit(New, Lanes);
}

void Interpreter::computePath(Actor &Who, Slot Which, LaneValues &Into) {
  const PlanRegister &Own = Code.Registers[Which];
  const auto [Outer, Taint] = reached(Who, Own.A);
  if (!Outer)
    return Into.setAll(0, Taint);
  const LaneValues &Condition = valueOf(Who, Own.B);
  const LaneMask Passing = Outer & Condition.mask();
  // Lanes whose input data fails an assertion continue, but violations due to
  // that data are not faults.
  if (Own.Test->Kind == Guard::Assertion) {
    Warps[Who.Warp].HasBadData |=
        Condition.Taint & FromData ? Outer & ~Passing : 0;
    if (Passing != Outer && !(Condition.Taint | Taint) &&
        !(Condition.Undefined & Outer))
      Out.Ending = RunResult::FailedAssertion;
    return Into.setAll(Outer, Taint);
  }
  if (llvm::is_contained(Launch.Forced, Which)) {
    Out.Guards[Which] |= RunResult::Passed;
    return Into.setAll(Outer, Taint | FromUnknownCode);
  }
  Out.Guards[Which] |= (Passing ? RunResult::Passed : 0) |
                       (Passing != Outer ? RunResult::Failed : 0) |
                       (Condition.Taint ? RunResult::OnData : 0);
  Out.UsesData |= (Condition.Taint & (FromData | FromUnknownCode)) != 0;
  if (Condition.Undefined & Outer &&
      (Launch.IsFollowed ||
       Origins[Condition.Origin].Kind == Violation::AbsentSource))
    use(Condition, Outer, *next(Who).Of, Taint);
  Into.setAll(Passing, Taint | Condition.Taint |
                           (Condition.Undefined & Outer ? FromFault : 0));
}

void Interpreter::computeInput(const PlanRegister &Own, LaneValues &Into) {
  const InputValue &Given = Launch.Inputs[Own.A];
  if (Given.Kind == InputValue::Data)
    Into.setAll(Memory.draw(Own.Type, Own.A, 0, /*IsCommon=*/true), FromData);
  else
    Into.setAll(Given.Kind == InputValue::Pointer
                    ? addressOfBuffer(Given.Buffer) + Given.Value
                    : Given.Value);
}

void Interpreter::computeSpecial(const Actor &Who, Register Which,
                                 LaneValues &Into) const {
  const Triple &Block = Launch.Blocks[Order.blockOf(Who.Warp)],
               &Cluster = Launch.Cluster;
  const auto Axis = static_cast<unsigned>(Which) % 3;
  if (Which == Register::ClusterRank)
    return Into.setAll(Memory.rankOf(Order.blockOf(Who.Warp)));
  if (Which > Register::ClusterRank)
    return Into.setAll(Cluster[static_cast<unsigned>(Which) -
                               static_cast<unsigned>(Register::ClusterDimX)]);
  if (Which >= Register::BlockX && Which != Register::Rank)
    return Into.setAll((Which >= Register::GridDimX    ? Launch.Grid
                        : Which >= Register::BlockDimX ? Launch.Block
                                                       : Block)[Axis]);
  Into.setAll(0);
  Into.IsUniform = false;
  const unsigned First = Who.Warp % WarpsOfBlock * LaneCount;
  for (auto [Lane, Cell] : llvm::enumerate(Into.Cells)) {
    const unsigned Rank = First + Lane;
    Cell =
        Which == Register::Rank ? Rank : positionIn(Launch.Block, Rank)[Axis];
  }
  Into.compact();
}

/// Short-circuits: a value inherits taints only from the operands that its
/// lanes evaluate.
void Interpreter::computeLogic(Actor &Who, const PlanRegister &Own,
                               LaneValues &Into) {
  const Term &T = *Own.Of;
  const LaneMask Live = Who.Lanes & (Own.Depth && Own.Depth <= Who.Loops.size()
                                         ? Who.Loops[Own.Depth - 1].Inside
                                         : ~0U);
  const LaneValues &Condition = valueOf(Who, Own.A);
  LaneValues Zero, One;
  Zero.setAll(0);
  One.setAll(1);
  const LaneMask Yes = Condition.mask();
  const LaneValues &Then = !(Yes & Live) || T.is(Op::Not) ? Zero
                           : T.is(Op::Or)                 ? One
                                                          : valueOf(Who, Own.B);
  const LaneValues &Else = !(~Yes & Live) || T.is(Op::And) ? Zero
                           : T.is(Op::Not)
                               ? One
                               : valueOf(Who, T.is(Op::Or) ? Own.B : Own.C);
  if (!(~Yes & Live) || !(Yes & Live)) {
    Into = Yes & Live ? Then : Else;
  } else {
    Into.setAll(0);
    Into.IsUniform = false;
    for (unsigned Lane = 0; Lane < LaneCount; ++Lane)
      Into.Cells[Lane] = Yes >> Lane & 1 ? Then[Lane] : Else[Lane];
    Into.inherit(Then, Yes);
    Into.inherit(Else, ~Yes);
  }
  Into.inherit(Condition);
}

/// Turns hashes into values of a type.
void Interpreter::drawFrom(NumberType Type, uint64_t Source,
                           LaneValues &Hashes) {
  Hashes.compact();
  for (int64_t &Cell : llvm::MutableArrayRef(Hashes.Cells)
                           .take_front(Hashes.IsUniform ? 1 : LaneCount))
    Cell = Memory.draw(Type, Source,
                       mixBits(Cell, Source) &
                           (Type.isInteger() ? 0x3F : ~uint64_t{0}),
                       /*IsCommon=*/false);
}

void Interpreter::computeApplied(Actor &Who, const PlanRegister &Own,
                                 LaneValues &Into) {
  const Term &T = *Own.Of;
  if (Own.A == NoSlot)
    return Into.setAll(T.isRealConstant() ? T.tag() : 1,
                       T.isRealConstant() ? 0 : FromUnknownCode);
  const LaneValues &L = valueOf(Who, Own.A),
                   &R = Own.B == NoSlot ? L : valueOf(Who, Own.B);
  if (T.is(Op::Below)) {
    combine(L, R, Into,
            [Type = T.numberType()](int64_t A, int64_t B) -> int64_t {
              return Type.toReal(A) < Type.toReal(B);
            });
    Into.Taint |=
        T.numberType().Kind == NumberType::Real || Into.Taint & FromData
            ? 0
            : FromUnknownCode;
    return Into.compact();
  }
  const Computation What = T.computation();
  if (What.Kind >= Computation::Add && What.Kind <= Computation::Divide &&
      What.Operand.Kind == NumberType::Real &&
      What.Operand.code() == What.Result.code())
    return What.Operand.Bytes == 4
               ? realArithmetic<float, uint32_t>(What.Kind, L, R, Into)
               : realArithmetic<double, int64_t>(What.Kind, L, R, Into);
  if (What(0, 0))
    return combine(L, R, Into,
                   [&](int64_t A, int64_t B) { return *What(A, B); });
  // An unmodelled operation yields a hash of its operands, which counts as
  // input data if they do. The hash commutes, as most such operations do.
  combine(L, R, Into, [&](int64_t A, int64_t B) -> int64_t {
    return mixBits(hashOf(A), 0) + mixBits(hashOf(B), 0);
  });
  forEachLane(Origins.empty() ? 0 : Who.Lanes & ~Into.Undefined,
              [&](unsigned Lane) {
                if (const uint16_t Origin =
                        std::max(originIn(L[Lane]), originIn(R[Lane]))) {
                  Into.Undefined |= 1U << Lane;
                  Into.Origin = Origin - 1;
                }
              });
  if (!T.symbol() && T.tag() == 0)
    return;
  drawFrom(What.Result,
           Functions.try_emplace(T.symbol(), Functions.size()).first->second,
           Into);
  Into.Taint |= Into.Taint & FromData ? 0 : FromUnknownCode;
}

void Interpreter::computeUnknown(Actor &Who, const PlanRegister &Own,
                                 LaneValues &Into) {
  // An unknown value is 0 in some runs, so that both sides of a branch on it
  // are reached.
  Into.setAll(Launch.Data != DataStyle::Sparse);
  if (Own.A != NoSlot || Own.Type.Kind == NumberType::Pointer) {
    if (Own.A != NoSlot)
      Into = valueOf(Who, Own.A);
    drawFrom(Own.Type, &Own - Code.Registers.data(), Into);
  }
  Into.Undefined = 0;
  Into.Taint |= FromUnknownCode;
}

/// A load without a Read event, such as that of a texture or of a swap.
void Interpreter::computeLoad(Actor &Who, const PlanRegister &Own,
                              LaneValues &Into) {
  Into = valueOf(Who, Own.A);
  drawFrom(Own.Type, &Own - Code.Registers.data(), Into);
  Into.Taint |= pointsToShared(Own.Of->A) ? FromUnknownCode : FromData;
}

void Interpreter::compute(Actor &Who, Slot Which) {
  const PlanRegister &Own = Code.Registers[Which];
  LaneValues &Into = Who.Registers[Which];
  Who.Computed[Which] = Who.Time;
  ++Out.Steps;
  if (Own.Kind == PlanRegister::Path)
    return computePath(Who, Which, Into);
  if (Own.Kind == PlanRegister::Given)
    return computeInput(Own, Into);
  const Term &T = *Own.Of;
  const auto Map = [&](auto Of) {
    const LaneValues &Operand = valueOf(Who, Own.A);
    combine(Operand, Operand, Into,
            [&](int64_t A, int64_t) -> int64_t { return Of(A); });
  };
  switch (T.Kind) {
  case Op::Const:
    return Into.setAll(T.value());
  case Op::Undefined:
    return Into.setAll(0);
  case Op::Special:
    return computeSpecial(Who, T.reg(), Into);
  case Op::Variable:
  case Op::Temporary:
  case Op::Function:
  case Op::Allocation:
    return Into.setAll(Memory.addressOf(T, Order.blockOf(Who.Warp)));
  case Op::Field:
  case Op::Punned:
    return Map([&](uint64_t A) { return A + Own.Offset; });
  case Op::Cast:
    return Map([Type = T.type()](int64_t A) { return Type.wrap(A); });
  case Op::Ones:
    return Map([Bits = T.type().Bits](uint64_t A) {
      return llvm::popcount(A << (64 - Bits));
    });
  case Op::Not:
  case Op::And:
  case Op::Or:
  case Op::Select:
    return computeLogic(Who, Own, Into);
  case Op::Apply:
  case Op::Below:
    return computeApplied(Who, Own, Into);
  case Op::With:
  case Op::Overwritten:
  case Op::Part:
    return computeAggregate(Who, Own, Into);
  case Op::Load:
    return computeLoad(Who, Own, Into);
  default:
    if (!T.isBinary() && !T.isDerived())
      return computeUnknown(Who, Own, Into);
    const LaneValues &L = valueOf(Who, Own.A);
    return arithmetic(T, L, valueOf(Who, Own.B), Into);
  }
}

} // namespace cudatidy
