// Loads, stores and atomics.
#include "exec/Interpreter.h"

#include "values/Origin.h"
#include "llvm/Support/Endian.h"

namespace cudatidy {

/// One warp at one access.
struct Interpreter::Access {
  Actor &Who;
  const Instruction &Does;
  const Event &Of;
  const LaneValues &Addresses;
  unsigned Block;
  LaneMask Lanes;
  Taints AddressTaint, PathTaint;
  bool IsWatched = false;
};

/// Only this many leading bytes of a wider access are stored and checked for
/// races.
constexpr int64_t MaxAccessBytes = 256;

uint16_t Interpreter::originOf(const Violation &Undefined) {
  Out.HasUndefined = true;
  const auto Known = llvm::find_if(Origins, [&](const Violation &Old) {
    return Old.First.At == Undefined.First.At && Old.Taint == Undefined.Taint;
  });
  if (Known != Origins.end() || Origins.size() == INT16_MAX)
    return std::min<size_t>(Known - Origins.begin(), INT16_MAX - 1);
  Origins.push_back(Undefined);
  return Origins.size() - 1;
}

/// Reports an undefined value, now that the event By makes use of it.
void Interpreter::use(const LaneValues &Value, LaneMask Lanes, const Event &By,
                      Taints Taint) {
  if (!(Value.Undefined & Lanes))
    return;
  if (Launch.IsFollowed)
    Out.Reached.insert(&By);
  Violation Found = Origins[Value.Origin];
  if (Found.Kind == Violation::Followed)
    return;
  Found.Use = &By;
  Found.Taint |= Taint & ~FromData;
  report(Found);
}

namespace {

/// The minimum, the maximum and the bitwise OR of some lanes' values.
struct Spread {
  int64_t Least = INT64_MAX, Greatest = INT64_MIN, Bits = 0;

