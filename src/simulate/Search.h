// Tries scenarios of a kernel's launches until a suspected fault shows.

#ifndef CUDA_TIDY_SIMULATE_SEARCH_H
#define CUDA_TIDY_SIMULATE_SEARCH_H

#include "search/Witness.h"
#include "simulate/Scenario.h"

#include <set>

namespace cudatidy {

class Search {
public:
  Search(const Trace &Of, Program &Unit)
      : Of(Of), Unit(Unit), Pool(Unit.terms()), Contexts(contextsOf(Of, Unit)) {
  }

  ArrayRef<LaunchContext> contexts() const { return Contexts; }

  /// Replaces the block that is assumed where a launch does not give it.
  void assumeBlock(const Triple &Block) { Assumed = {Block, {}}; }

  /// Makes a scenario of a context, lets Aim steer it, and calls Run on it
  /// unless an equal one has been run.
  void attempt(const LaunchContext &Context, Sizes Style, unsigned Seed,
               llvm::function_ref<void(Staging &)> Aim,
               llvm::function_ref<void(Staging &, Lockstep::Setup)> Run);

  /// Notes a gap if there was no scenario at all, unless no launch can happen.
  void finish() const;

private:
  bool canAssumeLaunch();

  const Trace &Of;
  Program &Unit;
  Terms &Pool;
  std::vector<LaunchContext> Contexts;
  std::optional<AssumedLaunch> Assumed;
  std::optional<bool> IsAssumable;
  /// For the contexts that the solver was asked about.
  std::map<const LaunchContext *, Solution> Solved;
  std::set<const LaunchContext *> AskedForCase;
  std::set<std::tuple<const LaunchContext *, Sizes, unsigned, uint64_t>> Done;
  unsigned Attempts = 0;
};

} // namespace cudatidy

#endif
