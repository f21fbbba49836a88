// Finds the faults of asynchronous protocols: races, hangs and wrong counts.

#ifndef CUDA_TIDY_ANALYSIS_PROTOCOLS_H
#define CUDA_TIDY_ANALYSIS_PROTOCOLS_H

#include "simulate/Scheduler.h"
#include "simulate/Search.h"

namespace cudatidy {

/// What one scenario of a kernel shows.
struct ProtocolFaults {
  const Trace *Kernel;
  Performance Played;
  Witness Shown;
  Triple Block;
  bool HasCluster;

  /// Such as "thread 32 of block 1".
  std::string nameOf(ThreadId Who) const;
};

/// Of all kernels. It is computed once.
ArrayRef<ProtocolFaults> findProtocolFaults(Program &Unit);

} // namespace cudatidy

#endif
