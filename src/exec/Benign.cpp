#include "exec/Benign.h"

namespace cudatidy {

static bool isSwap(const Event &E) {
  return E.Kind == Event::Atomic && E.Does == Event::ReplacesIfEqual;
}

bool isBenign(const Instruction &A, const Instruction &B, bool IsShared,
              bool AreInScope) {
  if (A.Of->Kind == Event::Atomic && B.Of->Kind == Event::Atomic)
    return AreInScope;
  if (A.Waits || B.Waits || (A.IsOnFlag && B.IsOnFlag))
    return true;
  const auto [Read, Change] =
      A.Of->Kind == Event::Read ? std::pair(A.Of, B.Of) : std::pair(B.Of, A.Of);
  // A compare-and-swap detects that the value it starts from is stale. A
  // volatile read of what atomics update accepts any of the values.
  return Read->Kind == Event::Read &&
         (isSwap(*Change) ||
          (Read->IsVolatile && !IsShared && Change->Kind == Event::Atomic));
}

static bool isValueAt(const Term *T, const Term *Address) {
  return T && T->is(Op::Load) && T->A == Address;
}

static bool usesValueAt(const Term *Value, const Term *Address) {
  bool Uses = false;
  forEachTerm(Value, [&](const Term *T) {
    Uses |= isValueAt(T, Address);
    return !Uses && !T->is(Op::Load);
  });
  return Uses;
}

/// Whether a condition compares the value at an address with another by `<`,
/// `>`, `<=` or `>=`.
static bool comparesValueAt(const Term *Condition, const Term *Address) {
  while (Condition->is(Op::Not) ||
         (Condition->is(Op::Eq) && Condition->B->isConst(0)))
    Condition = Condition->A;
  return (Condition->is(Op::Lt) || Condition->is(Op::Below)) &&
         (isValueAt(Condition->A, Address) || isValueAt(Condition->B, Address));
}

bool isUpdate(const Event &Read, const Event &Write) {
  if (Read.Kind != Event::Read || Write.Kind == Event::Read ||
      Read.Value != Write.Value || &Write < &Read)
    return false;
  bool Uses =
      Write.Kind == Event::Write && usesValueAt(Write.Stored, Read.Value);
  const Guard *G = Write.Path;
  for (; G && G != Read.Path; G = G->Outer) {
    Uses |= comparesValueAt(G->Condition, Read.Value);
    // In `v = *p; if (threadIdx.x == 0) *p = v + 1;`, the other threads only
    // read.
    if (Write.Kind == Event::Write && G->Condition->is(Op::Eq) &&
        G->Condition->mentions(Term::Thread) &&
        !G->Condition->mentions(Term::Memory))
      return false;
  }
  return Uses && G == Read.Path;
}

bool expectsCollisions(const Event &Write) {
  if (Write.Kind != Event::Write)
    return false;
  const Term &Stored = *Write.Stored;
  const auto Is = [&](Op Integer, Computation::Kinds Real) {
    return Stored.is(Integer) || (Stored.is(Op::Apply) && Stored.B &&
                                  Stored.computation().Kind == Real);
  };
  const auto IsConstant = [](const Term *T) {
    return T->is(Op::Const) || T->isRealConstant();
  };
  if (Stored.is(Op::Add))
    return isValueAt(Stored.A, Write.Value) && IsConstant(Stored.B);
  if (Is(Op::Min, Computation::Min) || Is(Op::Max, Computation::Max))
    return !IsConstant(Stored.A) && !IsConstant(Stored.B) &&
           (isValueAt(Stored.A, Write.Value) ||
            isValueAt(Stored.B, Write.Value));
  if (Stored.is(Op::Select))
    return comparesValueAt(Stored.A, Write.Value) && !IsConstant(Stored.B) &&
           !IsConstant(Stored.C);
  return Write.Path && !IsConstant(&Stored) &&
         comparesValueAt(Write.Path->Condition, Write.Value) &&
         anyTerm(Write.Path->Condition,
                 [&](const Term *T) { return T == &Stored; });
}

} // namespace cudatidy
