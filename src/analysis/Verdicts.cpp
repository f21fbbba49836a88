#include "analysis/Verdicts.h"

#include "analysis/Proofs.h"
#include "cuda/Spaces.h"
#include "ir/Verify.h"
#include "launch/Unseen.h"
#include "search/Recall.h"

namespace cudatidy {

namespace {

struct Explorations {
  std::map<const Trace *, Exploration> Done;
  std::map<const FunctionDecl *, WrittenKernel> Templates;
  std::set<Question> Asked;
};

} // namespace

static Explorations &explorationsOf(Program &Unit) {
  std::optional<Explorations> &Known = Unit.kept<Explorations>();
  return Known ? *Known : Known.emplace();
}

/// Why a function without a visible launch cannot be run, if it cannot.
static std::optional<Limit> obstacleToRunning(const Trace &Code,
                                              Program &Unit) {
  if (Unit.isCalledOnlyInDroppedCode(*functionOf(Code.Function)))
    return Limit::DroppedCalls;
  return assumeLaunch(Code).ShowsWarps ? std::nullopt
                                       : std::optional(Limit::NoShape);
}

const Exploration &explorationOf(const Trace &Code, Program &Unit) {
  const auto [Entry, IsNew] = explorationsOf(Unit).Done.try_emplace(&Code);
  Exploration &Result = Entry->second;
  if (!IsNew)
    return Result;
  const FunctionDecl &Function = *functionOf(Code.Function);
  WrittenKernel &Written =
      explorationsOf(Unit).Templates[&writtenForm(Function)];
  const auto Explore = [&](ArrayRef<LaunchContext> Contexts) {
    if (const std::optional<Limit> Obstacle =
            Contexts.empty() || Contexts.front().Started
                ? std::nullopt
                : obstacleToRunning(Code, Unit))
      return Result.Answers.fill({Verdict::Undecided, {*Obstacle}, {}});
    Recall Known(Code, Contexts, Written, Unit.terms());
    Known.stage(Unit.Effort, Result, [&] {
      Result = explore(Code, Contexts, Unit.uniformity(Code), Unit.terms(),
                       Unit.Effort, Written);
    });
    if (Result.IsRuledOut || Code.IsTemplate ||
        !Code.Function->is(Symbol::Kernel))
      return;
    if (verifiesItself())
      verifyUnproved(Result, Code, Contexts, Unit);
    if (Unit.WantsProofs)
      Known.stage(Unit.ProofEffort, Result, [&] {
        addProofs(Result, Code, Contexts, Written.Proofs, Unit);
      });
  };
  Explore(contextsOf(Code, Unit));
  // The host's tests rule out each launch, so no fault can happen. Explore the
  // kernel all the same, to give it a verdict. That is skipped if it has
  // several instances: dead ones are usual there, and the others stand for the
  // kernel.
  if (Result.IsRuledOut &&
      Unit.index().instances(writtenForm(Function)).size() <= 1) {
    Explore(unseenContext(Code, Unit.terms()));
    Result.Found.clear();
    for (KernelAnswer &Each : Result.Answers)
      if (Each.Is == Verdict::Fault)
        Each = {Verdict::Conditional, {}, {"its launches stay switched off"}};
  }
  if (!Result.Found.empty() && Unit.isHostVariant(Code))
    for (const ShownViolation &Each : std::exchange(Result.Found, {}))
      Result[questionOf(Each)] = {Verdict::Undecided, {Limit::HostVariant}, {}};
  return Result;
}

/// The traces to explore for a question. A device function alone is checked
/// only for barriers and shared races. A template without an instance is
/// checked for global races too.
static std::vector<const Trace *> tracesFor(Question Asked, Program &Unit) {
  std::vector<const Trace *> All = Unit.kernelTraces();
  if (Asked <= Question::GlobalRaces)
    for (const Trace *Code :
         Unit.runnableTraces(Outline::SharedMemory | Outline::Collectives))
      if (Code->Function->is(Symbol::Kernel) ? Code->IsTemplate
                                             : Asked <= Question::SharedRaces)
        All.push_back(Code);
  return All;
}

std::vector<const ShownViolation *>
violationsOf(Question Asked, ArrayRef<Violation::Kinds> Kinds, Program &Unit) {
  explorationsOf(Unit).Asked.insert(Asked);
  std::array<std::vector<const ShownViolation *>, 3> ByClass;
  for (const Trace *Code : tracesFor(Asked, Unit))
    for (const ShownViolation &Each : explorationOf(*Code, Unit).Found)
      if (llvm::is_contained(Kinds, Each.Kind))
        ByClass[!Each.Condition.empty()
                    ? 2
                    : Each.isRace() && Each.isWithinWarp() &&
                          !isAsync(*Each.First.At)]
            .push_back(&Each);
  for (const auto &Milder : llvm::drop_begin(ByClass))
    llvm::append_range(ByClass.front(), Milder);
  return std::move(ByClass.front());
}

void askForProofs(Program &Unit) {
  if (!std::exchange(Unit.WantsProofs, true))
    explorationsOf(Unit) = {{}, {}, explorationsOf(Unit).Asked};
}

FileVerdicts concludeVerdicts(Program &Unit) {
  FileVerdicts Result{{}, explorationsOf(Unit).Asked, notedGaps()};
  if (Result.Asked.empty())
    return Result;
  llvm::MapVector<const FunctionDecl *, KernelVerdicts> Kernels;
  for (const FunctionDecl *Function : Unit.index().functions())
    if (isKernel(*Function)) {
      const FunctionDecl *Written = &writtenForm(*Function);
      Kernels.insert({Written, {Written}}).first->second.HasInstance |=
          !Function->isDependentContext();
    }
  for (const auto &[Function, Reached] : Result.Gaps)
    for (const Question Asked : AllQuestions)
      if (auto *Own = Kernels.find(Function); Own != Kernels.end() &&
                                              Reached != Limit::Promises &&
                                              Reached != Limit::Pointers)
        Own->second.Answers[static_cast<unsigned>(Asked)].add(
            {Verdict::Undecided, {Reached}, {}});
  llvm::SetVector<std::pair<const FunctionDecl *, Limit>> Gaps(
      Result.Gaps.begin(), Result.Gaps.end());
  for (const Question Asked : AllQuestions)
    for (const Trace *Code : tracesFor(
             Result.Asked.count(Asked) ? Asked : Question::Bounds, Unit)) {
      const FunctionDecl *Written = &writtenForm(*functionOf(Code->Function));
      const Exploration &Made = explorationOf(*Code, Unit);
      const KernelAnswer &Answer = Made[Asked];
      // A template without an instance has its gap already. What a device
      // function does is up to its callers.
      if (Result.Asked.count(Asked) &&
          !Gaps.contains({Written, Limit::NoInstance}) &&
          !Gaps.contains({Written, Limit::StandIn}) && !Code->IsTemplate)
        for (const Limit Reached : Answer.Doubts)
          if (Code->Function->is(Symbol::Kernel) ||
              Reached < Limit::FailedAssertion)
            Gaps.insert({Written, Reached});
      if (auto *Own = Kernels.find(Written); Own != Kernels.end()) {
        Own->second.Answers[static_cast<unsigned>(Asked)].add(Answer);
        Own->second.IsRuledOut &= Made.IsRuledOut;
        if (!Own->second.Sample && !Made.IsRuledOut && !Code->IsTemplate)
          Own->second.Sample = Code;
        if (Asked == Question::Barriers)
          llvm::append_range(Own->second.Launches, Made.Launches);
      }
    }
  for (KernelVerdicts &Each : llvm::make_second_range(Kernels))
    if (Each.IsRuledOut && Each.HasInstance &&
        Each.Answers.front().Is != Verdict::Undecided) {
      Each.Answers.fill({Verdict::Undecided, {Limit::NoScenario}, {}});
      Gaps.insert({Each.Kernel, Limit::NoScenario});
    }
  Result.Gaps.assign(Gaps.begin(), Gaps.end());
  llvm::append_range(Result.Kernels, llvm::make_second_range(Kernels));
  return Result;
}

} // namespace cudatidy
