// Misuses of CUDA events: waits and timings that do not cover the intended
// work.
#ifndef CUDA_TIDY_ANALYSIS_HOST_EVENTS_H
#define CUDA_TIDY_ANALYSIS_HOST_EVENTS_H

#include "analysis/host/HostState.h"

namespace cudatidy {

struct EventMisuse {
  enum Kinds : uint8_t {
    /// At records the event again before Other has waited for the Lost record.
    RecordedOver,
    /// At waits for or times an event that Other has created and nothing has
    /// recorded.
    NeverRecorded,
    /// At records an event in a stream of the device Streams, but Other has
    /// created it on the device Events.
    OtherDevice,
    /// At times an event whose record, Other, the host has not waited for.
    NotReady,
    /// At times an event that Other has created with cudaEventDisableTiming.
    NoTiming,
  };

  Kinds Kind;
  const Moment *At;
  const Event *Other;
  const Moment *Lost = nullptr;
  int64_t Events = 0, Streams = 0;
};

std::vector<EventMisuse> findEventMisuses(const HostState &State,
                                          Program &Unit);

} // namespace cudatidy

#endif
