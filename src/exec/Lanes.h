// A value in each lane of a warp, and what it rests on.
#ifndef CUDA_TIDY_EXEC_LANES_H
#define CUDA_TIDY_EXEC_LANES_H

#include "llvm/ADT/bit.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace cudatidy {

/// What a value is computed from, besides the launch and the thread's position.
/// A result has the taints of its operands.
enum TaintSource : uint8_t {
  /// Input data, which the run has chosen.
  FromData = 1,
  /// An earlier fault, such as a read outside an array.
  FromFault = 2,
  /// The approximations: code that was not followed, a synchronisation that is
  /// not modelled, and iterations that were left out.
  FromUnknownCode = 4,
  FromUnknownOrder = 8,
  FromSkippedIterations = 16,
  Approximate = FromUnknownCode | FromUnknownOrder | FromSkippedIterations,
  /// A stored value that the plan leaves out. A race that rests on one is none
  /// if the two values are equal.
  NotComputed = 32,
};
using Taints = uint8_t;

constexpr unsigned LaneCount = 32;
/// A bit for each lane.
using LaneMask = uint32_t;

template <class Function>
void forEachLane(LaneMask Mask, const Function &Visit) {
  for (; Mask != 0; Mask &= Mask - 1)
    Visit(static_cast<unsigned>(llvm::countr_zero(Mask)));
}

inline unsigned firstLane(LaneMask Mask) { return llvm::countr_zero(Mask); }

struct LaneValues {
  /// Only the first counts if they are uniform.
  std::array<int64_t, LaneCount> Cells;
  /// The lanes whose values are undefined, and the number of the read that made
  /// them so.
  LaneMask Undefined;
  uint16_t Origin;
  Taints Taint;
  bool IsUniform;

  int64_t operator[](unsigned Lane) const {
    return Cells[IsUniform ? 0 : Lane];
  }

  void setAll(int64_t Value, Taints On = 0) {
    Cells[0] = Value;
    Undefined = Origin = 0;
    Taint = On;
    IsUniform = true;
  }
  void spread() {
    if (IsUniform)
      Cells.fill(Cells[0]);
    IsUniform = false;
  }
  void compact() {
    IsUniform =
        IsUniform || std::equal(Cells.begin() + 1, Cells.end(), Cells.begin());
  }
  /// Takes on what an operand rests on, in some lanes.
  void inherit(const LaneValues &From, LaneMask Lanes = ~0U) {
    Taint |= Lanes ? From.Taint : 0;
    if (From.Undefined & Lanes)
      Origin = Undefined ? Origin : From.Origin;
    Undefined |= From.Undefined & Lanes;
  }
  /// The lanes that are not zero.
  LaneMask mask() const {
    if (IsUniform)
      return Cells[0] ? ~0U : 0;
    LaneMask Mask = 0;
    for (unsigned Lane = 0; Lane < LaneCount; ++Lane)
      Mask |= LaneMask{Cells[Lane] != 0} << Lane;
    return Mask;
  }
};

inline uint64_t mixBits(uint64_t L, uint64_t R) {
  const uint64_t Hash = ((L * 0xD6E8FEB86659FD93) + R + 1) * 0x9E3779B97F4A7C15;
  return (Hash ^ (Hash >> 29)) * 0xBF58476D1CE4E5B9 >> 16;
}

} // namespace cudatidy

#endif
