#include "analysis/Proofs.h"

#include "ir/Print.h"
#include "source/Gaps.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {

/// Z3's step count for a query depends on earlier queries. Launches are sorted
/// by their constants, so that their order in the file changes no verdict.
static std::vector<LaunchContext> sorted(ArrayRef<LaunchContext> Contexts) {
  std::multimap<std::vector<std::optional<int64_t>>, LaunchContext> ByConstants;
  for (const LaunchContext &Context : Contexts) {
    std::vector<std::optional<int64_t>> Key;
    for (const Term *Each : llvm::concat<const Term *const>(
             Context.Block, Context.Grid, Context.Arguments))
      Key.push_back(Each->constant());
    ByConstants.emplace(std::move(Key), Context);
  }
  const auto All = llvm::make_second_range(ByConstants);
  return {All.begin(), All.end()};
}

/// Tries to prove one question in all contexts, and records the premises or the
/// obstacle in its answer.
static void addProof(Question Asked, Exploration &Runs, const Trace &Code,
                     ArrayRef<LaunchContext> Contexts, Prover &Own,
                     bool &NeedsNoOverflow, Program &Unit) {
  KernelAnswer &Answer = Runs[Asked];
  std::set<std::string> Premises;
  for (const LaunchContext &Context : Contexts) {
    Proof Part = Own.prove(Asked, Context);
    Answer.Unproved = Part.Fails;
    if (Part.Example)
      replay(*Part.Example, Asked, Code, Context, Unit.uniformity(Code),
             Unit.terms(), Unit.Effort, Runs);
    if (Part.Fails)
      return;
    Premises.merge(Part.Contract);
    NeedsNoOverflow |= Part.NeedsNoOverflow;
  }
  Answer.Premises = std::move(Premises);
  Answer.IsProvedOtherwise = Answer.Is == Verdict::Conditional;
  if (Answer.Is == Verdict::Tested)
    Answer.Is = Verdict::Proved;
}

void addProofs(Exploration &Runs, const Trace &Code,
               ArrayRef<LaunchContext> InOrder, ProofProgress &SoFar,
               Program &Unit) {
  const std::vector<LaunchContext> Contexts = sorted(InOrder);
  const bool IsThorough = Unit.ProofEffort > 1;
  Prover Own(Code, Unit.uniformity(Code), Unit.terms(),
             Unit.Effort * Unit.ProofEffort, IsThorough, SoFar.Steps);
  SmallVector<KernelAnswer *> WithArithmetic;
  for (const Question Asked : AllQuestions) {
    KernelAnswer &Answer = Runs[Asked];
    const bool LacksSizes =
        IsThorough && Answer.Is == Verdict::Conditional &&
        Answer.Conditions == std::set<std::string>{EnoughMemory};
    bool NeedsNoOverflow = false;
    if ((Answer.Is == Verdict::Tested || LacksSizes) &&
        !SoFar.Unproved.count(Asked))
      addProof(Asked, Runs, Code, Contexts, Own, NeedsNoOverflow, Unit);
    if (!Answer.hasProof())
      SoFar.Unproved.insert(Asked);
    else if (NeedsNoOverflow)
      WithArithmetic.push_back(&Answer);
  }
  SoFar.Steps = Own.steps();
  if (!WithArithmetic.empty() &&
      !llvm::all_of(Contexts, [&](const LaunchContext &Each) {
        return Own.rulesOutOverflow(Each);
      }))
    for (KernelAnswer *Answer : WithArithmetic)
      Answer->Premises.insert("no index overflows");
}

void verifyUnproved(const Exploration &Runs, const Trace &Code,
                    ArrayRef<LaunchContext> Contexts, Program &Unit) {
  constexpr unsigned Scale = 5;
  for (const Question Asked : AllQuestions) {
    // A conditional verdict on bounds may come from an inferred extent, which
    // the prover does not use.
    const KernelAnswer &Answer = Runs[Asked];
    if (!Answer.Doubts.empty() ||
        (Answer.Is != Verdict::Fault &&
         (Answer.Is != Verdict::Conditional || Asked > Question::GlobalRaces)))
      continue;
    Prover Own(Code, Unit.uniformity(Code), Unit.terms(), Scale);
    if (llvm::none_of(Contexts, [&](const LaunchContext &Each) {
          return Own.prove(Asked, Each, /*MayHavePremises=*/false).Fails;
        }))
      llvm::report_fatal_error("a fault of '" + Twine(Code.Function->name()) +
                               "' in " + wordFor(Asked) + " has a proof");
  }
}

std::string dumpProofs(StringRef Name, Program &Unit) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  for (const Trace *Code : Unit.kernelTraces()) {
    if (Code->Function->name() != Name &&
        functionOf(Code->Function)->getQualifiedNameAsString() != Name)
      continue;
    Prover Own(*Code, Unit.uniformity(*Code), Unit.terms(),
               Unit.Effort * Unit.ProofEffort, /*IsThorough=*/true, 0, &OS);
    for (const auto [Number, Context] :
         llvm::enumerate(contextsOf(*Code, Unit))) {
      OS << "proofs of " << Code->Function->fullName() << ", launch "
         << Number + 1 << '\n';
      for (const Question Asked : AllQuestions) {
        OS << "  "
           << (Asked == Question::Alignment ? "alignment" : wordFor(Asked))
           << '\n';
        const Proof Made = Own.prove(Asked, Context);
        OS << (Made.Fails ? "    not proved, as " + describe(*Made.Fails)
                          : "    proved")
           << '\n';
        if (!Made.Example)
          continue;
        for (const auto &[Leaf, Value] : Made.Example->Values)
          OS << "      with " << toString(Leaf) << " = " << Value << '\n';
        for (const Triple &Block : Made.Example->Blocks)
          OS << "      in " << blockName(Block) << '\n';
      }
      OS << "  overflow\n";
      const bool IsRuledOut = Own.rulesOutOverflow(Context);
      OS << (IsRuledOut ? "    proved\n" : "    not proved\n");
    }
  }
  return Text;
}

std::vector<std::string> reasonsFor(const KernelAnswer &Answer,
                                    bool WithObstacle) {
  std::vector<std::string> All;
  SmallVector<StringRef> Premises;
  for (const std::string &Condition : Answer.Conditions)
    if (Answer.IsProvedOtherwise)
      Premises.push_back(Condition);
    else
      All.push_back("right if " + Condition);
  llvm::append_range(Premises, Answer.Premises);
  if (!Premises.empty())
    All.push_back("proved if " + llvm::join(Premises, " and "));
  for (const Limit Reached : Answer.Doubts)
    All.push_back("undecided, as " + describe(Reached).str());
  if (WithObstacle && Answer.Unproved)
    All.push_back("not proved, as " + describe(*Answer.Unproved) +
                  (remedyFor(*Answer.Unproved).empty() ? "" : "; ") +
                  remedyFor(*Answer.Unproved).str());
  return All;
}

} // namespace cudatidy
