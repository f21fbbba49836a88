// Where no allocation is visible, a buffer's extent is inferred from the code:
//
//   kernel<<<(n + 255) / 256, 256>>>(p, n); // The grid is rounded up from n.
//   if (i < n) out[i] = value;              // Threads past n exist.
//
// An access for an item past that count is out of bounds, unless its buffer is
// padded.
#ifndef CUDA_TIDY_SEARCH_BELIEFS_H
#define CUDA_TIDY_SEARCH_BELIEFS_H

#include "exec/Plan.h"
#include "launch/Contexts.h"
#include "values/Items.h"

namespace cudatidy {

class Beliefs {
public:
  Beliefs(const Trace &Kernel, Terms &Pool);

  /// The inferred bounds, in one launch, of the accesses that no test keeps
  /// below the count.
  std::vector<ItemBound> in(const LaunchContext &Context) const;

private:
  struct Suspect {
    const Event *At;
    GridItem Item;
    /// The `n` of an enclosing test `item <= n`, or null.
    const Term *Inclusive;
  };
  struct Sibling {
    ItemTest Test;
    const Term *Condition;
    const Guard *By;
  };

  void add(const Event &Access);
  const Sibling *siblingOf(const Suspect &Unguarded) const;

  Terms &Pool;
  std::vector<Suspect> Suspects;
  /// The tests that guard other accesses.
  std::vector<Sibling> Siblings;
  llvm::DenseSet<const Guard *> Seen;
  /// Bit masks of axes: those on which the kernel compares its item with a
  /// size, and those on which a store is unguarded.
  unsigned Compared = 0, Stored = 0;
};

} // namespace cudatidy

#endif
