// Numbers for all that a launch leaves free. They satisfy the host's tests, and
// are as small as will do: two blocks, two iterations, a ragged tail.
#ifndef CUDA_TIDY_SEARCH_SCENARIO_H
#define CUDA_TIDY_SEARCH_SCENARIO_H

#include "search/Inputs.h"
#include "search/Provenance.h"
#include "search/Witness.h"

namespace cudatidy {

/// What a scenario is for. The default is for nothing in particular.
struct Aim {
  /// Some thread is to get to the end of this path.
  const Guard *Path = nullptr;
  /// There, it is to fail this guard.
  const Guard *Failing = nullptr;
  /// Unless this is 0, another thread of such a scope is to pass that guard.
  Scope Splits = 0;
  bool AsksSolver = false;
  /// Values that the host accepts.
  SmallVector<std::pair<const Term *, int64_t>, 2> Pins = {};
};

/// What free sizes begin with, before they are doubled as the kernel needs.
enum class SizeStyle : uint8_t {
  /// Extents are 4.
  Equal,
  /// They are 16, 32, 64 and so on, or the other way round.
  Ascending,
  Descending,
  /// All sizes are as large as the block.
  OfBlock,
  /// Extents are as large as in real use, for costs.
  Large,
};

struct Recipe {
  Aim Wanted = {};
  /// The block where the launch does not give it.
  Triple Block = {};
  /// The same for a cluster.
  Triple Cluster = {2, 1, 1};
  SizeStyle Sizes = SizeStyle::Equal;
  /// No size is made larger.
  int64_t Largest = 1 << 24;
  /// The same for the extents alone, which decide how long a run takes.
  int64_t Longest = 1 << 24;
  /// What is added to the extents, or to those alone whose remainders the code
  /// provides for.
  int64_t Remainder = 0;
  bool OnlyProvidedFor = false;
  /// One free value, and a last change to it. A positive number multiplies its
  /// round part, and any other makes it 1.
  std::pair<const Term *, int64_t> Scaled = {};
  /// Free values that all get other round parts, at last.
  SmallVector<const Term *, 0> Moved = {};
  /// Whether all stored values are computed, to see if two that meet are equal.
  bool WithValues = false;
  /// Whether they are if an undefined value turns up, to see if it has an
  /// effect.
  bool FollowsUndefined = true;
  /// Whether long loops run for as long as is affordable.
  bool IsThorough = true;
  DataStyle Data = DataStyle::Ascending;
  unsigned Seed = 0;
  /// Whether the blocks that do not run have taken their tickets, so that one
  /// of the others is the last.
  bool OthersHaveRun = false;
  /// As in a LaunchSetup.
  bool IsReversed = false;
  /// The tests that the data is chosen to pass, and those that threads are
  /// taken to pass whatever it is.
  std::vector<const Guard *> Steered = {}, Forced = {};
  /// Whether a proof has failed on the Pins, and the blocks in which it has.
  bool IsCounterexample = false;
  std::vector<Triple> Visited = {};

  auto key() const {
    return std::tuple(Wanted.Path, Wanted.Failing, Wanted.Splits,
                      Wanted.AsksSolver, Wanted.Pins, Block, Cluster, Sizes,
                      Largest, Longest, Remainder, OnlyProvidedFor, Scaled,
                      Moved, WithValues, FollowsUndefined, Data, Seed,
                      OthersHaveRun, IsReversed, Steered, Forced, Visited);
  }
};

class Scenario {
public:
  Scenario(LaunchSpace &Space, const Recipe &Wanted);
  Scenario(const Scenario &) = delete;
  Scenario &operator=(const Scenario &) = delete;

  /// Found if there are such numbers. Impossible means that the host never
  /// makes the launch, or with an aim that it never gets there.
  Solution::Outcomes Outcome = Solution::Found;
  /// How many conditions the solver has been given.
  int64_t questions() const { return Questions + Chooser.Questions; }
  /// The free values that have got a remainder.
  SmallVector<const Term *, 4> Ragged;

  /// Of a term of the kernel's.
  int64_t valueOf(const Term *Value) {
    return Chooser.valueOf(Space.Bound(Value));
  }
  int64_t valueInHost(const Term *OfHost) { return Chooser.valueOf(OfHost); }
  /// The largest of the free sizes, or of the extents alone.
  int64_t largest(bool OnlyExtents = false);
  LaunchSetup setup(const Plan &Code);

private:
  int64_t firstValue(const Term &Leaf) const;
  bool grow(const Term *Condition);
  bool require(const Term *Condition);
  SmallVector<const Term *> limits();
  Solution::Outcomes satisfyHost();
  Solution::Outcomes solveHost();
  bool steer();
  void fixBlock();
  Solution::Outcomes solveAim();
  void roundSizes();
  void addRemainders();
  Triple valuesOf(ArrayRef<const Term *> Sizes);
  std::vector<Triple> chooseBlocks(const LaunchSetup &Launch, const Plan &Code);
  InputValue pointerFor(const Term &Input, std::vector<const Term *> &Bases,
                        LaunchSetup &Launch);

  LaunchSpace &Space;
  const Recipe &Wanted;
  Terms &Pool;
  llvm::DenseMap<const Term *, int64_t> Solved;
  /// The leaves that the solver has moved.
  llvm::DenseSet<const Term *> Insisted;
  InputChooser Chooser;
  int64_t Questions = 0;
};

} // namespace cudatidy

#endif
