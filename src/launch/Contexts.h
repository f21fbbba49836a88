// Launch contexts: the operands of a kernel's launches, and the host's path
// conditions.

#ifndef CUDA_TIDY_LAUNCH_CONTEXTS_H
#define CUDA_TIDY_LAUNCH_CONTEXTS_H

#include "tracer/Program.h"

namespace cudatidy {

/// The operands of a grid size that is a rounded-up quotient, as in
/// `(Items + PerBlock - 1) / PerBlock * Repeats`.
struct RoundedCount {
  /// Null if the size is not of that form.
  const Term *Items = nullptr, *PerBlock = nullptr, *Repeats = nullptr;
};

/// One launch, as terms over the inputs of its outermost known caller.
struct LaunchContext {
  /// Null where no launch is visible. The operands are then the kernel's own
  /// parameters and special registers.
  const Event *Started = nullptr;
  std::array<const Term *, 3> Grid = {}, Block = {};
  SmallVector<const Term *, 8> Arguments;
  /// The path condition of the launch, through all of its callers.
  SmallVector<const Term *, 8> Conditions;
  /// Null where no launch is visible.
  const Term *SharedBytes = nullptr;
  /// The outermost call that affects Grid, Block or SharedBytes.
  const Symbol *SizedBy = nullptr;
  /// Zeros if the cluster size is unknown.
  Triple Cluster = {};
  /// The indices of the Conditions that are assertions.
  SmallVector<unsigned, 0> Asserted = {};
  std::array<RoundedCount, 3> Counts = {};
  /// The address and the value of each `__constant__` variable that the kernel
  /// reads.
  SmallVector<std::pair<const Term *, const Term *>, 0> Constants = {};
  /// The base address and size in bytes of each buffer whose size depends only
  /// on values that the launch's operands use too.
  SmallVector<std::pair<const Term *, const Term *>, 0> Extents = {};

  /// The indices of the Arguments and Conditions that vary in a host loop of
  /// which only a few iterations have contexts; and whether Grid, Block or
  /// SharedBytes varies in such a loop.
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

/// Substitutes a launch's operands into the terms of its kernel. The context
/// must outlive this object.
class InHostTerms {
public:
  InHostTerms(const LaunchContext &Context, Terms &Pool)
      : Context(Context), Pool(Pool) {}

  const Term *operator()(const Term *OfKernel);

  /// The size in bytes of the buffer that a kernel's address points into; null
  /// if it is unknown.
  const Term *extentAround(const Term *Address);

private:
  const Term *constantAt(const Term *Address);

  const LaunchContext &Context;
  Terms &Pool;
  Terms::Memo Done;
};

/// Whether a host condition is modelled exactly. One that involves an unknown
/// or opaque value, such as the result of a parser, may hold for reasons that
/// the terms do not show.
bool isExact(const Term *Condition);

/// The same context with each of its terms replaced.
LaunchContext restated(LaunchContext Context,
                       llvm::function_ref<const Term *(const Term *)> Replace);

/// The distinct launch contexts of a kernel. There are none if the host's
/// constants rule out every launch, and there is one if no launch is visible.
const std::vector<LaunchContext> &contextsOf(const Trace &Kernel,
                                             Program &Unit);

/// The same for one launch, of a kernel that need not have a body here.
std::vector<LaunchContext> contextsOf(const Event &Started, Program &Unit);

/// The context of a kernel of which no launch is visible.
LaunchContext unseenContext(const Trace &Kernel, Terms &Pool);

} // namespace cudatidy

#endif
