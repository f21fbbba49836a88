#include "simulate/Search.h"

#include "source/Gaps.h"

namespace cudatidy {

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
                     llvm::function_ref<void(Scenario &)> Aim,
                     llvm::function_ref<void(Scenario &, Machine::Setup)> Run) {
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
  Scenario Next(Of, Context, *Assumed, Style, Seed,
                Known == Solved.end() ? Solution() : Known->second, Pool);
  if (!Next.exists()) {
    if (Known == Solved.end()) {
      Solved[&Context] = Next.solveLaunch(/*AlsoInexact=*/false);
      attempt(Context, Style, Seed, Aim, Run);
    }
    return;
  }
  // As in `case 512:` of a switch on the block's size, which a library's
  // function has computed.
  if (!Next.meetsAllConditions() && AskedForAll.insert(&Context).second) {
    if (Solution Better = Next.solveLaunch(/*AlsoInexact=*/true);
        Better.Outcome <= Solution::Impossible)
      Solved[&Context] = std::move(Better);
    attempt(Context, Style, Seed, Aim, Run);
    return;
  }
  Aim(Next);
  if (Next.isUndecided())
    noteGap(*Of.Function, Limit::Solver);
  if (!Done.emplace(&Context, Style, Seed, Next.digest()).second)
    return;
  Machine::Setup Settings = Next.setup();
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
