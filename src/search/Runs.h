// Makes the runs of one launch, each once and within a budget.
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
  /// As in a Scenario.
  SmallVector<const Term *, 4> Ragged;
  int64_t Largest = 0, Longest = 0;
  /// Whether it is the first trial with these numbers.
  bool IsNew = false;
  /// Whether only the last block or cluster has run, for want of steps.
  bool IsAlone = false;

  bool counts() const {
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
  /// The effort scales every budget. Short runs get no more steps when their
  /// loops are as short as can be.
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
  /// Of all runs, and of choosing their numbers.
  int64_t Steps = 0;

private:
  RunResult runWithinBudget(const Plan &Code, LaunchSetup &Launch,
                            bool IsThorough);

  std::map<std::tuple<std::vector<Watch>, bool, std::vector<ItemBound>>,
           std::shared_ptr<Plan>>
      Plans;
  /// Each with the blocks that have run.
  std::map<std::pair<const Plan *, std::vector<int64_t>>,
           std::pair<std::shared_ptr<const RunResult>, std::vector<Triple>>>
      Results;
  /// Whether the budget has been seen to allow only one block, or one cluster.
  bool IsAlone = false;
  /// How many iterations of each loop the budget has been seen to allow.
  std::optional<unsigned> Iterations;
  /// As in a RunResult, for any run so far.
  bool NeedsAllValues = false, HasUndefined = false;
};

/// How closely each event of a kernel must be run in a launch. An access that
/// no other can race with, and whose object has no known size, need not be.
std::vector<Watch> chooseWatches(const Trace &Of, const LaunchContext &Context,
                                 Uniformity &Facts, Terms &Pool);

} // namespace cudatidy

#endif
