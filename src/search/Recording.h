// Replays a witness to record all that a reproducer needs: the arguments, the
// memory, and the element at fault.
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
    /// The range of offsets that the run accesses.
    int64_t Low = 0, High = 0;
    /// The type as which the kernel first reads it.
    NumberType Type = {};
    /// Its contents at the launch, by offset, as far as the run depends on
    /// them.
    std::map<int64_t, Value> Cells = {};
  };

  /// A loaded integer that the violation's addresses or guards depend on.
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
  /// The element on which the threads race, or that the first one accesses.
  std::optional<Element> Touched;

  /// Such as "offsets[2]".
  std::string nameOf(const Load &Cell) const;
  int64_t valueOf(const Load &Cell) const;
};

Recording record(const ShownViolation &Found);

} // namespace cudatidy

#endif
