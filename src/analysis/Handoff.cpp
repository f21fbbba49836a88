#include "analysis/Handoff.h"

#include "values/Origin.h"

namespace cudatidy {

/// The result of an atomic, or the address of a read, that is not just an
/// index.
static void addTested(const Term *Root, llvm::DenseSet<const Term *> &Seen,
                      llvm::DenseSet<const Term *> &Tested) {
  forEachTerm(Root, [&](const Term *T) {
    if (T->is(Op::Varying) || T->is(Op::Load))
      Tested.insert(T->is(Op::Load) ? T->A : T);
    return !T->is(Op::Load) && Seen.insert(T).second;
  });
}

Flags::Flags(const Trace &Of) {
  llvm::DenseSet<const Term *> Seen, Tested, Polled;
  const auto IsCandidate = [](const Event &E) {
    return E.isAccess() && !pointsToShared(E.Value) &&
           (E.Kind == Event::Atomic || (E.Kind == Event::Read && E.IsVolatile));
  };
  if (llvm::none_of(Of.Events, IsCandidate))
    return;
  for (const Event &E : Of.Events) {
    for (const Guard *G = E.Path; G; G = G->Outer)
      addTested(G->Condition, Seen, Tested);
    if (E.Kind == Event::LoopBegin)
      for (const Guard *Stays : E.Repeats->Stays)
        addTested(Stays->Condition, Seen, Tested);
    // One thread takes the ticket, and tells its block.
    if (E.Kind == Event::Write && pointsToShared(E.Value))
      addTested(E.Stored, Seen, Tested);
  }
  for (const Event &E : Of.Events)
    if (const Term *Got = E.Result ? E.Result : E.Value;
        IsCandidate(E) && Tested.contains(Got)) {
      Waits.insert(&E);
      Values.insert(Got);
      Bases.insert(baseOf(E.Value));
    } else if (E.Kind == Event::Write && pointsToShared(E.Value) &&
               decide(E.Stored)) {
      Relays.insert(baseOf(E.Value));
    }
}

bool Flags::isOnFlag(const Event &E) const {
  return E.isAccess() && Bases.contains(baseOf(E.Value)) &&
         (E.Kind == Event::Atomic || E.IsVolatile || Values.contains(E.Value) ||
          llvm::any_of(Waits,
                       [&](const Event *W) { return W->Value == E.Value; }));
}

bool Flags::decide(const Term *Condition) const {
  bool Does = false;
  forEachTerm(empty() ? nullptr : Condition, [&](const Term *T) {
    Does |= T->is(Op::Load)
                ? Values.contains(T->A) || Relays.contains(baseOf(T->A))
                : Values.contains(T);
    return !Does && !T->is(Op::Load);
  });
  return Does;
}

static bool isBarrier(const Event &E) {
  return E.Operation.waits() && E.Operation.Threads >= WarpScope;
}

static bool isFence(const Event &E, Scope Reach) {
  return E.Operation.Kind == Collective::Fence && E.Operation.Threads >= Reach;
}

void BlockLog::add(const Event &E, const ThreadSet &Present) {
  if (!Known.empty() && (E.Kind == Event::Sync || Known.isOnFlag(E)))
    Steps.push_back({&E, Present});
}

/// The threads that a barrier tells of what some have done.
static ThreadSet spread(ThreadSet From, const Event &Barrier,
                        const ThreadSet &Present) {
  const bool HasAny = !(From & Present).empty();
  for (auto [Lanes, There] : llvm::zip(From.Warps, Present.Warps))
    if (Barrier.Operation.Threads > WarpScope ? HasAny : (Lanes & There) != 0)
      Lanes |= There;
  return From;
}

static ThreadSet only(unsigned Thread) {
  ThreadSet Set;
  Set.Warps[Thread / 32] = 1U << (Thread % 32);
  return Set;
}

/// Whether some thread waits, fences and signals, and so hands on what it got.
bool BlockLog::isRelayed(Scope Reach) const {
  ThreadSet Waited, Fenced;
  for (const auto &[E, Present] : Steps) {
    if (Known.isOnFlag(*E) && E->Kind != Event::Read &&
        !(Fenced & Present).empty())
      return true;
    if (Known.isWait(*E) && E->Does != Event::ReplacesIfEqual)
      Waited = Waited | Present;
    else if (isFence(*E, Reach))
      Fenced = Fenced | (Waited & Present);
  }
  return false;
}

BlockLog::Verdict BlockLog::release(unsigned Time, unsigned Thread,
                                    Scope Reach) const {
  // Those that come after the access, and those that also come after a fence.
  ThreadSet After = only(Thread), Fenced, FencedForBlock;
  Verdict Best;
  for (const auto &[E, Present] : llvm::drop_begin(Steps, Time)) {
    if (isBarrier(*E)) {
      After = spread(After, *E, Present);
      Fenced = spread(Fenced, *E, Present);
    } else if (isFence(*E, Reach)) {
      Fenced = Fenced | (After & Present);
    } else if (isFence(*E, BlockScope)) {
      FencedForBlock = FencedForBlock | (After & Present);
    } else if (E->isAccess() && E->Kind != Event::Read) {
      const Order Is =
          !(Fenced & Present).empty() ||
                  (!(FencedForBlock & Present).empty() && isRelayed(Reach))
              ? Order::Sound
          : !(After & Present).empty() ? Order::NoFence
                                       : Order::NoBarrier;
      if (Is > Best.Is)
        Best = {Is, E};
    }
  }
  return Best;
}

BlockLog::Verdict BlockLog::acquire(unsigned Time, unsigned Thread,
                                    Scope Reach) const {
  // Those that come before the access, and those that also have a fence
  // between.
  ThreadSet Before = only(Thread), Fenced;
  Verdict Best;
  for (const auto &[E, Present] :
       llvm::reverse(ArrayRef(Steps).take_front(Time))) {
    if (isBarrier(*E)) {
      Before = spread(Before, *E, Present);
      Fenced = spread(Fenced, *E, Present);
    } else if (isFence(*E, Reach)) {
      Fenced = Fenced | (Before & Present);
    } else if (Known.isWait(*E) && !(Before & Present).empty()) {
      const Order Is =
          E->Does == Event::ReplacesIfEqual && (Fenced & Present).empty()
              ? Order::NoFenceAfterLock
              : Order::Sound;
      if (Is > Best.Is)
        Best = {Is, E};
    }
  }
  return Best;
}

} // namespace cudatidy
