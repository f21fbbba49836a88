// Hangs: barriers whose arrival counts or byte counts do not add up.
#include "exec/Interpreter.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

/// Reports a barrier with a wrong count, and stops the run.
void Interpreter::miscount(const Taken &Now, Violation::Kinds Kind,
                           int64_t Expected, int64_t Got, const Event *Source) {
  if (std::exchange(HasStopped, true))
    return;
  Violation Found{
      Kind,
      partyOf(Now.Who, firstLane(Now.Lanes)),
      {},
      static_cast<Taints>(Now.Taint | Warps[Now.Who.Warp].BlockOrderTaint)};
  std::tie(Found.Size, Found.Offset, Found.Use) =
      std::tuple(Expected, Got, Source);
  report(Found);
}

/// Makes progress when all threads are blocked: completes pending copies,
/// splits the blocked lanes from their warp, or lets a thread run ahead of an
/// mbarrier's phase.
bool Interpreter::unblockSteps() {
  if (landPhase())
    return true;
  for (const bool Forces : {false, true})
    for (Warp &Each : Warps)
      for (Actor &Who : Each.Actors) {
        if (Who.State != Actor::AtStep)
          continue;
        const LaneMask Waiting =
            reached(Who, next(Who).Path).first & ~Who.Stepped;
        if (!Forces && Waiting != Who.Lanes) {
          part(Who, Waiting);
          Each.Actors.back().Stepped = ~0U;
          return true;
        }
        const llvm::SaveAndRestore Forced(MustAct, true);
        if (Forces && retryStep(Who))
          return true;
      }
  return false;
}

/// Whether an actor would later arrive at the barrier Object, judged by its
/// current register values.
bool Interpreter::wouldArrive(Actor &Who, int64_t Object, bool IsNamed) {
  for (const Instruction &Each : ArrayRef(Code.Code).drop_front(
           Who.Loops.empty() ? Who.Next : Who.Loops.front().Of->Begin)) {
    const Step *Own = Each.Of->Takes;
    if (!Own || (IsNamed ? Own->Kind != Step::NamedSync &&
                               Own->Kind != Step::NamedArrive
                         : Own->Kind != Step::Arrive))
      continue;
    const LaneMask Lanes = reached(Who, Each.Path).first;
    const int64_t Value =
        Lanes ? valueOf(Who, Each.Operands.front())[firstLane(Lanes)] : -1;
    if (Object == (IsNamed ? Value
                           : Memory.resolve(Value, Order.blockOf(Who.Warp),
                                            /*MayBeShared=*/true)))
      return true;
  }
  return false;
}

/// The violation that explains why an actor is blocked. Nothing unless it waits
/// at a named barrier or an mbarrier.
std::optional<Violation> Interpreter::causeOfWait(Actor &Who) {
  const Step &Own = *next(Who).Of->Takes;
  const int64_t Object = Awaited.lookup(&Who);
  const unsigned Block = Order.blockOf(Who.Warp);
  const bool IsNamed = Own.Kind == Step::NamedSync;
  Violation Found{Violation::TooFewArrivals,
                  partyOf(Who, firstLane(Who.Lanes)),
                  {},
                  reached(Who, next(Who).Path).second};
  if (IsNamed) {
    const Gathering &Barrier = Gatherings[{Block, Object}];
    std::tie(Found.Size, Found.Offset) =
        std::pair(Barrier.Expected, Barrier.Got);
  } else if (const auto Known = Mbarriers.find(Object);
             Known != Mbarriers.end() && Own.Kind != Step::Drain &&
             Own.Kind != Step::ClusterWait) {
    const Mbarrier &Barrier = Known->second;
    Found.Taint |= Barrier.Taint;
    // The producer has started its copy, so a data-dependent trip count cannot
    // explain the hang.
    if (Barrier.HasCopy && Barrier.Pending == Barrier.Count &&
        !HasCountFromData)
      Found.Taint &= ~FromData;
    std::tie(Found.Size, Found.Offset, Found.Use) = std::tuple(
        Barrier.Count, Barrier.Count - Barrier.Pending, Barrier.Initialiser.At);
    if (Barrier.Pending == 0) {
      Found.Kind = Violation::WrongBytes;
      std::tie(Found.Size, Found.Offset, Found.Use) =
          std::tuple(Barrier.Expected,
                     Barrier.IsInexact && Barrier.HasCopy ? -1 : Barrier.Copied,
                     Barrier.Expecter);
      return Found;
    }
  } else {
    return std::nullopt;
  }
  // It is a cycle only if no thread has arrived yet. Otherwise a wrong count is
  // the likelier cause.
  for (Warp &Each : Warps)
    for (Actor &Other : Each.Actors)
      if (Found.Offset == 0 && Other.Warp != Who.Warp &&
          (!IsNamed || Order.blockOf(Other.Warp) == Block) &&
          wouldArrive(Other, Object, IsNamed))
        Found.Kind = Violation::WaitCycle;
  return Found;
}

/// Whether input data has determined a barrier's count, or has made a thread
/// skip an arrival or a wait. If not, the hang occurs for all data with which
/// the threads get that far.
bool Interpreter::hasDataSkippedSteps() const {
  constexpr uint8_t OnData = RunResult::Failed | RunResult::OnData;
  return HasCountFromData ||
         llvm::any_of(Code.Code, [&](const Instruction &Each) {
           bool Has = false;
           for (const Guard *G =
                    Each.Of->Takes && Each.Of->Takes->countsArrivals()
                        ? Each.Of->Path
                        : nullptr;
                G; G = G->Outer)
             Has |= Code.Paths.contains(G) &&
                    (Out.Guards[Code.Paths.lookup(G)] & OnData) == OnData;
           return Has;
         });
}

void Interpreter::reportHang() {
  // In a wait cycle, blame the producer's wait.
  const auto Produces = [&](const Event &Wait) {
    const Guard *Around = iterationOf(Wait.Path);
    return Around &&
           llvm::any_of(Code.Of.eventsOf(*Around->Repeats), [](const Event &E) {
             return E.IsAsync || (E.Takes && E.Takes->To);
           });
  };
  const auto Rank = [&](const Violation &Some) {
    return std::tuple(
        Some.Kind == Violation::WrongBytes, Some.Kind != Violation::WaitCycle,
        Some.Kind == Violation::WaitCycle && Produces(*Some.First.At));
  };
  std::optional<Violation> Cause;
  std::vector<Party> Waiting;
  Taints Doubt = 0;
  bool IsUninitialised = false;
  for (Warp &Each : Warps)
    for (Actor &Who : Each.Actors) {
      Doubt |= Each.BlockOrderTaint;
      Waiting.push_back(partyOf(Who, firstLane(Who.Lanes)));
      if (Who.State != Actor::AtStep)
        continue;
      const Step::Kinds Kind = next(Who).Of->Takes->Kind;
      IsUninitialised |= (Kind <= Step::Poll || Kind == Step::Copy) &&
                         !Mbarriers.count(Awaited.lookup(&Who));
      if (std::optional<Violation> Own = causeOfWait(Who);
          Own && (!Cause || Rank(*Own) > Rank(*Cause)))
        Cause = std::move(Own);
    }
  if (!Cause || Doubt || IsUninitialised ||
      !Code.Of.Function->is(Symbol::Kernel))
    return loseTrack(FromUnknownOrder);
  if (!hasDataSkippedSteps())
    Cause->Taint &= ~FromData;
  Cause->Waiting = std::move(Waiting);
  report(*Cause);
  HasStopped = true;
}

} // namespace cudatidy
