// Grades a violation as a fault or a condition, by varying the free values and
// running again. One that persists for all of them is a fault.
#ifndef CUDA_TIDY_SEARCH_GRADING_H
#define CUDA_TIDY_SEARCH_GRADING_H

#include "ir/Verdict.h"
#include "search/Runs.h"

namespace cudatidy {

/// The greatest value of a free size with which an access is inside its array.
struct SizeCap {
  const Term *Size;
  std::string Name;
  int64_t Greatest;
};

struct Grade {
  Verdict Is = Verdict::Fault;
  Limit Why = Limit::Simulation;
  /// For a conditional verdict, the precondition, such as "'n' is a multiple of
  /// 32".
  std::string Condition = {};
  /// Whether the condition is reported as a hazard, because nothing shows that
  /// the code intends it. Otherwise it is only a part of the contract.
  bool IsHazard = false;
  /// The condition as an expression that the kernel could assert, or empty.
  std::string Assertion = {};
  std::optional<SizeCap> Cap = std::nullopt;
};

class Grader {
public:
  using Trier = std::function<const TrialRun &(const Recipe &)>;

  /// For ShowsRow, see AssumedLaunch.
  Grader(LaunchSpace &Space, bool ShowsRow, Trier Try)
      : Space(Space), ShowsRow(ShowsRow), Try(std::move(Try)) {}

  /// Made is the run of the recipe Used, which shows the violation.
  Grade grade(const Violation &Found, Recipe Used, const TrialRun &Made);

private:
  bool clears(const Recipe &Other, const Violation &Found,
              bool MustReach = true);
  bool isTooSmall(const TrialRun &Other, const Violation &Found);
  bool growsWithGrid(const Violation &Found, const Term *Size = nullptr);
  std::optional<Grade> byLimit(const Violation &Found, Recipe Used);
  Grade byBelief(const Violation &Found, const Recipe &Used);
  std::optional<Grade> byExtent(const Violation &Found, const Recipe &Used);
  std::optional<Grade> byData(const Violation &Found, Recipe Used);
  std::optional<Grade> bySizes(const Violation &Found, const Recipe &Used,
                               const TrialRun &Made);
  SmallVector<const Term *, 8> freeSizesIn(ArrayRef<const Term *> Inputs,
                                           const Recipe &Used);
  std::optional<Grade> byMovedSizes(const Violation &Found, Recipe Used,
                                    const TrialRun &Made);
  std::optional<Grade> byOneSize(const Violation &Found, Recipe Used);
  std::optional<Grade> byRemainder(const Violation &Found, Recipe Used,
                                   const TrialRun &Made);
  std::optional<Grade> byCounterexample(const Violation &Found, Recipe Used);
  std::optional<Grade> byBlock(const Violation &Found, Recipe Used,
                               const TrialRun &Made);

  LaunchSpace &Space;
  const bool ShowsRow;
  Trier Try;
  /// The grid of the run that is being graded.
  Triple GradedGrid = {};
};

Question questionOf(const Violation &Found);
Limit doubtOf(Taints Taint);
/// Whether threads skip a barrier or a warp operation, or misuse one.
inline bool isOfCollective(const Violation &Found) {
  return Found.Kind <= Violation::AbsentSource;
}
inline bool isOverrun(const Violation &Found) {
  return Found.Kind == Violation::Overrun ||
         Found.Kind == Violation::DynamicOverrun;
}

} // namespace cudatidy

#endif
