// Whose turn it is, and the actions that need no partner.
#include "simulate/Stage.h"

namespace cudatidy {

Stage::Stage(ArrayRef<BlockScripts> Blocks) {
  // Producers go first, so that a read without a wait comes after its copy.
  for (const bool Produces : {true, false}) {
    Producers = Firsts.size() - 1;
    for (const auto [Block, Warps] : llvm::enumerate(Blocks))
      for (const auto [Warp, Own] : llvm::enumerate(Warps))
        if (Produces == llvm::any_of(Own.Actions, [](const Action &Each) {
              return Each.Kind == Action::Copy && Each.By->Takes->To;
            }))
          addActors(Own, {static_cast<uint16_t>(Block),
                          static_cast<uint16_t>(Warp * WarpScope)});
  }
  ReleasedUpTo.resize(Firsts.size() - 1);
  unsigned Lines = 1 + (ReleasedUpTo.size() * LinesOfWarp);
  for (const Action::Kinds Kind : {Action::Init, Action::Wait, Action::Copy})
    for (const Actor &Who : Actors)
      for (const Action &Each : Who.Own->Actions) {
        if (Each.Kind != Kind || !Who.countIn(Each))
          continue;
        if (const auto Known = Mbarriers.find(Each.Object);
            Known != Mbarriers.end()) {
          Known->second.IsAwaited |= Kind == Action::Wait;
          if (Kind == Action::Copy)
            Known->second.Copiers.insert(Who.Warp);
        } else if (Kind == Action::Init) {
          Mbarriers.insert({Each.Object, {&Each, Who.Id, {Lines++, 0}}});
        }
      }
}

void Stage::addActors(const Script &Own, ThreadId First) {
  SmallVector<uint32_t> Parts = {Own.Lanes};
  for (const Action &Each : Own.Actions) {
    if (llvm::is_contained({Action::Access, Action::Copy, Action::Arrive},
                           Each.Kind))
      continue;
    for (size_t I = 0, Count = Parts.size(); I < Count; ++I)
      if (const uint32_t In = Parts[I] & Each.Lanes; In && In != Parts[I])
        Parts.push_back(std::exchange(Parts[I], In) & ~In);
  }
  for (const uint32_t Lanes : Parts)
    skipOthers(Actors.emplace_back(Actor{
        &Own,
        static_cast<unsigned>(Firsts.size() - 1),
        Lanes,
        {First.Block,
         static_cast<uint16_t>(First.Thread + llvm::countr_zero(Lanes))}}));
  Firsts.push_back(Actors.size());
}

void Stage::skipOthers(Actor &Who) {
  while (!Who.isDone() && !(Who.next().Lanes & Who.Lanes))
    ++Who.Cursor;
}

/// The earlier accesses of the warp's other lanes go along, as they keep step.
void Stage::release(Actor &Who, Clock &Into) {
  Who.Known.pass({Who.line(OwnLine), Who.now()});
  ReleasedUpTo[Who.Warp] = std::max(ReleasedUpTo[Who.Warp], Who.now());
  Into.join(Who.Known);
}

void Stage::drain(Actor &Who) {
  const Action &Own = Who.next();
  std::deque<unsigned> &Open = Who.Groups[Own.Queue];
  const size_t Left = Own.Count == Action::NoCount
                          ? std::max<size_t>(Open.size(), 1) - 1
                          : static_cast<size_t>(Own.Count);
  for (; Open.size() > Left; Open.pop_front())
    Who.Known.pass({Who.lineOf(Own.Queue), Open.front()});
}

/// It covers every store that is ordered before it, whoever made that.
void Stage::fence(Actor &Who) {
  for (const Actor &Other : Actors)
    Who.Known.pass(
        {Other.line(FencedLine),
         Other.Warp == Who.Warp ? Who.now() : Who.Known[Other.line(OwnLine)]});
}

/// False if the actor has to wait.
bool Stage::perform(Actor &Who) {
  const Action &Own = Who.next();
  switch (Own.Kind) {
  case Action::Halt:
    return false;
  case Action::Unordered:
    Who.Known.pass(Doubt);
    break;
  case Action::Access:
    touch(Who, {Who.line(OwnLine), Who.now()});
    break;
  case Action::Commit:
    Who.Groups[Own.Queue].push_back(Who.now());
    break;
  case Action::Drain:
    drain(Who);
    break;
  case Action::ProxyFence:
    fence(Who);
    break;
  case Action::Copy:
    if (Own.Queue) {
      touch(Who, {Who.lineOf(Own.Queue), Who.now()});
      break;
    }
    [[fallthrough]];
  case Action::Init:
  case Action::Arrive:
  case Action::Wait:
    if (!useMbarrier(Who))
      return false;
    break;
  default:
    if (!gather(Who))
      return false;
  }
  ++Serial;
  ++Who.Cursor;
  skipOthers(Who);
  return true;
}

/// Plays a warp until the lanes that are furthest behind have to wait. It also
/// yields at waits and fences, so that warps stay close together; only a
/// producer fills all the stages that it can.
bool Stage::runWarp(unsigned Warp) {
  const unsigned Before = Serial;
  bool Yields = false;
  for (unsigned Last = Serial + 1; Last != Serial && !Out.Stopped && !Yields;) {
    Last = Serial;
    unsigned Behind = UINT_MAX;
    for (const Actor &Who : actorsOf(Warp))
      if (!Who.isDone() && Who.next().Kind != Action::Halt)
        Behind = std::min(Behind, Who.Cursor);
    for (Actor &Who : actorsOf(Warp)) {
      if (Who.Cursor != Behind || Out.Stopped)
        continue;
      const Action::Kinds Kind = Who.next().Kind;
      Yields = Kind == Action::Drain || Kind == Action::ProxyFence ||
               Kind == Action::ClusterArrive ||
               (Kind == Action::NamedSync && !Who.Round) ||
               (Kind == Action::Wait && Warp >= Producers);
      perform(Who);
    }
  }
  return Serial != Before;
}

/// When all warps wait: lets a copy land, lanes leave their warp behind, or an
/// actor run ahead of an mbarrier.
bool Stage::unblock() {
  if (land())
    return true;
  const unsigned Before = Serial;
  for (const bool Forced : {false, true})
    for (Actor &Who : Actors) {
      IsForced = Forced;
      if (!Who.isDone())
        perform(Who);
      IsForced = false;
      if (Serial != Before || Out.Stopped)
        return true;
    }
  return false;
}

Performance Stage::play() {
  for (bool Moves = true; Moves && !Out.Stopped;) {
    Moves = false;
    for (unsigned Warp = 0; Warp < ReleasedUpTo.size(); ++Warp)
      Moves |= runWarp(Warp);
    Moves = Moves || unblock();
  }
  Out.IsInDoubt |= llvm::any_of(
      Actors, [](const Actor &Who) { return Who.Known.isAfter(Doubt); });
  if (!Out.Stopped && !Out.IsInDoubt) {
    checkHang();
    checkExits();
  }
  return std::move(Out);
}

Performance play(ArrayRef<BlockScripts> Blocks) { return Stage(Blocks).play(); }

} // namespace cudatidy
