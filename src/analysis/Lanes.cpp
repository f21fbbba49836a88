#include "analysis/Lanes.h"

#include "source/Results.h"
#include "clang/AST/Decl.h"

#include <bitset>

namespace cudatidy {

bool isWarpOperation(const Event &E) {
  return E.Operation.waits() && E.Operation.Threads != DynamicScope &&
         E.Operation.Threads < BlockScope;
}

static bool readsOtherLanes(const Event &E) {
  return E.Operation.isShuffle() || E.Operation.Kind == Collective::Reduction;
}

static bool hasFullMask(const Event &E) {
  return !E.Operation.HasMask ||
         static_cast<uint32_t>(E.Value->constant().value_or(0)) == UINT32_MAX;
}

namespace {

/// Follows the lanes through one run. An operation waits for the lanes that it
/// names until they exit, so it hangs if they wait somewhere else first.
class LaneWatcher {
public:
  LaneWatcher(const Trace &Of, const llvm::DenseSet<const Event *> &Open,
              Scenario &Next, Machine::Setup Settings, Uniformity &Facts)
      : Open(Open), Next(Next), Facts(Facts), Block(Of, std::move(Settings)) {}

  std::map<const Event *, LaneFault> run() {
    const Machine::Ending How = Block.run(
        [](const Event &E) {
          return E.Operation.waits() ||
                 E.Operation.Kind == Collective::WaitingCreation;
        },
        [&](const Event &E, const ThreadSet &Present) {
          meet(E, Present);
          if (Open.contains(&E) && Found.count(&E) == 0 &&
              !(Block.flagsOfPath(E.Path) & Column::Unknown && isUnsure(E)))
            compare(E, Present);
        });
    if (How == Machine::FailedAssertion)
      return {};
    for (const Wait &Each : Waits)
      if (Each.IfExited && How == Machine::Finished)
        Found.emplace(Each.At, *Each.IfExited);
    for (auto &[E, Fault] : Found)
      Fault.Shown = {Next.launch(), Next.describe(E)};
    return std::move(Found);
  }

private:
  /// Lanes of one warp that an operation is waiting for.
  struct Wait {
    const Event *At;
    unsigned Warp;
    uint32_t Present, Missing;
    LaneFault IfElsewhere;
    std::optional<LaneFault> IfExited;
  };

  /// Whether it is unknown which lanes of a warp arrive, and not just if any
  /// do.
  bool isUnsure(const Event &E) {
    for (const Guard *G = E.Path; G; G = G->Outer)
      if (G->Kind != Guard::Assertion && Block.flagsOf(*G) & Column::Unknown)
        for (const Guard *Test :
             G->Repeats ? ArrayRef(G->Repeats->Stays) : ArrayRef(G))
          if (Test->Condition->mentions(Term::Thread) &&
              Block.values(Test->Condition).has(Column::Unknown) &&
              Facts.of(Test->Condition, WarpScope).Kind != Variation::Same)
            return true;
    return false;
  }

  LaneFault fault(LaneFault::Kinds Kind, const Event &E, unsigned Thread) {
    const Guard *Failed =
        Thread < Block.threads() ? Block.failedGuard(E.Path, Thread) : nullptr;
    return {Kind,
            &E,
            Thread % WarpScope,
            {Failed,
             Failed ? Facts.of(Failed->Condition, WarpScope).Source : nullptr},
            {},
            Next.nameOf(Block.indexOf(std::min(Thread, Block.threads() - 1)))};
  }

  /// Settles the waits for lanes that have now come to an operation.
  void meet(const Event &E, const ThreadSet &Present) {
    IsPartner.reset();
    llvm::erase_if(Waits, [&](const Wait &Each) {
      const uint32_t Here = Present.Warps[Each.Warp];
      if ((Here & Each.Missing) == 0)
        return false;
      // Since Volta, two arms of a branch may meet in the same kind of
      // operation.
      if (E.Operation.Kind == Each.At->Operation.Kind &&
          E.Operation.Threads == Each.At->Operation.Threads &&
          E.Value == Each.At->Value && (Here & Each.Present) == 0) {
        IsPartner.set(Each.Warp);
        return true;
      }
      // The lanes may well go through an operation of their own first.
      if (E.Operation.Threads == DynamicScope ||
          (isWarpOperation(E) && !waitsFor(E, Each, Here)))
        return false;
      if (!(Block.flagsOfPath(E.Path) & Column::Unknown && isUnsure(E)))
        Found.emplace(Each.At, Each.IfElsewhere);
      return true;
    });
  }

