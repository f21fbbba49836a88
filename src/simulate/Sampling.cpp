#include "simulate/Sampling.h"

#include "values/Origin.h"
#include "clang/AST/Type.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {

static bool isBlockBarrier(const Event &E) {
  return E.Kind == Event::Sync && E.Operation.Threads >= BlockScope &&
         E.Operation.Kind != Collective::Creation;
}

/// The rows of a tiled kernel's block may be this short.
constexpr unsigned ShortestRow = 8;

/// Whether a term is like `tid / 32` or `tid < 32`, which would be pointless in
/// a block of one warp.
static bool tellsWarpsApart(const Term &T) {
  if (!T.is(Op::Div) && !T.is(Op::Shr) && !T.is(Op::Lt))
    return false;
  return T.A->is(Op::Special) && T.A->mentions(Term::Thread) &&
         T.B->isConst(T.is(Op::Shr) ? 5 : WarpScope);
}

/// The shared arrays whose rows are written only at `[threadIdx.x]`, each with
/// one such address.
static llvm::SmallMapVector<const Term *, const Term *, 4>
arraysOfThreads(const Trace &Of) {
  llvm::SmallMapVector<const Term *, const Term *, 4> Addresses;
  for (const Event &E : Of.Events) {
    if (!E.isAccess() || E.Kind == Event::Read || !pointsToShared(E.Value) ||
        !E.Value->mentions(Term::Thread))
      continue;
    const Term *&Address =
        Addresses.insert({baseOf(E.Value), E.Value}).first->second;
    if (!E.Value->is(Op::Element) || !E.Value->B->is(Register::ThreadX) ||
        E.Value->A->mentions(Term::Thread))
      Address = nullptr;
  }
  Addresses.remove_if([](const auto &Entry) { return !Entry.second; });
  return Addresses;
}

/// The argument n, if an index is `n - 1 - threadIdx.x`; else null.
static const Term *mirrorOf(const Term *Index) {
  LinearForm Form;
  Form.add(Index);
  if (Form.Constant != -1 || Form.Multiples.size() != 2)
    return nullptr;
  llvm::sort(Form.Multiples, llvm::less_second());
  const auto [Thread, Size] = std::pair(Form.Multiples[0], Form.Multiples[1]);
  return Thread.first->is(Register::ThreadX) && Thread.second == -1 &&
                 Size.first->is(Op::Input) && Size.second == 1
             ? Size.first
             : nullptr;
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
  unsigned Row = Axes > 1 || (HasWarpSync && !HasWarps) ? 32 : 64;
  // An array with an element for each thread is as long as the block.
  const auto Arrays = arraysOfThreads(Of);
  int64_t Shortest = INT64_MAX;
  for (const auto &[Array, Address] : Arrays)
    Shortest = std::min(Shortest, Address->C ? Address->C->N : INT64_MAX);
  if (Axes == 1 && Shortest <= 1024 && Shortest > Row &&
      Shortest % WarpScope == 0)
    Row = Shortest;
  Row = std::min(Row, Shape.Limit);
  // So is the length by which such an array is read backwards.
  const Term *Length = nullptr;
  for (const Event &E : Of.Events)
    if (!Length && E.Kind == Event::Read && E.Value->is(Op::Element) &&
        Arrays.contains(E.Value->A))
      Length = mirrorOf(E.Value->B);
  const ThreadIndex Guess = {Row,
                             Axes > 1 ? std::min(Shape.Limit / Row, 4U) : 1U,
                             Axes > 2 && Shape.Limit >= 8 * Row ? 2U : 1U};
  Simulation::Setup Settings;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Settings.BlockSize[Axis] =
        Shape.Size[Axis] ? Shape.Size[Axis] : Guess[Axis];
  for (const auto [Rank, Thread] :
       llvm::enumerate(firstThreads(Settings.BlockSize, 1024))) {

    const bool IsSure = Shape.Size[0] || Axes == 1 || Thread[0] < ShortestRow;
    if (IsSure &&
        (Rank < 64 || Rank % WarpScope < 2 || Thread[0] + 1 == Shape.Size[0] ||
         (!Shape.Size[0] && Axes > 1)))
      Settings.Threads.push_back(Thread);
  }
  Settings.Sample =
      [Size = Settings.BlockSize, Length, Rises = Order == Sizes::Rising,
       Count = int64_t{0}](const Term &T) mutable -> std::optional<int64_t> {
    if (T.is(Op::Special)) {
      const int64_t Axis = T.N - static_cast<int>(Register::BlockDimX);
      return Axis >= 0 && Axis < 3 ? Size[Axis] : Axis >= 3 && Axis < 6;
    }
    if (&T == Length)
      return Size[0];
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

bool isForSeveralWarps(const Term *Value) {
  bool Result = false;
  forEachTerm(Value, [&](const Term *T) {
    Result |= tellsWarpsApart(*T);
    return T->mentions(Term::Thread);
  });
  return Result;
}

bool mayNotBothExist(const BlockShape &Shape, const ThreadIndex &First,
                     const ThreadIndex &Second) {
  const auto Distance = [&](unsigned Axis) {
    return std::max(First[Axis], Second[Axis]) -
           std::min(First[Axis], Second[Axis]);
  };
  const unsigned Rows = Distance(1) + Distance(2);
  if (!Shape.Size[0] && Distance(0) >= (Rows ? 1 : ShortestRow))
    return true;
  return !Shape.isKnown() && Rows > 1;
}

} // namespace cudatidy
