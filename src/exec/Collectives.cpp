// Barriers, fences and warp operations, and the threads that fail to reach
// them.
#include "exec/Interpreter.h"

#include <numeric>

namespace cudatidy {

/// Creating a group's handle does not block on the GPU. It does here, to detect
/// threads that do not take part.
static bool waitsForOthers(const Collective &Operation) {
  return (Operation.waits() || Operation.isCreation()) &&
         Operation.Threads != DynamicScope;
}

/// Records the guards by which some lanes skip the instructions from here to
/// End.
void Interpreter::noteAbsent(Actor &Who, Slot Path, LaneMask Lanes,
                             unsigned End) {
  Warp &Own = Warps[Who.Warp];
  for (; Lanes && Path != NoSlot && Code.Registers[Path].Test;
       Path = Code.Registers[Path].A) {
    const LaneMask Failing = Lanes & reached(Who, Code.Registers[Path].A).first;
    const Taints Taint = valueOf(Who, Path).Taint;
    if (Failing)
      Own.Absences.push_back({Who.Next, End, Who.Iteration, Failing,
                              Code.Registers[Path].Test, Taint});
    // If the guard is approximated, the skipped synchronisation may in fact
    // order this warp's accesses.
    Own.BlockOrderTaint |=
        Failing && Code.Registers[Path].Test->Kind != Guard::Exit
            ? Taint & Approximate
            : 0;
    Lanes &= ~Failing;
    ++Out.Steps;
  }
}

/// Why one of the Lanes has skipped the instruction at which From waits; null
/// if that is not recorded.
const Interpreter::Absence *
Interpreter::absenceOf(unsigned Warp, LaneMask Lanes, const Actor &From) const {
  const Absence *Best = nullptr;
  for (const Absence &Each : Warps[Warp].Absences)
    if (Each.Lanes & Lanes && Each.Begin <= From.Next &&
        From.Next <= Each.End &&
        Iterations.contains(Each.Iteration, From.Iteration)) {
      if (!Best ||
          (Each.Cause && Best->Cause && Best->Cause->Kind == Guard::Exit))
        Best = &Each;
      Lanes &= ~Each.Lanes;
    }
  return Best;
}

/// Models a CUB primitive as writing its temporary storage on entry, and
/// reading it on exit.
void Interpreter::useStorage(Actor &Who, bool Begins) {
  const Instruction &Does = next(Who);
  if (!Does.Of->Operation.UsesStorage || Does.Value == NoSlot || Who.Muted ||
      (Begins && Does.Of->Operation.Kind == Collective::Barrier))
    return;
  const LaneValues &Storage = valueOf(Who, Does.Value);
  if (!Memory.objectAt(Storage[firstLane(Who.Lanes)]).isShared() || Out.Lost)
    return;
  beginVisit(Who, Storage.Taint, reached(Who, Does.Path).second);
  // One shadow word stands for each warp's part of the storage. A warp-level
  // primitive touches only its own part.
  const bool IsOfWarp = Does.Of->Operation.Threads <= WarpScope;
  for (unsigned Part = 0; Part < WarpsOfBlock; ++Part)
    if (!IsOfWarp || Part == Who.Warp % WarpsOfBlock)
      forEachLane(IsOfWarp ? Who.Lanes & 0x80000001 : Who.Lanes & -Who.Lanes,
                  [&](unsigned Lane) {
                    const int64_t Address = Storage[Lane] + (int64_t{1} << 30) +
                                            (int64_t{4} * Part);
                    const ShadowMemory::WordAccess New{Memory.wordAt(Address),
                                                       15, Lane, true};
                    Begins ? Shadow.write(New, {}, /*IsRecorded=*/false)
                           : Shadow.read(New);
                  });
}

void Interpreter::synchronise(Actor &Who, LaneMask Lanes, Taints PathTaint) {
  const Instruction &Does = next(Who);
  const Collective &Operation = Does.Of->Operation;
  Warp &Own = Warps[Who.Warp];
  Out.Taint[Who.Next] |= PathTaint;
  if (Operation.ordersMemory() || waitsForOthers(Operation))
    noteAbsent(Who, Does.Path, Who.Lanes & ~Lanes, Who.Next);
  if (Lanes && waitsForOthers(Operation)) {
    Who.State = Operation.Threads > WarpScope ? Actor::AtBarrier
                                              : Actor::AtWarpOperation;
    const LaneMask All = std::exchange(Who.Lanes, Lanes);
    useStorage(Who, /*Begins=*/true);
    // Usually all lanes in the mask are here already, so the actor need not be
    // split.
    const bool IsDone = Who.State == Actor::AtWarpOperation &&
                        tryWarpOperation(Who, /*IsForced=*/false);
    Who.Lanes = All;
    if (!IsDone && Lanes != All) {
      part(Who, Lanes);
      ++Own.Actors.back().Next;
    }
    return;
  }
  if (Lanes && Operation.Kind == Collective::Fence) {
    Order.fence(Who.Warp, Lanes, Operation.Threads);
  } else if (Lanes && Operation.Kind == Collective::Handshake &&
             Operation.Threads == WarpScope) {
    Lanes == Own.Lanes ? Order.meetWarp(Who.Warp)
                       : Order.meet({{Who.Warp, Lanes}});
  } else if (Lanes &&
             (Does.Of->Kind == Event::OpaqueCall || Operation.ordersMemory())) {
    const Taints Doubt = Operation ? FromUnknownOrder : FromUnknownCode;
    Own.BlockOrderTaint |= Doubt;
    Own.GridOrderTaint |= Doubt;
    Own.Meeting = Operation.Kind == Collective::Barrier
                      ? mixBits(Who.Next, Who.Iteration)
                      : 0;
    landAll(Who, Lanes);
  }
  if (Lanes && Does.Result != NoSlot) {
    LaneValues Unknown;
    Unknown.setAll(1, FromUnknownCode);
    latch(Who, Does.Result, Unknown, Lanes);
  }
  ++Who.Next;
}

/// The lanes that one caller of a warp operation waits for.
LaneMask Interpreter::namedBy(Actor &Who, unsigned Lane) {
  const Instruction &Does = next(Who);
  const unsigned Size = std::min(Does.Of->Operation.Threads, WarpScope);
  if (!Does.Of->Operation.HasMask)
    return llvm::maskTrailingOnes<LaneMask>(Size) << (Lane / Size * Size);
  // An unknown mask, such as that of __activemask(), is taken to name exactly
  // the calling lanes.
  const LaneValues &Masks = valueOf(Who, Does.Value);
  return Masks.Taint & (Approximate | FromFault) ||
                 (Masks.Taint & FromData &&
                  !Does.Of->Value->mentions(Term::Thread))
             ? Who.Lanes
             : Masks[Lane];
}

/// Completes a warp operation if its lanes have arrived, and returns whether it
/// did. Since Volta, lanes in both arms of a branch may meet in the same kind
/// of operation.
bool Interpreter::tryWarpOperation(Actor &Who, bool IsForced) {
  const Event &E = *next(Who).Of;
  Warp &Own = Warps[Who.Warp];
  SmallVector<Actor *, 2> All = {&Who};
  LaneMask Named = 0, Present = Who.Lanes;
  const Taints Taint = reached(Who, next(Who).Path).second;
  const LaneMask OfFirst = namedBy(Who, firstLane(Who.Lanes));
  const bool IsCommon = E.Operation.HasMask
                            ? valueOf(Who, next(Who).Value).IsUniform
                            : E.Operation.Threads >= WarpScope;
  forEachLane(Who.Lanes, [&](unsigned Lane) {
    const LaneMask Mask = IsCommon ? OfFirst : namedBy(Who, Lane);
    if (!(Mask >> Lane & 1))
      report(
          {Violation::CallerNotInMask,
           partyOf(Who, Lane),
           {},
           static_cast<Taints>(Taint | valueOf(Who, next(Who).Value).Taint)});
    Named |= Mask;
  });
  for (Actor &Other : Own.Actors)
    if (Other.State == Actor::AtWarpOperation &&
        Other.Lanes & Named & ~Present && Other.Iteration == Who.Iteration)
      if (const Event &Theirs = *next(Other).Of;
          &Theirs == &E ||
          (Theirs.Operation.Kind == E.Operation.Kind && !E.Operation.NeedsAll &&
           namedBy(Other, firstLane(Other.Lanes)) & Who.Lanes &&
           areInOtherArms(E, Theirs))) {
        All.push_back(&Other);
        Present |= Other.Lanes;
      }
  if (Named & Own.Running & ~Present && !IsForced)
    return false;
  Out.Steps += 8;
  if (const LaneMask Missing =
          Named & ~Present &
          (E.Operation.NeedsAll || E.Operation.isCreation() ? Own.Lanes
                                                            : Own.Running))
    if (const Absence *Why = absenceOf(Who.Warp, Missing, Who);
        Why && Why->Cause)
      report({Violation::AbsentLane, partyOf(Who, firstLane(Who.Lanes)),
              partyOf(Who, firstLane(Why->Lanes & Missing)),
              static_cast<Taints>(Taint | Why->Taint), 0, Why->Cause});
  if (E.Operation.isShuffle())
    for (Actor *Each : All)
      shuffle(*Each, All);
  else
    tally(All);
  if (E.Operation.ordersMemory() && namedBy(Who, firstLane(Who.Lanes)) == ~0U &&
      (Present == Own.Running || IsForced))
    Order.meetWarp(Who.Warp);
  else if (E.Operation.ordersMemory())
    for (LaneMask Left = Who.Lanes; Left;) {
      const LaneMask Group = namedBy(Who, firstLane(Left)) | (Left & -Left);
      Order.meet({{Who.Warp, Group & (Present | ~Own.Running)}});
      Left &= ~Group;
    }
  for (Actor *Each : All) {
    useStorage(*Each, /*Begins=*/false);
    Each->State = Actor::Ready;
    ++Each->Next;
  }
  return true;
}

/// The lane that a shuffle reads; its own if the operand is out of range.
static unsigned laneToRead(Collective::Kinds Kind, unsigned Lane,
                           uint32_t Operand, unsigned Width) {
  const unsigned First = Lane / Width * Width, Own = Lane - First;
  switch (Kind) {
  case Collective::ShuffleUp:
    return Operand <= Own ? Lane - Operand : Lane;
  case Collective::ShuffleDown:
    return Operand < Width - Own ? Lane + Operand : Lane;
  case Collective::ShuffleXor:
    return (Lane ^ Operand) < First + Width ? Lane ^ Operand : Lane;
  default:
    return First + (Operand % Width);
  }
}

void Interpreter::shuffle(Actor &Who, ArrayRef<Actor *> All) {
  const Instruction &Does = next(Who);
  const Event &E = *Does.Of;
  const LaneValues &By = valueOf(Who, Does.Stored);
  const bool IsKnown =
      E.Width > 0 && E.Width <= int{WarpScope} && llvm::isPowerOf2_32(E.Width);
  const Taints Taint = By.Taint | reached(Who, Does.Path).second;
  LaneValues Result;
  Result.setAll(0, By.Taint | (IsKnown ? 0 : FromUnknownCode));
  Result.spread();
  // If the result is unused, only a missing source lane matters.
  forEachLane(
      Does.Result == NoSlot && Who.Lanes == ~0U ? 0 : Who.Lanes,
      [&](unsigned Lane) {
        const unsigned Source =
            IsKnown ? laneToRead(E.Operation.Kind, Lane, By[Lane], E.Width)
                    : Lane;
        const auto *Giver = llvm::find_if(
            All, [&](const Actor *Each) { return Each->Lanes >> Source & 1; });
        if (Giver != All.end() && next(**Giver).Operand != NoSlot) {
          const LaneValues &Given = valueOf(**Giver, next(**Giver).Operand);
          Result.Cells[Lane] = Given[Source];
          Result.Taint |= Given.Taint;
          if (Given.Undefined >> Source & 1) {
            Result.Origin = Given.Origin;
            Out.HandedOn = &E;
            Result.Undefined |= 1U << Lane;
          }
        } else if (Giver == All.end()) {
          if (!Result.Undefined) {
            const Absence *Why = absenceOf(Who.Warp, 1U << Source, Who);
            Result.Origin =
                originOf({Violation::AbsentSource, partyOf(Who, Lane),
                          partyOf(Who, Source),
                          static_cast<Taints>(
                              Taint | (!Why         ? 0
                                       : Why->Cause ? Why->Taint
                                                    : FromSkippedIterations)),
                          0, Why ? Why->Cause : nullptr});
          }
          Result.Undefined |= 1U << Lane;
        }
      });
  // Where a device function is run alone, its caller is assumed to use the
  // result, at least in the first lane.
  if (!Code.Of.Function->is(Symbol::Kernel))
    use(Result, Who.Lanes & -Who.Lanes, E, 0);
  Result.compact();
  if (Does.Result != NoSlot)
    latch(Who, Does.Result, Result, Who.Lanes);
  Out.Steps += 8;
}

/// Gives each caller the result of a vote or a reduction.
void Interpreter::tally(ArrayRef<Actor *> All) {
  const Collective &Operation = next(*All.front()).Of->Operation;
  const bool IsOfWarp = Operation.Threads <= WarpScope;
  if (IsOfWarp && Operation.Kind == Collective::Reduction) {
    Actor &Who = *All.front();
    LaneMask Absent = namedBy(Who, firstLane(Who.Lanes));
    for (const Actor *Each : All)
      Absent &= ~Each->Lanes;
    if (const Absence *Why =
            Absent ? absenceOf(Who.Warp, Absent, Who) : nullptr;
        Absent && !(Absent & Warps[Who.Warp].Running))
      report({Violation::AbsentSource, partyOf(Who, firstLane(Who.Lanes)),
              partyOf(Who, firstLane(Absent)),
              static_cast<Taints>(reached(Who, next(Who).Path).second |
                                  (Why ? Why->Taint : 0)),
              0, Why ? Why->Cause : nullptr, next(Who).Of});
  }
  const auto Over = [&](LaneMask Group, int64_t Own, NumberType Type,
                        LaneValues &Into) {
    int64_t Sum = 0, Count = 0, Threads = 0, Least = INT64_MAX,
            Greatest = INT64_MIN;
    uint64_t Hash = 0;
    LaneMask Yes = 0, Equal = 0;
    for (Actor *Each : All) {
      if (next(*Each).Operand == NoSlot)
        continue;
      const LaneValues &Given = valueOf(*Each, next(*Each).Operand);
      if (Launch.IsFollowed)
        use(Given, Each->Lanes, *next(*Each).Of, 0);
      Into.Taint |=
          Given.Taint | (reached(*Each, next(*Each).Path).second & Approximate);
      forEachLane(Each->Lanes & Group, [&](unsigned Lane) {
        const int64_t Value = Type.Kind == NumberType::Bool
                                  ? Given[Lane]
                                  : Type.extend(Given[Lane]);
        Sum = static_cast<int64_t>(static_cast<uint64_t>(Sum) + Value);
        Hash += mixBits(hashOf(Value), 0);
        std::tie(Least, Greatest) =
            std::pair(std::min(Least, Value), std::max(Greatest, Value));
        Count += Value != 0;
        ++Threads;
        Yes |= LaneMask{Value != 0} << Lane;
        Equal |= LaneMask{Given[Lane] == Own} << Lane;
      });
    }
    const unsigned Shift =
        IsOfWarp && !Operation.HasMask ? firstLane(Group) : 0;
    if (!Operation.Tally && !(Operation.SameResult && Into.Taint & FromData))
      Into.Taint |= FromUnknownCode;
    return std::array<int64_t, 9>{
        Memory.draw(Type, 0, Type.isInteger() ? Hash & 0x3F : Hash, false),
        Count != 0,
        Count == Threads,
        Yes >> Shift,
        Count,
        Equal >> Shift,
        Type.extend(Sum),
        Least,
        Greatest}[Operation.Tally];
  };
  LaneValues Result;
  Result.setAll(0);
  for (Actor *Who : All) {
    const Instruction &Does = next(*Who);
    if (Does.Result == NoSlot)
      continue;
    Result.spread();
    for (LaneMask Left = IsOfWarp || Who == All.front() ? Who->Lanes : 0;
         Left;) {
      const unsigned Lane = firstLane(Left);
      const LaneMask Group = IsOfWarp ? namedBy(*Who, Lane) : ~0U;
      const LaneMask Alike =
          (Operation.Tally == Collective::Match ? 0 : Group) | (1U << Lane);
      const int64_t Value = Over(
          Group, Does.Operand == NoSlot ? 0 : valueOf(*Who, Does.Operand)[Lane],
          Does.Of->Type, Result);
      forEachLane(Alike, [&](unsigned Each) { Result.Cells[Each] = Value; });
      Left &= ~Alike;
      Out.Steps += 8 * static_cast<int64_t>(All.size());
    }
    Result.compact();
    latch(*Who, Does.Result, Result, Who->Lanes);
  }
}

/// The warps in the scope of the barrier at which an actor waits.
SmallVector<unsigned> Interpreter::warpsAround(const Actor &Who) const {
  const Scope Threads = next(Who).Of->Operation.Threads;
  const unsigned Tile = std::min(Threads / WarpScope, WarpsOfBlock);
  const unsigned Begin =
      Threads > BlockScope ? 0 : Order.blockOf(Who.Warp) * WarpsOfBlock;
  SmallVector<unsigned> All;
  for (unsigned Each = Begin;
       Each < (Threads > BlockScope ? Warps.size() : Begin + WarpsOfBlock);
       ++Each)
    if (Threads > BlockScope
            ? Order.shareScope(Each, Who.Warp, Threads)
            : (Each - Begin) / Tile == (Who.Warp - Begin) / Tile)
      All.push_back(Each);
  return All;
}

/// Once all threads in scope have exited or wait at a barrier, releases the
/// barrier that is first in program order. Returns whether one was released.
bool Interpreter::tryBarrier(Actor &Who, bool IsForced) {
  const Scope Threads = next(Who).Of->Operation.Threads;
  const SmallVector<unsigned> Expected = warpsAround(Who);
  const auto Position = [&](const Actor &Each) {
    return Iterations.position(Each.Iteration,
                               next(Each).Of - Code.Of.Events.data());
  };
  const auto IsWith = [&](const Actor &A, const Actor &B) {
    return (A.Next == B.Next && A.Iteration == B.Iteration) ||
           (next(A).Of->Operation.IsUnaligned &&
            next(B).Of->Operation.IsUnaligned);
  };
  Actor *First = &Who;
  for (const unsigned Number : llvm::reverse(Expected)) {
    if (!HasStarted[Order.blockOf(Number)])
      return false;
    for (Actor &Each : Warps[Number].Actors) {
      if (Each.State != Actor::AtBarrier && !IsForced)
        return false;
      if (Each.State == Actor::AtBarrier && !IsWith(Each, *First) &&
          !(IsForced && next(Who).Of->Operation.Kind == Collective::Creation) &&
          Position(Each) < Position(*First))
        First = &Each;
    }
  }
  // The first barrier has another scope, so it must be tried with the warps of
  // that scope.
  if (next(*First).Of->Operation.Threads != Threads &&
      (!IsForced || First != &Who))
    return IsForced && tryBarrier(*First, IsForced);
  SmallVector<Actor *, 32> Present;
  for (const unsigned Number : Expected)
    for (Actor &Each : Warps[Number].Actors)
      if (Each.State == Actor::AtBarrier && IsWith(Each, *First))
        Present.push_back(&Each);
  if (!checkAttendance(Present, Expected) &&
      next(*First).Of->Operation.Kind != Collective::Creation)
    for (const Actor *Each : Present)
      Disordered.insert({Order.blockOf(Each->Warp),
                         Order.intervalOf(Order.blockOf(Each->Warp))});
  release(Present, Expected);
  return true;
}

/// Reports the threads that skip a barrier. Returns whether all threads that
/// have not returned are present.
bool Interpreter::checkAttendance(ArrayRef<Actor *> Present,
                                  ArrayRef<unsigned> Expected) {
  Actor &Who = *Present.front();
  const Collective &Operation = next(Who).Of->Operation;
  const Taints Taint = reached(Who, next(Who).Path).second;
  bool IsWhole = true;
  for (const unsigned Number : Expected) {
    LaneMask Missing = Warps[Number].Lanes;
    bool IsBlockThere = false;
    for (const Actor *Each : Present) {
      Missing &= Each->Warp == Number ? ~Each->Lanes : ~0U;
      IsBlockThere |= Order.blockOf(Each->Warp) == Order.blockOf(Number);
    }
    const Absence *Why = Missing && !Operation.IsUnaligned
                             ? absenceOf(Number, Missing, Who)
                             : nullptr;
    if (!Why || !Why->Cause)
      continue;
    // The barrier of a grid counts blocks, and that of a wide tile counts
    // warps, whether they have returned or not.
    const bool IsCounted =
        Operation.Threads == GridScope
            ? !IsBlockThere
            : Operation.Threads < BlockScope && Missing == Warps[Number].Lanes;
    const bool HasReturned = Why->Cause->Kind == Guard::Exit && !IsCounted;
    IsWhole &= HasReturned;
    report({HasReturned ? Violation::BarrierAfterReturn
                        : Violation::SkippedBarrier,
            partyOf(Who, firstLane(Who.Lanes)),
            {next(Who).Of, Order.blockOf(Number),
             (Number % WarpsOfBlock * LaneCount) +
                 firstLane(Why->Lanes & Missing)},
            static_cast<Taints>(Taint | Why->Taint),
            0,
            Why->Cause});
  }
  return IsWhole;
}

void Interpreter::release(ArrayRef<Actor *> Present,
                          ArrayRef<unsigned> Expected) {
  const Collective &Operation = next(*Present.front()).Of->Operation;
  if (Operation.Kind == Collective::Creation) {
    for (Actor *Each : Present) {
      Each->State = Actor::Ready;
      ++Each->Next;
    }
    return;
  }
  tally(Present);
  SmallVector<unsigned> Blocks;
  SmallVector<std::pair<unsigned, LaneMask>> Tile;
  for (const unsigned Number : Expected) {
    if (Operation.Threads < BlockScope)
      Tile.emplace_back(Number, Warps[Number].Lanes);
    else if (Number % WarpsOfBlock == 0)
      Blocks.push_back(Order.blockOf(Number));
  }
  Blocks.empty() ? Order.meet(Tile) : Order.meetBlocks(Blocks);
  Taints GridOrderTaint = 0;
  for (const unsigned Number : Expected)
    GridOrderTaint |= Warps[Number].GridOrderTaint;
  for (Actor *Each : Present) {
    Warp &Own = Warps[Each->Warp];
    if (Operation.Threads >= BlockScope)
      Own.BlockOrderTaint = 0;
    Own.GridOrderTaint = GridOrderTaint;
    if (Each->Lanes == Own.Lanes)
      Own.Absences.clear();
    useStorage(*Each, /*Begins=*/false);
    Each->State = Actor::Ready;
    Each->Defers = true;
    ++Each->Next;
  }
  Out.Steps += 2 * static_cast<int64_t>(Expected.size());
}

} // namespace cudatidy
