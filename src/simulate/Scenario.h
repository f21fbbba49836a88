// One way in which the program can run a kernel: a grid, a block, one block of
// that grid, and the inputs. It satisfies a launch context and the kernel's
// assertions.

#ifndef CUDA_TIDY_SIMULATE_SCENARIO_H
#define CUDA_TIDY_SIMULATE_SCENARIO_H

#include "launch/Contexts.h"
#include "launch/Unseen.h"
#include "search/Inputs.h"
#include "simulate/Machine.h"

namespace cudatidy {

/// What the inputs are like where nothing constrains them.
enum class Sizes : uint8_t {
  /// Large, round and far apart: bounds checks pass, and regions stay separate.
  Round,
  /// Multiples of nothing, so that a last block or iteration is a partial one.
  Ragged,
  /// So small that loops over them are run to their end.
  Small,
  /// All the same, and as the scenario's seed says.
  Equal,
};

class Staging {
public:
  /// The inputs begin with the values in Start, if it has some.
  Staging(const Trace &Of, const LaunchContext &Context,
          const AssumedLaunch &Assumed, Sizes Style, unsigned Seed,
          const Solution &Start, Terms &Pool);
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;

  /// False if no inputs were found that the host and the assertions allow.
  bool exists() const { return Exists; }

  /// A test of the host's such as `threads == 512` that it fails, as an operand
  /// was not traced. Null if there is none.
  const Term *missedCase();

  /// Asks the solver for inputs with which it would exist, and Also hold.
  /// Impossible means that the host never makes the launch.
  Solution solveLaunch(const Term *Also = nullptr);

  const Triple &block() const { return Block; }
  /// False if it fails a test of the host's that has a say in the sizes. Such a
  /// test has an operand that was not traced, and is otherwise taken to hold.
  bool fitsHost();
  /// Whether the launch itself decides the size of the block.
  bool hasOwnBlock() const { return !IsBlockAssumed; }

  /// Each of these changes the inputs if it can do so without undoing what was
  /// asked before. Conditions count in the first iteration of each loop.
  bool tryToReach(const Guard *Path);
  bool tryToSplit(const Term *Condition, const Triple &Passes,
                  const Triple &Fails);
  void tryLastBlock();

  /// The same with the solver, for any thread, and for any two of one scope.
  /// Nothing is asked unless the inputs or the block's index can decide it.
  void solveToReach(const Guard *Path);
  void solveToSplit(const Guard *Path, const Term *Condition, Scope Threads);
  /// Picks a block in which a condition goes the other way than in block 0.
  void solveToSplitGrid(const Term *Condition);

  /// Whether the solver could not answer a question.
  bool isUndecided() const { return IsUndecided; }

  /// Null if no launch is visible.
  const Event *launch() const { return Context.Started; }

  /// Equal for two scenarios of one context and style that will run alike.
  uint64_t digest() const { return Chooser.digest(); }

  /// Of a term of the host's.
  int64_t valueOf(const Term *Value) { return Chooser.valueOf(Value); }

  /// It refers to this scenario.
  Lockstep::Setup setup();
  Triple grid() { return valuesOf(Register::GridDimX); }
  std::optional<int64_t> sharedBytes() {
    return Context.SharedBytes ? std::optional(valueOf(Context.SharedBytes))
                               : std::nullopt;
  }
  Triple blockIndex() { return valuesOf(Register::BlockX); }

  Triple lastThread() const {
    return {Block[0] - 1, Block[1] - 1, Block[2] - 1};
  }

  /// Such as "with 4 blocks of 128 threads and n = 130". It names the first few
  /// inputs that the events depend on.
  std::string describe(ArrayRef<const Event *> About);
  /// Such as "thread 2 of block 1".
  std::string nameOf(const Triple &Thread);

private:
  const Term *inThread(const Term *Condition, const Triple &Thread);
  const Term *inThread(const Term *Condition, const Term *Rank);
  const Term *reachedBy(const Guard *Path, const Term *Rank);
  void insist(const Term *Condition);
  bool wish(const Term *Condition);
  bool satisfyHost();
  bool chooseGrid();
  bool chooseBlock(const AssumedLaunch &Assumed);
  Triple valuesOf(Register First);

  const Trace &Of;
  const LaunchContext &Context;
  Sizes Style;
  unsigned Seed;
  Terms &Pool;
  InputChooser Chooser;
  InHostTerms Bound;
  llvm::DenseMap<const Term *, int64_t> Preferred;
  llvm::DenseSet<const Guard *> Wished;
  Triple Block = {};
  bool Exists = false, IsBlockAssumed = false, HasEqualSizes = false,
       IsUndecided = false;
};

} // namespace cudatidy

#endif
