#include "analysis/Divergence.h"

#include "analysis/Blocks.h"

namespace cudatidy {

/// The guards on a path, outermost first, with those of each loop's later
/// iterations in place of its Iteration guard.
static SmallVector<const Guard *, 16> guardsOf(const Guard *Path) {
  SmallVector<const Guard *, 16> Result;
  for (; Path; Path = Path->Outer) {
    if (Path->Repeats)
      Result.append(Path->Repeats->Stays.rbegin(), Path->Repeats->Stays.rend());
    else
      Result.push_back(Path);
  }
  std::reverse(Result.begin(), Result.end());
  llvm::erase_if(Result,
                 [](const Guard *G) { return G->Kind == Guard::Assertion; });
  return Result;
}

SmallVector<Split, 2> splitsBefore(const Event &Reached, Scope Threads,
                                   Uniformity &Facts) {
  SmallVector<Split, 2> Result;
  for (const Guard *G : guardsOf(Reached.Path)) {
    const Variation Condition = Facts.of(G->Condition, Threads);
    if (Condition.differs())
      Result.push_back({G, Condition.Source});
    else if (G->Outer && G->Kind == Guard::Branch &&
             Facts.range(G->Condition).High == 0)
      return {};
  }
  return Result;
}

bool isReachedByAll(const Guard *Path, Scope Threads, Uniformity &Facts) {
  return llvm::all_of(guardsOf(Path), [&](const Guard *G) {
    return G->Kind == Guard::Exit ||
           Facts.of(G->Condition, Threads).isUniform();
  });
}

/// Steers a scenario to where the first thread of a scope passes a guard and
/// the last one fails it, or the other way round.
static bool aimAt(const Suspect &Each, const Guard &Cause, bool FirstPasses,
                  Scenario &Next) {
  const Triple &Block = Next.block();
  const unsigned Rank =
      std::min(Each.Threads, Block[0] * Block[1] * Block[2]) - 1;
  const Triple First = {}, Last = positionIn(Block, Rank);
  const bool IsSplit = Next.tryToSplit(
      Cause.Condition, FirstPasses ? First : Last, FirstPasses ? Last : First);
  return Next.tryToReach(Each.At->Path) && IsSplit;
}

static bool testsResultOfLoop(const Split &Cause) {
  return anyOperand(Cause.At->Condition,
                    [](const Term *T) { return T->is(Op::AfterLoop); });
}

void searchSplits(Search &Scenarios, ArrayRef<Suspect> Suspects,
                  llvm::function_ref<bool(const Event &)> IsOpen,
                  llvm::function_ref<void(Scenario &, Machine::Setup)> Run) {
  const auto Decide = [&](Scenario &Next, Machine::Setup Settings) {
    Settings.DecidesVague = true;
    Settings.Iterations = 40;
    Run(Next, std::move(Settings));
  };
  for (const LaunchContext &Context : Scenarios.contexts()) {
    llvm::DenseSet<std::pair<const Guard *, Scope>> Aimed;
    // The guards that the solver has nothing to add about.
    llvm::DenseSet<const Guard *> Settled;
    for (const Suspect &Each : Suspects) {
      if (!Aimed.insert({Each.At->Path, Each.Threads}).second)
        continue;
      const auto Attempt = [&](unsigned Seed,
                               llvm::function_ref<void(Scenario &)> Aim) {
        if (IsOpen(*Each.At))
          Scenarios.attempt(Context, Sizes::Ragged, Seed, Aim, Decide);
      };
      const auto Reach = [&](Scenario &Next) {
        Next.tryToReach(Each.At->Path);
      };
      for (const Split &Cause : Each.Splits)
        for (const bool FirstPasses : {true, false})
          Attempt(0, [&](Scenario &Next) {
            if (aimAt(Each, *Cause.At, FirstPasses, Next))
              Settled.insert(Cause.At);
          });
      Attempt(0, Reach);
      Attempt(0, [&](Scenario &Next) {
        Next.tryLastBlock();
        Reach(Next);
      });
      if (llvm::any_of(Each.Splits, [](const Split &Cause) {
            return Cause.At->Condition->mentions(Term::Memory);
          }))
        Attempt(1, Reach);
      if (IsOpen(*Each.At) && (Each.Threads > BlockScope ||
                               llvm::any_of(Each.Splits, testsResultOfLoop)))
        Scenarios.attempt(Context, Sizes::Small, 0, Reach, Decide);
      for (const Split &Cause : Each.Splits)
        if (Each.Threads == GridScope)
          Attempt(0, [&](Scenario &Next) {
            Next.solveToSplitGrid(Cause.At->Condition);
          });
      for (const Split &Cause : Each.Splits)
        if (Settled.insert(Cause.At).second)
          Attempt(0, [&](Scenario &Next) {
            Next.solveToSplit(Each.At->Path, Cause.At->Condition, Each.Threads);
          });
    }
  }
  Scenarios.finish();
}

namespace {

/// Watches one machine for the suspects that are still open.
class AbsenceFinder {
public:
  AbsenceFinder(const Trace &Of, Uniformity &Facts,
                llvm::function_ref<bool(const Event &, const Split &)> Counts)
      : Of(Of), Facts(Facts), Counts(Counts) {}

