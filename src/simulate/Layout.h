// Where a kernel's variables lie in shared memory, and how far a tensor copy
// reaches there.

#ifndef CUDA_TIDY_SIMULATE_LAYOUT_H
#define CUDA_TIDY_SIMULATE_LAYOUT_H

#include "simulate/Script.h"

namespace cudatidy {

/// Dynamic memory begins near the start of the window, and the other variables
/// lie at its end.
class Layout {
public:
  uint32_t offsetOf(const Symbol &Variable);

  /// Whether an offset lies in the variable that its term points into.
  bool holds(const Term *Address, uint32_t Offset, uint32_t Bytes);

private:
  llvm::DenseMap<const Symbol *, std::pair<uint32_t, uint32_t>> Ranges;
  uint32_t Lowest = SharedWindow;
};

/// A tensor map does not show its box. Its copy is taken to fill an array that
/// it is given whole, as `tiles[stage]`, and else to have the least size, 16.
uint32_t boxAt(const Term *Address);

/// Widens the boxes of a store that lie side by side, and ends each box where
/// the next begins.
void fitBoxes(llvm::MutableArrayRef<BlockScripts> Blocks);

} // namespace cudatidy

#endif
