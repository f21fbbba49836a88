// Loops. A counted loop that runs for too long skips to its last iterations.
// Any other is cut short.
#include "exec/Interpreter.h"

namespace cudatidy {

/// The iterations before an uncounted loop is cut. Most such loops halve or
/// shift a number, so 70 lets them end. In the shortest runs, 12 still suffices
/// to halve a block's size down to 1.
constexpr uint64_t LeastBeforeCut = 70, LeastWhenShort = 12;
/// Enough to use each stage of a pipeline twice.
constexpr uint64_t LeastOfPipeline = 24;
/// No iteration of a pipeline can be skipped, so one with up to this many runs
/// to its end.
constexpr uint64_t MostOfPipeline = 128;
/// The iterations of a persistent kernel's loop over tiles, once its inner
/// pipelines have run for more than MostOfPipeline.
constexpr uint64_t LeastOfTiles = 3;

void Interpreter::beginLoop(Actor &Who) {
  const PlanLoop &L = Code.Loops[next(Who).Repeats];
  const auto [Lanes, Taint] = reached(Who, next(Who).Path);
  if (L.Synchronises)
    noteAbsent(Who, next(Who).Path, Who.Lanes & ~Lanes, L.End);
  if (!Lanes || (Who.Muted && L.Results.empty() && !L.Synchronises)) {
    Who.Next = L.End + 1;
    return;
  }
  Out.Ran[Who.Next] = true;
  Who.Loops.push_back(
      {&L, Lanes, Who.Iteration, 0,
       std::max<uint64_t>(Launch.Iterations,
                          !L.IsCounted
                              ? (Launch.Iterations > 1 || L.CountsArrivals
                                     ? LeastBeforeCut
                                     : LeastWhenShort)
                          : L.CountsArrivals && !Out.Lost ? LeastOfPipeline
                                                          : 1 + L.Synchronises),
       Taint});
  assign(Who, &PlanLoop::Variable::Initial);
  beginIteration(Who);
}

void Interpreter::beginIteration(Actor &Who) {
  OpenLoop &Open = Who.Loops.back();
  Who.Iteration = Iterations.enter(Open.Outer, *Open.Of->Of, Open.Count);
  Who.Registers[Open.Of->Inside].setAll(Open.Inside, Open.Taint);
  Who.advance(Who.Loops.size());
  Who.Next = Open.Of->Begin + 1;
  Open.Signals = Signals;
  Out.Steps += 4;
}

/// Returns whether a variable has changed.
bool Interpreter::assign(Actor &Who, Slot PlanLoop::Variable::*Which) {
  const OpenLoop &Open = Who.Loops.back();
  SmallVector<LaneValues, 4> New;
  for (const PlanLoop::Variable &Each : Open.Of->Variables)
    New.push_back(valueOf(Who, Each.*Which));
  bool Changes = false;
  for (const auto [Each, Value] : llvm::zip(Open.Of->Variables, New)) {
    LaneValues &Now = Who.Registers[Each.Now];
    forEachLane(Open.Of->Polls ? Open.Inside & Who.Lanes : 0,
                [&, &Value = Value](unsigned Lane) {
                  Changes |= Now[Lane] != Value[Lane];
                });
    Now = Value;
  }
  return Changes;
}

void Interpreter::leave(Actor &Who, LaneMask Lanes, const Guard *Cause,
                        Taints Taint) {
  OpenLoop &Open = Who.Loops.back();
  for (const auto &[Result, Value] : Open.Of->Results) {
    LaneValues Last = valueOf(Who, Value);
    Last.Taint |= Taint;
    latch(Who, Result, Last, Lanes);
  }
  if (Open.Of->Synchronises)
    Warps[Who.Warp].Absences.push_back(
        {Open.Of->Begin, Open.Of->End, Open.Outer, Lanes, Cause, Taint});
  Open.Inside &= ~Lanes;
}

void Interpreter::endLoop(Actor &Who) {
  const OpenLoop Open = Who.Loops.pop_back_val();
  Who.Iteration = Open.Outer;
  Who.Next = Open.Of->End + 1;
}

void Interpreter::cutLoop(Actor &Who, Taints Why) {
  Who.Muted -= std::exchange(Who.Loops.back().IsMuted, false);
  leave(Who, Who.Loops.back().Inside & Who.Lanes, nullptr, Why);
  endLoop(Who);
}

void Interpreter::endIteration(Actor &Who) {
  OpenLoop &Open = Who.Loops.back();
  Open.Inside &= Who.Lanes;
  const LaneMask Before = Open.Inside;
  const Taints Skipped = std::exchange(Open.IsMuted, false)
                             ? (--Who.Muted, FromSkippedIterations)
                             : 0;
  for (const auto &[Stays, Condition] : Open.Of->Stays) {
    if (!Open.Inside)
      break;
    const LaneValues &Holds = valueOf(Who, Condition);
    Open.Taint |= Holds.Taint | (Holds.Undefined & Open.Inside ? FromFault : 0);
    Out.UsesData |= (Holds.Taint & FromData) != 0;
    if (const LaneMask Leaving = Open.Inside & ~Holds.mask())
      leave(Who, Leaving, Stays,
            Open.Taint | (Open.Of->Synchronises ? 0 : Skipped));
  }
  if (!Open.Inside)
    return endLoop(Who);
  const bool Spins = !assign(Who, &PlanLoop::Variable::Next) && Open.Of->Polls;
  const uint64_t Heard = Open.Signals;
  Open.Count += !Spins;
  if (Open.Count == 2)
    Out.Repeated.insert(Open.Of->Of);
  beginIteration(Who);
  Who.Turns += Open.Of->CountsArrivals;
  if (Open.Count >= Open.Limit ||
      (Open.Of->HasInnerPipeline && !Out.Lost && Open.Count >= LeastOfTiles &&
       Who.Turns > MostOfPipeline))
    return shorten(Who);
  if (!Open.Of->Polls)
    return;
  // Split off the spinning lanes: those that hold the lock must continue, so
  // that they can release it.
  if (Spins && Open.Inside == Before)
    part(Who, Open.Inside);
  if (Open.Inside == Before) {
    Who.State = Spins && Heard == Signals ? Actor::Spinning : Actor::Yielded;
    Open.Signals = Heard;
  }
}

/// Advances the induction variables by some iterations, or back if that number
/// is negated.
void Interpreter::addSteps(Actor &Who, uint64_t Iterations) {
  for (const PlanLoop::Variable &Each : Who.Loops.back().Of->Variables) {
    if (Each.Step == NoSlot)
      continue;
    const LaneValues &Step = valueOf(Who, Each.Step);
    LaneValues &Now = Who.Registers[Each.Now];
    Now.spread();
    for (auto [Lane, Cell] : llvm::enumerate(Now.Cells))
      Cell =
          static_cast<int64_t>(Cell + (Iterations * Each.Stride * Step[Lane]));
    Now.compact();
  }
  Who.advance(Who.Loops.size());
}

/// The iterations until all lanes fail the loop's test. Nothing if there are
/// over 2^30.
std::optional<uint64_t> Interpreter::iterationsLeft(Actor &Who) {
  constexpr uint64_t Farthest = 1 << 30;
  const OpenLoop &Open = Who.Loops.back();
  const auto GoesOnAfter = [&](uint64_t Count) {
    addSteps(Who, Count);
    const LaneMask Staying =
        valueOf(Who, Open.Of->Stays.front().second).mask() & Open.Inside;
    addSteps(Who, -Count);
    return Staying != 0;
  };
  uint64_t Inside = 0, Outside = 2;
  for (; GoesOnAfter(Outside); Outside *= 2)
    if ((Inside = Outside) >= Farthest)
      return std::nullopt;
  while (Outside - Inside > 1)
    (GoesOnAfter((Inside + Outside) / 2) ? Inside : Outside) =
        (Inside + Outside) / 2;
  return Outside;
}

/// Skips iterations. A loop-carried variable stays exact if it is an induction
/// variable, or has a short period as `stage = (stage + 1) % 3` does.
void Interpreter::jump(Actor &Who, uint64_t Iterations) {
  constexpr unsigned Period = 60;
  OpenLoop &Open = Who.Loops.back();
  for (const PlanLoop::Variable &Each : Open.Of->Variables) {
    if (Each.Step != NoSlot)
      continue;
    LaneValues &Now = Who.Registers[Each.Now];
    const LaneValues First = Now;
    LaneValues Then = First;
    for (unsigned Done = 1; Each.IsClosed && Done <= Period; ++Done) {
      Now = valueOf(Who, Each.Next);
      Who.advance(Who.Loops.size());
      if (Done == Iterations % Period)
        Then = Now;
    }
    bool Cycles = Each.IsClosed;
    forEachLane(Open.Inside,
                [&](unsigned Lane) { Cycles &= Now[Lane] == First[Lane]; });
    Now = Then;
    Now.Taint |= Cycles ? 0 : FromSkippedIterations;
    Now.Undefined = 0;
  }
  addSteps(Who, Iterations);
  Open.Count += Iterations;
  // Run one muted iteration, whose barriers stand in for those of the skipped
  // ones.
  Open.IsMuted = true;
  ++Who.Muted;
  beginIteration(Who);
}

void Interpreter::shorten(Actor &Who) {
  OpenLoop &Open = Who.Loops.back();
  const PlanLoop &L = *Open.Of;
  /// The muted iteration, and one or two more.
  const uint64_t Last = Launch.Iterations > 1 || L.Synchronises ? 3 : 2;
  std::optional<uint64_t> Left =
      L.IsCounted && Open.Jumps++ < 2 ? iterationsLeft(Who) : std::nullopt;
  if (Left && L.Synchronises)
    Left = Jumps.try_emplace({Order.blockOf(Who.Warp), Who.Iteration}, *Left)
               .first->second;
  if (Left && L.CountsArrivals && !L.HasInnerPipeline && !Out.Lost &&
      Open.Count + *Left <= MostOfPipeline) {
    Open.Limit = MostOfPipeline + Last;
    return;
  }
  if (Left && *Left <= Last + (Last > 2)) {
    Open.Limit = Open.Count + (2 * Last);
    return;
  }
  Out.Shortened.insert(L.Of);
  if (L.CountsArrivals)
    loseTrack(FromSkippedIterations);
  else if (L.Synchronises)
    landAll(Who, Open.Inside);
  for (MemoryObject *Each :
       llvm::MutableArrayRef(Targets).slice(L.Begin, L.End - L.Begin))
    if (Each) {
      Each->Hidden |= FromSkippedIterations;
      ++Each->Skips;
    }
  if (L.SynchronisesSometimes || (L.Synchronises && !Left))
    Warps[Who.Warp].BlockOrderTaint |= FromSkippedIterations;
  if (!Left)
    return cutLoop(Who, FromSkippedIterations);
  jump(Who, *Left - Last);
  Open.Limit = Open.Count + (2 * Last);
}

} // namespace cudatidy
