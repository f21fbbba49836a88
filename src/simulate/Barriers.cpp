// Mbarriers, named barriers and the barrier of a cluster, as the PTX ISA
// defines them.
#include "simulate/Stage.h"

namespace cudatidy {

/// Whether an arrival or a copy seems meant for a later phase. It is held back
/// while others can move, so that a missing wait shows as the race that it is.
bool Stage::isAhead(Actor &Who, const Mbarrier &Own) {
  const Action &Next = Who.next();
  if (Next.Kind == Action::Copy)
    return llvm::any_of(Who.Own->spansOf(Next), [&](const ByteSpan &Each) {
      return Own.Pending == 0 && llvm::is_contained(Own.Targets, Each.Address);
    });
  return Own.Pending == 0 || !Who.follows(Own.EarlierArrivals);
}

void Stage::endPhase(Mbarrier &Own) {
  ++Own.Now.Time;
  Own.Released = Own.Gathered;
  Own.Released.pass(Own.Now);
  Own.EarlierArrivals = std::exchange(Own.Arrivals, {});
  Own.Pending = Own.Count;
  Own.Expected = Own.Copied = Own.Opened = 0;
  Own.Sources.reset();
  Own.IsInexact = Own.HasCopy = false;
  Own.Expecter = nullptr;
  Own.Targets.clear();
  Own.Begun.clear();
}

void Stage::addBytes(Actor &Who, Mbarrier &Own) {
  const Action &Next = Who.next();
  const auto &[Value, Sources] = Next.Bytes;
  if (Value == 0 && Sources == 0)
    return;
  Own.IsInexact |= !Sources || (Own.Sources && Own.Sources != Sources);
  Own.Sources = Sources;
  if (Next.Kind == Action::Copy) {
    Own.Copied += Value * Who.countIn(Next);
    Own.HasCopy = true;
  } else {
    Own.Expected += Value * Who.countIn(Next);
    Own.Expecter = &Next;
  }
}

void Stage::arrive(Actor &Who, Mbarrier &Own) {
  const Action &Next = Who.next();
  Dealings &Before = Who.Barriers[Next.Object];
  const int64_t Count = Next.Count * Who.countIn(Next);
  if (Count > 0 && isAhead(Who, Own)) {
    // A thread that has arrived for this phase or the last, and is back, lacks
    // a wait. Any other thread is more than the mbarrier was initialised for.
    const bool IsAgain =
        Before.Arrival && Before.ArrivalPhase + 1 >= Own.Now.Time &&
        (Before.Arrival->By >= Next.By || Who.LastWait > Before.Arrival ||
         iterationOf(Before.Arrival->By->Path) != iterationOf(Next.By->Path));
    if (!IsAgain && Own.IsAwaited)
      stop(Who,
           {Miscount::TooManyArrivals, Next.By, Own.Count, -1, Own.Init->By});
    if (Own.Pending == 0)
      endPhase(Own);
  }
  if (Count > Own.Pending)
    stop(Who, {Miscount::TooManyArrivals, Next.By, Own.Count,
               Own.Count - Own.Pending + Count, Own.Init->By});
  addBytes(Who, Own);
  release(Who, Own.Gathered);
  if (Next.Queue)
    Own.Gathered.pass({Who.lineOf(Next.Queue), Who.now()});
  noteRemote(Who, Next.Object, {Who.line(OwnLine), Who.now()});
  if (Count > 0) {
    Own.Arrivals.pass(Who.start());
    Before.Arrival = &Next;
    Before.ArrivalPhase = Own.Now.Time;
  }
  Own.Pending = std::max<int64_t>(Own.Pending - Count, 0);
  Own.Count -= Next.By->Takes->Drops ? Count : 0;
  if (Own.Pending == 0 && !Own.HasCopy && !Own.Expecter)
    endPhase(Own);
}

bool Stage::wait(Actor &Who, Mbarrier &Own) {
  const Action &Next = Who.next();
  Dealings &Before = Who.Barriers[Next.Object];
  if (Next.Count == Action::NoCount
          ? Own.Now.Time <= Before.ArrivalPhase
          : ((Own.Now.Time - Own.Began) & 1) == (Next.Count & 1U))
    return false;
  Before.IdleWait = Who.Known.isAfter(Own.Now) ? Next.By : nullptr;
  Who.LastWait = &Next;
  Who.Known.join(Own.Released);
  return true;
}

bool Stage::useMbarrier(Actor &Who) {
  const Action &Next = Who.next();
  const auto Known = Mbarriers.find(Next.Object);
  if (Known == Mbarriers.end()) {
    Out.IsInDoubt = true;
    return false;
  }
  Mbarrier &Own = Known->second;
  if (Next.Kind == Action::Init) {
    Own.Init = &Next;
    Own.Initialiser = Who.Id;
    Own.Count = Next.Count;
    Own.Gathered = Own.Arrivals = {};
    endPhase(Own);
    Own.Began = Own.Now.Time;
    Who.Known.pass(Own.Now);
    return true;
  }
  if (Own.Now.Time == 0 && !IsForced)
    return false;
  if (Own.Now.Time == 0 || !Who.Known.isAfter({Own.Now.Line, Own.Began})) {
    if (!Who.Known.isAfter(Doubt))
      report({Breach::BarrierAfterInit, Own.Init->By, Next.By, Own.Initialiser,
              Who.Id});
    if (Own.Now.Time == 0)
      return false;
    Who.Known.pass({Own.Now.Line, Own.Began});
  }
  if (Next.Kind == Action::Wait)
    return wait(Who, Own);
  if (!IsForced && isAhead(Who, Own))
    return false;
  Own.Opened = Own.Opened ? Own.Opened : Serial + 1;
  if (Next.Kind == Action::Arrive) {
    arrive(Who, Own);
    return true;
  }
  addBytes(Who, Own);
  release(Who, Own.Gathered);
  Own.Begun.insert(Who.Warp);
  for (const ByteSpan &Each : Who.Own->spansOf(Next))
    Own.Targets.push_back(Each.Address);
  touch(Who, {Own.Now.Line, Own.Now.Time + 1});
  return true;
}

/// Ends a phase that only waits for its copies, and that someone waits for.
/// With sizes that are not known, a copy of another warp may still be to come;
/// so phases go first for which all have begun theirs, and then the oldest.
bool Stage::land() {
  const auto Rank = [](const Mbarrier &Own) {
    return std::pair(Own.IsInexact && Own.Begun != Own.Copiers, Own.Opened);
  };
  Mbarrier *Oldest = nullptr;
  for (const Actor &Who : Actors) {
    if (Who.isDone() || Who.next().Kind != Action::Wait)
      continue;
    const auto Known = Mbarriers.find(Who.next().Object);
    if (Known != Mbarriers.end() && Known->second.canLand() &&
        (!Oldest || Rank(Known->second) < Rank(*Oldest)))
      Oldest = &Known->second;
  }
  if (Oldest)
    endPhase(*Oldest);
  return Oldest != nullptr;
}

static bool isOfCluster(const Action &Some) {
  return Some.Kind == Action::ClusterArrive || Some.Kind == Action::ClusterWait;
}

Stage::Gathering &Stage::gatheringOf(const Actor &Who) {
  const Action &Next = Who.next();
  if (isOfCluster(Next))
    return Gatherings[{Action::ClusterWait, 0, 0}];
  return Gatherings[{Next.Kind == Action::Meet ? Action::Meet
                                               : Action::NamedSync,
                     Who.Id.Block, Next.Object}];
}

void Stage::join(Actor &Who, Gathering &Own) {
  const Action &Next = Who.next();
  const bool IsCounted =
      Next.Kind != Action::Meet && Next.Count != Action::NoCount;
  if (IsCounted && !Who.follows(Own.EarlierArrivals) &&
      !Own.EarlierArrivals[Who.line(OwnLine)])
    stop(Who, {Miscount::TooManyArrivals, Next.By, Next.Count, -1});
  if (IsCounted && Own.First && Own.First->Count != Action::NoCount &&
      Own.First->Count != Next.Count)
    stop(Who, {Miscount::CountsDiffer, Next.By, Own.First->Count, Next.Count,
               Own.First->By});
  Own.First = Own.First ? Own.First : &Next;
  Own.Got += Who.countIn(Next);
  // A last warp counts as a whole one.
  if (IsCounted && !Own.Arrivals[Who.line(OwnLine)])
    Own.Got += WarpScope - llvm::popcount(Who.Own->Lanes);
  Own.Arrivals.pass(Who.start());
  release(Who, Own.Gathered);
  Who.Round = Own.Rounds;
  ++Serial;
}

/// Ends the round if all have come. Without a count, that is all that have not
/// exited.
bool Stage::tryToEnd(const Actor &Who, Gathering &Own) {
  if (!Own.First)
    return false;
  const auto TakesPart = [&](const Actor &Other) {
    return isOfCluster(*Own.First) || Other.Id.Block == Who.Id.Block;
  };
  int64_t Needed = Own.First->Count;
  if (Needed == Action::NoCount) {
    Needed = 0;
    for (const Actor &Other : Actors)
      if (TakesPart(Other) &&
          (!Other.isDone() ||
           (isOfCluster(*Own.First) && Other.ClusterRound > Own.Rounds)))
        Needed += llvm::popcount(Other.Lanes);
  }
  if (Own.Got < Needed)
    return false;
  for (Actor &Other : Actors)
    if (Own.First->Count == Action::NoCount && TakesPart(Other) &&
        Other.isDone())
      release(Other, Own.Gathered);
  ++Own.Rounds;
  Own.Released = std::exchange(Own.Gathered, {});
  Own.EarlierArrivals = std::exchange(Own.Arrivals, {});
  Own.First = nullptr;
  Own.Got = 0;
  return true;
}

bool Stage::gather(Actor &Who) {
  const Action &Next = Who.next();
  if (Next.Kind == Action::Meet && Next.Count == Who.countIn(Next))
    return true;
  Gathering &Own = gatheringOf(Who);
  // The last to come leaves no sooner than the others.
  if (Next.Kind == Action::NamedSync && !Who.Round) {
    join(Who, Own);
    tryToEnd(Who, Own);
    return false;
  }
  if (Next.Kind == Action::ClusterWait)
    Who.Round = Who.ClusterRound - 1;
  else if (!Who.Round)
    join(Who, Own);
  if (Next.Kind == Action::ClusterArrive)
    Who.ClusterRound = Own.Rounds + 1;
  const bool Waits =
      Next.Kind != Action::NamedArrive && Next.Kind != Action::ClusterArrive;
  if (Who.Round == Own.Rounds && !tryToEnd(Who, Own) && Waits)
    return false;
  if (Waits) {
    Who.Known.join(Own.Released);
    Who.LastWait = Next.Kind == Action::Meet ? Who.LastWait : &Next;
  }
  Who.Round.reset();
  return true;
}

} // namespace cudatidy
