// The scheduler. A block runs until all its threads have exited or wait for
// another block. Within it, each warp runs until it has to wait.
#include "exec/Interpreter.h"

namespace cudatidy {

static std::vector<unsigned> clustersOf(const LaunchSetup &Launch) {
  std::map<Triple, unsigned> Numbers;
  std::vector<unsigned> Clusters;
  for (Triple At : Launch.Blocks) {
    for (auto [Index, Size] : llvm::zip(At, Launch.Cluster))
      Index /= Size;
    Clusters.push_back(Numbers.try_emplace(At, Numbers.size()).first->second);
  }
  return Clusters;
}

Interpreter::Interpreter(const Plan &Code, const LaunchSetup &Launch,
                         BoxLayout &Boxes)
    : Code(Code), Launch(Launch), Boxes(Boxes),
      WarpsOfBlock(llvm::divideCeil(Launch.threads(), LaneCount)),
      Warps(WarpsOfBlock * Launch.Blocks.size()),
      HasStarted(Launch.Blocks.size()), Memory(Launch, Code),
      Order(clustersOf(Launch), WarpsOfBlock),
      Shadow(Code, Order, Iterations, WarpsOfBlock), Targets(Code.Code.size()) {
  CUDA_TIDY_ASSERT(Launch.threads() > 0 && Launch.threads() <= 1024 &&
                   Launch.Inputs.size() == Code.Inputs.size());
  Shadow.Explain = [this](Violation &Race, const WarpVisit &Copy) {
    explain(Race, Copy);
  };
  Out.Guards.resize(Code.Registers.size());
  Out.Ran.resize(Code.Code.size());
  Out.Taint.resize(Code.Code.size());
  for (auto [Number, Each] : llvm::enumerate(Warps))
    Each.Lanes = Each.Running =
        llvm::maskTrailingOnes<LaneMask>(std::min<unsigned>(
            Launch.threads() - (Number % WarpsOfBlock * LaneCount), LaneCount));
}

Party Interpreter::partyOf(const Actor &Who, unsigned Lane) const {
  return {next(Who).Of, Order.blockOf(Who.Warp),
          (Who.Warp % WarpsOfBlock * LaneCount) + Lane};
}

void Interpreter::report(const Violation &Found) {
  const auto HasBadData = [&](const Party &Who) {
    return Who.At && warpsOf(Who.Block)[Who.Thread / LaneCount].HasBadData >>
                             Who.Thread % LaneCount &
                         1;
  };
  if (Found.Taint & FromData &&
      (HasBadData(Found.First) || HasBadData(Found.Second)))
    return;
  if (Reported
          .insert({Found.First.At, Found.Second.At,
                   (Found.Taint * 32) + Found.Kind})
          .second)
    Out.Violations.push_back(Found);
}

/// Splits an actor: it keeps the Staying lanes, and the others become a new
/// one.
void Interpreter::part(Actor &Who, LaneMask Staying) {
  if (Staying == Who.Lanes)
    return;
  Actor &Others = Warps[Who.Warp].Actors.emplace_back(Who);
  Others.Lanes &= ~Staying;
  Others.State = Actor::Ready;
  Who.Lanes = Staying;
  Out.Steps += static_cast<int64_t>(Who.Registers.size());
}

void Interpreter::finish(Actor &Who) {
  Who.State = Actor::Done;
  Warps[Who.Warp].Running &= ~Who.Lanes;
  Spare.push_back(std::move(Who.Registers));
}

void Interpreter::step(Actor &Who) {
  const Instruction &Now = next(Who);
  const Event &E = *Now.Of;
  ++Out.Steps;
  if (E.Kind == Event::LoopBegin)
    return beginLoop(Who);
  if (E.Kind == Event::LoopEnd)
    return endIteration(Who);
  const auto [Lanes, Taint] = reached(Who, Now.Path);
  const bool IsInShared =
      E.Takes
          ? E.Takes->Kind == Step::Copy && E.Takes->Queue == Step::Matrix
          : E.isAccess() && !E.IsAsync && E.Value->mentions(Term::SharedMemory);
  const bool Releases =
      E.Takes &&
      (E.Takes->Kind == Step::PipelineRelease ||
       (E.Takes->Kind == Step::Arrive && !E.Takes->Bytes && !E.Takes->Queue));
  if (Lanes && (IsInShared || Releases) && Code.HasSteps &&
      std::exchange(Who.Defers, false)) {
    Who.State = Actor::Deferred;
    return;
  }
  if (Lanes && !(Out.Lost && (IsInShared || E.Takes)))
    Out.Ran[Who.Next] = true;
  if (E.Takes)
    return takeStep(Who, Lanes, Taint);
  if (E.Kind == Event::Sync || E.Kind == Event::OpaqueCall)
    return synchronise(Who, Lanes, Taint);
  if (E.Kind == Event::OpaqueRead || E.Kind == Event::OpaqueWrite)
    hide(Who, Lanes);
  else
    access(Who, Lanes, Taint);
  ++Who.Next;
}

void Interpreter::resume(Actor &Who) {
  if (Who.Computed.empty()) {
    if (!Spare.empty()) {
      Who.Registers = std::move(Spare.back());
      Spare.pop_back();
    }
    Who.Registers.resize(Code.Registers.size());
    Who.Computed.resize(Code.Registers.size());
    for (LaneValues &Each : Who.Registers)
      Each.setAll(0);
    Who.advance(0);
    Out.Steps += static_cast<int64_t>(Code.Registers.size() / 4);
  }
  for (Who.State = Actor::Ready; Who.State == Actor::Ready && isRunning();) {
    if (Who.Next == Code.Code.size())
      return finish(Who);
    step(Who);
    Out.Steps += Order.takeSteps() + (std::exchange(Shadow.Steps, 0) / 4);
  }
}

/// Returns whether the actor has made progress.
bool Interpreter::retryStep(Actor &Who) {
  const auto Progress = [&] {
    return std::tuple(Who.Next, Who.Stepped, Who.Reached, Who.Round,
                      HasStopped);
  };
  const auto Before = Progress();
  Who.State = Actor::Ready;
  step(Who);
  return Progress() != Before;
}

/// Returns whether any warp of the block has made progress.
bool Interpreter::runBlock(unsigned Block) {
  if (!HasStarted[Block])
    for (auto [Number, Each] : llvm::enumerate(warpsOf(Block)))
      Each.Actors.push_back(
          {static_cast<unsigned>((Block * WarpsOfBlock) + Number), Each.Lanes});
  HasStarted[Block] = true;
  bool Moved = false;
  for (bool Moves = true, IsFirst = true; Moves && isRunning();
       IsFirst = false) {
    Moves = false;
    for (unsigned Turn = 0; Turn < WarpsOfBlock; ++Turn) {
      Warp &Each =
          warpsOf(Block)[Launch.IsReversed ? WarpsOfBlock - 1 - Turn : Turn];
      for (Actor &Who : Each.Actors) {
        if (Who.State == Actor::AtStep)
          Moves |= retryStep(Who);
        const bool Wakes = Who.State == Actor::Ready ||
                           (Who.State == Actor::AtWarpOperation &&
                            tryWarpOperation(Who, /*IsForced=*/false)) ||
                           (IsFirst && (Who.State == Actor::Yielded ||
                                        (Who.State == Actor::Spinning &&
                                         Who.Loops.back().Signals != Signals)));
        if (Wakes && Who.State >= Actor::Yielded)
          Who.Loops.back().Signals = Signals;
        if (Wakes)
          resume(Who);
        Moves |= Wakes;
      }
      Each.Actors.remove_if(
          [](const Actor &Who) { return Who.State == Actor::Done; });
      Out.Steps += static_cast<int64_t>(Each.Actors.size() / 4);
    }
    for (Warp &Each : warpsOf(Block))
      for (Actor &Who : Each.Actors)
        Moves = Moves || (Who.State == Actor::AtBarrier &&
                          tryBarrier(Who, /*IsForced=*/false));
    for (Warp &Each : Moves ? llvm::MutableArrayRef<Warp>() : warpsOf(Block))
      for (Actor &Who : Each.Actors)
        if (Who.State == Actor::Deferred) {
          Who.State = Actor::Ready;
          Moves = true;
        }
    Moved |= Moves;
  }
  return Moved;
}

/// When all threads are blocked, forces some to continue. A spin loop may be
/// waiting for the host, or for a block that is not simulated; any other wait
/// that never ends is a fault.
bool Interpreter::breakDeadlock() {
  for (Warp &Each : Warps)
    for (Actor &Who : Each.Actors)
      if ((Who.State == Actor::AtBarrier ||
           Who.State == Actor::AtWarpOperation) &&
          next(Who).Of->Operation.Kind == Collective::Creation)
        return Who.State == Actor::AtBarrier
                   ? tryBarrier(Who, /*IsForced=*/true)
                   : tryWarpOperation(Who, /*IsForced=*/true);
  if (Code.HasSteps && unblockSteps())
    return true;
  for (const Actor::States State : {Actor::Spinning, Actor::AtStep,
                                    Actor::AtWarpOperation, Actor::AtBarrier})
    for (Warp &Each : Warps) {
      Actor *First = nullptr;
      for (Actor &Who : Each.Actors)
        if (Who.State == State &&
            (!First ||
             Iterations.position(Who.Iteration,
                                 next(Who).Of - Code.Of.Events.data()) <
                 Iterations.position(First->Iteration,
                                     next(*First).Of - Code.Of.Events.data())))
          First = &Who;
      if (!First)
        continue;
      if (State == Actor::AtStep) {
        reportHang();
        return true;
      }
      if (State != Actor::Spinning)
        return State == Actor::AtBarrier
                   ? tryBarrier(*First, /*IsForced=*/true)
                   : tryWarpOperation(*First, /*IsForced=*/true);
      Each.BlockOrderTaint |= FromUnknownOrder;
      Each.GridOrderTaint |= FromUnknownOrder;
      cutLoop(*First, FromUnknownOrder);
      First->State = Actor::Ready;
      return true;
    }
  return false;
}

/// Collects the races, and drops violations that only follow from another one.
void Interpreter::conclude() {
  if (isRunning() && !Out.Lost)
    checkExits();
  // One missing step of a protocol causes many races on the same events, so
  // only the first is reported.
  llvm::DenseSet<const Event *> Racing, Explained;
  std::array<std::vector<Violation>, 2> ByClass;
  for (const Violation &Race : Shadow.Found)
    ByClass[Race.isOfProtocol() && Race.isWithinWarp() &&
            !isAsync(*Race.First.At) && Race.Missing == Violation::Barrier]
        .push_back(Race);
  for (const Violation &Race :
       llvm::concat<Violation>(ByClass[0], ByClass[1])) {
    if (Race.Kind == Violation::SharedRace &&
        !(Race.Taint & (Approximate | NotComputed)))
      for (const Event *Each : {Race.First.At, Race.Second.At})
        Racing.insert(Each);
    if (Race.isOfProtocol() &&
        !(Race.Taint & (Approximate | FromFault | NotComputed))) {
      if (Explained.contains(Race.First.At) ||
          Explained.contains(Race.Second.At))
        continue;
      for (const Event *Each : {Race.First.At, Race.Second.At})
        Explained.insert(Each);
    }
    if (!Disordered.contains({Race.Second.Block, Race.Interval}) ||
        Race.First.Block != Race.Second.Block)
      Out.Violations.push_back(Race);
  }
  llvm::erase_if(Out.Violations, [&](const Violation &Each) {
    return Each.Taint & FromFault ||
           (Each.Kind == Violation::UnwrittenRead &&
            (Racing.contains(Each.First.At) ||
             llvm::any_of(Disordered, [&](const auto &Own) {
               return Own.first == Each.First.Block;
             })));
  });
  Out.NeedsAllValues = !Code.HasAllValues && Out.NeedsAllValues;
}

RunResult Interpreter::run() {
  for (bool Moves = true; Moves && isRunning();) {
    Moves = false;
    for (unsigned Block = 0; Block < Launch.Blocks.size() && isRunning();
         ++Block)
      Moves |= runBlock(Launch.IsReversed ? Launch.Blocks.size() - 1 - Block
                                          : Block);
    Moves = Moves || (isRunning() && breakDeadlock());
  }
  if (Out.Ending == RunResult::Finished && Out.Steps > Launch.Steps)
    Out.Ending = RunResult::OutOfSteps;
  conclude();
  return std::move(Out);
}

RunResult runMachine(const Plan &Code, const LaunchSetup &Launch) {
  BoxLayout Boxes;
  RunResult Result = Interpreter(Code, Launch, Boxes).run();
  if (!Boxes.isStale())
    return Result;
  const int64_t Steps = Result.Steps;
  Result = Interpreter(Code, Launch, Boxes).run();
  Result.Steps += Steps;
  return Result;
}

} // namespace cudatidy
