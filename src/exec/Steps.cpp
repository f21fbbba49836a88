// Steps of asynchronous protocols: their operands, cuda::pipeline, named
// barriers and the cluster barrier.
#include "exec/Interpreter.h"

namespace cudatidy {

constexpr int64_t NamedBarriers = 16;
constexpr unsigned WarpsOfGroup = 4;

/// Gives up on modelling the protocol: later steps do nothing, and the order of
/// all warps is approximate.
void Interpreter::loseTrack(Taints Why) {
  Out.Lost = Out.Lost ? Out.Lost : Why;
  for (Warp &Each : Warps) {
    Each.BlockOrderTaint |= Why;
    Each.GridOrderTaint |= Why;
  }
}

void Interpreter::takeStep(Actor &Who, LaneMask Lanes, Taints PathTaint) {
  const Instruction &Does = next(Who);
  const Step &Own = *Does.Of->Takes;
  // A poll that no loop repeats is taken to fail.
  const bool Fails = Own.Kind == Step::Poll && !Does.IsRepeated;
  std::array<LaneValues, 7> Operands;
  enum : uint8_t { Object, Count, Bytes, To, From, Blocks, Role };
  const auto Has = [&](unsigned Which) {
    return Does.Operands[Which] != NoSlot;
  };
  const unsigned Block = Order.blockOf(Who.Warp);
  for (unsigned Which = 0; Which < Operands.size(); ++Which)
    if (Lanes && Has(Which))
      Operands[Which] = valueOf(Who, Does.Operands[Which]);
    else
      Operands[Which].setAll(0);
  const Taints Taint = PathTaint | Operands[Object].Taint |
                       Operands[Count].Taint | Operands[Blocks].Taint |
                       Operands[Role].Taint;
  if (Own.countsArrivals() && !Fails &&
      (Lanes ? Taint : PathTaint) & (Approximate | FromFault) && !Out.Lost)
    loseTrack(FromUnknownOrder);
  HasCountFromData |=
      Lanes && (Own.Kind == Step::Wait || Own.Kind == Step::Poll
                    ? 0
                    : Operands[Count].Taint | Operands[Bytes].Taint |
                          Operands[Blocks].Taint) &
                   FromData;
  if (Lanes && Own.Kind == Step::Unknown)
    loseTrack(FromUnknownOrder);
  // A wait for copies whose guard or count is approximated is assumed to
  // complete them all.
  if (Own.Kind == Step::Drain && Taint & Approximate)
    landAll(Who, Who.Lanes);

  if (!Who.Stepped && !Who.Reached)
    Who.SteppedAt = Order.now();
  while (const LaneMask Left =
             Fails || Out.Lost || HasStopped ? 0 : Lanes & ~Who.Stepped) {
    const unsigned Lane = firstLane(Left);
    LaneMask Alike = Left;
    for (const LaneValues &Each : Operands)
      forEachLane(Each.IsUniform ? 0 : Alike, [&](unsigned Other) {
        Alike &= ~(LaneMask{Each[Other] != Each[Lane]} << Other);
      });
    Taken Now{
        Who,
        *Does.Of,
        Alike,
        static_cast<Taints>(Taint | Operands[To].Taint | Operands[From].Taint),
        Own.Kind == Step::Poll ? Step::Wait : Own.Kind,
        Own.Queue};
    if (Has(Count))
      Now.Count = Operands[Count][Lane] & INT32_MAX;
    if (Has(Bytes) && !Operands[Bytes].Taint)
      Now.Bytes = Operands[Bytes][Lane] & INT32_MAX;
    // If each lane copies one box, the distance between their sources gives its
    // size.
    forEachLane(Own.Kind == Step::Copy && !Operands[From].IsUniform ? Lanes : 0,
                [&](unsigned Other) {
                  if (const int64_t Apart = std::abs(Operands[From][Other] -
                                                     Operands[From][Lane]);
                      Apart > 0)
                    Now.Pitch = std::min(Now.Pitch.value_or(Apart), Apart);
                });
    if (Has(Role))
      Now.Role = Operands[Role][Lane];
    const bool IsNamed =
        Own.Kind == Step::NamedSync || Own.Kind == Step::NamedArrive;
    const int64_t OwnRank = Memory.rankOf(Block);
    bool IsDone = true;
    // A multicast uses the same offsets in each block of its mask.
    forEachLane(
        Has(Blocks) ? Operands[Blocks][Lane] & 0xFFFF : 1U << OwnRank,
        [&](unsigned Rank) {
          const auto Resolve = [&](int64_t Address, bool Moves) {
            const int64_t Resolved = Memory.resolve(
                Address + (Moves ? (Rank - OwnRank) * (1 << RankShift) : 0),
                Block, /*MayBeShared=*/true);
            Out.LacksBlock |= Address != 0 && Resolved == 0;
            return Resolved;
          };
          Now.Object = IsNamed || !Has(Object)
                           ? Operands[Object][Lane]
                           : Resolve(Operands[Object][Lane], true);
          Now.To = Has(To) ? Resolve(Operands[To][Lane], true) : 0;
          Now.From = Resolve(Own.HasDescriptor
                                 ? ((Operands[From][Lane] & 0x3FFF) << 4) +
                                       (OwnRank << RankShift)
                                 : Operands[From][Lane],
                             false);
          if (!(Who.Reached >> Rank & 1) && IsDone && (IsDone = perform(Now)))
            Who.Reached |= 1U << Rank;
        });
    if (Out.LacksBlock && Launch.IsClusterGuessed) {
      loseTrack(FromUnknownOrder);
      HasStopped = true;
    }
    if (!IsDone && !Out.Lost) {
      Who.State = Actor::AtStep;
      return;
    }
    Who.Stepped |= Alike;
    Who.Reached = 0;
    Out.Steps += 8;
  }
  if (Lanes && Does.Result != NoSlot) {
    LaneValues Result;
    Result.setAll(!Fails, Own.Kind == Step::Poll ? 0 : FromUnknownCode);
    latch(Who, Does.Result, Result, Lanes);
  }
  Who.Defers |= Lanes && (Own.blocks() || Own.Kind == Step::Poll ||
                          Own.Kind == Step::ProxyFence);
  Who.Stepped = Who.Reached = 0;
  Who.Round.reset();
  ++Who.Next;
}

/// Returns false if the lanes have to wait.
bool Interpreter::perform(Taken Now) {
  Actor &Who = Now.Who;
  switch (Now.Kind) {
  case Step::Commit:
    commit(Who, Now.Queue);
    return true;
  case Step::Drain:
    if (!Who.Round)
      drain(Who, Now.Queue, Now.Lanes, Now.Count);
    if (Now.Queue != Step::Matrix)
      return true;
    // A wgmma is one operation of four warps, so it completes for all of them
    // together.
    Now.Object = NamedBarriers + (Who.Warp % WarpsOfBlock / WarpsOfGroup);
    Now.Count =
        std::min(WarpsOfGroup, WarpsOfBlock - (Who.Warp % WarpsOfBlock /
                                               WarpsOfGroup * WarpsOfGroup)) *
        LaneCount;
    return gather(Now);
  case Step::ProxyFence:
    Order.fenceProxy(Who.Warp);
    return true;
  case Step::NamedSync:
  case Step::NamedArrive:
    if (!Now.Count)
      Now.Count = WarpsOfBlock * LaneCount;
    if (Now.Object < 0 || Now.Object >= NamedBarriers || *Now.Count <= 0 ||
        *Now.Count % LaneCount != 0)
      loseTrack(FromUnknownOrder);
    return gather(Now);
  case Step::ClusterArrive:
  case Step::ClusterWait:
    return useClusterBarrier(Now);
  case Step::Copy:
    if (!Now.Queue)
      return useMbarrier(Now);
    copy(Now, nullptr);
    return true;
  default:
    return Now.Kind >= Step::PipelineInit ? usePipeline(Now) : useMbarrier(Now);
  }
}

/// As in libcu++, each stage has an mbarrier for "full" and one for "empty".
bool Interpreter::usePipeline(Taken Now) {
  const int64_t State = Now.Object;
  const auto BarrierOf = [&](int64_t Stage, bool IsEmpty) {
    return State + (16 * Stage) + (IsEmpty ? 8 : 0);
  };
  if (Now.Kind == Step::PipelineInit) {
    const int64_t Stages = Pipelines[State].Stages =
        std::max<int64_t>(Now.Count.value_or(1), 1);
    Now.Kind = Step::Init;
    for (int64_t Stage = 0; Stage < Stages; ++Stage)
      for (const bool IsEmpty : {false, true}) {
        Now.Object = BarrierOf(Stage, IsEmpty);
        // Each thread adds itself to the arrival count. Once the mbarrier has
        // been used, a new initialisation restarts the count.
        const auto Old = Mbarriers.find(Now.Object);
        Now.Count = (Old != Mbarriers.end() && Old->second.Warps.empty()
                         ? Old->second.Count
                         : 0) +
                    (Now.Role & (IsEmpty ? Step::Consumer : Step::Producer)
                         ? Now.threads()
                         : 0);
        useMbarrier(Now);
      }
    for (auto &Done : Pipelines[State].Done)
      forEachLane(Now.Lanes, [&](unsigned Lane) {
        Done[partyOf(Now.Who, Lane).Thread] = 0;
      });
    return true;
  }
  const auto Known = Pipelines.find(State);
  if (Known == Pipelines.end()) {
    loseTrack(FromUnknownOrder);
    return true;
  }
  const bool Produces = Now.Kind <= Step::PipelineCommit,
             Waits = Now.By.Takes->blocks();
  auto &Done = Known->second.Done[Produces];
  const int64_t Turn = Done[partyOf(Now.Who, firstLane(Now.Lanes)).Thread],
                Stages = Known->second.Stages;
  Now.Kind = Waits ? Step::Wait : Step::Arrive;
  Now.Object = BarrierOf(Turn % Stages, Produces == Waits);
  Now.Count = Waits ? (Turn / Stages & 1) ^ Produces : 1;
  Now.Queue = Produces && !Waits ? Step::Plain : Step::NoQueue;
  if (!useMbarrier(Now))
    return false;
  forEachLane(Waits ? 0 : Now.Lanes,
              [&](unsigned Lane) { ++Done[partyOf(Now.Who, Lane).Thread]; });
  return true;
}

/// Arrives at a named barrier, which counts whole warps. Returns false if the
/// lanes have to wait.
bool Interpreter::gather(const Taken &Now) {
  Actor &Who = Now.Who;
  Gathering &Own = Gatherings[{Order.blockOf(Who.Warp), Now.Object}];
  Awaited[&Who] = Now.Object;
  const auto IsOwn = [&](const Arrival &Each) { return Each.Warp == Who.Warp; };
  if (!Who.Round) {
    const bool IsNamed = Now.Object < NamedBarriers;
    if (IsNamed && !follows(Now, Own.EarlierArrivals) &&
        llvm::none_of(Own.EarlierArrivals, IsOwn))
      miscount(Now, Violation::TooManyArrivals, *Now.Count, -1, nullptr);
    if (Own.First && Own.Expected != *Now.Count)
      miscount(Now, Violation::CountsDiffer, Own.Expected, *Now.Count,
               Own.First);
    if (!Own.First)
      std::tie(Own.First, Own.Expected) = std::pair(&Now.By, *Now.Count);
    Own.Got += Now.threads() +
               (llvm::any_of(Own.Arrivals, IsOwn)
                    ? 0
                    : LaneCount - llvm::popcount(Warps[Who.Warp].Running &
                                                 (Now.Lanes | ~Who.Lanes)));
    Own.Arrivals.push_back({Who.Warp, Now.Lanes, Order.now()});
    Order.release(Who.Warp, Own.Gathered);
    Who.Round = Own.Rounds;
    if (Own.Got >= Own.Expected) {
      ++Own.Rounds;
      Own.Released = std::exchange(Own.Gathered, nullptr);
      Own.EarlierArrivals = std::exchange(Own.Arrivals, {});
      std::tie(Own.First, Own.Got) = std::pair(nullptr, 0);
    }
  }
  if (Now.Kind != Step::NamedArrive) {
    if (Who.Round == Own.Rounds)
      return false;
    Order.acquire(Who.Warp, Now.Lanes, Own.Released);
    Warps[Who.Warp].Waits += Now.Kind == Step::NamedSync;
  }
  Who.Round.reset();
  return true;
}

/// The cluster barrier waits for all threads of the cluster that have not
/// exited.
bool Interpreter::useClusterBarrier(const Taken &Now) {
  const unsigned Own = Now.Who.Warp,
                 First = Memory.peerOf(Order.blockOf(Own), 0).value_or(0);
  auto &Rounds = Warps[Own].ClusterRounds;
  if (Now.Kind == Step::ClusterArrive) {
    forEachLane(Now.Lanes, [&](unsigned Lane) { ++Rounds[Lane]; });
    Order.release(Own, ClusterRounds[{First, Rounds[firstLane(Now.Lanes)]}]);
    return true;
  }
  const unsigned Round = Rounds[firstLane(Now.Lanes)];
  bool HaveAllCome = true;
  for (const auto [Number, Each] : llvm::enumerate(Warps))
    forEachLane(Order.shareScope(Number, Own, ClusterScope) ? Each.Running : 0,
                [&, &Each = Each](unsigned Lane) {
                  HaveAllCome &= Each.ClusterRounds[Lane] >= Round;
                });
  if (!HaveAllCome)
    return false;
  Order.acquire(Own, Now.Lanes, ClusterRounds[{First, Round}]);
  ++Warps[Own].Waits;
  return true;
}

} // namespace cudatidy
