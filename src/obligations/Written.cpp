// Proves that each byte that is read from shared memory has been written
// before. The proof guesses the thread and the iterations of the write, and Z3
// confirms the guess. Without a race, that write also happens before the read.
#include "obligations/Steps.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

/// A store, or those at one address in both arms of a branch.
struct Store {
  const Event *At;
  const Guard *Path;
};

bool areOpposite(const Guard *A, const Guard *B, Terms &Pool) {
  return A && B && A->Outer == B->Outer && A->Kind == Guard::Branch &&
         B->Kind == Guard::Branch && Pool.negate(A->Condition) == B->Condition;
}

class WriterGuess {
public:
  WriterGuess(const Store &Write, const ThreadAt &Reader, const Subject &In,
              Execution &Run)
      : Write(Write), Reader(Reader), In(In), Run(Run) {}

  /// Whether the guessed writer stores a byte. With IsOwn, the writer is the
  /// reader itself.
  z3::expr covers(const z3::expr &Byte, bool IsOwn) {
    ThreadAt Who = Reader.at(Write.Path);
    // The unknowns: the writer's iterations in its own loops, and then its
    // thread index.
    SmallVector<std::pair<bool, unsigned>> Free;
    for (unsigned Depth = 0; Depth < Who.Loops.size(); ++Depth)
      if (!llvm::is_contained(Reader.Loops, Who.Loops[Depth]))
        Free.emplace_back(true, Depth);
    for (unsigned Axis = 3; !IsOwn && Axis-- > 0;) {
      Who.Thread[Axis] = Run.number(0);
      Free.emplace_back(false, Axis);
    }
    solve(Who, Free, Byte);
    const z3::expr Start = Run.offset(Write.At->Value, Who);
    z3::expr All = Run.exists(Who) && Start <= Byte &&
                   Byte < Start + Run.number(Write.At->Bytes);
    for (const Guard *G = Write.Path; G; G = G->Outer)
      if (G->Repeats)
        All = All && getsTo(*G->Repeats, Who, IsOwn);
      else if (G->Kind != Guard::Assertion)
        All = All && Run.holds(G->Condition, Who);
    return All;
  }

private:
  static z3::expr &slot(ThreadAt &Who, std::pair<bool, unsigned> Which) {
    Who.Known.clear();
    return (Which.first ? Who.Iterations : Who.Thread)[Which.second];
  }

  /// Solves for the unknowns by reading the byte's offset as a mixed-radix
  /// number, with one digit for each.
  void solve(ThreadAt &Who, ArrayRef<std::pair<bool, unsigned>> Free,
             const z3::expr &Byte) {
    struct Digit {
      std::pair<bool, unsigned> Which;
      z3::expr Weight;
      int64_t Unit;
    };
    const z3::expr Zero = Run.offset(Write.At->Value, Who);
    std::multimap<int64_t, Digit, std::greater<>> Digits;
    for (const auto &Which : Free)
      // In `partial[threadIdx.x / 32]`, the first lane of each warp writes.
      for (const int64_t Unit : {1, 32}) {
        ThreadAt Moved = Who;
        slot(Moved, Which) = Run.number(Unit);
        const z3::expr Weight =
            (Run.offset(Write.At->Value, Moved) - Zero).simplify();
        if (constantOf(Weight).value_or(1) <= 0)
          continue;
        Digits.emplace(constantOf(Weight).value_or(INT64_MAX),
                       Digit{Which, Weight, Unit});
        break;
      }
    z3::expr Rest = Byte - Zero;
    for (const Digit &Each : llvm::make_second_range(Digits)) {
      slot(Who, Each.Which) =
          Run.quotient(Rest, Each.Weight) * Run.number(Each.Unit);
      Rest = Run.remainder(Rest, Each.Weight);
    }
  }

