#include "analysis/Proofs.h"

#include "values/Origin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

namespace cudatidy {

namespace {
struct Proofs {
  std::map<std::pair<const FunctionDecl *, Question>, Proof> Made;
};
} // namespace

static SmallVector<const Trace *> instancesOf(const FunctionDecl &Kernel,
                                              Program &Unit) {
  SmallVector<const Trace *> All;
  for (const Trace *Code : Unit.kernelTraces())
    if (&writtenForm(*functionOf(Code->Function)) == &Kernel)
      All.push_back(Code);
  return All;
}

static Proof proveAll(Question Asked, const FunctionDecl &Kernel, Prover &Own,
                      Program &Unit, bool MayHavePremises = true) {
  Proof Whole{Obstacle{Obstacle::UnknownCode}};
  for (const Trace *Code : instancesOf(Kernel, Unit)) {
    // The runs were of a launch that is made up, if the host rules out its own.
    std::vector<LaunchContext> Contexts = contextsOf(*Code, Unit);
    if (const Exploration &Runs = explorationOf(*Code, Unit);
        Runs.Launches.empty() && !Runs.IsRuledOut)
      Contexts = {unseenContext(*Code, Unit.terms())};
    for (const LaunchContext &Context : Contexts) {
      Proof Part = Own.prove(Asked, *Code, Context, Unit.uniformity(*Code),
                             MayHavePremises);
      if (Part.Fails)
        return Part;
      Whole.Fails.reset();
      Whole.Contract.merge(Part.Contract);
    }
  }
  return Whole;
}

/// The tests hold the prover to the machine: what a run breaks has no proof.
static void verifyUnproved(Question Asked, const FunctionDecl &Kernel,
                           Program &Unit) {
  static const bool Verifies =
      llvm::sys::Process::GetEnv("CUDA_TIDY_VERIFY").has_value();
  if (Prover Own(Unit.terms(), 5);
      Verifies &&
      !proveAll(Asked, Kernel, Own, Unit, /*MayHavePremises=*/false).Fails)
    llvm::report_fatal_error("a fault of '" + Twine(Kernel.getNameAsString()) +
                             "' in " + wordFor(Asked) + " has a proof");
}

void addProofs(KernelVerdicts &Kernel, const std::set<Question> &Asked,
               Program &Unit) {
  std::optional<Proofs> &Kept = Unit.kept<Proofs>();
  auto &Made = (Kept ? *Kept : Kept.emplace()).Made;
  Prover Own(Unit.terms(), Unit.Effort * Unit.ProofEffort);
  for (const Question Each : Asked) {
    KernelAnswer &Answer = Kernel.Answers[static_cast<unsigned>(Each)];
    // A condition on the bounds may come from a mere belief.
    if (Answer.Doubts.empty() &&
        (Answer.Is == Verdict::Fault ||
         (Answer.Is == Verdict::Conditional && Each <= Question::GlobalRaces)))
      verifyUnproved(Each, *Kernel.Kernel, Unit);
    const bool LacksSizes =
        Unit.ProofEffort > 1 && Answer.Is == Verdict::Conditional &&
        Answer.Conditions == std::set<std::string>{EnoughMemory};
    if (Answer.Is != Verdict::Tested && !LacksSizes)
      continue;
    const auto [Entry, IsNew] = Made.try_emplace({Kernel.Kernel, Each});
    Proof &Result = Entry->second;
    if (IsNew)
      Result = proveAll(Each, *Kernel.Kernel, Own, Unit);
    std::tie(Answer.Unproved, Answer.Premises) =
        std::tie(Result.Fails, Result.Contract);
    Answer.IsProvedOtherwise = !Result.Fails && LacksSizes;
    if (!Result.Fails && !LacksSizes)
      Answer.Is = Verdict::Proved;
  }
}

static std::string nameOfEvent(const Event &E) {
  const Term *Base =
      E.Value && E.Kind != Event::Sync ? baseOf(E.Value) : nullptr;
  const Symbol *Named = !Base                    ? nullptr
                        : Base->is(Op::Variable) ? Base->symbol()
                                                 : declarationOf(*Base);
  const bool IsAccess = E.isAccess() || E.Kind == Event::Local;
  return std::string(E.Kind == Event::Sync ? (E.Operation.Threads < BlockScope
                                                  ? "the warp operation"
                                                  : "the barrier")
                     : !IsAccess           ? "the call"
                     : E.Kind == Event::Atomic           ? "the update"
                     : E.Kind != Event::Read && E.Stored ? "the write"
                                                         : "the read") +
         (IsAccess && Named ? " of '" + Named->name() + "'" : "") +
         " on line " + std::to_string(E.Site->line());
}

std::string describe(const Obstacle &Left) {
  const std::string At = Left.At ? nameOfEvent(*Left.At) : "its code";
  switch (Left.Kind) {
  case Obstacle::Divergence:
    return "threads may part before " + At +
           "; an assertion that they answer its tests alike would settle it";
  case Obstacle::AbsentLanes:
    return At + " may lack lanes; a full mask, in blocks of whole warps, would "
                "settle it";
  case Obstacle::Race:
    return At + " may meet " +
           (Left.Other == Left.At ? "the same of another thread"
                                  : nameOfEvent(*Left.Other)) +
           "; a barrier, or an assertion that keeps the indices apart, would "
           "settle it";
  case Obstacle::Unwritten:
    return "no earlier write was found for all of " + At;
  case Obstacle::Overrun:
    return At + " may be outside it; an assertion on its index would settle it";
  case Obstacle::Misalignment:
    return At + " may be misaligned; an assertion that its offset is a "
                "multiple would settle it";
  case Obstacle::UnknownMemory:
    return "it is not known which object " + At + " is in";
  case Obstacle::UnknownCode:
    return "the prover does not know what " + At + " does";
  case Obstacle::Pipeline:
    return "the prover does not follow asynchronous steps, such as " + At;
  case Obstacle::HostLoop:
    return "a loop on the host changes its launch";
  case Obstacle::OutOfSteps:
    return "the prover ran out of steps at " + At +
           "; a higher --effort may settle it";
  }
  llvm_unreachable("all kinds are listed");
}

std::vector<std::string> reasonsFor(const KernelAnswer &Answer,
                                    bool WithObstacle) {
  std::vector<std::string> All;
  All.reserve(Answer.Conditions.size());
  for (const std::string &Condition : Answer.Conditions)
    All.push_back((Answer.IsProvedOtherwise ? "proved if " : "right if ") +
                  Condition);
  if (!Answer.Premises.empty())
    All.push_back("proved if " + llvm::join(Answer.Premises, " and "));
  for (const Limit Reached : Answer.Doubts)
    All.push_back("undecided, as " + describe(Reached).str());
  if (WithObstacle && Answer.Unproved)
    All.push_back("not proved, as " + describe(*Answer.Unproved));
  return All;
}

} // namespace cudatidy
