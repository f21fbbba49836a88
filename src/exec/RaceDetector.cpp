#include "exec/RaceDetector.h"

#include "exec/Benign.h"
#include "values/Origin.h"

namespace cudatidy {

unsigned ShadowMemory::begin(const WarpVisit &Next) {
  Visits.push_back(Next);
  return Visits.size() - 1;
}

LaneMask ShadowMemory::unordered(const Entry &Old,
                                 const WordAccess &New) const {
  const WarpVisit &Earlier = Visits[Old.Visit], &Now = Visits.back();
  if (!(Old.Bytes & New.Bytes))
    return 0;
  // A copy that a group of threads issues together does not race with itself,
  // and a thread's own cp.async copies complete in order.
  if ((Earlier.Line &&
       Order.knowsPhase(Earlier.Line, Earlier.Phase, Now.Warp, New.Lane)) ||
      (Now.At->Of->Takes && Earlier.At == Now.At &&
       (!Now.UsesProxy || &Earlier == &Now)))
    return 0;
  const bool BothCopy = Earlier.Warp == Now.Warp && Now.Queue == Step::Plain &&
                        Earlier.Queue == Step::Plain;
  return Order.unordered(Earlier.Warp,
                         Old.Lanes & ~(LaneMask{BothCopy} << New.Lane),
                         Earlier.Time, Now.Warp, New.Lane);
}

bool ShadowMemory::report(Violation::Kinds Kind, const Entry &Old,
                          LaneMask Lanes, const WordAccess &New, Taints More,
                          Violation::Lacks Missing) {
  const WarpVisit &A = Visits[Old.Visit], &B = Visits.back();
  const bool IsOneBlock = Order.blockOf(A.Warp) == Order.blockOf(B.Warp);
  // Unknown code can order two accesses only if such code follows the first
  // access and precedes the second.
  const auto Hidden = [&](const WarpVisit &First, const WarpVisit &Second) {
    return !First.At->MayBeReleased ||
                   (First.Meeting && First.Meeting == Second.Meeting)
               ? 0
           : IsOneBlock ? Second.BlockOrderTaint
                        : Second.GridOrderTaint;
  };
  const bool IsSilent = Old.IsSilent || New.IsSilent;
  const Taints AddressTaint = A.AddressTaint | B.AddressTaint;
  const Taints Taint = More | AddressTaint | A.PathTaint | B.PathTaint |
                       Hidden(A, B) | Hidden(B, A);
  if (!Reported
           .insert({A.At, B.At,
                    (Taint * 128) + (IsSilent * 64) + (Kind * 4) + IsOneBlock +
                        (A.Warp == B.Warp)})
           .second)
    return true;
  const auto PartyOf = [&](const WarpVisit &Own, unsigned Lane) {
    return Party{Own.At->Of, Order.blockOf(Own.Warp),
                 (Own.Warp % WarpsOfBlock * LaneCount) + Lane, Own.Writes};
  };
  const auto Position = [&](const WarpVisit &Own) {
    return Iterations.position(Own.Iteration,
                               Own.At->Of - Code.Of.Events.data());
  };
  Violation Race{Kind, PartyOf(A, firstLane(Lanes)), PartyOf(B, New.Lane),
                 Taint, AddressTaint};
  Race.Interval = B.Interval;
  Race.IsSilent = IsSilent;
  if (Kind == Violation::GlobalRace)
    std::tie(Race.Missing, Race.Use) =
        Order.diagnose(*A.At->Of, A.Warp, firstLane(Lanes), A.Time, B.Warp);
  else
    Race.Missing = Missing;
  // Report the accesses in program order, unless they are a producer's and a
  // consumer's, which have none.
  const bool Swaps =
      Kind != Violation::StaleRead && Position(B) < Position(A) &&
      Missing == Violation::Barrier &&
      !(Race.isOfProtocol() &&
        (Code.HasBarrierSteps || areInOtherArms(*A.At->Of, *B.At->Of)));
  if (Swaps)
    std::swap(Race.First, Race.Second);
  if (isAsync(*Race.First.At) && Kind == Violation::SharedRace)
    Explain(Race, Swaps ? B : A);
  Race.SpansIterations = Race.Second.At < Race.First.At ||
                         (A.At == B.At && A.Iteration != B.Iteration);
  Found.push_back(Race);
  return true;
}

bool ShadowMemory::conflict(const Entry &Old, LaneMask Lanes,
                            const WordAccess &New, Taints More) {
  if (!Lanes)
    return false;
  const WarpVisit &A = Visits[Old.Visit], &B = Visits.back();
  const auto Covers = [&](const WarpVisit &Own) {
    return Own.At->Of->Kind != Event::Atomic ||
           Order.shareScope(A.Warp, B.Warp, Own.At->Of->Operation.Threads);
  };
  return !isBenign(*A.At, *B.At, New.IsShared, Covers(A) && Covers(B)) &&
         report(New.IsShared ? Violation::SharedRace : Violation::GlobalRace,
                Old, Lanes, New, More);
}

bool ShadowMemory::compareAll(uint32_t Head, const WordAccess &New) {
  bool Races = false;
  for (; Head != 0; Head = Entries[Head].Next, ++Steps)
    Races |= conflict(Entries[Head], unordered(Entries[Head], New), New);
  return Races;
}

void ShadowMemory::record(uint32_t &Head, const WordAccess &New) {
  const WarpVisit &Now = Visits.back();
  const uint32_t Visit = Visits.size() - 1;
  const LaneMask Lane = 1U << New.Lane;
  // A warp's entries are adjacent, since it runs until it blocks.
  for (uint32_t *Link = &Head;
       *Link != 0 && Visits[Entries[*Link].Visit].Warp == Now.Warp; ++Steps) {
    Entry &Old = Entries[*Link];
    const WarpVisit &Before = Visits[Old.Visit];
    if (Old.Bytes == New.Bytes &&
        (Old.Visit == Visit ||
         (Before.At == Now.At && Before.Time == Now.Time &&
          Now.Time != HappensBefore::InFlight &&
          (Old.Lanes & Lane || Before.Iteration == Now.Iteration)))) {
      Old.Lanes |= Lane;
      Old.IsSilent &= New.IsSilent;
      return;
    }
    // A repeat of the same access supersedes the earlier entry.
    if (Old.Bytes == New.Bytes && Before.At == Now.At &&
        (Before.Time != HappensBefore::InFlight ||
         (Before.Line &&
          Order.knowsPhase(Before.Line, Before.Phase, Now.Warp, New.Lane))) &&
        !(Old.Lanes &= ~Lane))
      Old.Next = std::exchange(FirstFree, std::exchange(*Link, Old.Next));
    else
      Link = &Old.Next;
  }
  uint32_t Own = FirstFree;
  if (Own != 0)
    FirstFree = Entries[Own].Next;
  else
    Own = (Entries.emplace_back(), Entries.size() - 1);
  Entries[Own] = {Visit, Head, Lane, New.Bytes, New.IsSilent};
  Head = Own;
}

LaneMask ShadowMemory::writersIn(const MemoryWord &Word, unsigned Warp) {
  LaneMask Lanes = 0;
  for (uint32_t At = Word.Writes; At != 0; At = Entries[At].Next, ++Steps)
    if (const WarpVisit &Own = Visits[Entries[At].Visit];
        Own.Warp == Warp && Own.Time != HappensBefore::InFlight &&
        Entries[At].Bytes == Entries[Word.Writes].Bytes)
      Lanes |= Entries[At].Lanes;
  return Lanes;
}

void ShadowMemory::checkProxy(const Entry &Old, const WordAccess &New) {
  const WarpVisit &Earlier = Visits[Old.Visit];
  if (const LaneMask Lanes =
          Old.Bytes & New.Bytes && !isAsync(*Earlier.At->Of)
              ? Order.unfenced(Earlier.Warp, Old.Lanes, Earlier.Time)
              : 0)
    report(Violation::SharedRace, Old, Lanes, New, 0, Violation::ProxyFence);
}

bool ShadowMemory::read(const WordAccess &New) {
  const WarpVisit &Now = Visits.back();
  // All writes in the list have stored the same value. A read that happens
  // after any one of them gets that value under every schedule.
  const auto FollowsOne = [&] {
    for (uint32_t At = New.Word.Writes; At != 0; At = Entries[At].Next)
      if (Entries[At].Bytes == Entries[New.Word.Writes].Bytes &&
          unordered(Entries[At], New) != Entries[At].Lanes)
        return true;
    return false;
  };
  bool Races = New.Word.Atomics && compareAll(New.Word.Atomics, New);
  std::optional<bool> Follows;
  for (uint32_t At = New.Word.Writes; At != 0; At = Entries[At].Next, ++Steps) {
    const Entry &Old = Entries[At];
    const WarpVisit &Earlier = Visits[Old.Visit];
    if (const LaneMask Lanes = unordered(Old, New)) {
      if (Old.Bytes != Entries[New.Word.Writes].Bytes ||
          !(Follows ? *Follows : Follows.emplace(FollowsOne())))
        Races |= conflict(Old, Lanes, New);
    } else if (Now.UsesProxy) {
      checkProxy(Old, New);
    } else if (Now.At->MayBeStale && Old.Bytes & New.Bytes) {
      const LaneMask Others =
          Old.Lanes & ~(LaneMask{Earlier.Warp == Now.Warp} << New.Lane);
      if (Now.At->Of->IsNonCoherent ||
          (Others &&
           baseOf(Earlier.At->Of->Value) == baseOf(Now.At->Of->Value)))
        report(Violation::StaleRead, Old, Others ? Others : Old.Lanes, New);
    }
  }
  // This read supersedes its block's reads from before the last barrier.
  for (uint32_t &Head = New.Word.Reads; Head != 0;) {
    Entry &Old = Entries[Head];
    if (const WarpVisit &Before = Visits[Old.Visit];
        Order.blockOf(Before.Warp) != Order.blockOf(Now.Warp) ||
        Before.Interval == Now.Interval ||
        Before.Time == HappensBefore::InFlight || Old.Bytes & ~New.Bytes)
      break;
    Old.Next = std::exchange(FirstFree, std::exchange(Head, Old.Next));
  }
  record(New.Word.Reads, New);
  return Races;
}

bool ShadowMemory::update(const WordAccess &New) {
  const WarpVisit &Now = Visits.back();
  bool Races = compareAll(New.Word.Writes, New);
  if (Now.At->Of->Does != Event::OnlyReads)
    Races |= compareAll(New.Word.Reads, New);
  if (Code.HasNarrowAtomics && !New.IsShared)
    Races |= compareAll(New.Word.Atomics, New);
  record(Now.At->Of->Does == Event::OnlyReads ? New.Word.Reads
                                              : New.Word.Atomics,
         New);
  return Races;
}

/// Stores of one value do not race with each other, or with a read by a thread
/// that has stored that value too.
bool ShadowMemory::write(const WordAccess &New, Change Stored,
                         bool IsRecorded) {
  const bool IsUnknown = Stored.Taint & NotComputed;
  // Approximated values count as equal if they are computed in the same way.
  const Taints OfValues =
      Stored.Taint &
      (FromFault | (Stored.IsSame && Stored.IsArbitrary ? FromUnknownCode : 0));
  const bool MayBeSame = IsUnknown || Stored.IsSame || Stored.Taint & FromFault;
  // Fast path: a third lane that stores the same value can find no race that
  // the first two have not.
  if (Entry &Last = Entries[New.Word.Writes];
      MayBeSame && IsRecorded && New.Word.Writes &&
      Last.Visit + 1 == Visits.size() && Last.Bytes == New.Bytes &&
      llvm::popcount(Last.Lanes) > 1 && !New.Word.Reads) {
    Last.Lanes |= 1U << New.Lane;
    return false;
  }
  bool Races = false;
  for (uint32_t *List : {&New.Word.Reads, &New.Word.Atomics, &New.Word.Writes})
    for (uint32_t *Link = List; *Link != 0; ++Steps) {
      Entry &Old = Entries[*Link];
      const LaneMask Unordered = unordered(Old, New);
      LaneMask Lanes = Unordered;
      if (Unordered && MayBeSame &&
          !(List == &New.Word.Reads && isAsync(*Visits[Old.Visit].At->Of))) {
        Lanes &= List == &New.Word.Writes ? 0
                 : List == &New.Word.Reads
                     ? ~writersIn(New.Word, Visits[Old.Visit].Warp)
                     : ~0U;
        if (IsUnknown && !Lanes)
          conflict(Old, Unordered, New, NotComputed);
        if (List == &New.Word.Writes && !IsUnknown && OfValues)
          Lanes = Unordered;
      }
      Races |=
          conflict(Old, Lanes, New, List == &New.Word.Writes ? OfValues : 0);
      if (!IsRecorded || Old.Bytes & ~New.Bytes || (Unordered && MayBeSame) ||
          (Old.Visit + 1 == Visits.size() && MayBeSame))
        Link = &Old.Next;
      else
        Old.Next = std::exchange(FirstFree, std::exchange(*Link, Old.Next));
    }
  if (IsRecorded)
    record(New.Word.Writes, New);
  return Races;
}

} // namespace cudatidy
