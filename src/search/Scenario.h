// Concrete values for all that a launch leaves free. They satisfy the host's
// conditions, and are as small as will do: two blocks, two iterations, a ragged
// tail.
#ifndef CUDA_TIDY_SEARCH_SCENARIO_H
#define CUDA_TIDY_SEARCH_SCENARIO_H

#include "search/Inputs.h"
#include "search/Provenance.h"
#include "search/Witness.h"

namespace cudatidy {

/// The goal of a scenario. The default has none.
struct Aim {
  /// Some thread must pass all guards of this path.
  const Guard *Path = nullptr;
  /// That thread must then fail this guard.
  const Guard *Failing = nullptr;
  /// Unless this is 0, another thread in a scope of this size must pass
  /// Failing.
  Scope Splits = 0;
  bool AsksSolver = false;
  /// Free values that are fixed at these numbers.
  SmallVector<std::pair<const Term *, int64_t>, 2> Pins = {};
};

/// The initial values of free sizes, before they are doubled as the kernel
/// needs.
enum class SizeStyle : uint8_t {
  /// Extents are 4.
  Equal,
  /// They are 16, 32, 64 and so on, or the other way round.
  Ascending,
  Descending,
  /// All sizes are as large as the block.
  OfBlock,
  /// Extents are as large as in real use.
  Large,
};

struct Recipe {
  Aim Wanted = {};
  /// The block where the launch does not give it.
  Triple Block = {};
  /// The same for a cluster.
  Triple Cluster = {2, 1, 1};
  SizeStyle Sizes = SizeStyle::Equal;
  /// The upper limit for free sizes.
  int64_t Largest = 1 << 24;
  /// The same for the extents alone, which decide how long a run takes.
  int64_t Longest = 1 << 24;
  /// What is added to the extents, or to those alone whose remainders the code
  /// provides for.
  int64_t Remainder = 0;
  bool OnlyProvidedFor = false;
  /// A free value to change last, and a factor. A positive factor adds that
  /// multiple of the next power of two; any other sets the value to 1.
  std::pair<const Term *, int64_t> Scaled = {};
  /// Free values that are increased last, each by a multiple of a power of two,
  /// which keeps their remainders.
  SmallVector<const Term *, 0> Moved = {};
  /// Whether all stored values are computed, to see if racing stores are equal.
  bool WithValues = false;
  /// Whether all stored values are computed once a run reads an undefined
  /// value, to see if it has an effect.
  bool FollowsUndefined = true;
  /// Whether long loops run for as long as is affordable.
  bool IsThorough = true;
  DataStyle Data = DataStyle::Ascending;
  unsigned Seed = 0;
  /// Whether the blocks that are not simulated have already taken their
  /// tickets, so that a simulated block draws the last one.
  bool OthersHaveRun = false;
  /// As in a LaunchSetup.
  bool IsReversed = false;
  /// Steered: the guards that input data is chosen to pass. Forced: those that
  /// all threads pass regardless of data.
  std::vector<const Guard *> Steered = {}, Forced = {};
  /// Whether the Pins are a proof's counterexample, and the blocks that it
  /// involves.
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

  /// Found if there are such values. Impossible means that the host never makes
  /// the launch, or that the aim is infeasible.
  Solution::Outcomes Outcome = Solution::Found;
  /// How many conditions the solver has been given.
  int64_t questions() const { return Questions + Chooser.Questions; }
  /// The free values that have got a remainder.
  SmallVector<const Term *, 4> Ragged;

  /// Evaluates a kernel term.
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
  /// The leaves whose values the solver has changed.
  llvm::DenseSet<const Term *> Insisted;
  InputChooser Chooser;
  int64_t Questions = 0;
};

} // namespace cudatidy

#endif
