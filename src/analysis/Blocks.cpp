#include "analysis/Blocks.h"

#include <set>

namespace cudatidy {
namespace {

struct Arrivals {
  unsigned Count = 0;
  bool IsExact = true;
};

} // namespace

/// Runs the block whose registers from First on have the values At.
static std::optional<Arrivals> arrivalsOf(const Trace &Of, const Event &Barrier,
                                          Machine::Setup Settings,
                                          Register First, const Triple &At) {
  Arrivals Seen;
  Settings.Input = [&, Given = Settings.Input](const Term &T) {
    const std::optional<unsigned> Axis = T.axisFrom(First);
    return Axis ? Machine::Number{At[*Axis], false} : Given(T);
  };
  Settings.OnSkip = [&](const Loop &) { Seen.IsExact = false; };
  Machine Block(Of, std::move(Settings));
  const Machine::Ending How =
      Block.run([&](const Event &E) { return &E == &Barrier; },
                [&](const Event &, const ThreadSet &) {
                  ++Seen.Count;
                  Seen.IsExact &=
                      !(Block.flagsOfPath(Barrier.Path) & Column::Unknown);
                });
  return How == Machine::Finished ? std::optional(Seen) : std::nullopt;
}

std::optional<std::string> findAbsentBlock(const Trace &Of,
                                           const Event &Barrier,
                                           const Guard &Cause, Scenario &Next,
                                           const Machine::Setup &Settings) {
  const bool IsCluster = Barrier.Operation.Threads == ClusterScope;
  const Triple Grid = Next.grid();
  // Nothing shows the size of a cluster, which is taken to have two blocks.
  const std::set<Triple> Blocks =
      IsCluster ? std::set<Triple>{{}, {1, 0, 0}}
                : std::set<Triple>{{},
                                   {Grid[0] > 1, 0, 0},
                                   Next.blockIndex(),
                                   {Grid[0] - 1, Grid[1] - 1, Grid[2] - 1}};
  const auto Name = [&](const Triple &At) {
    return blockName(At) + (IsCluster ? " of a cluster" : "");
  };
  std::optional<std::pair<unsigned, Triple>> Fewest;
  unsigned Most = 0;
  for (const Triple &At : Blocks) {
    const std::optional<Arrivals> Seen =
        arrivalsOf(Of, Barrier, Settings,
                   IsCluster ? Register::ClusterRank : Register::BlockX, At);
    if (!Seen)
      return std::nullopt;
    // In `if (flags[blockIdx.x])`, the data can keep any one block away.
    if (Most > 0 && !Seen->IsExact && Cause.Condition->mentions(Term::Memory))
      return Name(At);
    Most = std::max(Most, Seen->Count);
    if ((Seen->IsExact || Seen->Count == 0) &&
        (!Fewest || Seen->Count < Fewest->first))
      Fewest = {Seen->Count, At};
  }
  return Fewest && Fewest->first < Most ? std::optional(Name(Fewest->second))
                                        : std::nullopt;
}

} // namespace cudatidy
