// Runs recipes for a launch, with a cache of results and a step budget.
#ifndef CUDA_TIDY_SEARCH_RUNS_H
#define CUDA_TIDY_SEARCH_RUNS_H

#include "search/Scenario.h"
#include "values/Uniformity.h"

#include <map>
#include <memory>

namespace cudatidy {

/// A recipe's run, or why there is none.
struct TrialRun {
  Solution::Outcomes Outcome = Solution::Found;
  const Plan *Code = nullptr;
  LaunchSetup Setup;
  std::shared_ptr<const RunResult> Result;
  /// See Scenario::Ragged and Scenario::largest.
  SmallVector<const Term *, 4> Ragged;
  int64_t Largest = 0, Longest = 0;
  /// Whether the run was made now, and not taken from the cache.
  bool IsNew = false;
  /// Whether the budget allowed only the last block or cluster to run.
  bool IsAlone = false;

  bool isValid() const {
    return Result && Result->Ending != RunResult::FailedAssertion;
  }
  bool isWhole() const {
    return Result && Result->Ending == RunResult::Finished;
  }
  bool ran(const Event *E) const;
};

/// The plans and the runs of one kernel, which its launches share.
class RunCache {
public:
  /// Effort scales every budget. With IsShort, a run gets no extra steps once
  /// its loops are at their shortest.
  RunCache(const Trace &Of, Terms &Pool, unsigned Effort, bool IsShort = false)
      : Of(Of), Pool(Pool), Effort(Effort), IsShort(IsShort) {}

  const Plan &planFor(const std::vector<Watch> &Watched, bool HasAllValues,
                      const std::vector<ItemBound> &Items = {});
  TrialRun run(LaunchSpace &Space, const std::vector<Watch> &Watched,
               const Recipe &Wanted);

  const Trace &Of;
  Terms &Pool;
  const unsigned Effort;
  const bool IsShort;
  /// The cost of all runs, and of choosing their scenarios.
  int64_t Steps = 0;

private:
  RunResult runWithinBudget(const Plan &Code, LaunchSetup &Launch,
                            bool IsThorough);

  std::map<std::tuple<std::vector<Watch>, bool, std::vector<ItemBound>>,
           std::shared_ptr<Plan>>
      Plans;
  /// Each result with the blocks that were run for it.
  std::map<std::pair<const Plan *, std::vector<int64_t>>,
           std::pair<std::shared_ptr<const RunResult>, std::vector<Triple>>>
      Results;
  /// Whether an earlier run has shown that the budget allows only one block or
  /// cluster.
  bool IsAlone = false;
  /// The iterations of each loop that earlier runs have shown the budget to
  /// allow.
  std::optional<unsigned> Iterations;
  /// Whether any run so far has set these flags of its RunResult.
  bool NeedsAllValues = false, HasUndefined = false;
};

/// How closely the machine must watch each event in a launch. An access that
/// cannot race, and whose object has no known size, need not be watched.
std::vector<Watch> chooseWatches(const Trace &Of, const LaunchContext &Context,
                                 Uniformity &Facts, Terms &Pool);

} // namespace cudatidy

#endif
