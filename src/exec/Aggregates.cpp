// Local arrays and structs. Such a value is a linked list of the members that
// were stored in it, the latest first. The list ends in 0, or in an opaque
// value whose members are unknown.
#include "exec/Interpreter.h"

namespace cudatidy {

/// The upper bits of a value that is an index into Members.
constexpr int64_t ListTag = 0x7FA6;
constexpr unsigned TagShift = 48;

const Interpreter::Member *Interpreter::memberAt(int64_t Aggregate) const {
  const uint64_t Index =
      static_cast<uint64_t>(Aggregate) - (ListTag << TagShift);
  return Index < Members.size() ? &Members[Index] : nullptr;
}

/// Equal for aggregates that were built by the same stores.
uint64_t Interpreter::hashOf(int64_t Value) const {
  const Member *Latest = memberAt(Value);
  return Latest ? Latest->Hash : Value;
}

/// The origin of an undefined member, encoded as MemoryWord::Origin; 0 if none
/// is found.
uint16_t Interpreter::originIn(int64_t Aggregate) const {
  constexpr size_t MaxMembers = 16;
  SmallVector<int64_t, MaxMembers> Seen;
  for (const Member *At = memberAt(Aggregate); At && Seen.size() < MaxMembers;
       At = memberAt(At->Rest)) {
    if (At->Origin && !llvm::is_contained(Seen, At->Key))
      return At->Origin;
    Seen.push_back(At->Key);
  }
  return 0;
}

/// The member that Keys lead to; nothing if it is unknown. Origin is encoded as
/// MemoryWord::Origin.
std::optional<int64_t> Interpreter::extract(int64_t Aggregate,
                                            ArrayRef<int64_t> Keys,
                                            uint16_t &Origin) const {
  for (const int64_t Key : Keys) {
    const Member *At = memberAt(Aggregate);
    for (; At && At->Key != Key; At = memberAt(Aggregate))
      Aggregate = At->Rest;
    if (!At)
      return Aggregate == 0 ? std::optional<int64_t>(0) : std::nullopt;
    Aggregate = At->Value;
    Origin = At->Origin;
  }
  return Aggregate;
}

int64_t Interpreter::insert(int64_t Aggregate, ArrayRef<int64_t> Keys,
                            int64_t Value, uint16_t Origin) {
  if (uint16_t Unused = 0; Keys.size() > 1)
    Value = insert(extract(Aggregate, Keys.take_front(), Unused).value_or(1),
                   Keys.drop_front(), Value, std::exchange(Origin, 0));
  Members.push_back({Aggregate, Keys.front(), Value,
                     mixBits(hashOf(Aggregate), hashOf(Value)), Origin});
  return (ListTag << TagShift) + static_cast<int64_t>(Members.size() - 1);
}

void Interpreter::computeAggregate(Actor &Who, const PlanRegister &Own,
                                   LaneValues &Into) {
  const bool Stores = Own.B != NoSlot;
  const LaneValues &Whole = valueOf(Who, Own.A),
                   &Value = Stores ? valueOf(Who, Own.B) : Whole;
  const auto Steps =
      ArrayRef(Code.Subscripts).slice(Own.Offset, std::max(Own.Steps, 0));
  Into.setAll(0, Whole.Taint | Value.Taint);
  Into.IsUniform = Whole.IsUniform && Value.IsUniform && !Value.Undefined;
  for (const auto &[Field, Index] : Steps)
    if (!Field) {
      Into.IsUniform &= valueOf(Who, Index).IsUniform;
      Into.Taint |= valueOf(Who, Index).Taint;
    }
  bool IsKnown = true;
  SmallVector<int64_t, 4> Keys(Steps.size()), Offsets;
  const auto Unknown = [&](unsigned Lane) {
    for (size_t Step = Offsets.size(); Step < Steps.size(); ++Step)
      Offsets.push_back(Steps[Step].first ? Steps[Step].first->offset() : 0);
    uint64_t Hash = mixBits(hashOf(Whole[Lane]), hashOf(Value[Lane]));
    for (const auto [Step, Key, Offset] : llvm::zip(Steps, Keys, Offsets))
      Hash = mixBits(Hash, Step.first ? Offset : Key);
    return Memory.draw(Stores ? NumberType() : Own.Type, 0,
                       Own.Type.isInteger() && !Stores ? Hash & 0x3F : Hash,
                       Into.IsUniform);
  };
  forEachLane(Into.IsUniform ? 1 : ~0U, [&](unsigned Lane) {
    for (auto [Step, Key] : llvm::zip(Steps, Keys))
      Key = Step.first ? reinterpret_cast<intptr_t>(Step.first)
                       : static_cast<int32_t>(Who.Registers[Step.second][Lane]);
    uint16_t Origin = Value.Undefined >> Lane & 1 ? Value.Origin + 1 : 0;
    const std::optional<int64_t> Result =
        Steps.empty() ? std::nullopt
        : Stores      ? insert(Whole[Lane], Keys, Value[Lane], Origin)
                      : extract(Whole[Lane], Keys, Origin);
    IsKnown &= Result.has_value() || !(Who.Lanes >> Lane & 1);
    Into.Cells[Lane] = Result ? *Result : Unknown(Lane);
    if (Origin && !Stores) {
      Into.Undefined |= Into.IsUniform ? ~0U : 1U << Lane;
      Into.Origin = Origin - 1;
    }
  });
  // Where members are not tracked, an undefined result of a shuffle makes the
  // whole aggregate undefined.
  for (const LaneValues *Each : {&Whole, &Value})
    if (Each->Undefined && (Each == &Whole || Steps.empty()) &&
        Origins[Each->Origin].Kind == Violation::AbsentSource)
      Into.inherit(*Each);
  // An unknown member of input data is input data too, and no approximation.
  if (!IsKnown && !(Into.Taint & FromData))
    Into.Taint |= FromUnknownCode;
  Out.Steps += Into.IsUniform ? 0 : 16;
}

} // namespace cudatidy
