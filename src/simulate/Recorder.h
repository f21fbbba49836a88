// Runs a deep trace on the machine, and writes down what each warp does.

#ifndef CUDA_TIDY_SIMULATE_RECORDER_H
#define CUDA_TIDY_SIMULATE_RECORDER_H

#include "simulate/Machine.h"
#include "simulate/Script.h"

namespace cudatidy {

struct Recording {
  /// One cluster's.
  std::vector<BlockScripts> Blocks;
  /// The steps that some thread took.
  llvm::DenseSet<const Event *> Taken;
  /// Whether some threads were halted in a long loop.
  bool IsShortened = false;
  /// Whether a step depends on a value that is not known.
  bool IsInDoubt = false;
  /// Whether an assertion failed.
  bool IsImpossible = false;
  /// Whether an address or a multicast names a block that the cluster lacks.
  bool LacksBlock = false;
};

/// Records the first cluster of the grid.
Recording record(const Trace &Of, Lockstep::Setup Settings,
                 const Triple &Cluster);

} // namespace cudatidy

#endif
