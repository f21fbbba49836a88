// A witness's run made again, to take down all that another program needs to
// repeat it: the arguments, the memory, and the element that goes wrong.
#ifndef CUDA_TIDY_SEARCH_RECORDING_H
#define CUDA_TIDY_SEARCH_RECORDING_H

#include "search/Explorer.h"

namespace cudatidy {

struct Recording {
  struct Value {
    NumberType Type;
    /// For a pointer into a buffer, its offset.
    int64_t Bits;
    std::optional<unsigned> Buffer = std::nullopt;
  };

  /// Global memory: what a pointer leads to, or a variable.
  struct Memory {
    std::string Name;
    const Symbol *Variable = nullptr;
    /// Negative if it is not known.
    int64_t Bytes = -1;
    /// The offsets between which the run touches it.
    int64_t Low = 0, High = 0;
    /// What the kernel first reads it as.
    NumberType Type = {};
    /// What it holds at the launch, by offset, as far as the run depends on it.
    std::map<int64_t, Value> Cells = {};
  };

  /// An integer that one of the two threads loads on its way.
  struct Load {
    unsigned Buffer;
    int64_t Offset;
  };

  struct Element {
    /// Nothing for shared and local memory.
    std::optional<unsigned> Buffer;
    int64_t Offset;
  };

  /// The inputs of the kernel.
  std::vector<std::pair<const Term *, Value>> Inputs;
  std::vector<Memory> Buffers;
  std::vector<Load> Loads;
  /// Where the threads meet, or what the first one touches.
  std::optional<Element> Touched;

  /// Such as "offsets[2]".
  std::string nameOf(const Load &Cell) const;
  int64_t valueOf(const Load &Cell) const;
};

Recording record(const ShownViolation &Found);

} // namespace cudatidy

#endif
