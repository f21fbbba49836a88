// Happens-before, as docs/memory-model.md defines it.
//
// A warp's number counts through all blocks that run. Time goes up with each
// synchronisation, anywhere, and a clock says for each thread before which time
// its accesses are known to be done.
#ifndef CUDA_TIDY_EXEC_ORDERING_H
#define CUDA_TIDY_EXEC_ORDERING_H

#include "exec/Machine.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <map>

namespace cudatidy {

class HappensBefore {
public:
  /// The time of a copy that nobody has waited for.
  static constexpr uint32_t InFlight = UINT32_MAX;
  using Members = ArrayRef<std::pair<unsigned, LaneMask>>;

  struct Times : llvm::RefCountedBase<Times> {
    /// For all threads of a block, for mbarriers, and for single lanes.
    SmallVector<uint32_t, 8> OfBlocks;
    SmallVector<uint32_t, 0> OfPhases;
    /// Sorted by warp.
    std::vector<std::pair<unsigned, std::array<uint32_t, LaneCount>>> OfLanes;
  };
  /// Null knows of nothing.
  using VectorClock = llvm::IntrusiveRefCntPtr<const Times>;

  /// Clusters gives the cluster of each block.
  HappensBefore(ArrayRef<unsigned> Clusters, unsigned WarpsOfBlock);

  uint32_t now() const { return Time; }
  unsigned blockOf(unsigned Warp) const { return Warp / WarpsOfBlock; }
  /// How many barriers a block has passed, and the time of the last.
  unsigned intervalOf(unsigned Block) const { return Blocks[Block].Barriers; }
  uint32_t lastBarrierOf(unsigned Block) const { return Blocks[Block].Met; }
  bool shareScope(unsigned Warp, unsigned Other, Scope Threads) const {
    return groupOf(Warp, levelOf(Threads)) == groupOf(Other, levelOf(Threads));
  }

  /// Of the Lanes of the warp Earlier, those whose accesses at a time do not
  /// happen before what a thread does now.
  LaneMask unordered(unsigned Earlier, LaneMask Lanes, uint32_t At,
                     unsigned Warp, unsigned Lane) const;

  void meetWarp(unsigned Warp);
  void meet(Members Threads);
  void meetBlocks(ArrayRef<unsigned> Which);

  void fence(unsigned Warp, LaneMask Lanes, Scope Threads);
  /// An atomic or volatile access of a flag.
  void signal(int64_t Address, const Event &By, unsigned Warp, unsigned Lane);
  void observe(int64_t Address, const Event &By, unsigned Warp, unsigned Lane);

  /// What lacks between an access and a warp that has heard a signal from the
  /// access's block, and at which event.
  std::pair<Violation::Lacks, const Event *>
  diagnose(const Event &Access, unsigned Earlier, unsigned Lane, uint32_t At,
           unsigned Warp) const;

  /// What a warp has done so far happens before all that acquires the clock.
  void release(unsigned Warp, VectorClock &Into);
  void acquire(unsigned Warp, LaneMask Lanes, const VectorClock &From);

  /// Each mbarrier has a timeline of its own, which counts its phases.
  void endPhase(unsigned Line, uint32_t Phase, VectorClock &Into);
  bool knowsPhase(unsigned Line, uint32_t Phase, unsigned Warp,
                  unsigned Lane) const;

  /// A proxy fence covers each store that happens before it.
  void fenceProxy(unsigned Warp) { release(Warp, Proxied); }
  LaneMask unfenced(unsigned Warp, LaneMask Lanes, uint32_t At) const {
    return without(Proxied, Warp, Lanes, At);
  }

  /// The steps that clocks have cost since the last call.
  int64_t takeSteps() { return std::exchange(Steps, 0); }

private:
  /// For a block, a cluster and the grid.
  using ByLevel = std::array<VectorClock, 3>;

  struct WarpState {
    /// When all its lanes last met.
    uint32_t Met = 0;
    std::array<VectorClock, LaneCount> Known;
    /// What a compare-and-swap has observed, which the next fence of that scope
    /// acquires.
    std::array<ByLevel, LaneCount> Pending;
    /// What its fences have made ready to release.
    ByLevel Fenced;
    bool HasClocks = false;
  };
  struct BlockState {
    unsigned Cluster = 0;
    uint32_t Met = 0;
    unsigned Barriers = 0;
    VectorClock Known;
    ByLevel Fenced;
    /// For each flag, the last wait of one of its threads, and its time.
    llvm::DenseMap<int64_t, std::pair<const Event *, uint32_t>> Heard;
  };
  struct Signal {
    int64_t Address;
    const Event *By;
    unsigned Warp, Lane;
    /// Its own time, and those of the last meetings of its warp and its block.
    uint32_t At, WarpMet, BlockMet;
    ByLevel Released;
  };

  static unsigned levelOf(Scope Threads) {
    return Threads == DynamicScope || Threads >= GridScope
               ? 2
               : Threads == ClusterScope;
  }
  unsigned groupOf(unsigned Warp, unsigned Level) const {
    return Level == 0   ? blockOf(Warp)
           : Level == 1 ? Blocks[blockOf(Warp)].Cluster
                        : 0;
  }
  LaneMask without(const VectorClock &Known, unsigned Warp, LaneMask Lanes,
                   uint32_t At) const;
  void join(VectorClock &Into, const VectorClock &Other);
  VectorClock snapshot(unsigned Warp, LaneMask Lanes);

  const unsigned WarpsOfBlock;
  std::vector<WarpState> Warps;
  std::vector<BlockState> Blocks;
  /// By a flag's address, a level, and the group at that level.
  std::map<std::tuple<int64_t, unsigned, unsigned>, VectorClock> Released;
  std::vector<Signal> Signals;
  VectorClock Proxied;
  uint32_t Time = 1;
  int64_t Steps = 0;
};

} // namespace cudatidy

#endif
