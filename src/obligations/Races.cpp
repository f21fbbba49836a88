// Proves that no two threads access the same byte, one of them to write,
// without a block barrier in between. No other synchronisation counts.
#include "obligations/Steps.h"
#include "values/Origin.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {
namespace {

bool isBarrier(const Event &E) {
  return E.Kind == Event::Sync && E.Operation.Kind == Collective::Barrier &&
         E.Operation.Threads >= BlockScope && !E.Operation.IsUnaligned;
}

/// An event, and the thread and iterations in which it occurs.
struct Moment {
  const Event &At;
  ThreadAt &Who;
};

/// Whether A precedes B in program order, with loops unrolled.
z3::expr isBefore(const Moment &A, const Moment &B) {
  z3::expr Result = A.Who.Thread[0].ctx().bool_val(&A.At < &B.At);
  for (size_t Depth = std::min(A.Who.Loops.size(), B.Who.Loops.size());
       Depth-- > 0;)
    if (A.Who.Loops[Depth] == B.Who.Loops[Depth]) {
      const z3::expr &First = A.Who.Iterations[Depth],
                     &Second = B.Who.Iterations[Depth];
      Result = First < Second || (First == Second && Result);
    }
  return Result.simplify();
}

class RaceProof {
public:
  RaceProof(const Subject &In, bool OfShared) : In(In), OfShared(OfShared) {}

  Outcome run() {
    if (const Outcome Left = gather())
      return Left;
    for (const auto &[Object, All] : Accesses)
      for (const auto [Index, B] : llvm::enumerate(All))
        for (const Event *A : ArrayRef(All).take_front(Index + 1))
          if (const Outcome Left =
                  conflict(*A, *B) ? prove(*A, *B) : std::nullopt)
            return Left;
    return std::nullopt;
  }

private:
  Outcome gather() {
    // Equal accesses with no barrier or loop boundary in between need only one
    // proof.
    std::set<std::tuple<const Term *, const Guard *, Event::Kinds, int64_t,
                        const Term *, Scope>>
        Seen;
    for (const Event &E : In.Of.Events) {
      if (isBarrier(E))
        Barriers.push_back(&E);
      if (isBarrier(E) || E.Repeats)
        Seen.clear();
      if (OfShared && E.Operation.UsesStorage)
        return Obstacle{Obstacle::UnknownCode, &E};
      if (!E.isAccess() && E.Kind != Event::OpaqueRead &&
          E.Kind != Event::OpaqueWrite)
        continue;
      const std::optional<Target> Own = targetOf(E.Value, In);
      if (!Own)
        return Obstacle{Obstacle::UnknownMemory, &E};
      if (Own->IsShared == OfShared && !isModelled(E) &&
          Seen.emplace(E.Value, E.Path, E.Kind, E.Bytes, E.Stored,
                       E.Operation.Threads)
              .second)
        Accesses[Own->Object].push_back(&E);
    }
    return std::nullopt;
  }

  /// Whether an opaque access duplicates a modelled one, as in a call of an
  /// atomic.
  bool isModelled(const Event &E) const {
    return !E.isAccess() && llvm::any_of(In.Of.Events, [&](const Event &Other) {
      return Other.isAccess() && Other.Site == E.Site && Other.Value == E.Value;
    });
  }

  bool conflict(const Event &A, const Event &B) const {
    const auto Reads = [](const Event &E) {
      return E.Kind == Event::Read || E.Kind == Event::OpaqueRead;
    };
    if (A.Kind == Event::Atomic && B.Kind == Event::Atomic)
      return std::min(A.Operation.Threads, B.Operation.Threads) <
             (OfShared ? BlockScope : GridScope);
    // Stores of one constant are benign: `found[key] = true`.
    const bool StoreOneValue =
        A.Kind == Event::Write && B.Kind == Event::Write && A.Stored &&
        A.Stored == B.Stored && A.Bytes == B.Bytes && A.Alignment == A.Bytes &&
        B.Alignment == B.Bytes &&
        (A.Stored->is(Op::Const) || A.Stored->isRealConstant());
    return !(Reads(A) && Reads(B)) && !StoreOneValue;
  }

