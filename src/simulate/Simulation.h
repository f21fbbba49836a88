// Runs a trace on concrete threads, to find witnesses: which threads reach an
// event, and with which addresses. What depends on data stays unknown.
#ifndef CUDA_TIDY_SIMULATE_SIMULATION_H
#define CUDA_TIDY_SIMULATE_SIMULATION_H

#include "ir/Trace.h"

#include <functional>
#include <unordered_map>

namespace cudatidy {

/// A term's value in one thread. If that is unknown, Value is a hash of how it
/// is computed, so that different hashes suggest different values.
struct Cell {
  int64_t Value = 0;
  bool Known = false;

  bool isTrue() const { return Known && Value; }
  bool isFalse() const { return Known && !Value; }
};

/// A term's values in all threads; a single cell if they are the same.
struct Column {
  SmallVector<Cell, 1> Cells;

  const Cell &operator[](unsigned Thread) const {
    return Cells[Cells.size() == 1 ? 0 : Thread];
  }
};

using ThreadIndex = std::array<unsigned, 3>;

/// The threads with the ranks below Count in a block of that size.
std::vector<ThreadIndex> firstThreads(const ThreadIndex &BlockSize,
                                      unsigned Count);

/// The declared type of an input or of a part of one; null if it is unknown.
QualType inputType(const Term &Input);

class Simulation {
public:
  struct Setup {
    std::vector<ThreadIndex> Threads;
    ThreadIndex BlockSize = {32, 1, 1};
    /// A value for an input, a register other than the thread's index, a load
    /// that is the same in all threads, or a quotient of inputs. Pointers need
    /// none.
    std::function<std::optional<int64_t>(const Term &)> Sample;
    /// How many iterations of a loop to run.
    std::function<unsigned(const Loop &)> Iterations;
    /// Called when a loop is left with threads still in it.
    std::function<void(const Loop &)> OnCut = nullptr;
    /// The simulation stops after computing about this many cells.
    unsigned Budget = 1000000;
  };
  using Filter = llvm::function_ref<bool(const Event &)>;
  /// Gets each wanted event that some thread may reach, and which do.
  using Visitor = llvm::function_ref<void(const Event &, const Column &)>;

  Simulation(const Trace &Of, Setup Settings)
      : Of(Of), Settings(std::move(Settings)) {}

  /// Returns false if the budget ran out.
  bool run(Filter Wanted, Visitor Visit);

  /// Valid until the next iteration of a loop begins.
  const Column &values(const Term *Value);
  unsigned threads() const { return Settings.Threads.size(); }
  const ThreadIndex &thread(unsigned I) const { return Settings.Threads[I]; }
  unsigned rank(unsigned I) const;
  /// Whether an address indexes past the end of an array in a thread.
  bool isPastEnd(const Term *Address, unsigned Thread);
  /// The conditions on a path whose outcome is unknown for a thread that may be
  /// at its end.
  SmallVector<const Term *, 2> doubts(const Guard *Path);
  /// The outermost guard that a thread is known to fail; null if none.
  const Guard *failedGuard(const Guard *Path, unsigned Thread);

private:
  struct Entry {
    Column Values;
    unsigned Time = 0;
  };
  struct LoopState {
    SmallVector<const Term *, 4> Variables;
    Column Inside;
    bool IsNeeded = false, EndedTogether = false;
  };

  void prepare(Filter Wanted);
  void runEvents(unsigned First, unsigned Last, Visitor Visit);
  void runLoop(const Loop &L, Visitor Visit);
  const Column &reached(const Guard *Path);
  Column passes(const Guard &G);
  Column compute(const Term &T);
  Column input(const Term &T);
  Cell combine(const Term &T, Cell A, Cell B, Cell C) const;
  Column both(const Column &L, const Column &R);
  int64_t addressOf(const void *Object);
  void advanceTime(unsigned Depth);

  const Trace &Of;
  Setup Settings;
  std::vector<bool> IsWanted;
  std::unordered_map<const Term *, Entry> Terms;
  std::unordered_map<const Guard *, Entry> Guards;
  std::unordered_map<const Loop *, LoopState> Loops;
  llvm::DenseMap<const Term *, Column> Carried;
  llvm::DenseMap<const void *, int64_t> Addresses;
  /// When the loops at each depth last began an iteration.
  std::array<unsigned, 32> Changed = {};
  unsigned Time = 1, Spent = 0;
};

} // namespace cudatidy

#endif
