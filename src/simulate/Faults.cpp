// What the scheduler finds, and which step is missing.
#include "simulate/Stage.h"

namespace cudatidy {

/// Bulk copies and wgmma see memory through the asynchronous proxy.
static bool usesProxy(const Action &Some) {
  return Some.Kind == Action::Copy && Some.Queue != Step::Plain &&
         (Some.Queue || Some.By->Takes->CountsBytes);
}

void Stage::report(const Breach &Found) {
  // One missing step leaves the same events unordered in many ways.
  if (llvm::none_of(Out.Breaches, [&](const Breach &Old) {
        return llvm::is_contained({Old.First, Old.Second}, Found.First) ||
               (Found.Second &&
                llvm::is_contained({Old.First, Old.Second}, Found.Second));
      }))
    Out.Breaches.push_back(Found);
}

void Stage::stop(const Actor &Who, Miscount Found) {
  if (!Out.Stopped && !Who.Known.isAfter(Doubt))
    Out.Stopped = std::move(Found);
}

/// Says why an actor is not ordered after the end of a copy.
void Stage::explain(Breach &Found, const Actor &Who, const LedgerEntry &Old) {
  const Action &Copy = *Old.By;
  Found.Missing = Breach::Wait;
  if (!Copy.Queue) {
    const Mbarrier &Own = Mbarriers.find(Copy.Object)->second;
    Found.Waited = Who.Barriers.lookup(Copy.Object).IdleWait;
    if (Found.Waited)
      Found.Missing = Breach::RightParity;
    else if (Own.IsAwaited && !Who.Barriers.contains(Copy.Object) &&
             llvm::none_of(Who.Own->Actions, [&](const Action &Each) {
               return Each.Kind == Action::Wait && Each.Object == Copy.Object &&
                      Who.countIn(Each);
             }))
      Found.Missing = Breach::BarrierAfterWait;
    return;
  }
  const Actor &Issuer = *llvm::find_if(Actors, [&](const Actor &Each) {
    return Each.Id.isInWarpOf(Old.Who) &&
           Each.Lanes >> (Old.Who.Thread % WarpScope) & 1;
  });
  // The issuer's next actions count too, up to where it meets others again.
  unsigned Commits = 0;
  const ArrayRef<Action> Later =
      ArrayRef(Issuer.Own->Actions).drop_front(Old.Done.Time);
  for (const Action &Each : Later) {
    const bool IsPlayed = &Each < Issuer.Own->Actions.data() + Issuer.Cursor +
                                      Issuer.Round.has_value();
    if (!Issuer.countIn(Each))
      continue;
    if (!IsPlayed && (&Issuer == &Who || Each.isAtBarrier()))
      break;
    if (Each.Queue != Copy.Queue)
      continue;
    Commits += Each.Kind == Action::Commit;
    if (Each.Kind == Action::Drain &&
        Found.Missing != Breach::BarrierAfterWait) {
      Found.Waited = Each.By;
      const bool Covers = IsPlayed ? Issuer.Known.isAfter(Old.Done)
                                   : int64_t{Commits} > Each.Count;
      Found.Missing = Commits == 0 ? Breach::Commit
                      : Covers     ? Breach::BarrierAfterWait
                                   : Breach::DeeperWait;
    }
  }
}

void Stage::compare(Actor &Who, const LedgerEntry &Old,
                    const LedgerEntry &New) {
  const bool IsPlain = Old.By->Kind == Action::Access;
  Breach Found{Breach::Barrier, Old.By->By, New.By->By, Old.Who,
               New.Who,         Old.Use,    New.Use};
  if (Who.Known.isAfter(Old.Done) || (IsPlain && Old.Who.isInWarpOf(New.Who))) {
    Found.Missing = Breach::ProxyFence;
    if (IsPlain && Old.Use != ByteSpan::Reads && New.Use == ByteSpan::Reads &&
        usesProxy(*New.By) &&
        !Who.Known.isAfter({Old.Done.Line + FencedLine, Old.Done.Time}))
      report(Found);
    return;
  }
  // Threads may store one value, or copy one element, side by side.
  const bool IsPadding =
      Old.By->Queue == Step::Plain && New.By->Queue == Step::Plain;
  const bool IsSameStore = IsPlain && New.By->Kind == Action::Access &&
                           Found.First->Stored == Found.Second->Stored;
  if (Old.Use == New.Use &&
      (IsPadding || IsSameStore ||
       (Found.First == Found.Second && !usesProxy(*New.By)) ||
       Old.By == New.By))
    return;
  if (llvm::any_of(Out.Breaches, [&](const Breach &Each) {
        return Each.First == Found.First;
      }))
    return;
  if (!IsPlain)
    explain(Found, Who, Old);
  report(Found);
}

void Stage::noteRemote(const Actor &Who, uint32_t Address, Moment Done) {
  if (blockAt(Address) != Who.Id.Block)
    Remote.insert_or_assign(
        {blockAt(Address), Done.Line},
        LedgerEntry{&Who.next(), Done, Who.Id, ByteSpan::Writes});
}

void Stage::touch(Actor &Who, Moment Done) {
  // Lanes that the others have left behind would touch out of order.
  if (Who.Known.isAfter(Doubt) || Who.now() < ReleasedUpTo[Who.Warp])
    return;
  for (const ByteSpan &Each : Who.Own->spansOf(Who.next())) {
    const uint32_t Lanes = Each.Lanes & Who.Lanes;
    if (!Lanes)
      continue;
    const ThreadId Thread = {
        Who.Id.Block,
        static_cast<uint16_t>((Who.Id.Thread / WarpScope * WarpScope) +
                              llvm::countr_zero(Lanes))};
    const LedgerEntry New{&Who.next(), Done, Thread, Each.Use};
    Memory.add(Each, New,
               [&](const LedgerEntry &Old) { compare(Who, Old, New); });
    noteRemote(Who, Each.Address, Done);
  }
}

/// A block's memory goes when its last thread does.
void Stage::checkExits() {
  for (const auto &[Key, Last] : Remote)
    if (llvm::all_of(
            Actors, [&, Block = Key.first, Done = Last.Done](const Actor &Who) {
              return Who.Id.Block != Block ||
                     (Who.isDone() && !Who.Known.isAfter(Done));
            }))
      report({Breach::ClusterBarrier,
              Last.By->By,
              nullptr,
              Last.Who,
              {static_cast<uint16_t>(Key.first), 0}});
}

/// Empty at a __syncthreads(), whose missing threads are left to
/// cuda-divergent-barrier.
std::optional<Miscount> Stage::causeOfWait(const Actor &Who) {
  const Action &Next = Who.next();
  Miscount Found{Miscount::TooFewArrivals, Next.By, Next.Count, 0};
  if (Next.Kind == Action::Wait) {
    const Mbarrier &Own = Mbarriers.find(Next.Object)->second;
    if (Own.Now.Time == 0)
      return std::nullopt;
    Found = {Miscount::TooFewArrivals, Next.By, Own.Count,
             Own.Count - Own.Pending, Own.Init->By};
    if (Own.Pending == 0)
      return Miscount{Miscount::WrongBytes, Next.By, Own.Expected,
                      Own.IsInexact && Own.HasCopy ? -1 : Own.Copied,
                      Own.Expecter ? Own.Expecter->By : nullptr};
  } else if (Next.Kind == Action::NamedSync && Next.Count != Action::NoCount) {
    Found.Got = gatheringOf(Who).Got;
  } else {
    return std::nullopt;
  }
  const auto Arrives = [&](const Actor &Other, const Action &Each) {
    return Each.Object == Next.Object && Other.countIn(Each) &&
           (Next.Kind == Action::Wait ? Each.Kind == Action::Arrive
                                      : Other.Id.Block == Who.Id.Block &&
                                            (Each.Kind == Action::NamedSync ||
                                             Each.Kind == Action::NamedArrive));
  };
  // It is a cycle only if no thread has arrived yet. Otherwise a wrong count is
  // the likelier cause.
  for (const Actor &Other : Actors)
    for (const Action &Each :
         ArrayRef(Other.Own->Actions).drop_front(Other.Cursor))
      if (Found.Got == 0 && Other.Warp != Who.Warp && Arrives(Other, Each))
        Found.Kind = Miscount::Cycle;
  return Found;
}

void Stage::checkHang() {
  std::optional<Miscount> Cause;
  llvm::MapVector<const Event *, SmallVector<ThreadId, 4>> Stands;
  for (const Actor &Who : Actors) {
    if (Who.isDone())
      continue;
    // The rest of its script might have let the others go on.
    if (Who.next().Kind == Action::Halt)
      return;
    SmallVector<ThreadId, 4> &Warps = Stands[Who.next().By];
    if (Warps.empty() || !Warps.back().isInWarpOf(Who.Id))
      Warps.push_back(Who.Id);
    const auto Rank = [](const Miscount &Some) {
      return std::tuple(Some.Kind == Miscount::WrongBytes,
                        Some.Kind != Miscount::Cycle);
    };
    if (std::optional<Miscount> Own = causeOfWait(Who);
        Own && (!Cause || Rank(*Own) > Rank(*Cause)))
      Cause = std::move(Own);
  }
  if (!Cause)
    return;
  for (const auto &[At, Warps] : Stands)
    Cause->Stands.push_back({At, Warps});
  Out.Stopped = std::move(Cause);
}

} // namespace cudatidy
