#include "simulate/Search.h"

#include "source/Gaps.h"

namespace cudatidy {

void Search::attempt(const LaunchContext &Context, Sizes Style, unsigned Seed,
                     llvm::function_ref<void(Scenario &)> Aim,
                     llvm::function_ref<void(Scenario &, Machine::Setup)> Run) {
  constexpr unsigned MaxRuns = 64, MaxAttempts = 512;
  if (Done.size() == MaxRuns || ++Attempts > MaxAttempts) {
    noteGap(*Of.Function, Limit::Simulation);
    return;
  }
  Scenario Next(Of, Context, Assumed, Style, Pool);
  if (!Next.exists())
    return;
  Aim(Next);
  if (!Done.emplace(&Context, Style, Seed, Next.digest()).second)
    return;
  Machine::Setup Settings = Next.setup();
  Settings.Seed = Seed;
  Run(Next, std::move(Settings));
}

void Search::finish() const {
  if (Attempts != 0 && Done.empty())
    noteGap(*Of.Function, Limit::NoScenario);
}

} // namespace cudatidy
