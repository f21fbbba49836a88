// Runs a trace on all threads of one block, event by event. It computes only
// the terms that the wanted events depend on.

#ifndef CUDA_TIDY_SIMULATE_MACHINE_H
#define CUDA_TIDY_SIMULATE_MACHINE_H

#include "ir/Trace.h"
#include "simulate/Column.h"

#include <functional>
#include <memory>
#include <unordered_map>

namespace cudatidy {

/// The lane that a shuffle reads; its own if the operand is out of range.
unsigned sourceLane(Collective::Kinds Kind, unsigned Lane, uint32_t Operand,
                    unsigned Width);

class Lockstep {
public:
  struct Number {
    int64_t Value;
    /// Whether the host could have given another.
    bool IsChosen;
  };
  struct Setup {
    Triple Block = {32, 1, 1};
    /// Only this many of the block's threads run.
    unsigned MaxThreads = 1024;
    /// The value of an input, or of a register other than the thread's index.
    std::function<std::optional<Number>(const Term &)> Input;
    /// The unit of the numbers that all threads load. With 0, no data is
    /// chosen.
    int64_t LoadedSize = 0;
    /// Chooses the data that each thread loads.
    unsigned Seed = 0;
    /// Whether a comparison of values that cannot be computed, such as real
    /// numbers, goes by their hashes. Otherwise its outcome is unknown.
    bool DecidesVague = false;
    /// The iterations of a loop that are shown, if the budget allows. Of a
    /// longer loop that synchronises, the last two are shown too.
    unsigned Iterations = 16;
    /// Called when iterations are left out.
    std::function<void(const Loop &)> OnSkip = nullptr;
    /// Whether the last two iterations of every loop are shown.
    bool ShowsEnds = false;
    /// Whether a test of data or of an atomic's result is unknown, so that
    /// every thread may pass it.
    bool LeavesDataOpen = false;
    /// Called before the variables of a loop get their first or next values.
    std::function<void(const Loop &, bool IsFirst, const ThreadSet &Inside)>
        OnAssign = nullptr;
    /// Where objects lie. Runs with copies of one Setup agree on that.
    std::shared_ptr<llvm::DenseMap<const void *, int64_t>> Addresses =
        std::make_shared<llvm::DenseMap<const void *, int64_t>>();
    /// Where a variable in shared memory lies, if not far from all others.
    std::function<int64_t(const Symbol &)> PlaceShared = nullptr;
    /// Values for terms that are otherwise unknown.
    llvm::DenseMap<const Term *, int64_t> Answers;
    /// Whether a test is decided of what all threads load, or of the equality
    /// of two real numbers that all have.
    bool DecidesLoaded = false;
    /// No iteration of these loops is left out. Where one goes on too long, its
    /// threads are halted, and OnHalt is told.
    llvm::DenseSet<const Loop *> Unbroken;
    std::function<void(const ThreadSet &)> OnHalt = nullptr;
    /// The machine stops after computing about this many cells.
    unsigned Budget = 4000000;
  };
  enum Ending : uint8_t { Finished, OutOfBudget, FailedAssertion };
  using Filter = llvm::function_ref<bool(const Event &)>;
  /// Gets each wanted event that some thread may reach, and which may.
  using Visitor = llvm::function_ref<void(const Event &, const ThreadSet &)>;

  Lockstep(const Trace &Of, Setup Settings);

  /// Running out of budget is noted as a gap.
  Ending run(Filter Wanted, Visitor Visit);

  /// Ends the run, as a finished one.
  void stop() { IsStopped = true; }

  /// These threads reach no more events.
  void halt(const ThreadSet &Threads) { Halted = Halted | Threads; }

  unsigned threads() const { return Count; }
  const ThreadSet &everyThread() const { return All; }
  Triple indexOf(unsigned Thread) const;

  /// Valid until the next iteration of a loop begins.
  const Column &values(const Term *Value);
  /// The flags of the conditions on a path, or of one of them.
  uint8_t flagsOfPath(const Guard *Path) { return reached(Path).Flags; }
  uint8_t flagsOf(const Guard &G) { return passes(G).Flags; }
  /// The outermost guard that a thread fails; null if none. For a loop that it
  /// has left, the one by which it left.
  const Guard *failedGuard(const Guard *Path, unsigned Thread);

private:
  struct Entry {
    Column Values;
    unsigned Time = 0;
  };
  struct Reach {
    ThreadSet Threads;
    uint8_t Flags = 0;
    unsigned Time = 0;
  };
  struct LoopState {
    /// Its Carried terms, and the AfterLoop terms of its values.
    SmallVector<const Term *, 4> Variables, Results;
    Reach Inside;
    std::vector<const Guard *> LeftBy;
    bool IsNeeded = false, Synchronises = false;
  };

  // Lockstep.cpp
  void prepare(Filter Wanted);
  void runEvents(unsigned First, unsigned Last);
  void runLoop(const Loop &L);
  void runUnbroken(const Loop &L);
  void iterate(const Loop &L);
  bool skipToEnd(const Loop &L);
  bool jumpToEnd(const Loop &L);
  void assign(const Loop &L, const Term *Carry::*Which);
  const Reach &reached(const Guard *Path);
  const Reach &passes(const Guard &G);
  void advanceTime(unsigned Depth);
  bool isRunning() const {
    return Spent <= Settings.Budget && !HasFailed && !IsStopped;
  }
  LoopState &stateOf(const Loop &L);

  // Evaluate.cpp
  void compute(const Term &T, Column &Into);
  void input(const Term &T, Column &Into);
  int64_t unitStoredAt(const Term *Address);
  void load(const Term &T, Column &Into);
  void hash(const Term &T, Column &Into);
  void below(const Term &T, Column &Into);
  void arithmetic(const Term &T, Column &Into);
  void logic(const Term &T, Column &Into);
  void select(const Term &T, Column &Into);
  void vote(const Event &E, Column &Into);
  void shuffle(const Event &E, Column &Into);
  int64_t addressOf(const void *Object);

  const Trace &Of;
  Setup Settings;
  unsigned Count;
  ThreadSet All, Halted;
  Visitor Visit;
  std::vector<bool> IsWanted;
  // Entries keep their addresses while others are added.
  std::unordered_map<const Term *, Entry> Values;
  std::unordered_map<const Guard *, Reach> Reached, Passing;
  std::unordered_map<const Loop *, LoopState> Loops;
  /// Those of Carried and AfterLoop terms.
  llvm::DenseMap<const Term *, Column> Kept;
  llvm::DenseMap<const Term *, const Event *> Makers;
  llvm::DenseMap<const Term *, int64_t> Units;
  /// What data is chosen from.
  SmallVector<int64_t, 16> Choices = {0, 1, 0, 2, 3, 255, INT32_MAX};
  /// When the loops at each depth last began an iteration.
  std::array<unsigned, 32> Changed = {};
  unsigned Time = 1, Spent = 0, Silence = 0;
  bool HasFailed = false, IsStopped = false;
};

} // namespace cudatidy

#endif
