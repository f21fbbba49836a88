#include "analysis/Sampling.h"

#include "analysis/Origin.h"
#include "clang/AST/Type.h"

namespace cudatidy {

static bool isBlockBarrier(const Event &E) {
  return E.Kind == Event::Sync && E.Operation.Threads >= BlockScope &&
         E.Operation.Kind != Collective::Creation;
}

/// Whether a term is like `tid / 32` or `tid < 32`, which would be pointless in
/// a block of one warp.
static bool tellsWarpsApart(const Term &T) {
  if (!T.is(Op::Div) && !T.is(Op::Shr) && !T.is(Op::Lt))
    return false;
  return T.A->is(Op::Special) && T.A->mentions(Term::Thread) &&
         T.B->isConst(T.is(Op::Shr) ? 5 : WarpScope);
}

/// How many iterations of a loop to run. Each level of Thrift runs fewer.
static unsigned iterationsOf(const Trace &Of, const Loop &L, unsigned Thrift) {
  const ArrayRef<Event> Body = Of.eventsOf(L);
  const bool IsOuter = llvm::any_of(
      Body, [](const Event &E) { return E.Kind == Event::LoopBegin; });
  if (llvm::any_of(Body, [&](const Event &E) {
        return E.Kind == Event::Sync && (Thrift == 0 || isBlockBarrier(E) ||
                                         E.Operation.Threads == DynamicScope);
      }))
    // A tree reduction shows its pattern only in its later steps.
    return !IsOuter && Body.size() <= 40 ? 12 : Thrift < 2 ? 3 : 2;
  if (Thrift > 0)
    return IsOuter || Thrift > 1 ? 1 : 2;
  return IsOuter ? 2 : L.Depth == 0 ? 8 : 4;
}

/// The least thrift with which a simulation is likely to reach the trace's end.
static unsigned thriftFor(const Trace &Of, unsigned Threads) {
  constexpr unsigned MostThrift = 2;
  constexpr double Affordable = 30000;
  for (unsigned Thrift = 0; Thrift < MostThrift; ++Thrift) {
    double Accesses = 0, Repeats = Threads;
    for (const Event &E : Of.Events) {
      if (E.Kind == Event::LoopBegin)
        Repeats *= iterationsOf(Of, *E.Repeats, Thrift);
      else if (E.Kind == Event::LoopEnd)
        Repeats /= iterationsOf(Of, *E.Repeats, Thrift);
      else if (E.isAccess() && pointsToShared(E.Value))
        Accesses += Repeats;
    }
    if (Accesses <= Affordable)
      return Thrift;
  }
  return MostThrift;
}

Simulation::Setup witnessSetup(const Trace &Of, Sizes Order) {
  unsigned Axes = 1;
  llvm::DenseSet<const Term *> Seen;
  bool HasWarps = false, HasWarpSync = false;
  for (const Event &E : Of.Events) {
    HasWarps |= isBlockBarrier(E);
    HasWarpSync |= E.Kind == Event::Sync && E.Operation.Threads <= WarpScope &&
                   !E.Operation.isAboutCopies();
    for (const Term *Root : {E.Value, E.Path ? E.Path->Condition : nullptr})
      forEachTerm(Root, [&](const Term *T) {
        if (T->is(Op::Special) && T->N < 3)
          Axes = std::max<unsigned>(Axes, T->N + 1);
        HasWarps |= tellsWarpsApart(*T);
        return T->mentions(Term::Thread) && Seen.insert(T).second;
      });
  }
  const BlockShape &Shape = Of.Shape;
  const unsigned Row =
      std::min(Axes > 1 || (HasWarpSync && !HasWarps) ? 32U : 64U, Shape.Limit);
  const ThreadIndex Guess = {Row,
                             Axes > 1 ? std::min(Shape.Limit / Row, 4U) : 1U,
                             Axes > 2 && Shape.Limit >= 8 * Row ? 2U : 1U};
  Simulation::Setup Settings;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Settings.BlockSize[Axis] =
        Shape.Size[Axis] ? Shape.Size[Axis] : Guess[Axis];
  for (const auto [Rank, Thread] :
       llvm::enumerate(firstThreads(Settings.BlockSize, 1024))) {
    // Rows of a tiled kernel may be as short as eight.
    const bool IsSure = Shape.Size[0] || Axes == 1 || Thread[0] < 8;
    if (IsSure && (Rank < 64 || Rank % WarpScope < 2 || !Shape.Size[0]))
      Settings.Threads.push_back(Thread);
  }
  Settings.Sample =
      [Size = Settings.BlockSize, Rises = Order == Sizes::Rising,
       Count = int64_t{0}](const Term &T) mutable -> std::optional<int64_t> {
    if (T.is(Op::Special)) {
      const int64_t Axis = T.N - static_cast<int>(Register::BlockDimX);
      return Axis >= 0 && Axis < 3 ? Size[Axis] : Axis >= 3 && Axis < 6;
    }
    const QualType Type = inputType(T);
    if (!Type.isNull() && Type->isBooleanType())
      return Rises;
    ++Count;
    return 2048 * (Rises || Count >= 64 ? Count + 1 : 65 - Count);
  };
  Settings.Iterations =
      [&Of, Thrift = thriftFor(Of, Settings.Threads.size())](const Loop &L) {
        return iterationsOf(Of, L, Thrift);
      };
  return Settings;
}

} // namespace cudatidy
