#include "Check.h"
#include "analysis/Proofs.h"
#include "analysis/Verdicts.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {
namespace {

class Unproved : public Check {
public:
  Unproved(StringRef Name, tidy::ClangTidyContext *Context)
      : Check(Name, Context) {
    option(EffortOption, 1U);
  }

private:
  /// Without it, `cuda-*` would ask every project for proofs.
  const bool IsRequired = option("Required", false);

  void report(const KernelVerdicts &Kernel, ArrayRef<Question> Asked) {
    llvm::SetVector<StringRef> Left;
    for (const Question Each : Asked)
      if (Kernel.Answers[static_cast<unsigned>(Each)].Is != Verdict::Proved)
        Left.insert(wordFor(Each));
    const SourceLocation Where = Kernel.Kernel->getLocation();
    if (Left.empty() ||
        !warn(Where, quoted(*Kernel.Kernel) + " is not proved for " +
                         llvm::join(Left, ", ")))
      return;
    for (const Question Each : Asked) {
      const KernelAnswer &Answer = Kernel.Answers[static_cast<unsigned>(Each)];
      if (Answer.Is == Verdict::Proved)
        continue;
      const Event *At = Answer.Unproved ? Answer.Unproved->At : nullptr;
      const std::vector<std::string> Reasons =
          reasonsFor(Answer, /*WithObstacle=*/true);
      note(At ? unit().symbols().locate(At->Site) : Where,
           wordFor(Each) + ": " +
               (Reasons.empty() ? wordFor(Answer.Is).str()
                                : llvm::join(Reasons, "; ")));
    }
  }

  void prepare(Program &Unit) override { Unit.WantsProofs |= IsRequired; }

  void examine(Program &Unit) override {
    constexpr std::array Askers = {"cuda-divergent-barrier", "cuda-shared-race",
                                   "cuda-global-race", "cuda-out-of-bounds",
                                   "cuda-misaligned-access"};
    SmallVector<Question> Asked;
    for (const auto [Each, Asker] : llvm::zip(AllQuestions, Askers))
      if (IsRequired && isEnabled(Asker)) {
        Asked.push_back(Each);
        violationsOf(Each, {}, Unit);
      }
    if (!Asked.empty())
      for (const KernelVerdicts &Each : concludeVerdicts(Unit).Kernels)
        report(Each, Asked);
  }
};

} // namespace

DEFINE_CHECK(Unproved)

} // namespace cudatidy
