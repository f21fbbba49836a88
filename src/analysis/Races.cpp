// Chooses the scenarios in which races are looked for.
#include "analysis/Races.h"

#include "analysis/Intervals.h"
#include "analysis/RaceDetector.h"

namespace cudatidy {

/// Whether an access depends on what a loop has counted, which a run shows only
/// if it gets to the loop's end.
static bool followsLoop(const Event &Access) {
  bool Result = false;
  const auto Scan = [&](const Term *Root) {
    forEachTerm(Root, [&](const Term *T) {
      Result |= T->is(Op::AfterLoop);
      return !Result && (T->isOperator() || T->isDerived());
    });
  };
  Scan(Access.Value);
  for (const Guard *G = Access.Path; G; G = G->Outer)
    Scan(G->Condition);
  return Result;
}

static void searchRaces(const Trace &Of, const std::vector<bool> &IsSuspect,
                        Search &Scenarios, const LaunchContext &Context,
                        Uniformity &Facts, std::vector<Conflict> &Found) {
  constexpr unsigned MaxAims = 4, MaxQuestions = 3;
  std::vector<bool> IsUnreached = IsSuspect;
  const auto Attempt = [&](Sizes Style, const std::vector<bool> &IsWatched,
                           llvm::function_ref<void(Scenario &)> Aim) {
    Scenarios.attempt(
        Context, Style, 0, Aim, [&](Scenario &Next, Machine::Setup Settings) {
          for (Conflict &New : detectRaces(Of, Next, std::move(Settings), Facts,
                                           IsWatched, IsUnreached))
            if (llvm::none_of(Found, [&](const Conflict &Old) {
                  return Old.Second == New.Second ||
                         llvm::is_contained(Old.Others, New.Second);
                }))
              Found.push_back(std::move(New));
        });
  };
  const auto NextUnreached = [&](size_t From) -> size_t {
    return std::find(IsUnreached.begin() + static_cast<ptrdiff_t>(std::min(
                                               From, IsUnreached.size())),
                     IsUnreached.end(), true) -
           IsUnreached.begin();
  };
  // Each scenario is for the first of the accesses that none has reached.
  const size_t End = Of.Events.size();
  for (size_t Aims = 0, First = NextUnreached(0);
       Aims == 0 || (Aims < MaxAims && First < End);
       ++Aims, First = NextUnreached(First + 1))
    Attempt(Sizes::Round, IsSuspect, [&](Scenario &Next) {
      for (size_t I = First; I < End; I = NextUnreached(I + 1))
        Next.tryToReach(Of.Events[I].Path);
    });
  llvm::SmallPtrSet<const Guard *, MaxQuestions> Asked;
  for (size_t I = NextUnreached(0); I < End && Asked.size() < MaxQuestions;
       I = NextUnreached(I + 1))
    if (Asked.insert(Of.Events[I].Path).second)
      Attempt(Sizes::Round, IsSuspect,
              [&](Scenario &Next) { Next.solveToReach(Of.Events[I].Path); });
  // Small sizes would make regions such as `cells` and `cells + n` overlap.
  std::vector<bool> IsPlain = IsSuspect;
  bool NeedsLoopEnd = false;
  for (const auto [I, E] : llvm::enumerate(Of.Events)) {
    IsPlain[I] = IsPlain[I] && !E.Value->mentions(Term::Inputs);
    NeedsLoopEnd = NeedsLoopEnd || (IsPlain[I] && followsLoop(E));
  }
  if (NeedsLoopEnd)
    Attempt(Sizes::Small, IsPlain, [](Scenario &) {});
}

std::vector<Conflict> findSharedRaces(const Trace &Of, Program &Unit) {
  constexpr unsigned MaxContexts = 3;
  const std::vector<bool> IsSuspect = findRaceSuspects(Of);
  std::vector<Conflict> Found;
  if (!llvm::is_contained(IsSuspect, true) &&
      llvm::none_of(Of.Events,
                    [](const Event &E) { return E.Operation.UsesStorage; }))
    return Found;
  Search Scenarios(Of, Unit);
  for (const LaunchContext &Context :
       Scenarios.contexts().take_front(MaxContexts))
    searchRaces(Of, IsSuspect, Scenarios, Context, Unit.uniformity(Of), Found);
  Scenarios.finish();
  return Found;
}

} // namespace cudatidy