  /// Whether the lanes that an earlier operation misses now wait for its
  /// callers.
  bool waitsFor(const Event &E, const Wait &Earlier, uint32_t Here) {
    const unsigned Thread =
        (Earlier.Warp * WarpScope) + llvm::countr_zero(Here & Earlier.Missing);
    return (maskOf(E, Thread).value_or(0) & Earlier.Present) != 0;
  }

  std::optional<uint32_t> maskOf(const Event &E, unsigned Thread) {
    if (!E.Operation.HasMask) {
      const unsigned Size = std::min(E.Operation.Threads, WarpScope);
      return (~0U >> (WarpScope - Size)) << (Thread % WarpScope / Size * Size);
    }
    const Column &Masks = Block.values(E.Value);
    if (Masks.has(Column::Unknown | Column::Vague | Column::Data |
                  Column::Loaded) ||
        (Masks.has(Column::Sized) && !E.Value->mentions(Term::Thread)))
      return std::nullopt;
    return Masks[Thread];
  }

  /// A lane whose value some caller needs, and that is not among Giving.
  std::optional<unsigned> absentSource(const Event &E, unsigned Warp,
                                       uint32_t Present, uint32_t Giving) {
    if (!E.Operation.isShuffle()) {
      const uint32_t Absent =
          maskOf(E, (Warp * WarpScope) + llvm::countr_zero(Present))
              .value_or(0) &
          ~Giving;
      return readsOtherLanes(E) && Absent
                 ? std::optional<unsigned>(llvm::countr_zero(Absent))
                 : std::nullopt;
    }
    const Column &Operand = Block.values(E.Stored);
    if (Operand.Flags != 0 || !llvm::has_single_bit<uint64_t>(E.Width) ||
        E.Width > int{WarpScope})
      return std::nullopt;
    const int Callers = llvm::popcount(Present);
    for (uint32_t Left = Present; Left != 0; Left &= Left - 1) {
      const unsigned Lane = llvm::countr_zero(Left);
      const int64_t By = Operand[(Warp * WarpScope) + Lane];
      const unsigned Source = sourceLane(E.Operation.Kind, Lane, By, E.Width);
      // In a reduction by `__shfl_down_sync(mask, x, 8)` among 16 lanes, lanes
      // 8 to 15 read absent ones, but nobody uses their results.
      const bool IsSpare = E.Operation.Kind == Collective::ShuffleDown &&
                           llvm::has_single_bit<unsigned>(Callers) &&
                           By < Callers;
      if (!(Giving >> Source & 1) && !IsSpare)
        return isResultTested(E) ? std::nullopt : std::optional(Source);
    }
    return std::nullopt;
  }

  void compareWarp(const Event &E, unsigned Warp, uint32_t Present) {
    const unsigned First = Warp * WarpScope;
    const uint32_t Existing = Block.everyThread().Warps[Warp];
    uint32_t Named = 0;
    for (uint32_t Left = Present; Left != 0; Left &= Left - 1) {
      const unsigned Lane = llvm::countr_zero(Left);
      const std::optional<uint32_t> Mask = maskOf(E, First + Lane);
      if (!Mask)
        return;
      // In a template, a mask such as 0xFFFF may be meant for a block of 16
      // threads. So it is no fault if the block's size is only assumed.
      if (!(*Mask >> Lane & 1)) {
        if (Next.hasOwnBlock() || !llvm::isMask_32(*Mask) ||
            !functionOf(E.In->Function)->isTemplateInstantiation())
          Found.emplace(&E, fault(LaneFault::CallerNotInMask, E, First + Lane));
        return;
      }
      Named |= *Mask;
    }
    const uint32_t Missing = Named & Existing & ~Present;
    std::optional<LaneFault> IfExited;
    if (const auto Source = absentSource(
            E, Warp, Present, Present | (Next.hasOwnBlock() ? 0 : ~Existing)))
      IfExited = fault(LaneFault::SourceLaneAbsent, E, First + *Source);
    if (Missing == 0) {
      if (IfExited)
        Found.emplace(&E, *IfExited);
      return;
    }
    const LaneFault Absent = fault(LaneFault::NamedLaneAbsent, E,
                                   First + llvm::countr_zero(Missing));
    if (!Absent.Cause.At ||
        !Facts.of(Absent.Cause.At->Condition, WarpScope).differs())
      return;
    // Matrix instructions work on whole tiles, so the sizes that their callers
    // allow are multiples of a tile, not the ragged ones of a scenario.
    if (E.Operation.NeedsAll &&
        Absent.Cause.At->Condition->mentions(Term::Inputs | Term::Memory) &&
        Block.flagsOfPath(E.Path) & (Column::Sized | Column::Loaded))
      return;
    if (E.Operation.NeedsAll)
      Found.emplace(&E, Absent);
    else if (llvm::none_of(Waits, [&](const Wait &Old) {
               return Old.At == &E && Old.Warp == Warp;
             }))
      Waits.push_back({&E, Warp, Present, Missing, Absent, IfExited});
  }

