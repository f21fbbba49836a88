// A witness: the data that reproduces a run with a violation.
#ifndef CUDA_TIDY_SEARCH_WITNESS_H
#define CUDA_TIDY_SEARCH_WITNESS_H

#include "exec/Machine.h"

#include <string>

namespace cudatidy {

struct Witness {
  /// The launch, or null if none is visible.
  const Event *Started = nullptr;
  /// Such as "with 4 blocks of 128 threads and n = 130".
  std::string Description;
  /// With Code, it repeats the run.
  LaunchSetup Setup = {};
  std::shared_ptr<const Plan> Code = nullptr;
  /// The same launch with a plan that leaves nothing out, and so has a value
  /// for every argument.
  LaunchSetup WholeSetup = {};
  std::shared_ptr<const Plan> WholeCode = nullptr;

  Triple threadOf(const Party &Who) const {
    return positionIn(Setup.Block, Who.Thread);
  }
  bool hasClusters() const { return Setup.Cluster != Triple{1, 1, 1}; }
  /// Such as "thread 2 of block 1".
  std::string nameOf(const Party &Who) const;
};

/// "thread 3" or "thread (3, 1)".
std::string threadName(const Triple &Thread);
std::string blockName(const Triple &Block);

/// Such as "32 x 4".
std::string describeBlock(const Triple &Size);

/// Such as "n" or "size.x".
std::string inputName(const Term &Input);

/// The integer inputs that a value is computed from.
SmallVector<const Term *> inputsIn(const Term *Value);
/// The integer inputs that events depend on.
SmallVector<const Term *> inputsOf(ArrayRef<const Event *> Events);

/// The integer inputs that an address grows with: its own, and the bounds on
/// its loop counters and thread index.
SmallVector<const Term *> sizesBehind(const Event &Access);

/// A Witness's description. It names the first few of the Inputs.
std::string describeLaunch(bool IsVisible, const Triple &Grid,
                           const Triple &Block, ArrayRef<const Term *> Inputs,
                           llvm::function_ref<int64_t(const Term *)> ValueOf);

} // namespace cudatidy

#endif
