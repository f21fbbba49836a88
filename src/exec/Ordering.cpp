#include "exec/Ordering.h"

namespace cudatidy {

HappensBefore::HappensBefore(ArrayRef<unsigned> Clusters, unsigned WarpsOfBlock)
    : WarpsOfBlock(WarpsOfBlock), Warps(Clusters.size() * WarpsOfBlock) {
  for (const unsigned Cluster : Clusters)
    Blocks.emplace_back().Cluster = Cluster;
}

LaneMask HappensBefore::without(const VectorClock &Known, unsigned Warp,
                                LaneMask Lanes, uint32_t At) const {
  if (!Known)
    return Lanes;
  if (At < Known->OfBlocks[blockOf(Warp)])
    return 0;
  if (const auto Found = llvm::partition_point(
          Known->OfLanes, [&](const auto &Each) { return Each.first < Warp; });
      Found != Known->OfLanes.end() && Found->first == Warp)
    forEachLane(Lanes, [&](unsigned Lane) {
      Lanes &= ~(LaneMask{At < Found->second[Lane]} << Lane);
    });
  return Lanes;
}

LaneMask HappensBefore::unordered(unsigned Earlier, LaneMask Lanes, uint32_t At,
                                  unsigned Warp, unsigned Lane) const {
  if (At == InFlight)
    return Lanes;
  if (Earlier == Warp) {
    Lanes &= ~(1U << Lane);
    if (!Lanes || At < Warps[Warp].Met)
      return 0;
  }
  const BlockState &Own = Blocks[blockOf(Warp)];
  if (At < Own.Met && blockOf(Earlier) == blockOf(Warp))
    return 0;
  return without(Warps[Warp].Known[Lane], Earlier,
                 without(Own.Known, Earlier, Lanes, At), At);
}

void HappensBefore::join(VectorClock &Into, const VectorClock &Other) {
  if (!Other || Into == Other)
    return;
  if (!Into) {
    Into = Other;
    return;
  }
  auto Both = llvm::makeIntrusiveRefCnt<Times>();
  Both->OfBlocks = Into->OfBlocks;
  Both->OfPhases = Into->OfPhases;
  for (auto [Own, Theirs] : llvm::zip(Both->OfBlocks, Other->OfBlocks))
    Own = std::max(Own, Theirs);
  Both->OfPhases.resize(
      std::max(Both->OfPhases.size(), Other->OfPhases.size()));
  for (auto [Own, Theirs] : llvm::zip(Both->OfPhases, Other->OfPhases))
    Own = std::max(Own, Theirs);
  Both->OfLanes.reserve(std::max(Into->OfLanes.size(), Other->OfLanes.size()));
  ArrayRef Left = Into->OfLanes, Right = Other->OfLanes;
  Steps += 4 + (static_cast<int64_t>(Left.size() + Right.size()) / 2);
  while (!Left.empty() || !Right.empty()) {
    if (Left.empty() ||
        (!Right.empty() && Right.front().first < Left.front().first))
      std::swap(Left, Right);
    auto [Warp, Lanes] = Left.front();
    Left = Left.drop_front();
    if (!Right.empty() && Right.front().first == Warp) {
      for (unsigned Lane = 0; Lane < LaneCount; ++Lane)
        Lanes[Lane] = std::max(Lanes[Lane], Right.front().second[Lane]);
      Right = Right.drop_front();
    }
    // Drop per-lane times that the block's time subsumes.
    if (llvm::any_of(Lanes, [Known = Both->OfBlocks[blockOf(Warp)]](
                                uint32_t At) { return At > Known; }))
      Both->OfLanes.emplace_back(Warp, Lanes);
  }
  Into = Both;
}

/// The vector clock of all that happens before these lanes' next operation.
HappensBefore::VectorClock HappensBefore::snapshot(unsigned Warp,
                                                   LaneMask Lanes) {
  auto Own = llvm::makeIntrusiveRefCnt<Times>();
  Own->OfBlocks.resize(Blocks.size());
  Own->OfBlocks[blockOf(Warp)] = Blocks[blockOf(Warp)].Met;
  auto &[Number, OfLane] = Own->OfLanes.emplace_back();
  Number = Warp;
  OfLane.fill(Warps[Warp].Met);
  ++Time;
  forEachLane(Lanes,
              [&, &OfLane = OfLane](unsigned Lane) { OfLane[Lane] = Time; });
  VectorClock Result = Own, Last;
  join(Result, Blocks[blockOf(Warp)].Known);
  forEachLane(Lanes, [&](unsigned Lane) {
    if (const VectorClock &Each = Warps[Warp].Known[Lane];
        Each != std::exchange(Last, Each))
      join(Result, Each);
  });
  Steps += 8;
  return Result;
}

void HappensBefore::release(unsigned Warp, VectorClock &Into) {
  join(Into, snapshot(Warp, ~0U));
}

void HappensBefore::acquire(unsigned Warp, LaneMask Lanes,
                            const VectorClock &From) {
  VectorClock Before, After = From;
  forEachLane(Lanes, [&](unsigned Lane) {
    VectorClock &Own = Warps[Warp].Known[Lane];
    if (Own != Before)
      join(After = Before = Own, From);
    Own = After;
  });
  Warps[Warp].HasClocks = true;
}

void HappensBefore::endPhase(unsigned Line, uint32_t Phase, VectorClock &Into) {
  auto Ended = llvm::makeIntrusiveRefCnt<Times>();
  Ended->OfBlocks.resize(Blocks.size());
  Ended->OfPhases.resize(Line + 1);
  Ended->OfPhases[Line] = Phase;
  join(Into, Ended);
}

bool HappensBefore::knowsPhase(unsigned Line, uint32_t Phase, unsigned Warp,
                               unsigned Lane) const {
  const auto Has = [&](const VectorClock &Known) {
    return Known && Line < Known->OfPhases.size() &&
           Known->OfPhases[Line] >= Phase;
  };
  return Has(Warps[Warp].Known[Lane]) || Has(Blocks[blockOf(Warp)].Known);
}

void HappensBefore::meetWarp(unsigned Warp) {
  if (Warps[Warp].HasClocks)
    meet({{Warp, ~0U}});
  Warps[Warp].Met = ++Time;
}

void HappensBefore::meet(Members Threads) {
  VectorClock All;
  ByLevel Fenced;
  for (const auto &[Warp, Lanes] : Threads) {
    join(All, snapshot(Warp, Lanes));
    for (auto [Into, Own] : llvm::zip(Fenced, Warps[Warp].Fenced))
      join(Into, Own);
  }
  for (const auto &[Warp, Lanes] : Threads) {
    WarpState &Own = Warps[Warp];
    forEachLane(Lanes, [&](unsigned Lane) { Own.Known[Lane] = All; });
    Own.Fenced = Fenced;
    Own.HasClocks = true;
  }
}

void HappensBefore::meetBlocks(ArrayRef<unsigned> Which) {
  VectorClock All;
  ++Time;
  if (Which.size() > 1) {
    auto Met = llvm::makeIntrusiveRefCnt<Times>();
    Met->OfBlocks.resize(Blocks.size());
    for (const unsigned Block : Which)
      Met->OfBlocks[Block] = Time;
    All = Met;
  }
  for (const unsigned Block : Which) {
    BlockState &Own = Blocks[Block];
    join(All, Own.Known);
    for (WarpState &Warp : llvm::MutableArrayRef(Warps).slice(
             size_t{Block} * WarpsOfBlock, WarpsOfBlock)) {
      if (!std::exchange(Warp.HasClocks, false))
        continue;
      VectorClock Last;
      for (VectorClock &Each : Warp.Known)
        if (const VectorClock Known = std::move(Each);
            Known != std::exchange(Last, Known))
          join(All, Known);
      for (auto [Into, Fenced] : llvm::zip(Own.Fenced, Warp.Fenced))
        join(Into, std::exchange(Fenced, nullptr));
    }
    Own.Met = Time;
    ++Own.Barriers;
  }
  for (const unsigned Block : Which)
    Blocks[Block].Known = All;
}

void HappensBefore::fence(unsigned Warp, LaneMask Lanes, Scope Threads) {
  WarpState &Own = Warps[Warp];
  forEachLane(Lanes, [&](unsigned Lane) {
    for (unsigned Level = 0; Level <= levelOf(Threads); ++Level)
      join(Own.Known[Lane], std::exchange(Own.Pending[Lane][Level], nullptr));
  });
  const VectorClock Now = snapshot(Warp, Lanes);
  for (unsigned Level = 0; Level <= levelOf(Threads); ++Level)
    join(Own.Fenced[Level], Now);
  Own.HasClocks = true;
}

void HappensBefore::signal(int64_t Address, const Event &By, unsigned Warp,
                           unsigned Lane) {
  if (By.Releases)
    fence(Warp, 1U << Lane, By.Operation.Threads);
  // A store ends the release sequence; an update continues it.
  if (By.Kind == Event::Write || By.Does == Event::OnlyWrites)
    Released.erase(Released.lower_bound({Address, 0, 0}),
                   Released.lower_bound({Address + 1, 0, 0}));
  const BlockState &Block = Blocks[blockOf(Warp)];
  Signal New{
      Address,           &By, Warp, Lane, ++Time, Warps[Warp].Met, Block.Met,
      Warps[Warp].Fenced};
  for (unsigned Level = 0; Level <= levelOf(By.Operation.Threads); ++Level) {
    join(New.Released[Level], Block.Fenced[Level]);
    if (New.Released[Level])
      join(Released[{Address, Level, groupOf(Warp, Level)}],
           New.Released[Level]);
  }
  Signals.push_back(std::move(New));
  Steps += 4;
}

void HappensBefore::observe(int64_t Address, const Event &By, unsigned Warp,
                            unsigned Lane) {
  Blocks[blockOf(Warp)].Heard[Address] = {&By, ++Time};
  WarpState &Own = Warps[Warp];
  const bool TakesLock = By.Kind == Event::Atomic &&
                         By.Does == Event::ReplacesIfEqual && !By.Acquires;
  for (unsigned Level = 0; Level <= levelOf(By.Operation.Threads); ++Level)
    if (const auto Found =
            Released.find({Address, Level, groupOf(Warp, Level)});
        Found != Released.end()) {
      join(TakesLock ? Own.Pending[Lane][Level] : Own.Known[Lane],
           Found->second);
      Own.HasClocks = true;
    }
}

std::pair<Violation::Lacks, const Event *>
HappensBefore::diagnose(const Event &Access, unsigned Earlier, unsigned Lane,
                        uint32_t At, unsigned Warp) const {
  std::pair<Violation::Lacks, const Event *> Best(Violation::Barrier, nullptr);
  for (const Signal &Each : Signals) {
    const auto [Wait, When] = Blocks[blockOf(Warp)].Heard.lookup(Each.Address);
    if (blockOf(Each.Warp) != blockOf(Earlier) ||
        (Each.At <= At && (Each.By < &Access || Each.Warp == Earlier)) ||
        When < Each.At)
      continue;
    const bool Follows =
        At < Each.BlockMet ||
        (Each.Warp == Earlier && (Each.Lane == Lane || At < Each.WarpMet));
    const unsigned Level = blockOf(Earlier) == blockOf(Warp)         ? 0
                           : shareScope(Earlier, Warp, ClusterScope) ? 1
                                                                     : 2;
    const bool IsFenced =
        !without(Each.Released[Level], Earlier, 1U << Lane, At);
    // The signal is fenced and the wait is no lock, so another thread of the
    // block has waited, and a barrier is missing after that.
    if (IsFenced &&
        (Wait->Kind != Event::Atomic || Wait->Does != Event::ReplacesIfEqual))
      return {Violation::Barrier, nullptr};
    const Violation::Lacks Missing = IsFenced  ? Violation::FenceAfterLock
                                     : Follows ? Violation::FenceBeforeSignal
                                               : Violation::BarrierBeforeSignal;
    if (Missing > Best.first)
      Best = {Missing, IsFenced ? Wait : Each.By};
  }
  return Best;
}

} // namespace cudatidy
