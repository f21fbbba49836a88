// The verdicts on the kernels of a file. Each kernel is explored once, for all
// checks.
#ifndef CUDA_TIDY_ANALYSIS_VERDICTS_H
#define CUDA_TIDY_ANALYSIS_VERDICTS_H

#include "search/Explorer.h"
#include "source/Gaps.h"
#include "tracer/Program.h"

namespace cudatidy {

const Exploration &explorationOf(const Trace &Code, Program &Unit);

/// The violations of some kinds, in all kernels and in the device functions
/// that no kernel here calls. Faults come first, so that a finding has the
/// severity of its worst instance. The question is marked as asked, so an
/// undecided answer to it becomes a gap.
std::vector<const ShownViolation *>
violationsOf(Question Asked, ArrayRef<Violation::Kinds> Kinds, Program &Unit);

/// A kernel as it is written, with the worst answers of its instances.
struct KernelVerdicts {
  const FunctionDecl *Kernel;
  std::array<KernelAnswer, AllQuestions.size()> Answers = {};
  std::vector<const Event *> Launches = {};
  /// The first instance that can run, or null.
  const Trace *Sample = nullptr;
  bool HasInstance = false;
  /// Whether Exploration::IsRuledOut holds for all instances.
  bool IsRuledOut = true;

  /// As users see it: the bounds include the alignment.
  KernelAnswer shown(Question Asked) const {
    KernelAnswer Own = Answers[static_cast<unsigned>(Asked)];
    if (Asked == Question::Bounds)
      Own.add(Answers.back());
    return Own;
  }
};

struct FileVerdicts {
  /// Empty unless a check has asked a question.
  std::vector<KernelVerdicts> Kernels;
  std::set<Question> Asked;
  /// The functions that were analysed only in part.
  std::vector<std::pair<const FunctionDecl *, Limit>> Gaps;
};

/// Turns proofs on for a unit that was explored without them. It invalidates
/// the unit's explorations, which are then restored from the VerdictStore.
void askForProofs(Program &Unit);

/// It covers the questions and the gaps of the checks that have run so far.
FileVerdicts concludeVerdicts(Program &Unit);

} // namespace cudatidy

#endif
