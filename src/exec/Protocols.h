// The state of mbarriers, named barriers and pipelines, as the PTX ISA defines
// them.
#ifndef CUDA_TIDY_EXEC_PROTOCOLS_H
#define CUDA_TIDY_EXEC_PROTOCOLS_H

#include "exec/Ordering.h"

#include <set>

namespace cudatidy {

/// A warp at a barrier.
struct Arrival {
  unsigned Warp;
  LaneMask Lanes;
  uint32_t Time;
};

struct Mbarrier {
  /// What a warp has last done with it.
  struct History {
    const Event *Arrived = nullptr;
    uint32_t ArrivalPhase = 0;
    /// How many waits the warp had made by then.
    unsigned Waits = 0;
    /// The lanes that have waited for it, and their last wait if that was for a
    /// phase that they knew to be over.
    LaneMask Waiters = 0;
    const Event *IdleWait = nullptr;
  };

  /// Its timeline, from 1.
  unsigned Line;
  Party Initialiser = {};
  Arrival Initialised = {};
  /// The number of the open phase, and of the first.
  uint32_t Phase = 0, Began = 0;
  int64_t Count = 0;

  // Of the open phase.
  int64_t Pending = 0, Expected = 0, Copied = 0;
  std::optional<size_t> Sources = std::nullopt;
  bool IsInexact = false, HasCopy = false;
  const Event *Expecter = nullptr;
  SmallVector<int64_t, 4> Targets = {};
  uint32_t Opened = 0;
  Taints Taint = 0;

  /// What the arrivals have released, and those of the phases that are over.
  HappensBefore::VectorClock Gathered = nullptr, Released = nullptr;
  /// For the open phase, and for the one before.
  SmallVector<Arrival, 4> Arrivals = {}, EarlierArrivals = {};
  std::map<unsigned, History> Warps = {};

  /// Whether the open phase only waits for its copies to land.
  bool canLand() const {
    return Pending == 0 &&
           (Expected == Copied || (IsInexact && HasCopy && Expecter));
  }
};

/// A named barrier, or the meeting of a warpgroup.
struct Gathering {
  /// Those that are over.
  unsigned Rounds = 0;
  int64_t Expected = 0, Got = 0;
  const Event *First = nullptr;
  // As in an Mbarrier.
  HappensBefore::VectorClock Gathered, Released;
  SmallVector<Arrival, 4> Arrivals, EarlierArrivals;
};

/// A block's cuda::pipeline.
struct Pipeline {
  int64_t Stages = 1;
  /// How many stages each thread has committed, and released.
  std::array<std::array<unsigned, 1024>, 2> Done = {};
};

/// A tensor map does not show its box, so one ends where the next box or
/// mbarrier begins.
struct BoxLayout {
  /// Offsets in the window of shared memory.
  std::set<int64_t> Starts;
  std::map<int64_t, int64_t> Ends;

  /// Whether a start has turned up inside a box, so that the run must be
  /// repeated.
  bool isStale() const {
    return llvm::any_of(Ends, [&](const auto &Box) {
      const auto Next = Starts.upper_bound(Box.first);
      return Next != Starts.end() && *Next < Box.second;
    });
  }
};

} // namespace cudatidy

#endif