  /// Whether a barrier lies between two accesses. One in a loop is tried in the
  /// iteration of either access, or else in the first.
  z3::expr areSeparated(const Moment &A, const Moment &B,
                        Execution &Run) const {
    z3::expr Any = Run.Z.bool_val(false);
    for (const Event *Barrier : Barriers)
      for (const Moment *Near : {&A, &B}) {
        ThreadAt Own = Near->Who.at(Barrier->Path);
        const Moment Between{*Barrier, Own};
        const z3::expr Lies = ((isBefore(A, Between) && isBefore(Between, B)) ||
                               (isBefore(B, Between) && isBefore(Between, A)))
                                  .simplify();
        if (Lies.is_false())
          continue;
        // Convergence is proved, so the other thread arrives too unless it has
        // exited.
        ThreadAt Other = (Near == &A ? B : A).Who.beside(Own);
        z3::expr IsPassed = Lies;
        for (const Guard *G = Barrier->Path; G; G = G->Outer) {
          if (G->Kind != Guard::Assertion && !isOn(G, Near->At.Path))
            IsPassed = IsPassed && Run.holds(G->Condition, Own);
          if (G->Kind == Guard::Exit && !isOn(G, (Near == &A ? B : A).At.Path))
            IsPassed = IsPassed && Run.holds(G->Condition, Other);
        }
        Any = Any || IsPassed;
      }
    return Any.simplify();
  }

  static bool isOn(const Guard *Test, const Guard *Path) {
    while (Path && Path != Test)
      Path = Path->Outer;
    return Path;
  }

  Outcome prove(const Event &A, const Event &B) const {
    if (!A.isAccess() || !B.isAccess() || A.Bytes <= 0 || B.Bytes <= 0)
      return Obstacle{Obstacle::UnknownCode, A.isAccess() ? &B : &A};
    // Two views of one tensor may start anywhere in it.
    const Target OfA = *targetOf(A.Value, In);
    if (OfA.Object && OfA.Object->is(Op::Storage) &&
        OfA.Base != baseOf(B.Value))
      return Obstacle{Obstacle::Race, &B, &A};
    for (const bool InOneBlock : {true, false}) {
      if (OfShared && !InOneBlock)
        break;
      Execution Run(In);
      ThreadAt First = Run.anyThread(A.Path),
               Second = Run.anyThread(B.Path, InOneBlock ? &First : nullptr);
      z3::expr AreApart = !Run.areOne(First, Second);
      if (InOneBlock)
        AreApart = AreApart && !areSeparated({A, First}, {B, Second}, Run);
      else
        AreApart = First.Block[0] != Second.Block[0] ||
                   First.Block[1] != Second.Block[1] ||
                   First.Block[2] != Second.Block[2];
      if (AreApart.simplify().is_false())
        continue;
      Run.assume(Run.passes(A.Path, First));
      Run.assume(Run.passes(B.Path, Second));
      const z3::expr Own = Run.offset(A.Value, First),
                     Other = Run.offset(B.Value, Second);
      const z3::expr Meet = Own < Other + Run.number(B.Bytes) &&
                            Other < Own + Run.number(A.Bytes);
      if (const Outcome Left =
              Run.rulesOut(AreApart && Meet, {Obstacle::Race, &B, &A}))
        return Left;
    }
    return std::nullopt;
  }

  const Subject &In;
  const bool OfShared;
  SmallVector<const Event *> Barriers;
  llvm::MapVector<const Term *, SmallVector<const Event *>> Accesses;
};

} // namespace

Outcome proveRaceFreedom(const Subject &In, bool OfShared) {
  return RaceProof(In, OfShared).run();
}

} // namespace cudatidy
