// Threads that order their accesses by a flag, a ticket or a lock:
//
//   data = 1; __threadfence(); atomicExch(&flag, 1);      // signals
//   while (atomicAdd(&flag, 0) == 0) {} use(data);        // waits

#ifndef CUDA_TIDY_ANALYSIS_HANDOFF_H
#define CUDA_TIDY_ANALYSIS_HANDOFF_H

#include "ir/Trace.h"
#include "simulate/Column.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace cudatidy {

class Flags {
public:
  explicit Flags(const Trace &Of);

  bool empty() const { return Waits.empty(); }
  /// Whether the value that an access gets decides what a thread does next.
  bool isWait(const Event &E) const { return Waits.contains(&E); }
  /// Whether an access is to an array that a thread waits on.
  bool isOnFlag(const Event &E) const;
  /// Whether a condition may rest on what a wait has got.
  bool decide(const Term *Condition) const;

private:
  llvm::SmallPtrSet<const Event *, 4> Waits;
  /// The results of those, or for reads their addresses; and their arrays.
  llvm::SmallPtrSet<const Term *, 4> Values, Bases;
  /// The shared variables in which a thread tells its block of such a result.
  llvm::SmallPtrSet<const Term *, 2> Relays;
};

/// How well one access is ordered before another, from worst to best.
enum class Order : uint8_t {
  None,
  /// A thread signals, but not the one that made the first access.
  NoBarrier,
  NoFence,
  /// The second thread takes a lock, and does not fence after it.
  NoFenceAfterLock,
  Sound,
};

/// The barriers, fences, signals and waits of one block, in the trace's order.
class BlockLog {
public:
  explicit BlockLog(const Flags &Known) : Known(Known) {}

  void add(const Event &E, const ThreadSet &Present);
  /// The position that the next step will have.
  unsigned now() const { return Steps.size(); }

  struct Verdict {
    Order Is = Order::None;
    /// The signal or the wait that it is about.
    const Event *At = nullptr;
  };
  /// What follows a thread's access, for threads as far away as Reach.
  Verdict release(unsigned Time, unsigned Thread, Scope Reach) const;
  /// What comes before one.
  Verdict acquire(unsigned Time, unsigned Thread, Scope Reach) const;

private:
  struct Step {
    const Event *Is;
    ThreadSet Present;
  };

  bool isRelayed(Scope Reach) const;

  const Flags &Known;
  std::vector<Step> Steps;
};

} // namespace cudatidy

#endif
