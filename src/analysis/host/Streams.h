// Follows the work in each stream until the host has waited for it.

#ifndef CUDA_TIDY_ANALYSIS_HOST_STREAMS_H
#define CUDA_TIDY_ANALYSIS_HOST_STREAMS_H

#include "analysis/host/HostState.h"

namespace cudatidy {

/// Second touches memory that First may still use.
struct StreamHazard {
  enum Kinds : uint8_t {
    /// Second is an access or a release by the host.
    Host,
    /// They are in two streams that are not ordered.
    TwoStreams,
    /// One of them is in the default stream because its stream argument is
    /// omitted.
    Omitted,
  };

  Kinds Kind;
  const Moment *First, *Second;
  PointerUse FirstUse, SecondUse;
};

/// The pointers in FirstUse and SecondUse have their values at those moments.
std::vector<StreamHazard> findStreamHazards(const HostState &State,
                                            Program &Unit);

/// Whether two pieces of work, one of which writes, surely share some memory.
bool overlap(const PointerUse &First, const PointerUse &Second, Terms &Pool);

} // namespace cudatidy

#endif
