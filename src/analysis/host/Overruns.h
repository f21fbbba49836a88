// Copies, fills and library calls that overrun their memory.
#ifndef CUDA_TIDY_ANALYSIS_HOST_OVERRUNS_H
#define CUDA_TIDY_ANALYSIS_HOST_OVERRUNS_H

#include "analysis/host/HostState.h"

namespace cudatidy {

struct HostOverrun {
  /// By how many bytes, if that is the same for all sizes.
  std::optional<int64_t> Bytes;
  /// Sizes for which it happens; empty if it happens for all.
  SmallVector<std::pair<const Term *, int64_t>, 3> Sizes = {};
};

/// For one pointer of a call that has Bytes.
std::optional<HostOverrun> findOverrun(const Event &Call, const Term *Pointer,
                                       const HostState &State);

} // namespace cudatidy

#endif