  void run(Scenario &Next, Machine::Setup Settings) {
    Machine Block(Of, std::move(Settings));
    std::map<const Event *, Divergence> New;
    const Machine::Ending How =
        Block.run([&](const Event &E) { return Open.contains(&E); },
                  [&](const Event &E, const ThreadSet &Present) {
                    if (New.count(&E) == 0)
                      if (std::optional<Divergence> Seen =
                              findAbsent(E, Present, Block, Next))
                        New.emplace(&E, std::move(*Seen));
                  });
    if (How == Machine::FailedAssertion)
      return;
    for (const auto &[E, Seen] : New)
      Open.erase(E);
    Found.merge(New);
  }

  /// For a barrier of a grid or a cluster.
  void compareBlocks(const Suspect &Each, Scenario &Next,
                     const Machine::Setup &Settings) {
    const auto *Cause = llvm::find_if(Each.Splits, [&](const Split &Guarded) {
      return !Facts.of(Guarded.At->Condition, BlockScope).differs();
    });
    Cause = Cause == Each.Splits.end() ? Each.Splits.begin() : Cause;
    if (const std::optional<std::string> Absent =
            findAbsentBlock(Of, *Each.At, *Cause->At, Next, Settings)) {
      Open.erase(Each.At);
      Found.emplace(Each.At, Divergence{Each.At,
                                        *Cause,
                                        {Next.launch(), Next.describe(Each.At)},
                                        *Absent});
    }
  }

  llvm::DenseMap<const Event *, Scope> Open;
  std::map<const Event *, Divergence> Found;

private:
  std::optional<Divergence> findAbsent(const Event &E, const ThreadSet &Present,
                                       Machine &Block, Scenario &Next) {
    const Scope Threads = Open.lookup(&E);
    llvm::SmallDenseSet<unsigned, 8> Tiles;
    if (Present == Block.everyThread())
      return std::nullopt;
    Present.forEach([&](unsigned Thread) { Tiles.insert(Thread / Threads); });
    for (unsigned Thread = 0; Thread < Block.threads(); ++Thread) {
      const Guard *Failed =
          Present.contains(Thread) || !Tiles.contains(Thread / Threads)
              ? nullptr
              : Block.failedGuard(E.Path, Thread);
      if (!Failed)
        continue;
      const Variation Condition = Facts.of(Failed->Condition, Threads);
      if (const Split Cause{Failed, Condition.Source};
          Condition.differs() && Counts(E, Cause))
        return Divergence{&E,
                          Cause,
                          {Next.launch(), Next.describe(&E)},
                          Next.nameOf(Block.indexOf(Thread))};
    }
    return std::nullopt;
  }

  const Trace &Of;
  Uniformity &Facts;
  llvm::function_ref<bool(const Event &, const Split &)> Counts;
};

} // namespace

std::vector<Divergence>
findDivergence(const Trace &Of, Program &Unit,
               llvm::function_ref<Scope(const Event &)> ScopeOf,
               llvm::function_ref<bool(const Event &, const Split &)> Counts) {
  Uniformity &Facts = Unit.uniformity(Of);
  AbsenceFinder Finder(Of, Facts, Counts);
  std::vector<Suspect> Suspects;
  for (const Event &E : Of.Events) {
    const Scope Threads = ScopeOf(E);
    if (Threads == DynamicScope)
      continue;
    SmallVector<Split, 2> Splits = splitsBefore(E, Threads, Facts);
    llvm::erase_if(Splits,
                   [&](const Split &Cause) { return !Counts(E, Cause); });
    if (Splits.empty())
      continue;
    Finder.Open[&E] = Threads;
    Suspects.push_back({&E, Threads, std::move(Splits)});
  }
  if (!Suspects.empty()) {
    Search Scenarios(Of, Unit);
    searchSplits(
        Scenarios, Suspects,
        [&](const Event &E) { return Finder.Open.contains(&E); },
        [&](Scenario &Next, const Machine::Setup &Settings) {
          Finder.run(Next, Settings);
          for (const Suspect &Each : Suspects)
            if (Each.Threads > BlockScope && Finder.Open.contains(Each.At))
              Finder.compareBlocks(Each, Next, Settings);
        });
  }
  std::vector<Divergence> Result;
  llvm::append_range(Result, llvm::make_second_range(Finder.Found));
  return Result;
}

} // namespace cudatidy