  Spread(const LaneValues &Values, LaneMask Lanes) {
    const auto Add = [&](int64_t Value) {
      Least = std::min(Least, Value);
      Greatest = std::max(Greatest, Value);
      Bits |= Value;
    };
    if (Values.IsUniform)
      Add(Values.Cells[0]);
    else if (Lanes == ~0U)
      llvm::for_each(Values.Cells, Add);
    else
      forEachLane(Lanes, [&](unsigned Lane) { Add(Values.Cells[Lane]); });
  }
};

} // namespace

/// A register's values as resolved addresses: see DeviceMemory::resolve. Into
/// is scratch space, which the result may refer to.
const LaneValues &Interpreter::addressesOf(Actor &Who, Slot Which,
                                           LaneMask Lanes, LaneValues &Into) {
  const LaneValues &Given = valueOf(Who, Which);
  const bool MayBeShared =
      next(Who).Of->Takes || next(Who).Of->Value->mentions(Term::SharedMemory);
  if (!MayBeShared && !Memory.objectAt(Given[firstLane(Lanes)]).isShared())
    return Given;
  Into = Given;
  // Fast path: all lanes address one array in their own block's shared memory.
  if (const Spread All(Given, Lanes);
      !Code.UsesCluster && !Into.IsUniform &&
      Memory.objectAt(All.Least).isShared() &&
      &Memory.objectAt(All.Least) == &Memory.objectAt(All.Greatest)) {
    const uint64_t Shift =
        Memory.resolve(All.Least, Order.blockOf(Who.Warp), MayBeShared) -
        All.Least;
    for (int64_t &Cell : Into.Cells)
      Cell = static_cast<int64_t>(Cell + Shift);
    return Into;
  }
  forEachLane(Into.IsUniform ? 1 : Lanes, [&](unsigned Lane) {
    Into.Cells[Lane] =
        Memory.resolve(Given.Cells[Lane], Order.blockOf(Who.Warp), MayBeShared);
    Out.LacksBlock |=
        Into.Cells[Lane] == 0 && Given.Cells[Lane] != 0 && !Given.Taint;
  });
  return Into;
}

/// Reports overruns and misalignment. Returns the lanes whose addresses lie in
/// an object.
LaneMask Interpreter::checkAddresses(Access &Now) {
  const Event &E = Now.Of;
  const Spread All(Now.Addresses, Now.Lanes);
  // An `int` subscript that wraps needs a check only in a buffer of over
  // INT32_MAX elements. It overruns a smaller one whether it wraps or not.
  const bool MayWrap = Now.Does.IntSubscript != NoSlot &&
                       Memory.objectAt(All.Least).Bytes /
                               std::max<int64_t>(E.Value->stride(), 1) >
                           INT32_MAX;
  const auto LostInWrap = [&](unsigned Lane) -> int64_t {
    const int64_t Index =
        MayWrap ? valueOf(Now.Who, Now.Does.IntSubscript)[Lane] : 0;
    return MayWrap ? (Index - static_cast<int32_t>(Index)) * E.Value->stride()
                   : 0;
  };
  if (const MemoryObject &In = Memory.objectAt(All.Least);
      !MayWrap && !Now.Does.Field && !(All.Bits & (E.Alignment - 1)) &&
      In.Space != MemoryObject::None && &In == &Memory.objectAt(All.Greatest) &&
      DeviceMemory::offsetOf(All.Least) >= 0 &&
      (In.Bytes < 0 ||
       DeviceMemory::offsetOf(All.Greatest) <= In.Bytes - E.Bytes))
    return Now.Lanes;
  const Taints Taint = Now.AddressTaint | Now.PathTaint;
  LaneValues Resolved;
  const LaneValues *Start =
      Now.Does.Field
          ? &addressesOf(Now.Who, Now.Does.FieldStart, Now.Lanes, Resolved)
          : nullptr;
  const int64_t FieldBytes = Start ? Now.Does.Field->size() : 0;
  LaneMask Valid = Now.Lanes;
  bool IsAligned = true;
  forEachLane(
      Now.Addresses.IsUniform && (!Start || Start->IsUniform)
          ? Now.Lanes & -Now.Lanes
          : Now.Lanes,
      [&](unsigned Lane) {
        const int64_t Address = Now.Addresses[Lane];
        const MemoryObject &In = Memory.objectAt(Address);
        const auto IsInside = [&](int64_t Offset, int64_t Size,
                                  const Symbol *Object) {
          if (Size < 0 ? Offset >= 0 || !In.isShared()
                       : Offset >= 0 && Offset <= Size - E.Bytes)
            return true;
          // An asynchronous copy may zero-fill instead of reading.
          if (Valid == Now.Lanes && !(E.IsAsync && E.Kind == Event::Read))
            report({In.Space == MemoryObject::Dynamic && Object == In.Named
                        ? Violation::DynamicOverrun
                        : Violation::Overrun,
                    partyOf(Now.Who, Lane),
                    {},
                    Taint,
                    Now.AddressTaint,
                    nullptr,
                    nullptr,
                    Violation::Barrier,
                    Object,
                    Offset,
                    Size});
          return false;
        };
        if (In.Space == MemoryObject::None ||
            (Start &&
             !IsInside(Address - (*Start)[Lane], FieldBytes, Now.Does.Field)) ||
            !IsInside(DeviceMemory::offsetOf(Address) - LostInWrap(Lane),
                      In.Bytes, In.Named))
          Valid &= Now.Addresses.IsUniform ? 0 : ~(1U << Lane);
        else if (const int64_t Excess = Address & (E.Alignment - 1);
                 Excess && E.isAccess() && std::exchange(IsAligned, false))
          report({Violation::Misaligned,
                  partyOf(Now.Who, Lane),
                  {},
                  Taint,
                  Now.AddressTaint,
                  nullptr,
                  nullptr,
                  Violation::Barrier,
                  nullptr,
                  Excess});
      });
  return Valid;
}

void Interpreter::checkItems(Access &Now) {
  for (const auto &[Index, Number] : Now.Does.Items) {
    const LaneValues &Items = valueOf(Now.Who, Number);
    LaneMask Past = 0;
    forEachLane(Now.Lanes, [&, Limit = Launch.Limits[Index]](unsigned Lane) {
      Past |= LaneMask{Items[Lane] >= Limit} << Lane;
    });
    // An asynchronous copy may zero-fill instead of reading.
    if (!Past || Now.Who.Muted || Now.Of.IsAsync)
      continue;
    Violation Found{Violation::PastCount, partyOf(Now.Who, firstLane(Past))};
    Found.Taint = Now.PathTaint | Items.Taint;
    std::tie(Found.Offset, Found.Size) =
        std::pair(Items[firstLane(Past)], Index);
    report(Found);
  }
}

/// Shows one lane's access to the race detector, and returns whether it races.
bool Interpreter::watch(Access &Now, unsigned Lane,
                        ShadowMemory::Change Stored) {
  if (!Now.IsWatched)
    return false;
  const int64_t Begin = Now.Addresses[Lane],
                End = Begin + std::min(Now.Of.Bytes, MaxAccessBytes);
  const MemoryObject &In = Memory.objectAt(Begin);
  bool Races = false;
  for (int64_t At = Begin; At < End && In.Space != MemoryObject::Private;
       At = (At | 3) + 1) {
    const ShadowMemory::WordAccess New{
        Memory.wordAt(At), bytesOfWord(At, End), Lane, In.isShared(),
        Stored.IsSame && !(Stored.Taint & NotComputed)};
    Races |= Now.Of.Kind == Event::Read    ? Shadow.read(New)
             : Now.Of.Kind == Event::Write ? Shadow.write(New, Stored)
                                           : Shadow.update(New);
  }
  return Races;
}

/// The value that one lane loads for one piece of a read.
uint64_t Interpreter::fetch(Access &Now, unsigned Lane, const Piece &Part,
                            LaneValues &Into) {
  const int64_t Address = Now.Addresses[Lane] + Part.Offset,
                Size = std::clamp<int64_t>(Part.Bytes, 1, 32);
  const MemoryObject &In = Memory.objectAt(Address);
  uint64_t Value = 0;
  bool IsWritten = false;
  for (int64_t Done = 0; Done < Size; Done += 8) {
    const unsigned Bytes = std::min<int64_t>(Size - Done, 8);
    std::optional<uint64_t> Bits =
        Memory.read(Address + Done, Bytes, Into, Lane);
    // An input of over 8 bytes is one opaque value. Its fields are given values
    // separately.
    if (!Bits && In.Space == MemoryObject::Global && Size > 8) {
      Bits = mixBits(Address, Launch.Seed);
      Into.Taint |= FromData;
    } else if (!Bits && In.Space == MemoryObject::Global) {
      Memory.initialise(
          Address, Part.Type, Bytes, !Now.Of.Value->mentions(Term::Thread),
          Now.Of.Kind == Event::Atomic || Now.Does.IsOnFlag ||
                  Now.Does.ReadsMaximum
              ? std::optional(Now.Does.TakesTicket ? Launch.tickets() : 0)
              : std::nullopt);
      if (const Term *Load = Part.Value == NoSlot || Now.Does.IsOnFlag
                                 ? nullptr
                                 : Code.Registers[Part.Value].Of)
        for (const InputCell &Each : Launch.Cells)
          if (Each.At == Load->A && Memory.wordAt(Address).Taint & FromData)
            Memory.write(Address, Bytes, Each.Value, FromData, 0);
      Bits = Memory.read(Address, Bytes, Into, Lane);
      if (Launch.OnCell && In.Contents.empty())
        Launch.OnCell({Address, Part.Type, Bytes, Bits.value_or(0), In.Named});
    }
    IsWritten |= Bits.has_value();
    Value = Size > 8 ? mixBits(Value, Bits.value_or(0)) : Bits.value_or(0);
  }
  // A store after a shortened loop overwrites whatever the skipped iterations
  // would have stored.
  const bool IsNewer = In.Skips && In.isShared() && Size <= 4 &&
                       Memory.wordAt(Address).Skips == In.Skips;
  Into.Taint |= In.Hidden & ~(IsNewer ? FromSkippedIterations : 0);
  if (IsWritten)
    return Part.Type.extend(static_cast<int64_t>(Value));
  if (const Taints Doubt = In.Hidden |
                           (Warps[Now.Who.Warp].BlockOrderTaint & Approximate) |
                           Out.Lost;
      Doubt || !In.isShared() || Now.Who.Muted ||
      !Code.Of.Function->is(Symbol::Kernel)) {
    Into.Taint |= Doubt ? Doubt : FromUnknownCode;
    return Memory.draw(Part.Type, 0, Address & 0xFF, /*IsCommon=*/false);
  }
  if (!Into.Undefined) {
    Violation Found{Violation::UnwrittenRead, partyOf(Now.Who, Lane)};
    Found.IsUntouched = !In.IsTouched;
    Found.Taint = Found.IsUntouched
                      ? (Now.PathTaint | In.StoreTaint) & ~FromData
                      : Now.AddressTaint | Now.PathTaint | In.StoreTaint;
    Into.Origin = originOf(Found);
  }
  Into.Undefined |= 1U << Lane;
  return 0;
}

/// Tracks the loaded values to their uses, by marking them as undefined.
void Interpreter::follow(Access &Now, LaneValues &Loaded) {
  forEachLane(Now.Lanes, [&](unsigned Lane) {
    const Party Who = partyOf(Now.Who, Lane);
    if (Memory.objectAt(Now.Addresses[Lane]).Space != MemoryObject::Global ||
        !Launch.IsFollowed(Who.Thread))
      return;
    Loaded.Origin = originOf({Violation::Followed, Who});
    Loaded.Undefined |= 1U << Lane;
  });
}

void Interpreter::read(Access &Now) {
  const LaneMask Asked = Now.Lanes;
  Now.Lanes = checkAddresses(Now);
  bool Races = false;
  forEachLane(Now.IsWatched ? Now.Lanes : 0,
              [&](unsigned Lane) { Races |= watch(Now, Lane); });
  if (Now.Does.Pieces.empty() && !Code.HasAllValues &&
      Now.Of.Value->mentions(Term::SharedMemory) && !Out.HasUndefined)
    forEachLane(Now.Lanes, [&](unsigned Lane) {
      const MemoryObject &In = Memory.objectAt(Now.Addresses[Lane]);
      Out.HasUndefined |= In.isShared() && !In.Hidden &&
                          !Memory.wordAt(Now.Addresses[Lane]).Written;
    });
  for (const Piece &Part : Now.Does.Pieces) {
    LaneValues Value;
    Value.setAll(0, Now.AddressTaint | (Races ? FromFault : 0));
    if (Asked != Now.Lanes)
      Value.Taint |= Now.AddressTaint ? 0 : FromFault;
    Value.IsUniform = Now.Addresses.IsUniform;
    if (!Value.IsUniform)
      Value.Cells.fill(0);
    forEachLane(Value.IsUniform ? Now.Lanes & -Now.Lanes : Now.Lanes,
                [&](unsigned Lane) {
                  Value.Cells[Value.IsUniform ? 0 : Lane] =
                      static_cast<int64_t>(fetch(Now, Lane, Part, Value));
                });
    if (Value.IsUniform && Value.Undefined)
      Value.Undefined = ~0U;
    if (Launch.IsFollowed && !Value.IsUniform)
      follow(Now, Value);
    Out.NeedsAllValues |= (Value.Taint & NotComputed) != 0;
    latch(Now.Who, Part.Value, Value, Asked);
    Out.Steps += Value.IsUniform ? 1 : 12;
  }
  if (Now.Does.Waits)
    forEachLane(Now.Lanes, [&](unsigned Lane) {
      Order.observe(Now.Addresses[Lane], Now.Of, Now.Who.Warp, Lane);
    });
}

void Interpreter::write(Access &Now) {
  Now.Lanes = checkAddresses(Now);
  const Piece Whole{NoSlot, 0, Now.Of.Bytes, {}};
  const ArrayRef<Piece> Pieces =
      Now.Does.Pieces.empty() ? ArrayRef(Whole) : ArrayRef(Now.Does.Pieces);
  LaneValues Missing;
  Missing.setAll(0, NotComputed);
  SmallVector<const LaneValues *, 4> Values;
  for (const Piece &Part : Pieces)
    Values.push_back(Part.Value == NoSlot ? &Missing
                                          : &valueOf(Now.Who, Part.Value));
  forEachLane(Now.Lanes, [&](unsigned Lane) {
    const int64_t Address = Now.Addresses[Lane],
                  Size = std::min(Now.Of.Bytes, MaxAccessBytes);
    MemoryObject &In = Memory.objectAt(Address);
    const Taints Before = Memory.wordAt(Address).Taint;
    std::array<uint8_t, MaxAccessBytes + 8> Bytes;
    Taints Taint = 0;
    uint16_t Origin = 0;
    for (const auto [Part, Value] : llvm::zip(Pieces, Values)) {
      const int64_t Cell = (*Value)[Lane];
      const bool IsOpaque = Part.Bytes > 8 || memberAt(Cell);
      const int64_t End = std::min(Part.Offset + Part.Bytes, Size);
      if (Pieces.size() == 1 && Part.Offset == 0 && (!IsOpaque || Cell == 0))
        for (int64_t At = 0; At < End; At += 8)
          llvm::support::endian::write64le(&Bytes[At], Cell);
      else
        for (int64_t At = Part.Offset; At < End; ++At)
          Bytes[At] = !IsOpaque ? Cell >> (8 * (At - Part.Offset))
                      : Cell == 0 || At % 4 != 0 ? 0
                                                 : mixBits(hashOf(Cell), At);
      Taint |= Value->Taint |
               (IsOpaque && Cell && !(Value->Taint & FromData) ? FromUnknownCode
                                                               : 0);
      if (Value->Undefined >> Lane & 1 && (Origin = Value->Origin + 1) &&
          In.Space == MemoryObject::Global)
        use(*Value, 1U << Lane, Now.Of, Now.PathTaint);
    }
    ShadowMemory::Change Stored{true, static_cast<Taints>(Taint | Before),
                                Now.Of.Stored &&
                                    Now.Of.Stored->mentions(Term::Unknowns)};
    for (int64_t At = 0; At < Size; At += 8)
      Stored.IsSame &= Memory.write(
          Address + At, std::min<int64_t>(Size - At, 8),
          llvm::support::endian::read64le(&Bytes[At]),
          Taint | Now.AddressTaint | Now.PathTaint, In.isShared() ? Origin : 0);
    In.IsTouched |= !Origin;
    Out.HandedOn = Origin ? &Now.Of : Out.HandedOn;
    Targets[Now.Who.Next] = &In;
    watch(Now, Lane, Stored);
    if (Now.Does.IsOnFlag) {
      Signals += !Stored.IsSame;
      Order.signal(Address, Now.Of, Now.Who.Warp, Lane);
    }
  });
}

/// What an atomic leaves in memory.
static int64_t updated(const Event &E, int64_t Old, int64_t Operand,
                       int64_t Expected) {
  const NumberType Type = E.Type;
  const auto With = [&](Op Integer,
                        Computation::Kinds Real = Computation::Unknown) {
    return Type.Kind == NumberType::Real
               ? Computation{Real, Type, Type}(Old, Operand).value_or(Old)
               : compute(Integer, Old, Operand,
                         {8U * Type.Bytes, Type.Kind == NumberType::Signed})
                     .value_or(Old);
  };
  const auto Limit = static_cast<uint32_t>(Operand);
  switch (E.Does) {
  case Event::OnlyReads:
    return Old;
  case Event::OnlyWrites:
  case Event::Replaces:
    return Operand;
  case Event::ReplacesIfEqual:
    return Old == Type.extend(Expected) ? Operand : Old;
  case Event::Adds:
    return With(Op::Add, Computation::Add);
  case Event::Subtracts:
    return With(Op::Sub, Computation::Subtract);
  case Event::Increments:
    return Old >= Limit ? 0 : Old + 1;
  case Event::Decrements:
    return Old == 0 || Old > Limit ? Limit : Old - 1;
  case Event::Lowers:
    return With(Op::Min, Computation::Min);
  case Event::Raises:
    return With(Op::Max, Computation::Max);
  case Event::Ands:
    return With(Op::BitAnd);
  case Event::Ors:
    return With(Op::BitOr);
  case Event::Xors:
    return With(Op::BitXor);
  }
  llvm_unreachable("all atomics are listed");
}

void Interpreter::update(Access &Now) {
  const Event &E = Now.Of;
  const LaneMask Asked = Now.Lanes;
  Now.Lanes = checkAddresses(Now);
  LaneValues Missing, Result;
  Missing.setAll(0, NotComputed);
  const LaneValues &Operand =
                       Now.Does.Pieces.empty()
                           ? Missing
                           : valueOf(Now.Who, Now.Does.Pieces.back().Value),
                   &Expected = Now.Does.Operand == NoSlot
                                   ? Operand
                                   : valueOf(Now.Who, Now.Does.Operand);
  const Piece Cell{NoSlot, 0, std::clamp<int64_t>(E.Bytes, 1, 8), E.Type};
  const bool Overwrites =
      E.Does == Event::OnlyWrites || E.Does == Event::Replaces;
  Result.setAll(0, Now.AddressTaint);
  Result.spread();
  forEachLane(Now.Lanes, [&](unsigned Lane) {
    const int64_t Address = Now.Addresses[Lane];
    MemoryObject &In = Memory.objectAt(Address);
    LaneValues Old;
    Old.setAll(0);
    if (Now.Does.Waits)
      Order.observe(Address, E, Now.Who.Warp, Lane);
    watch(Now, Lane);
    if (!Overwrites || Now.Does.Result != NoSlot)
      Result.Cells[Lane] = static_cast<int64_t>(fetch(Now, Lane, Cell, Old));
    Result.inherit(Old);
    if (E.Does == Event::OnlyReads)
      return;
    if (Overwrites)
      Old.setAll(0);
    Old.inherit(Operand, 1U << Lane);
    const bool IsSame = Memory.write(
        Address, Cell.Bytes,
        updated(E, Result.Cells[Lane], Operand[Lane], Expected[Lane]),
        Old.Taint | Now.AddressTaint | (Now.PathTaint & ~FromData),
        Old.Undefined && In.isShared() ? Old.Origin + 1 : 0);
    In.IsTouched |= !Old.Undefined;
    Targets[Now.Who.Next] = &In;
    if (In.Space == MemoryObject::Global)
      use(Operand, 1U << Lane, E, Now.PathTaint);
    // A poll such as `atomicAdd(flag, 0)` is not a signal.
    if (Now.Does.IsOnFlag && (!IsSame || !Now.Does.Waits || E.Releases)) {
      Signals += !IsSame;
      Order.signal(Address, E, Now.Who.Warp, Lane);
    }
  });
  if (Now.Does.Result != NoSlot) {
    Out.NeedsAllValues |= (Result.Taint & NotComputed) != 0;
    latch(Now.Who, Now.Does.Result, Result, Asked);
  }
  Out.Steps += 16;
}

unsigned Interpreter::beginVisit(Actor &Who, Taints AddressTaint,
                                 Taints PathTaint) {
  const Warp &Own = Warps[Who.Warp];
  return Shadow.begin({&next(Who), Who.Warp, Who.Iteration,
                       Order.intervalOf(Order.blockOf(Who.Warp)), Order.now(),
                       AddressTaint, PathTaint, Own.BlockOrderTaint,
                       Own.GridOrderTaint, Own.Meeting});
}

void Interpreter::access(Actor &Who, LaneMask Lanes, Taints PathTaint) {
  const Instruction &Does = next(Who);
  const Event &E = *Does.Of;
  const bool Changes = E.Kind == Event::Write || E.Kind == Event::Atomic;
  if (Changes && PathTaint)
    if (const Term *Base = baseOf(E.Value); Base->is(Op::Variable))
      Memory.objectAt(Memory.addressOf(*Base, Order.blockOf(Who.Warp)))
          .StoreTaint |= PathTaint;
  if (!Lanes || (Who.Muted && (Changes || Does.Pieces.empty())))
    return;
  LaneValues Resolved;
  const LaneValues &Addresses = addressesOf(Who, Does.Value, Lanes, Resolved);
  Access Now{Who,
             Does,
             E,
             Addresses,
             Order.blockOf(Who.Warp),
             Lanes,
             static_cast<Taints>(Addresses.Taint |
                                 (Addresses.Undefined & Lanes ? FromFault : 0)),
             PathTaint};
  // If the address of a read or an atomic cannot be computed, treat it as
  // dependent on input data. Unlike a store, it clobbers no other thread's
  // value.
  if (E.Kind != Event::Write &&
      Now.AddressTaint & (FromUnknownCode | FromSkippedIterations) &&
      !Does.IsOnFlag && !baseOf(E.Value)->is(Op::Unknown))
    Now.AddressTaint =
        (Now.AddressTaint & ~(FromUnknownCode | FromSkippedIterations)) |
        FromData;
  // An address that depends on input data is arbitrary already, so skipped
  // iterations lose nothing.
  if (Now.AddressTaint & FromData)
    Now.AddressTaint &= ~FromSkippedIterations;
  Out.Taint[Who.Next] |= Now.AddressTaint;
  Out.UsesData |= (Now.AddressTaint & FromData) != 0;
  Out.Steps += 4 + (llvm::popcount(Lanes) *
                    std::clamp<int64_t>(E.Bytes, 4, MaxAccessBytes) / 8);
  if (Launch.OnAccess && !Who.Muted) {
    SmallVector<std::pair<const Loop *, uint64_t>, 4> Around;
    for (const OpenLoop &Each : Who.Loops)
      Around.emplace_back(Each.Of->Of, Each.Count);
    Launch.OnAccess({E, Now.Block, Who.Warp % WarpsOfBlock, Lanes, Addresses,
                     PathTaint, Around});
  }
  if (Launch.IsFollowed && Changes)
    use(Addresses, Lanes, E, PathTaint);
  checkItems(Now);
  if (E.Kind == Event::Local)
    return static_cast<void>(checkAddresses(Now));
  if (Changes && Now.AddressTaint) {
    MemoryObject &In = Memory.objectAt(Addresses[firstLane(Lanes)]);
    const Term *Base = baseOf(E.Value);
    MemoryObject &Meant =
        Base->is(Op::Variable)
            ? Memory.objectAt(Memory.addressOf(*Base, Order.blockOf(Who.Warp)))
            : In;
    Meant.StoreTaint |= Now.AddressTaint;
    Meant.Hidden |= Now.AddressTaint & Approximate;
  }
  const MemoryObject &First = Memory.objectAt(Addresses[firstLane(Lanes)]);
  Now.IsWatched = Does.Watched == Watch::Races && !Who.Muted &&
                  !(Now.AddressTaint & (Approximate | FromFault)) &&
                  !(Out.Lost && First.isShared());
  if (Now.IsWatched) {
    const unsigned Visit = beginVisit(Who, Now.AddressTaint, PathTaint);
    if (E.IsAsync && E.Kind == Event::Write)
      enqueue(Who, Step::Plain, Visit, Lanes);
    forEachLane(Code.UsesCluster ? Lanes : 0, [&](unsigned Lane) {
      noteRemote(Who, Lane, Addresses[Lane], Visit);
    });
  }
  E.Kind == Event::Read    ? read(Now)
  : E.Kind == Event::Write ? write(Now)
                           : update(Now);
}

/// A pointer escapes to code that is not followed, so the contents of its
/// object become unknown.
void Interpreter::hide(Actor &Who, LaneMask Lanes) {
  const Instruction &Does = next(Who);
  if (Lanes)
    forEachBase(Does.Of->Value, [&](const Term *Base) {
      Memory
          .objectAt(Base->is(Op::Variable)
                        ? Memory.addressOf(*Base, Order.blockOf(Who.Warp))
                        : valueOf(Who, Does.Value)[firstLane(Lanes)])
          .Hidden |= FromUnknownCode;
    });
}

} // namespace cudatidy
