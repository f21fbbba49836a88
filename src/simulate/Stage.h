// The state of the scheduler. It is private to Scheduler.cpp, Barriers.cpp and
// Faults.cpp.
//
// One order of the actions is played, and clocks tell what else it allows. In
// that order, the lanes of a warp keep step, and copies land as late as they
// can.

#ifndef CUDA_TIDY_SIMULATE_STAGE_H
#define CUDA_TIDY_SIMULATE_STAGE_H

#include "simulate/Scheduler.h"
#include "llvm/ADT/MapVector.h"

#include <map>
#include <set>

namespace cudatidy {

class Stage {
public:
  explicit Stage(ArrayRef<BlockScripts> Blocks);
  Performance play();

private:
  /// A clock that has passed this is after an Unordered action.
  static constexpr Moment Doubt = {0, 1};

  /// A warp's timelines: its own, that of its stores that a proxy fence has
  /// followed, and one for each queue. Their times count its actions.
  enum WarpLines : uint8_t { OwnLine, FencedLine, LinesOfWarp = 5 };

  /// What an actor has last done with an mbarrier.
  struct Dealings {
    const Action *Arrival = nullptr;
    unsigned ArrivalPhase = 0;
    /// Its last wait, if that was for a phase that it knew to be over.
    const Event *IdleWait = nullptr;
  };

  /// Lanes of a warp that wait for the same things.
  struct Actor {
    const Script *Own;
    unsigned Warp;
    uint32_t Lanes;
    ThreadId Id;
    unsigned Cursor = 0;
    Clock Known = {};
    /// For each queue, when the groups that are still open were closed.
    std::array<std::deque<unsigned>, 4> Groups = {};
    /// At a barrier of any kind.
    const Action *LastWait = nullptr;
    llvm::DenseMap<uint32_t, Dealings> Barriers =
        llvm::DenseMap<uint32_t, Dealings>();
    /// The round of a gathering that it is in, and that of the cluster's.
    std::optional<unsigned> Round = std::nullopt;
    unsigned ClusterRound = 0;

    bool isDone() const { return Cursor == Own->Actions.size(); }
    const Action &next() const { return Own->Actions[Cursor]; }
    unsigned now() const { return Cursor + 1; }
    unsigned line(unsigned Which) const {
      return 1 + (Warp * LinesOfWarp) + Which;
    }
    unsigned lineOf(Step::Queues Queue) const {
      return line(FencedLine + Queue);
    }
    /// When it began its instruction, whose lanes may have an action each.
    Moment start() const {
      unsigned First = Cursor;
      while (First > 0 && Own->Actions[First - 1].By == next().By &&
             Own->Actions[First - 1].Lanes < Own->Actions[First].Lanes)
        --First;
      return {line(OwnLine), First + 1};
    }
    /// Whether it is ordered after those arrivals, its own warp's aside.
    bool follows(const Clock &Arrivals) {
      Known.pass({line(OwnLine), now()});
      return Known.covers(Arrivals);
    }
    int64_t countIn(const Action &Some) const {
      return llvm::popcount(Lanes & Some.Lanes);
    }
  };

  struct Mbarrier {
    /// The first in the scripts, until one is played.
    const Action *Init;
    ThreadId Initialiser;
    /// Its time is 0 before the initialisation, and counts the phases then.
    Moment Now;
    unsigned Began = 0;
    int64_t Count = 0, Pending = 0;
    /// Of the open phase.
    int64_t Expected = 0, Copied = 0;
    std::optional<size_t> Sources = std::nullopt;
    bool IsInexact = false, HasCopy = false;
    const Action *Expecter = nullptr;
    SmallVector<uint32_t, 4> Targets = {};
    /// The warps that copy for it in any phase, and in the open one.
    std::set<unsigned> Copiers = {}, Begun = {};
    /// Tells which of two phases was opened first.
    unsigned Opened = 0;
    /// What the arrivals have released, and those of the phases that are over.
    Clock Gathered = {}, Released = {};
    /// When the warps arrived for the open phase, and for the one before.
    Clock Arrivals = {}, EarlierArrivals = {};
    /// Whether any script waits on it.
    bool IsAwaited = false;

    bool canLand() const {
      return Now.Time && Pending == 0 &&
             (Expected == Copied || (IsInexact && HasCopy && Expecter));
    }
  };

  /// A named barrier, a cluster's barrier or the meeting of a tile.
  struct Gathering {
    /// Those that are over.
    unsigned Rounds = 0;
    int64_t Got = 0;
    const Action *First = nullptr;
    /// These are as in an Mbarrier.
    Clock Gathered, Released, Arrivals, EarlierArrivals;
  };

  // Scheduler.cpp
  void addActors(const Script &Own, ThreadId First);
  llvm::MutableArrayRef<Actor> actorsOf(unsigned Warp) {
    return llvm::MutableArrayRef(Actors).slice(Firsts[Warp],
                                               Firsts[Warp + 1] - Firsts[Warp]);
  }
  void skipOthers(Actor &Who);
  bool runWarp(unsigned Warp);
  bool perform(Actor &Who);
  bool unblock();
  void drain(Actor &Who);
  void fence(Actor &Who);
  void release(Actor &Who, Clock &Into);

  // Barriers.cpp
  bool useMbarrier(Actor &Who);
  bool isAhead(Actor &Who, const Mbarrier &Own);
  void arrive(Actor &Who, Mbarrier &Own);
  bool wait(Actor &Who, Mbarrier &Own);
  void addBytes(Actor &Who, Mbarrier &Own);
  static void endPhase(Mbarrier &Own);
  bool land();
  Gathering &gatheringOf(const Actor &Who);
  void join(Actor &Who, Gathering &Own);
  bool tryToEnd(const Actor &Who, Gathering &Own);
  bool gather(Actor &Who);

  // Faults.cpp
  void touch(Actor &Who, Moment Done);
  void compare(Actor &Who, const LedgerEntry &Old, const LedgerEntry &New);
  void explain(Breach &Found, const Actor &Who, const LedgerEntry &Old);
  void report(const Breach &Found);
  void stop(const Actor &Who, Miscount Found);
  void noteRemote(const Actor &Who, uint32_t Address, Moment Done);
  void checkExits();
  std::optional<Miscount> causeOfWait(const Actor &Who);
  void checkHang();

  std::vector<Actor> Actors;
  /// The first actor of each warp, and then their number.
  std::vector<unsigned> Firsts = {0};
  /// For each warp, up to which time its accesses count as released.
  std::vector<unsigned> ReleasedUpTo;
  /// How many warps, from the first, copy to shared memory.
  unsigned Producers = 0;
  /// Counts the actions that have been played.
  unsigned Serial = 0;
  llvm::MapVector<uint32_t, Mbarrier> Mbarriers;
  std::map<std::tuple<Action::Kinds, unsigned, uint32_t>, Gathering> Gatherings;
  Ledger Memory;
  /// The last touch of each block from each timeline of another.
  std::map<std::pair<unsigned, unsigned>, LedgerEntry> Remote;
  /// Whether an actor that is ahead of an mbarrier must act all the same.
  bool IsForced = false;
  Performance Out;
};

} // namespace cudatidy

#endif
