// Happens-before among streams: which queued work precedes what is queued next,
// and which the host has waited for.
#ifndef CUDA_TIDY_ANALYSIS_HOST_QUEUES_H
#define CUDA_TIDY_ANALYSIS_HOST_QUEUES_H

#include "analysis/host/HostState.h"

namespace cudatidy {

class Queues {
public:
  /// What is assumed of two handles that may be the same.
  enum Reading : uint8_t { MayBeOne, AreTwo };

  struct Item {
    const Moment *By;
    /// The stream that it is in, and those whose later work is ordered after
    /// it.
    SmallVector<const Term *, 2> Streams;
    /// The events whose records are ordered after it.
    SmallVector<const Term *, 2> Events = {};
    /// A later call that is not followed, and may have waited for it.
    const Event *Doubt = nullptr;
    /// Whether another stream has been made to wait for it.
    bool IsJoined = false;
  };

  Queues(const HostState &State, Reading Assumed)
      : State(State), Assumed(Assumed) {}

  /// Whether work that is now queued in a stream comes after an item.
  bool isAfter(const Term *Stream, const Item &Old) const;
  /// Whether a wait for an event waits for an item.
  bool covers(const Term *Event, const Item &Old) const;

  /// Queues something, which is kept as an item if By is given.
  void queue(const Term *Stream, const Moment *By = nullptr);
  void waitFor(const Term *Stream);

  /// Applies a moment that queues no work, such as a wait or an event's record.
  void order(const Moment &Now);

  /// The items that the host has not waited for.
  std::vector<Item> Items;

private:
  bool areOne(const Term *A, const Term *B) const;
  bool keepOrder(const Term *A, const Term *B) const;
  void record(const Moment &Now, const Term *Event, const Term *Stream);

  const HostState &State;
  const Reading Assumed;
};

/// The stream that a moment names, as Handles::named() gives it; null for none.
const Term *streamAt(const Moment &Now, const HostState &State);

/// Marks the function as undecided, since it is right only if Call waits.
void noteDoubt(const Event &Call, const HostState &State, Program &Unit);

} // namespace cudatidy

#endif
