// Stream captures: what goes into each graph, and what breaks the capture.
#ifndef CUDA_TIDY_ANALYSIS_HOST_CAPTURES_H
#define CUDA_TIDY_ANALYSIS_HOST_CAPTURES_H

#include "analysis/host/HostState.h"

namespace cudatidy {

struct Capture {
  const Moment *Begin;
  /// Null if it is not seen.
  const Moment *End = nullptr;
  /// The stream that began it, and those that have waited for one of its
  /// events.
  SmallVector<const Term *, 2> Streams = {};
  SmallVector<const Term *, 2> Events = {};
  std::vector<const Moment *> Work = {};
};

class Captures {
public:
  explicit Captures(const HostState &State);

  const std::deque<Capture> &all() const { return All; }
  /// The capture that may record a call; null for none.
  const Capture *captureOf(const Moment &Now) const {
    return Owners.lookup(&Now);
  }
  /// Null unless the trace has captured the graph that is launched.
  const Capture *launchedBy(const Moment &Launch) const;

private:
  void take(const Moment &Now, Capture &Open);

  const HostState &State;
  std::deque<Capture> All;
  llvm::DenseMap<const Moment *, const Capture *> Owners;
};

struct CaptureFault {
  enum Kinds : uint8_t {
    /// At begins a capture of the legacy stream.
    OfLegacyStream,
    /// At is a call that is not permitted during a capture.
    Forbidden,
    /// At is work in the default stream, which is not captured.
    Escapes,
    /// At makes a captured stream wait for an event from before the capture.
    WaitsOutside,
    /// At ends the capture, and the Other work is in a fork that has not
    /// joined.
    Unjoined,
    /// At reads what the Other work writes, before the graph has run.
    ReadsEarly,
  };

  Kinds Kind;
  const Moment *Begin, *At, *Other = nullptr;
  /// The memory that is read.
  const Term *Pointer = nullptr;
};

std::vector<CaptureFault> findCaptureFaults(const HostState &State,
                                            Program &Unit);

} // namespace cudatidy

#endif
