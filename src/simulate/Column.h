// A value in every thread of a block, and a set of its threads.

#ifndef CUDA_TIDY_SIMULATE_COLUMN_H
#define CUDA_TIDY_SIMULATE_COLUMN_H

#include "ir/Llvm.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/bit.h"

#include <array>

namespace cudatidy {

struct Column {
  /// How far the cells can be trusted. A value has the flags of its operands.
  enum Flag : uint8_t {
    /// From an input that the scenario chose, and the host could choose
    /// otherwise.
    Sized = 1,
    /// From a number that all threads load, and that was chosen as a size is.
    Loaded = 2,
    /// From data that was chosen for each address.
    Data = 4,
    /// A hash of how it is computed: equal cells are equal values.
    Vague = 8,
    /// Nothing is known. The cell of a condition says whether it may hold.
    Unknown = 16,
  };

  /// One for each thread, or one for all.
  SmallVector<int64_t, 1> Cells;
  uint8_t Flags = 0;

  int64_t operator[](unsigned Thread) const {
    return Cells[isUniform() ? 0 : Thread];
  }
  bool isUniform() const { return Cells.size() == 1; }
  bool has(unsigned Any) const { return (Flags & Any) != 0; }
  bool isNumber() const { return !has(Vague | Unknown); }
};

/// Threads by their rank in the block.
struct ThreadSet {
  /// A bit for each lane.
  std::array<uint32_t, 32> Warps = {};

  static ThreadSet first(unsigned Count) {
    ThreadSet Set;
    for (unsigned Warp = 0; Warp * 32 < Count; ++Warp)
      Set.Warps[Warp] =
          Count - (Warp * 32) >= 32 ? ~0U : (1U << (Count % 32)) - 1;
    return Set;
  }

  bool contains(unsigned Thread) const {
    return (Warps[Thread / 32] >> (Thread % 32) & 1) != 0;
  }
  bool empty() const { return Warps == ThreadSet().Warps; }
  bool operator==(const ThreadSet &Other) const { return Warps == Other.Warps; }

  ThreadSet operator&(ThreadSet Other) const {
    for (unsigned Warp = 0; Warp < Warps.size(); ++Warp)
      Other.Warps[Warp] &= Warps[Warp];
    return Other;
  }
  ThreadSet operator|(ThreadSet Other) const {
    for (unsigned Warp = 0; Warp < Warps.size(); ++Warp)
      Other.Warps[Warp] |= Warps[Warp];
    return Other;
  }
  ThreadSet operator-(ThreadSet Other) const {
    for (uint32_t &Lanes : Other.Warps)
      Lanes = ~Lanes;
    return *this & Other;
  }

  template <class Function> void forEach(const Function &Visit) const {
    for (unsigned Warp = 0; Warp < Warps.size(); ++Warp)
      for (uint32_t Lanes = Warps[Warp]; Lanes != 0; Lanes &= Lanes - 1)
        Visit((Warp * 32) + llvm::countr_zero(Lanes));
  }
};

} // namespace cudatidy

#endif
