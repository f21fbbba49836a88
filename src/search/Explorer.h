// The one driver: it chooses the runs of a kernel, for all checks.
#ifndef CUDA_TIDY_SEARCH_EXPLORER_H
#define CUDA_TIDY_SEARCH_EXPLORER_H

#include "obligations/Prover.h"
#include "search/Grading.h"
#include "values/Uniformity.h"

#include <set>

namespace cudatidy {

class Fingerprint;

/// The belief that an access goes against, with its count in a run.
struct ShownItem : ItemBound {
  int64_t Items;
  /// Empty if the count has none.
  std::string Name;
};

/// A violation that is a fault, or a hazard with its condition.
struct ShownViolation : Violation {
  const Trace *Kernel;
  Witness Shown;
  /// Empty for a fault.
  std::string Condition;
  /// As in a Grade.
  std::string Assertion;
  std::optional<ShownItem> Believed;
  /// If the VerdictStore may have its recording: the key, and the numbers.
  std::string Key = {};
  std::shared_ptr<const Fingerprint> Numbers = nullptr;
};

/// An array that a launch outgrows past some size.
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
  /// They are kept beside a fault too, as there may be more.
  std::set<Limit> Doubts;
  std::set<std::string> Conditions;
  /// What a proof takes for granted, or why there is none.
  std::set<std::string> Premises = {};
  std::optional<Obstacle> Unproved = {};
  /// Whether all is proved but its one condition.
  bool IsProvedOtherwise = false;

  bool hasProof() const { return Is == Verdict::Proved || IsProvedOtherwise; }
  /// Makes it the answer for both.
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
  /// In the order of the program. Of those that differ only in their threads or
  /// their run, the worst.
  std::vector<ShownViolation> Found;
  std::array<KernelAnswer, AllQuestions.size()> Answers;
  /// The Assertions that would settle its conditions.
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

/// How far the proofs of a template's instances have got.
struct ProofProgress {
  int64_t Steps = 0;
  /// One instance without a proof is enough to leave the kernel without one.
  std::set<Question> Unproved;
};

/// What the instances of a template share.
struct WrittenKernel {
  /// The violations that need some values, and are no findings, by their kinds
  /// and lines.
  std::map<std::tuple<Violation::Kinds, int, unsigned, unsigned>, std::string>
      Contracts;
  /// The steps that they have taken.
  int64_t Steps = 0;
  bool HasRunOut = false;
  ProofProgress Proofs;

  /// Lines are numbered in the order in which they are met, so that an edit
  /// above the kernel changes nothing.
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

/// The effort scales every budget.
Exploration explore(const Trace &Of, ArrayRef<LaunchContext> Contexts,
                    Uniformity &Facts, Terms &Pool, unsigned Effort,
                    WrittenKernel &Written);

/// Runs a launch with the values on which a proof has failed. Only what that
/// run shows, and only of the one question, is added to the exploration.
void replay(const Counterexample &Failed, Question Asked, const Trace &Of,
            const LaunchContext &Context, Uniformity &Facts, Terms &Pool,
            unsigned Effort, Exploration &Into);

} // namespace cudatidy

#endif
