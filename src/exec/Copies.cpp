// Asynchronous copies and wgmma. Each may access its memory at any time until
// the wait that covers it.
#include "exec/Interpreter.h"

namespace cudatidy {

void Interpreter::enqueue(Actor &Who, Step::Queues Queue, unsigned Visit,
                          LaneMask Lanes) {
  WarpVisit &Copy = Shadow.visit(Visit);
  Copy.Time = HappensBefore::InFlight;
  Copy.Queue = Queue;
  Copy.Writes |= Copy.At->Of->Kind == Event::Write;
  auto &Groups = Warps[Who.Warp].Copies[Queue];
  if (Queue)
    (Groups.empty() ? Groups.emplace_back() : Groups.back())
        .emplace_back(Visit, Lanes);
}

void Interpreter::commit(Actor &Who, Step::Queues Queue) {
  auto &Groups = Warps[Who.Warp].Copies[Queue];
  Groups.resize(std::max<size_t>(Groups.size(), 1) + 1);
}

/// Waits for all groups but the latest Left ones; without Left, for the oldest.
void Interpreter::drain(Actor &Who, Step::Queues Queue, LaneMask Lanes,
                        std::optional<int64_t> Left) {
  auto &Groups = Warps[Who.Warp].Copies[Queue];
  for (const auto [Index, Group] : llvm::enumerate(Groups))
    for (const auto &[Number, Copiers] : Group)
      if (WarpVisit &Copy = Shadow.visit(Number); Copiers & Lanes)
        std::tie(Copy.Waited, Copy.WasCommitted) =
            std::pair(next(Who).Of, Index + 1 < Groups.size());
  for (const size_t Kept = Left ? *Left + 1
                                : std::max<size_t>(Groups.size(), 2) - 1;
       Groups.size() > Kept; Groups.pop_front())
    for (const auto &[Number, Copiers] : Groups.front())
      if (Copiers & Lanes)
        Shadow.visit(Number).Time = Order.now();
      else
        Groups[1].emplace_back(Number, Copiers);
}

/// Completes all pending copies, where code that is not modelled may wait for
/// them.
void Interpreter::landAll(Actor &Who, LaneMask Lanes) {
  for (const Step::Queues Queue : {Step::Plain, Step::Bulk, Step::Matrix})
    if (!Warps[Who.Warp].Copies[Queue].empty()) {
      commit(Who, Queue);
      drain(Who, Queue, Lanes, 0);
    }
}

/// The bytes of a tensor copy, as the box size in its tensor map is not
/// visible. The copy is assumed to fill an array that it is given whole, as
/// `tiles[stage]`, and otherwise to have the minimum size of 16 bytes.
int64_t Interpreter::boxAt(const Term *Address, int64_t Value, int64_t Least) {
  int64_t Bytes = std::max<int64_t>(Least, 16);
  for (;; Address = Address->A) {
    if (Address->is(Op::Element) && Address->B->isConst(0) && Address->C)
      Bytes = std::max(Bytes, Address->C->value() * Address->stride());
    else if (!Address->is(Op::Punned))
      break;
  }
  // A row of an array of arrays, as in `&tiles[stage]`.
  if (Address->is(Op::Element) && Address->C)
    Bytes = std::max(Bytes, Address->stride());
  if (Address->is(Op::Variable))
    Bytes = std::max(Bytes, Address->symbol()->size());
  const int64_t Start =
      Memory.objectAt(Value).Start + DeviceMemory::offsetOf(Value);
  if (const auto Next = std::next(Boxes.Starts.insert(Start).first);
      Next != Boxes.Starts.end())
    Bytes = std::min(Bytes, *Next - Start);
  Boxes.Ends[Start] = std::max(Boxes.Ends[Start], Start + Bytes);
  return Bytes;
}

/// Starts a copy. It completes with the current phase of the mbarrier Ends or,
/// if that is null, with its commit group.
void Interpreter::copy(const Taken &Now, const Mbarrier *Ends) {
  constexpr int64_t MaxBytes = 1 << 18;
  Actor &Who = Now.Who;
  const Step &Own = *Now.By.Takes;
  const unsigned Lane = firstLane(Now.Lanes);
  for (const bool Writes : {false, true}) {
    const Term *Address = Writes ? Own.To : Own.From;
    const int64_t Begin = Writes ? Now.To : Now.From;
    MemoryObject &In = Memory.objectAt(Begin);
    if (!Address ||
        (!Writes && Own.To && !Address->mentions(Term::SharedMemory)))
      continue;
    Out.Taint[Who.Next] |= Now.Taint;
    if (!In.isShared() || Now.Taint & (Approximate | FromFault))
      continue;
    const int64_t Bytes =
        Own.HasDescriptor ? 16
        : !Own.Bytes
            ? boxAt(Address, Begin,
                    Writes ? 0 : std::min(Now.Pitch.value_or(0), MaxBytes))
            : std::min(Now.Bytes.value_or(1), MaxBytes);
    // The target now holds input data, even if the copy's size is unknown.
    if (Writes) {
      In.Hidden |= FromData;
      In.IsTouched = true;
    }
    if (Who.Muted)
      continue;
    const unsigned Number = beginVisit(Who, Now.Taint, 0);
    WarpVisit &Visit = Shadow.visit(Number);
    Visit.Writes = Writes;
    Visit.UsesProxy =
        Now.Queue != Step::Plain && (Now.Queue || Own.CountsBytes);
    if (Ends)
      std::tie(Visit.Line, Visit.Phase) = std::pair(Ends->Line, Ends->Phase);
    enqueue(Who, Now.Queue, Number, Now.Lanes);
    noteRemote(Who, Lane, Begin, Number);
    for (int64_t At = Begin, End = Begin + Bytes; At < End; At = (At | 3) + 1) {
      const ShadowMemory::WordAccess New{Memory.wordAt(At),
                                         bytesOfWord(At, End), Lane, true};
      if (Writes)
        New.Word.Written = 0;
      Writes ? Shadow.write(New, {}) : Shadow.read(New);
    }
    Out.Steps += Bytes / 16;
  }
}

void Interpreter::noteRemote(Actor &Who, unsigned Lane, int64_t Address,
                             unsigned Visit) {
  if (const MemoryObject &In = Memory.objectAt(Address);
      In.isShared() && In.Block != Order.blockOf(Who.Warp))
    Remote[{In.Block, Who.Next, Who.Warp}] = {Visit, Lane};
}

/// Diagnoses why the second access of a race is not ordered after the
/// completion of a copy.
void Interpreter::explain(Violation &Race, const WarpVisit &Copy) {
  Race.Missing = Violation::Wait;
  if (!Copy.Line) {
    Race.Use = Copy.Waited;
    if (Copy.Waited)
      Race.Missing = Copy.Time != HappensBefore::InFlight
                         ? Violation::BarrierAfterWait
                     : Copy.WasCommitted ? Violation::DeeperWait
                                         : Violation::Commit;
    return;
  }
  const unsigned Warp =
      (Race.Second.Block * WarpsOfBlock) + (Race.Second.Thread / LaneCount);
  for (Mbarrier &Own : llvm::make_second_range(Mbarriers)) {
    if (Own.Line != Copy.Line)
      continue;
    const auto Before = Own.Warps.find(Warp);
    const bool HasWaited =
        Before != Own.Warps.end() &&
        Before->second.Waiters >> (Race.Second.Thread % LaneCount) & 1;
    if (HasWaited && (Race.Use = Before->second.IdleWait))
      Race.Missing = Violation::RightParity;
    else if (!HasWaited && llvm::any_of(llvm::make_second_range(Own.Warps),
                                        [](const Mbarrier::History &Each) {
                                          return Each.Waiters;
                                        }))
      Race.Missing = Violation::BarrierAfterWait;
  }
}

/// A block's shared memory ends with its last thread. Reports accesses from
/// other blocks that do not happen before that.
void Interpreter::checkExits() {
  for (const auto &[Key, Touch] : Remote) {
    const unsigned Block = std::get<0>(Key);
    const auto [Number, Lane] = Touch;
    const WarpVisit &Last = Shadow.visit(Number);
    bool IsAwaited = Warps[Last.Warp].GridOrderTaint != 0;
    for (unsigned Warp = Block * WarpsOfBlock;
         Warp < (Block + 1) * WarpsOfBlock; ++Warp)
      forEachLane(Warps[Warp].Lanes, [&, Lane = Lane](unsigned Own) {
        IsAwaited =
            IsAwaited ||
            !Order.unordered(Last.Warp, 1U << Lane, Last.Time, Warp, Own) ||
            (Last.Line && Order.knowsPhase(Last.Line, Last.Phase, Warp, Own));
      });
    Violation Race{
        Violation::SharedRace,
        {Last.At->Of, Order.blockOf(Last.Warp),
         (Last.Warp % WarpsOfBlock * LaneCount) + Lane},
        {Last.At->Of, Block, 0},
        static_cast<Taints>((Last.AddressTaint | Last.PathTaint) & ~FromData)};
    Race.Missing = Violation::ClusterBarrier;
    if (!IsAwaited)
      report(Race);
  }
}

} // namespace cudatidy
