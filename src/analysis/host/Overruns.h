// Copies, fills and calls of libraries that pass the end of their memory.
#ifndef CUDA_TIDY_ANALYSIS_HOST_OVERRUNS_H
#define CUDA_TIDY_ANALYSIS_HOST_OVERRUNS_H

#include "analysis/host/HostState.h"

namespace cudatidy {

struct HostOverrun {
  /// By how many bytes, if that is the same for all sizes.
  std::optional<int64_t> Bytes;
  /// Unless it happens for all sizes: some for which it does.
  SmallVector<std::pair<const Term *, int64_t>, 3> Sizes = {};
};

/// For one pointer of a call that has Bytes.
std::optional<HostOverrun> findOverrun(const Event &Call, const Term *Pointer,
                                       const HostState &State);

} // namespace cudatidy

#endif
