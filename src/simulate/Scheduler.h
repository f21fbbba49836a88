// Plays the scripts of a cluster's warps side by side, and says what goes
// wrong.

#ifndef CUDA_TIDY_SIMULATE_SCHEDULER_H
#define CUDA_TIDY_SIMULATE_SCHEDULER_H

#include "simulate/Ledger.h"

namespace cudatidy {

/// Two things that must be ordered and are not.
struct Breach {
  /// What is missing between them.
  enum Lacks : uint8_t {
    // First is a plain access.
    Barrier,
    /// Second is a copy or a wgmma.
    ProxyFence,
    // First is a copy or a wgmma that may still run.
    Commit,
    Wait,
    /// The wait lets too many groups go on.
    DeeperWait,
    /// Other threads wait for it.
    BarrierAfterWait,
    /// The wait is for a phase that had ended before.
    RightParity,
    /// First initialises the mbarrier that Second uses.
    BarrierAfterInit,
    /// First touches a block that may have exited. There is no Second.
    ClusterBarrier,
  };

  Lacks Missing;
  const Event *First, *Second;
  ThreadId FirstThread, SecondThread;
  ByteSpan::Uses FirstUse = ByteSpan::Writes, SecondUse = ByteSpan::Reads;
  /// The wait that falls short, if there is one.
  const Event *Waited = nullptr;
};

/// A barrier whose arrivals or bytes do not add up.
struct Miscount {
  enum Kinds : uint8_t {
    TooFewArrivals,
    /// Those that would arrive wait themselves.
    Cycle,
    TooManyArrivals,
    WrongBytes,
    /// Two warps give one named barrier different counts.
    CountsDiffer,
  };
  /// Where threads wait in a hang.
  struct Stand {
    const Event *At;
    /// The first thread of each warp.
    SmallVector<ThreadId, 4> Warps;
  };

  Kinds Kind;
  const Event *At;
  /// Got is negative if it is unknown.
  int64_t Expected, Got;
  /// What gives the expected number, if that is another event.
  const Event *Source = nullptr;
  std::vector<Stand> Stands = {};
};

struct Performance {
  std::vector<Breach> Breaches;
  /// Nothing is played after it.
  std::optional<Miscount> Stopped;
  /// Whether threads may be ordered in a way that the scripts do not show.
  bool IsInDoubt = false;
};

Performance play(ArrayRef<BlockScripts> Blocks);

} // namespace cudatidy

#endif
