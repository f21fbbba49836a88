// Finds two threads of a launch that touch the same global memory unordered.

#ifndef CUDA_TIDY_ANALYSIS_GLOBALRACES_H
#define CUDA_TIDY_ANALYSIS_GLOBALRACES_H

#include "analysis/Handoff.h"
#include "simulate/Search.h"

namespace cudatidy {

struct GlobalConflict {
  enum Kinds : uint8_t {
    Unordered,
    /// Each thread reads, and writes back what it makes of that.
    LostUpdate,
    /// A plain read decides whether an atomic is made.
    TestBeforeAtomic,
    /// Atomics of two blocks, of which one is atomic only within its own.
    NarrowScope,
    /// Handoff says what is missing.
    BrokenHandoff,
  };
  struct Party {
    const Event *Access;
    Triple Block, Thread;
    /// How often its block has come to that access before.
    unsigned Round = 0;

    bool operator==(const Party &Other) const {
      return std::tie(Access, Block, Thread, Round) ==
             std::tie(Other.Access, Other.Block, Other.Thread, Other.Round);
    }
  };

  Kinds Kind;
  /// The second is the one to report.
  Party First, Second;
  bool IsWithinWarp = false;
  /// Whether they meet only if two threads load the same index.
  bool IsByData = false;
  BlockLog::Verdict Handoff = {};
  Execution Shown = {};
};

std::vector<GlobalConflict> findGlobalRaces(const Trace &Kernel, Program &Unit);

} // namespace cudatidy

#endif
