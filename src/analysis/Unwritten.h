// Finds shared memory that is read before any thread has written it.

#ifndef CUDA_TIDY_ANALYSIS_UNWRITTEN_H
#define CUDA_TIDY_ANALYSIS_UNWRITTEN_H

#include "simulate/Search.h"

namespace cudatidy {

struct UnwrittenRead {
  const Event *At;
  /// The access to global memory that the value gets to.
  const Event *Use = nullptr;
  /// Whether no part of the array had been written.
  bool IsUntouched = false;
  std::string Thread = {};
  Execution Shown = {};
};

std::vector<UnwrittenRead> findUnwrittenReads(const Trace &Kernel,
                                              Program &Unit);

} // namespace cudatidy

#endif
