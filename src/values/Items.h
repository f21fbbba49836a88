// The item of the grid that a thread works on, such as
// `blockIdx.x * 256 + threadIdx.x`, as addresses and tests show it.
#ifndef CUDA_TIDY_VALUES_ITEMS_H
#define CUDA_TIDY_VALUES_ITEMS_H

#include "ir/Trace.h"
#include "values/Origin.h"

namespace cudatidy {

/// `(blockIdx / Repeats) * PerBlock + Within`, on one axis.
struct GridItem {
  unsigned Axis;
  const Term *Repeats, *PerBlock;
  /// The first of those two summands, as Start times Factor.
  const Term *Start;
  int64_t Factor;
  /// What changes with the thread or a loop, and may stay below PerBlock.
  LinearForm Within;

  /// The item's number. It stays inside the block's own items.
  const Term *number(Terms &Pool) const;
  /// Whether it is another item, in units that may be larger or smaller.
  bool isLike(const GridItem &Other) const;
};

/// Those that an address grows or falls with. In `p[i % n]` and `p[min(i, n)]`
/// it does neither.
SmallVector<GridItem, 1> itemsIn(const Term *Address, Terms &Pool);

/// `if (item + Shift < Limit)`, with a Limit that the host gives.
struct ItemTest {
  GridItem Of;
  const Term *Limit;
  /// -1 for `item <= Limit`.
  int64_t Shift;
};

/// For one comparison.
std::optional<ItemTest> itemTestIn(const Term *Condition, Terms &Pool);

/// Whether a value is the same in all threads of a launch, and up to the host.
bool isOfLaunch(const Term *Value);

/// A bit for each axis of `blockIdx` that a value depends on.
unsigned blockAxesIn(const Term *Value);

} // namespace cudatidy

#endif
