// Follows the work in each stream until the host has waited for it.

#ifndef CUDA_TIDY_ANALYSIS_STREAMS_H
#define CUDA_TIDY_ANALYSIS_STREAMS_H

#include "analysis/HostState.h"

namespace cudatidy {

/// Second touches memory that First may still use.
struct StreamHazard {
  enum Kinds : uint8_t {
    /// Second is an access or a release by the host.
    Host,
    /// Both are in streams that the code has created, or the default one.
    TwoStreams,
    /// One of them is in the default stream because nobody wrote a stream.
    Omitted,
  };

  Kinds Kind;
  const Event *First, *Second;
  PointerUse FirstUse, SecondUse;
};

std::vector<StreamHazard> findStreamHazards(const HostState &State);

} // namespace cudatidy

#endif