  void compare(const Event &E, const ThreadSet &Present) {
    const unsigned Warps = std::max(E.Operation.Threads / WarpScope, 1U);
    for (unsigned Warp = 0; Warp * WarpScope < Block.threads(); ++Warp) {
      const auto Tile =
          ArrayRef(Present.Warps).slice(size_t{Warp} / Warps * Warps, Warps);
      if (Present.Warps[Warp] != 0 && !IsPartner[Warp])
        compareWarp(E, Warp, Present.Warps[Warp]);
      // A tile of several warps counts them, exited or not.
      else if (Present.Warps[Warp] == 0 &&
               llvm::any_of(Tile, [](uint32_t Lanes) { return Lanes != 0; }))
        Found.emplace(&E,
                      fault(LaneFault::NamedLaneAbsent, E, Warp * WarpScope));
    }
  }

  const llvm::DenseSet<const Event *> &Open;
  Scenario &Next;
  Uniformity &Facts;
  Machine Block;
  std::vector<Wait> Waits;
  std::bitset<32> IsPartner;
  std::map<const Event *, LaneFault> Found;
};

} // namespace

std::vector<LaneFault> findLaneFaults(const Trace &Of, Program &Unit) {
  Uniformity &Facts = Unit.uniformity(Of);
  std::optional<bool> Short;
  const auto HasShortWarp = [&] {
    if (!Short && Of.Shape.isKnown())
      Short = Of.Shape.Limit % WarpScope != 0;
    if (!Short)
      Short = llvm::any_of(contextsOf(Of, Unit), [](const LaunchContext &Each) {
        int64_t Threads = 1;
        for (const Term *Size : Each.Block)
          Threads *= Size->constant().value_or(0) % WarpScope;
        return Threads % WarpScope != 0;
      });
    return *Short;
  };
  std::vector<Suspect> Suspects;
  llvm::DenseSet<const Event *> Open;
  for (const Event &E : llvm::make_filter_range(Of.Events, isWarpOperation)) {
    SmallVector<Split, 2> Splits = splitsBefore(E, E.Operation.Threads, Facts);
    if (hasFullMask(E)
            ? !Splits.empty() || (readsOtherLanes(E) && HasShortWarp())
            : !E.Value->mentions(Term::Unknowns | Term::Memory)) {
      Suspects.push_back({&E, E.Operation.Threads, std::move(Splits)});
      Open.insert(&E);
    }
  }
  std::map<const Event *, LaneFault> Found;
  if (Suspects.empty())
    return {};
  Search Scenarios(Of, Unit);
  searchSplits(
      Scenarios, Suspects, [&](const Event &E) { return Open.contains(&E); },
      [&](Scenario &Next, Machine::Setup Settings) {
        Found.merge(
            LaneWatcher(Of, Open, Next, std::move(Settings), Facts).run());
        for (const auto &[E, Fault] : Found)
          Open.erase(E);
      });
  std::vector<LaneFault> Result;
  llvm::append_range(Result, llvm::make_second_range(Found));
  return Result;
}

} // namespace cudatidy
