// Device memory that is read before anything has written it.
#ifndef CUDA_TIDY_ANALYSIS_HOST_FRESHMEMORY_H
#define CUDA_TIDY_ANALYSIS_HOST_FRESHMEMORY_H

#include "analysis/host/HostState.h"

namespace cudatidy {

struct FreshRead {
  const Event *Allocation;
  /// The launch, the copy or the library's call.
  const Event *By;
  const Term *Pointer;
  /// In the kernel; null for any other work.
  const Event *Access = nullptr;
  enum Kinds : uint8_t { Reads, Updates, Polls } Kind = Reads;
};

std::vector<FreshRead> findFreshReads(const HostState &State, Program &Unit);

} // namespace cudatidy

#endif
