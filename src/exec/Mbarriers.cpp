// Mbarriers. A phase with copies in flight completes as late as possible.
#include "exec/Interpreter.h"

namespace cudatidy {

/// Whether the Earlier arrivals of other warps all happen before this step.
bool Interpreter::follows(const Taken &Now, ArrayRef<Arrival> Earlier) const {
  return llvm::all_of(Earlier, [&](const Arrival &Each) {
    return Each.Warp == Now.Who.Warp ||
           !Order.unordered(Each.Warp, Each.Lanes, Each.Time, Now.Who.Warp,
                            firstLane(Now.Lanes));
  });
}

/// Whether an arrival or a copy seems meant for a later phase. It is delayed
/// while other threads can run, so that a missing wait shows up as a race.
bool Interpreter::isAhead(const Taken &Now, const Mbarrier &Own) const {
  if (Now.Kind == Step::Copy)
    return Own.Pending == 0 && llvm::is_contained(Own.Targets, Now.To);
  return Own.Pending == 0 || !follows(Now, Own.EarlierArrivals);
}

void Interpreter::endPhase(Mbarrier &Own) {
  Order.endPhase(Own.Line, Own.Phase++, Own.Gathered);
  Own.Released = Own.Gathered;
  Own.EarlierArrivals = std::exchange(Own.Arrivals, {});
  Own.Pending = Own.Count;
  Own.Expected = Own.Copied = Own.Opened = 0;
  Own.Sources.reset();
  Own.IsInexact = Own.HasCopy = false;
  Own.Expecter = nullptr;
  Own.Targets.clear();
}

void Interpreter::addBytes(const Taken &Now, Mbarrier &Own) {
  const Step &Given = *Now.By.Takes;
  const size_t Sources = next(Now.Who).Sources;
  if (!(Now.Kind == Step::Copy ? Given.CountsBytes : Given.Bytes != nullptr) ||
      (Now.Bytes == 0 && Sources == 0))
    return;
  Own.IsInexact |= !Now.Bytes || (Own.Sources && Own.Sources != Sources);
  Own.Sources = Sources;
  (Now.Kind == Step::Copy ? Own.Copied : Own.Expected) +=
      Now.Bytes.value_or(0) * Now.threads();
  if (Now.Kind == Step::Copy)
    Own.HasCopy = true;
  else
    Own.Expecter = &Now.By;
}

void Interpreter::arrive(const Taken &Now, Mbarrier &Own) {
  Actor &Who = Now.Who;
  Mbarrier::History &Before = Own.Warps[Who.Warp];
  const int64_t Count = Now.Count.value_or(1) * Now.threads();
  if (Count > 0 && isAhead(Now, Own)) {
    // A thread that arrives again in the same or the next phase lacks a wait.
    // Any other thread exceeds the mbarrier's initial count.
    const bool IsAgain =
        Before.Arrived && Before.ArrivalPhase + 1 >= Own.Phase &&
        (Before.Arrived >= &Now.By || Warps[Who.Warp].Waits > Before.Waits ||
         iterationOf(Before.Arrived->Path) != iterationOf(Now.By.Path));
    if (!IsAgain && llvm::any_of(llvm::make_second_range(Own.Warps),
                                 [](const Mbarrier::History &Each) {
                                   return Each.Waiters;
                                 }))
      miscount(Now, Violation::TooManyArrivals, Own.Count, -1,
               Own.Initialiser.At);
    if (Own.Pending == 0)
      endPhase(Own);
  }
  if (Count > Own.Pending)
    miscount(Now, Violation::TooManyArrivals, Own.Count,
             Own.Count - Own.Pending + Count, Own.Initialiser.At);
  addBytes(Now, Own);
  if (Memory.objectAt(Now.Object).Block != Order.blockOf(Who.Warp))
    noteRemote(Who, firstLane(Now.Lanes), Now.Object,
               beginVisit(Who, Now.Taint, 0));
  if (Count > 0) {
    Own.Arrivals.push_back({Who.Warp, Now.Lanes, Who.SteppedAt});
    std::tie(Before.Arrived, Before.ArrivalPhase, Before.Waits) =
        std::tuple(&Now.By, Own.Phase, Warps[Who.Warp].Waits);
  }
  Order.release(Who.Warp, Own.Gathered);
  // The arrival comes once the thread's copies in that queue are done.
  for (auto &Group : Warps[Who.Warp].Copies[Now.Queue]) {
    for (const auto &[Number, Copiers] : Group)
      if (WarpVisit &Copy = Shadow.visit(Number);
          Copiers & Now.Lanes && !Copy.Line)
        std::tie(Copy.Line, Copy.Phase) = std::pair(Own.Line, Own.Phase);
    Out.Steps += static_cast<int64_t>(Group.size() / 16);
  }
  Own.Pending = std::max<int64_t>(Own.Pending - Count, 0);
  Own.Count -= Now.By.Takes->Drops ? Count : 0;
  if (Own.Pending == 0 && !Own.HasCopy && !Own.Expecter)
    endPhase(Own);
}

bool Interpreter::wait(const Taken &Now, Mbarrier &Own) {
  const unsigned Warp = Now.Who.Warp;
  Mbarrier::History &Before = Own.Warps[Warp];
  Before.Waiters |= Now.Lanes;
  if (Now.Count ? ((Own.Phase - Own.Began) & 1) == (*Now.Count & 1)
                : Own.Phase <= Before.ArrivalPhase)
    return false;
  Before.IdleWait =
      Own.Phase == Own.Began || Order.knowsPhase(Own.Line, Own.Phase - 1, Warp,
                                                 firstLane(Now.Lanes))
          ? &Now.By
          : nullptr;
  ++Warps[Warp].Waits;
  if (Own.Phase != Own.Began)
    Order.acquire(Warp, Now.Lanes, Own.Released);
  return true;
}

bool Interpreter::useMbarrier(const Taken &Now) {
  Actor &Who = Now.Who;
  const unsigned Lane = firstLane(Now.Lanes);
  const MemoryObject &In = Memory.objectAt(Now.Object);
  if (!In.isShared()) {
    loseTrack(FromUnknownOrder);
    return true;
  }
  if (Now.Kind == Step::Init) {
    Mbarrier &Own =
        Mbarriers
            .try_emplace(Now.Object,
                         Mbarrier{static_cast<unsigned>(Mbarriers.size() + 1)})
            .first->second;
    Own.Initialiser = partyOf(Who, Lane);
    Own.Initialised = {Who.Warp, Now.Lanes & -Now.Lanes, Order.now()};
    Own.Count = Now.Count.value_or(1);
    Own.Gathered = nullptr;
    Own.Arrivals.clear();
    Own.Warps.clear();
    Own.Taint = Now.Taint;
    endPhase(Own);
    Own.Began = Own.Phase;
    Boxes.Starts.insert(In.Start + DeviceMemory::offsetOf(Now.Object));
    return true;
  }
  const auto Known = Mbarriers.find(Now.Object);
  Awaited[&Who] = Now.Object;
  if (Known == Mbarriers.end())
    return false;
  Mbarrier &Own = Known->second;
  forEachLane(Own.Phase == Own.Began && !Warps[Who.Warp].BlockOrderTaint
                  ? Now.Lanes
                  : 0,
              [&](unsigned Each) {
                if (Order.unordered(Own.Initialised.Warp, Own.Initialised.Lanes,
                                    Own.Initialised.Time, Who.Warp, Each)) {
                  Violation Race{Violation::SharedRace, Own.Initialiser,
                                 partyOf(Who, Each), Now.Taint};
                  Race.Missing = Violation::BarrierAfterInit;
                  report(Race);
                }
              });
  if (Now.Kind == Step::Wait)
    return wait(Now, Own);
  if (!MustAct && isAhead(Now, Own))
    return false;
  Own.Opened = Own.Opened ? Own.Opened : Order.now();
  Own.Taint |= Now.Taint & FromData;
  if (Now.Kind == Step::Arrive) {
    arrive(Now, Own);
    return true;
  }
  addBytes(Now, Own);
  Own.Targets.push_back(Now.To);
  copy(Now, &Own);
  Order.release(Who.Warp, Own.Gathered);
  return true;
}

/// Completes the oldest phase that lacks only its copies and that a thread
/// waits for.
bool Interpreter::landPhase() {
  Mbarrier *Oldest = nullptr;
  for (Warp &Each : Warps)
    for (const Actor &Who : Each.Actors) {
      const auto Known = Who.State == Actor::AtStep
                             ? Mbarriers.find(Awaited.lookup(&Who))
                             : Mbarriers.end();
      if (Known != Mbarriers.end() &&
          (next(Who).Of->Takes->blocks() ||
           next(Who).Of->Takes->Kind == Step::Poll) &&
          Known->second.canLand() &&
          (!Oldest || Known->second.Opened < Oldest->Opened))
        Oldest = &Known->second;
    }
  if (Oldest)
    endPhase(*Oldest);
  return Oldest != nullptr;
}

} // namespace cudatidy
