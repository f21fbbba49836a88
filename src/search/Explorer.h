// The search driver: it chooses the runs of a kernel, once for all checks.
#ifndef CUDA_TIDY_SEARCH_EXPLORER_H
#define CUDA_TIDY_SEARCH_EXPLORER_H

#include "obligations/Prover.h"
#include "search/Grading.h"
#include "values/Uniformity.h"

#include <set>

namespace cudatidy {

class Fingerprint;

/// The inferred bound that an access exceeds, with the count's value in the
/// run.
struct ShownItem : ItemBound {
  int64_t Items;
  /// The count's name; empty if it has none.
  std::string Name;
};

/// A violation that is a fault, or a hazard with its condition.
struct ShownViolation : Violation {
  const Trace *Kernel;
  Witness Shown;
  /// Empty for a fault.
  std::string Condition;
  /// See Grade::Assertion.
  std::string Assertion;
  std::optional<ShownItem> Believed;
  /// The key of its Recording in the VerdictStore, and the Fingerprint that
  /// numbers its objects. Empty if there is no store.
  std::string Key = {};
  std::shared_ptr<const Fingerprint> Numbers = nullptr;
};

/// An array that is overrun once a free size exceeds a limit.
struct OutgrownArray : SizeCap {
  const Event *Access;
  const Symbol *Array;
  /// Null if no launch is visible.
  const Event *Started;
};

inline constexpr const char *EnoughMemory =
    "its pointers lead to enough memory";

struct KernelAnswer {
  Verdict Is = Verdict::Proved;
  /// Why it is undecided. A fault keeps them too, as they may hide further
  /// faults.
  std::set<Limit> Doubts;
  std::set<std::string> Conditions;
  /// The premises of its proof, and what prevents a proof if there is none.
  std::set<std::string> Premises = {};
  std::optional<Obstacle> Unproved = {};
  /// Whether it is conditional, and proved under that condition.
  bool IsProvedOtherwise = false;

  bool hasProof() const { return Is == Verdict::Proved || IsProvedOtherwise; }
  /// Merges another answer into this one. The worse verdict wins.
  void add(const KernelAnswer &Other) {
    const bool AreProved = hasProof() && Other.hasProof();
    Is = std::max(Is, Other.Is);
    Doubts.insert(Other.Doubts.begin(), Other.Doubts.end());
    Conditions.insert(Other.Conditions.begin(), Other.Conditions.end());
    Premises.insert(Other.Premises.begin(), Other.Premises.end());
    if (!AreProved)
      Premises.clear();
    IsProvedOtherwise = AreProved && Is != Verdict::Proved;
    Unproved = Is > Verdict::Conditional ? std::nullopt
               : Unproved                ? Unproved
                                         : Other.Unproved;
  }
};

struct Exploration {
  /// In program order. Of violations that differ only in their threads or their
  /// run, the worst is kept.
  std::vector<ShownViolation> Found;
  std::array<KernelAnswer, AllQuestions.size()> Answers;
  /// The assertions that would establish its conditions: see Grade::Assertion.
  std::set<std::string> Needs;
  std::vector<OutgrownArray> Outgrown;
  /// The launches that have been run.
  std::vector<const Event *> Launches;
  /// Whether no launch can happen, so that nothing has been run.
  bool IsRuledOut = false;

  KernelAnswer &operator[](Question Asked) {
    return Answers[static_cast<unsigned>(Asked)];
  }
  const KernelAnswer &operator[](Question Asked) const {
    return Answers[static_cast<unsigned>(Asked)];
  }
};

/// The state of the proofs, which the instances of a template share.
struct ProofProgress {
  int64_t Steps = 0;
  /// The questions that some instance has no proof for. The kernel then has
  /// none either.
  std::set<Question> Unproved;
};

/// What the instances of a template share.
struct WrittenKernel {
  /// The condition of each violation that is conditional and no finding, by its
  /// kind and source lines.
  std::map<std::tuple<Violation::Kinds, int, unsigned, unsigned>, std::string>
      Contracts;
  /// The steps that the runs of all instances have taken.
  int64_t Steps = 0;
  bool HasRunOut = false;
  ProofProgress Proofs;

  /// Numbers source lines by first use, so that an edit above the kernel does
  /// not change its cache key.
  unsigned lineOf(const Event &E) {
    const auto [Known, IsNew] = LineOfSite.try_emplace(E.Site);
    if (IsNew)
      Known->second =
          Lines.try_emplace(E.Site->line(), Lines.size() + 1).first->second;
    return Known->second;
  }

private:
  llvm::DenseMap<const Symbol *, unsigned> LineOfSite;
  llvm::DenseMap<unsigned, unsigned> Lines;
};

/// Runs a kernel in each launch context, and gives its verdicts. Effort scales
/// every budget.
Exploration explore(const Trace &Of, ArrayRef<LaunchContext> Contexts,
                    Uniformity &Facts, Terms &Pool, unsigned Effort,
                    WrittenKernel &Written);

/// Runs a launch with the counterexample of a failed proof. Adds the run's
/// violations to the exploration, for the question Asked alone.
void replay(const Counterexample &Failed, Question Asked, const Trace &Of,
            const LaunchContext &Context, Uniformity &Facts, Terms &Pool,
            unsigned Effort, Exploration &Into);

} // namespace cudatidy

#endif