  /// Whether a thread that has entered a loop reaches the guessed iteration.
  z3::expr getsTo(const Loop &L, ThreadAt &Who, bool IsOwn) {
    if (llvm::is_contained(Reader.Loops, &L) &&
        (IsOwn || llvm::all_of(L.Stays, [&](const Guard *G) {
           return In.Facts.of(G->Condition, BlockScope).isUniform();
         })))
      return Run.Z.bool_val(true);
    const auto Depth =
        static_cast<unsigned>(llvm::find(Who.Loops, &L) - Who.Loops.begin());
    z3::expr IsFirst = Who.Iterations[Depth] == 0;
    // If a linear counter passes `i < n` in the first iteration and in this
    // one, it has passed in all between.
    const Term *Test = L.Test && L.Test->is(Op::Not) ? L.Test->A : L.Test;
    const auto IsSteadyOrCounts = [&](const Term *Side) {
      if (Side->is(Op::Carried) && Side->carry().In == &L)
        return Run.stepOf(Side) != nullptr;
      return !(Side->Loops & L.bit()) && !anyOperand(Side, [](const Term *T) {
        return T->mentions(Term::Memory | Term::Unknowns) || T->is(Op::Varying);
      });
    };
    if (L.Stays.size() != 1 || !L.TestsFirst || !Test || !Test->is(Op::Lt) ||
        L.Stays.front()->Condition != L.Test || !IsSteadyOrCounts(Test->A) ||
        !IsSteadyOrCounts(Test->B))
      return IsFirst;
    ThreadAt AtFirst = Who;
    slot(AtFirst, {true, Depth}) = Run.number(0);
    return IsFirst || (Run.holds(L.Test, AtFirst) && Run.holds(L.Test, Who));
  }

  const Store &Write;
  const ThreadAt &Reader;
  const Subject &In;
  Execution &Run;
};

Outcome mayBeUnwritten(const Event &Read, ArrayRef<Store> Stores,
                       const Subject &In) {
  Execution Run(In);
  ThreadAt Who = Run.anyThread(Read.Path);
  const z3::expr Start = Run.offset(Read.Value, Who),
                 Byte = Run.unknown("byte");
  Run.assume(Run.passes(Read.Path, Who));
  z3::expr IsUnwritten = Start <= Byte && Byte < Start + Run.number(Read.Bytes);
  for (const Store &Each : Stores)
    for (const bool IsOwn : {true, false})
      IsUnwritten =
          IsUnwritten && !WriterGuess(Each, Who, In, Run).covers(Byte, IsOwn);
  return Run.rulesOut(IsUnwritten, {Obstacle::Unwritten, &Read});
}

} // namespace

Outcome proveWritten(const Subject &In) {
  constexpr size_t MaxStores = 12;
  std::map<const Term *, SmallVector<Store>> Stores;
  std::set<std::tuple<const Term *, const Guard *, int64_t>> Shown;
  for (const Event &E : In.Of.Events) {
    const std::optional<Target> Own =
        E.isAccess() ? targetOf(E.Value, In) : std::nullopt;
    if (!Own || !Own->IsShared)
      continue;
    SmallVector<Store> &Earlier = Stores[Own->Object];
    if (E.Kind == Event::Write ||
        (E.Kind == Event::Atomic && E.Does == Event::OnlyWrites)) {
      Store New{&E, E.Path};
      while (!Earlier.empty() && Earlier.back().At->Value == E.Value &&
             Earlier.back().At->Bytes == E.Bytes &&
             areOpposite(Earlier.back().Path, New.Path, In.Pool))
        New.Path = Earlier.pop_back_val().Path->Outer;
      Earlier.push_back(New);
    } else if (Shown.emplace(E.Value, E.Path, E.Bytes).second) {
      // Try the first store alone, as it usually fills the array.
      const ArrayRef<Store> All = ArrayRef(Earlier).take_front(MaxStores);
      if (All.size() > 1 && !mayBeUnwritten(E, All.take_front(), In))
        continue;
      if (const Outcome Left = mayBeUnwritten(E, All, In))
        return Left;
    }
  }
  return std::nullopt;
}

} // namespace cudatidy
