// Vector clocks, and the shadow of a cluster's shared memory that uses them.

#ifndef CUDA_TIDY_SIMULATE_LEDGER_H
#define CUDA_TIDY_SIMULATE_LEDGER_H

#include "simulate/Script.h"

namespace cudatidy {

/// A time on one of the timelines: a warp's, a queue's or a barrier's.
struct Moment {
  unsigned Line = 0, Time = 0;
};

/// For each timeline, the latest time that its owner is ordered after.
class Clock {
public:
  unsigned operator[](unsigned Line) const {
    return Line < Times.size() ? Times[Line] : 0;
  }
  bool isAfter(const Moment &Then) const {
    return (*this)[Then.Line] >= Then.Time;
  }

  bool covers(const Clock &Other) const {
    for (unsigned Line = 0; Line < Other.Times.size(); ++Line)
      if ((*this)[Line] < Other.Times[Line])
        return false;
    return true;
  }

  void pass(Moment Then) {
    Times.resize(std::max<size_t>(Times.size(), Then.Line + 1));
    Times[Then.Line] = std::max(Times[Then.Line], Then.Time);
  }
  void join(const Clock &Other) {
    Times.resize(std::max(Times.size(), Other.Times.size()));
    for (size_t Line = 0; Line < Other.Times.size(); ++Line)
      Times[Line] = std::max(Times[Line], Other.Times[Line]);
  }

private:
  std::vector<unsigned> Times;
};

struct ThreadId {
  uint16_t Block = 0, Thread = 0;

  bool isInWarpOf(ThreadId Other) const {
    return Block == Other.Block &&
           Thread / WarpScope == Other.Thread / WarpScope;
  }
};

/// A touch of shared memory.
struct LedgerEntry {
  const Action *By;
  /// When it is over.
  Moment Done;
  ThreadId Who;
  ByteSpan::Uses Use;
  /// Those of its granule, as bits.
  uint16_t Bytes = 0;
};

class Ledger {
public:
  /// Records a touch. Visit is first shown the earlier ones of the same bytes,
  /// unless both read or both are atomic.
  void add(const ByteSpan &Where, LedgerEntry New,
           llvm::function_ref<void(const LedgerEntry &)> Visit);

private:
  static constexpr unsigned GranuleBytes = 16;

  /// For each block and granule.
  std::vector<std::vector<SmallVector<LedgerEntry, 0>>> Marks;
};

} // namespace cudatidy

#endif
