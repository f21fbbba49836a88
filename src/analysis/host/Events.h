// Events that do not stand for the work that their user takes them for.
#ifndef CUDA_TIDY_ANALYSIS_HOST_EVENTS_H
#define CUDA_TIDY_ANALYSIS_HOST_EVENTS_H

#include "analysis/host/HostState.h"

namespace cudatidy {

struct EventMisuse {
  enum Kinds : uint8_t {
    /// At records over the Lost record, before the Other waits.
    RecordedOver,
    /// At waits for or times an event that the Other has only created.
    NeverRecorded,
    /// At records, in a stream of the device Streams, an event that the Other
    /// has created on the device Events.
    OtherDevice,
    /// At times an event whose record, the Other, the host has not waited for.
    NotReady,
    /// At times an event that the Other has created without a clock.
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
