#include "simulate/Search.h"

#include "source/Gaps.h"

namespace cudatidy {

/// Such as `max(4, unknown) == 3`.
static bool isImpossible(const Term *Case, Program &Unit) {
  struct Answers : llvm::DenseMap<const Term *, bool> {};
  std::optional<Answers> &Known = Unit.kept<Answers>();
  const auto [Entry, IsNew] =
      (Known ? *Known : Known.emplace()).try_emplace(Case);
  if (IsNew)
    Entry->second = solve(Case, [](const Term *) { return 1; }).Outcome ==
                    Solution::Impossible;
  return Entry->second;
}

/// Whether the code alone shows enough of how it is run. If not, that is noted.
bool Search::canAssumeLaunch() {
  if (!IsAssumable) {
    const FunctionDecl &Function = *functionOf(Of.Function);
    const bool IsDropped = Unit.isCalledOnlyInDroppedCode(Function);
    IsAssumable = !IsDropped && Assumed->ShowsWarps;
    if (!*IsAssumable)
      noteGap(Function, IsDropped ? Limit::DroppedCalls : Limit::NoShape);
  }
  return *IsAssumable;
}

void Search::attempt(const LaunchContext &Context, Sizes Style, unsigned Seed,
                     llvm::function_ref<void(Staging &)> Aim,
                     llvm::function_ref<void(Staging &, Lockstep::Setup)> Run) {
  constexpr unsigned MaxRuns = 64, MaxAttempts = 512;
  if (Done.size() == MaxRuns || ++Attempts > MaxAttempts) {
    noteGap(*Of.Function, Limit::Simulation);
    return;
  }
  const auto Known = Solved.find(&Context);
  if (Known != Solved.end() && Known->second.Outcome != Solution::Found)
    return;
  if (!Assumed)
    Assumed = assumeLaunch(Of);
  if (!Context.Started && !canAssumeLaunch())
    return;
  Staging Next(Of, Context, *Assumed, Style, Seed,
               Known == Solved.end() ? Solution() : Known->second, Pool);
  if (!Next.exists()) {
    if (Known == Solved.end()) {
      Solved[&Context] = Next.solveLaunch();
      attempt(Context, Style, Seed, Aim, Run);
    }
    return;
  }
  if (const Term *Case = Next.missedCase();
      Case && AskedForCase.insert(&Context).second) {
    // The block must have the size that the case is for. Of other cases, it
    // only matters whether the host can take them at all.
    const bool IsOfBlock = llvm::is_contained(Context.Block, Case->A);
    if (Solution Answer = IsOfBlock ? Next.solveLaunch(Case) : Solution();
        Answer.Outcome <= Solution::Impossible)
      Solved[&Context] = std::move(Answer);
    else if (isImpossible(Case, Unit))
      Solved[&Context] = {Solution::Impossible};
    if (Solved.count(&Context) != 0)
      return attempt(Context, Style, Seed, Aim, Run);
  }
  Aim(Next);
  if (Next.isUndecided())
    noteGap(*Of.Function, Limit::Solver);
  if (!Done.emplace(&Context, Style, Seed, Next.digest()).second)
    return;
  Lockstep::Setup Settings = Next.setup();
  Settings.Seed = Seed;
  Run(Next, std::move(Settings));
}

void Search::finish() const {
  if (Done.empty() && llvm::any_of(Solved, [](const auto &Each) {
        return Each.second.Outcome != Solution::Impossible;
      }))
    noteGap(*Of.Function, Limit::NoScenario);
}

} // namespace cudatidy
