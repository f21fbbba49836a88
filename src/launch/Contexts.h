// What the host allows a kernel to be launched with.

#ifndef CUDA_TIDY_LAUNCH_CONTEXTS_H
#define CUDA_TIDY_LAUNCH_CONTEXTS_H

#include "tracer/Program.h"

namespace cudatidy {

/// What a size of the grid is rounded up from, as in
/// `(Items + PerBlock - 1) / PerBlock * Repeats`.
struct RoundedCount {
  /// Null if the size is not of that form.
  const Term *Items = nullptr, *PerBlock = nullptr, *Repeats = nullptr;
};

/// One launch, as terms over the inputs of the outermost function that is seen
/// to lead to it.
struct LaunchContext {
  /// Null where no launch is visible. The operands then stand for themselves.
  const Event *Started = nullptr;
  std::array<const Term *, 3> Grid = {}, Block = {};
  SmallVector<const Term *, 8> Arguments;
  /// What holds on the way to the launch, through all of its callers.
  SmallVector<const Term *, 8> Conditions;
  /// Null where no launch is visible.
  const Term *SharedBytes = nullptr;
  /// The outermost call that has a say in the grid, the block or those bytes.
  const Symbol *SizedBy = nullptr;
  /// Zeros if nothing shows the size of a cluster.
  Triple Cluster = {};
  /// The indices of the Conditions that are assertions.
  SmallVector<unsigned, 0> Asserted = {};
  std::array<RoundedCount, 3> Counts = {};
  /// The address and the value of each `__constant__` variable that the kernel
  /// reads.
  SmallVector<std::pair<const Term *, const Term *>, 0> Constants = {};
  /// The base and the bytes of each buffer whose size has to do with the
  /// launch.
  SmallVector<std::pair<const Term *, const Term *>, 0> Extents = {};

  /// What a host loop changes, and is here as in one of a few iterations: the
  /// positions of such Arguments and Conditions, and whether a size is.
  SmallVector<unsigned, 0> Sampled = {}, SampledTests = {};
  bool HasSampledSizes = false;

  /// Null if it is not known.
  const Term *extentOf(const Term *Base) const {
    for (const auto &[Own, Bytes] : Extents)
      if (Own == Base)
        return Bytes;
    return nullptr;
  }
};

/// Restates the values of a kernel in the terms of a launch. It refers to that.
class InHostTerms {
public:
  InHostTerms(const LaunchContext &Context, Terms &Pool)
      : Context(Context), Pool(Pool) {}

  const Term *operator()(const Term *OfKernel);

  /// The bytes of the buffer that an address of the kernel's points into; null
  /// if they are not known.
  const Term *extentAround(const Term *Address);

private:
  const Term *constantAt(const Term *Address);

  const LaunchContext &Context;
  Terms &Pool;
  Terms::Memo Done;
};

/// Whether a condition is about nothing but values that the program can be
/// given. The rest, such as the result of a parser, may hold by means that the
/// terms do not show.
bool isExact(const Term *Condition);

/// The same context with each of its terms replaced.
LaunchContext restated(LaunchContext Context,
                       llvm::function_ref<const Term *(const Term *)> Replace);

/// All that differ. There are none if the host's constants rule out every
/// launch, and there is one if no launch is visible.
const std::vector<LaunchContext> &contextsOf(const Trace &Kernel,
                                             Program &Unit);

/// The same for one launch, of a kernel that need not have a body here.
std::vector<LaunchContext> contextsOf(const Event &Started, Program &Unit);

/// The context of a kernel of which no launch is visible.
LaunchContext unseenContext(const Trace &Kernel, Terms &Pool);

} // namespace cudatidy

#endif
