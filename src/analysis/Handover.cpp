#include "analysis/Races.h"

#include "values/Origin.h"

namespace cudatidy {

std::optional<Conflict> findHandover(const Trace &Of, const Term *Pointer,
                                     Program &Unit) {
  const auto IsBarrier = [](const Event &E) {
    return E.Kind == Event::Sync && E.Operation.Kind == Collective::Barrier;
  };
  const auto Has = [&](Event::Kinds Kind) {
    return llvm::any_of(Of.Events, [&](const Event &E) {
      return E.Kind == Kind && baseOf(E.Value) == Pointer;
    });
  };
  if (!Has(Event::Write) || !Has(Event::Read) ||
      llvm::none_of(Of.Events, IsBarrier))
    return std::nullopt;
  std::optional<Conflict> Result;
  // The compiler never reuses the value of a volatile read.
  const auto IsWanted = [&](const Event &E) {
    return IsBarrier(E) || (E.Kind <= Event::Write && !E.IsVolatile &&
                            baseOf(E.Value) == Pointer);
  };
  const auto Run = [&](Scenario &Next, Machine::Setup Settings) {
    struct Written {
      const Event *By;
      unsigned Thread, Phase;
      bool IsSure;
    };
    llvm::DenseMap<int64_t, Written> Memory;
    unsigned Phase = 0;
    Machine Block(Of, std::move(Settings));
    const auto Visit = [&](const Event &E, const ThreadSet &Present) {
      Phase += IsBarrier(E);
      if (IsBarrier(E) || Result ||
          Block.values(E.Value).Flags & ~(Column::Sized | Column::Loaded))
        return;
      const Column &Addresses = Block.values(E.Value);
      const bool IsSure =
          !(Block.flagsOfPath(E.Path) & (Column::Unknown | Column::Data));
      Present.forEach([&](unsigned Thread) {
        const int64_t Key = Addresses[Thread] % (int64_t{1} << 60);
        if (E.Kind == Event::Write)
          Memory[Key] = {&E, Thread, Phase, IsSure};
        else if (const auto Old = Memory.find(Key);
                 !Result && Old != Memory.end() &&
                 Old->second.Thread != Thread && Old->second.Phase < Phase &&
                 (IsSure || Old->second.IsSure))
          Result = {Old->second.By,
                    &E,
                    Block.indexOf(Old->second.Thread),
                    Block.indexOf(Thread),
                    {Next.launch(), Next.describe({&E, Old->second.By})}};
      });
    };
    if (Block.run(IsWanted, Visit) == Machine::FailedAssertion)
      Result.reset();
  };
  const auto Aim = [&](Scenario &Next) {
    for (const Event &E : llvm::make_filter_range(Of.Events, IsWanted))
      Next.tryToReach(E.Path);
  };
  Search Scenarios(Of, Unit);
  for (const LaunchContext &Context : Scenarios.contexts())
    if (!Result)
      Scenarios.attempt(Context, Sizes::Round, 0, Aim, Run);
  return Result;
}

} // namespace cudatidy
