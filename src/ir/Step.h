// One step of an asynchronous protocol, in PTX's terms: what a named barrier,
// an mbarrier, a bulk copy or a pipeline is asked to do.
#ifndef CUDA_TIDY_IR_STEP_H
#define CUDA_TIDY_IR_STEP_H

#include <array>
#include <cstdint>

namespace cudatidy {

class Term;

/// An address in a cluster has the rank of its block from this bit on.
constexpr unsigned RankShift = 24;

struct Step {
  enum Kinds : uint8_t {
    /// The mbarrier Object gets a Count of arrivals for each phase.
    Init,
    /// Count arrivals on it, which expect so many Bytes more. With a Queue,
    /// they come once the thread's copies in that queue are done.
    Arrive,
    /// Waits for the phase whose parity is Count; without one, for the phase in
    /// which the thread last arrived.
    Wait,
    /// The same without waiting. The event's Result says whether it is over.
    Poll,
    /// At the named barrier Object, for Count threads or else for all.
    NamedSync,
    NamedArrive,
    ClusterArrive,
    ClusterWait,
    /// Starts to read From and to write To, so many Bytes if that is known. It
    /// ends with a phase of the mbarrier Object, or else in its Queue.
    Copy,
    /// Closes a group of a Queue.
    Commit,
    /// Waits for all groups but the latest Count; without one, for the oldest.
    Drain,
    /// Lets bulk copies and wgmma see what plain stores wrote.
    ProxyFence,
    /// Of a block's cuda::pipeline, whose shared state is Object. It begins
    /// with Count stages, and with the thread's Role.
    PipelineInit,
    PipelineAcquire,
    PipelineCommit,
    PipelineWait,
    PipelineRelease,
    /// It takes part in a protocol in a way that we do not know.
    Unknown,
  };
  /// A thread counts the groups of cp.async, of bulk stores and of wgmma apart.
  enum Queues : uint8_t { NoQueue, Plain, Bulk, Matrix };
  enum Roles : uint8_t { Producer = 1, Consumer = 2 };

  Kinds Kind = Unknown;
  Queues Queue = NoQueue;
  /// Whether later phases do without this arrival.
  bool Drops = false;
  /// Whether a copy's mbarrier must be told to expect its bytes.
  bool CountsBytes = false;
  /// Whether From is the descriptor of a matrix, and no address.
  bool HasDescriptor = false;
  const Term *Object = nullptr, *Count = nullptr, *Bytes = nullptr;
  const Term *To = nullptr, *From = nullptr;
  /// The mask of the blocks that a multicast reaches.
  const Term *Blocks = nullptr;
  const Term *Role = nullptr;

  std::array<const Term *, 7> operands() const {
    return {Object, Count, Bytes, To, From, Blocks, Role};
  }
  /// Whether it uses a barrier that counts its arrivals.
  bool countsArrivals() const {
    return Kind <= ClusterWait || Kind >= PipelineInit ||
           (Kind == Copy && Object);
  }
  bool blocks() const {
    return Kind == Wait || Kind == NamedSync || Kind == ClusterWait ||
           Kind == Drain || Kind == PipelineAcquire || Kind == PipelineWait;
  }
};

} // namespace cudatidy

#endif
