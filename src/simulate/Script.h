// What each warp of a block does, as numbers and in its own order. The machine
// runs one role of a kernel after the other; the scheduler then plays their
// scripts side by side.

#ifndef CUDA_TIDY_SIMULATE_SCRIPT_H
#define CUDA_TIDY_SIMULATE_SCRIPT_H

#include "ir/Trace.h"

namespace cudatidy {

/// An address is an offset below this, and a block's rank from RankShift on.
constexpr uint32_t SharedWindow = 1 << 18;

inline unsigned blockAt(uint32_t Address) { return Address >> RankShift; }
inline uint32_t offsetOf(uint32_t Address) {
  return Address & ((1U << RankShift) - 1);
}

/// Bytes that some lanes touch.
struct ByteSpan {
  uint32_t Address, Bytes, Lanes;
  enum Uses : uint8_t { Reads, Writes, Updates } Use;
};

/// A number of bytes that an mbarrier counts.
struct ByteCount {
  int64_t Value = 0;
  /// Tells which inputs it is made from. Counts from different inputs may be
  /// equal for a reason that we do not see. Empty if it is unknown.
  std::optional<size_t> Sources = 0;
};

struct Action {
  enum Kinds : uint8_t {
    /// As the steps of these names.
    Init,
    Arrive,
    Wait,
    NamedSync,
    NamedArrive,
    ClusterArrive,
    ClusterWait,
    Copy,
    Commit,
    Drain,
    ProxyFence,
    /// Loads, stores or atomics.
    Access,
    /// Count threads of a tile meet; Object tells this meeting from others.
    Meet,
    /// It may be ordered after anything, as by a flag that it polls.
    Unordered,
    /// The script does not tell how these lanes go on.
    Halt,
  };
  /// The Count of a step that has none.
  static constexpr int32_t NoCount = -1;

  Kinds Kind;
  const Event *By;
  uint32_t Lanes;
  uint32_t Object = 0;
  int32_t Count = NoCount;
  Step::Queues Queue = Step::NoQueue;
  ByteCount Bytes = {};
  /// Its range in the script's spans.
  unsigned FirstSpan = 0, Spans = 0;

  bool isAtBarrier() const { return Kind >= Arrive && Kind <= ClusterWait; }
};

struct Script {
  std::vector<Action> Actions;
  std::vector<ByteSpan> Spans;
  /// The lanes that the warp has.
  uint32_t Lanes = 0;

  ArrayRef<ByteSpan> spansOf(const Action &Own) const {
    return ArrayRef(Spans).slice(Own.FirstSpan, Own.Spans);
  }
};

/// A script for each warp.
using BlockScripts = std::vector<Script>;

} // namespace cudatidy

#endif
