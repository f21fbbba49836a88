#include "analysis/Meetings.h"

#include "analysis/Scatter.h"
#include "values/Origin.h"

namespace cudatidy {

/// Whether a value counts threads or blocks, and does not just use them to
/// load.
static bool isPosition(const Term *Value) {
  bool Is = false;
  forEachTerm(Value, [&](const Term *T) {
    Is |= T->is(Op::Special) && T->mentions(Term::Thread | Term::Block);
    return T->isOperator() || T->is(Op::Carried);
  });
  return Is;
}

Meetings::Basis Meetings::basisOf(const Term *Condition,
                                  const Event &Access) const {
  if (comparesValueAt(Condition, Access.Value))
    return Data;
  if (Known.decide(Condition))
    return Ticket;
  bool HasData = false, Elects = false;
  forEachTerm(Condition, [&](const Term *T) {
    HasData |= T->is(Op::Load) || T->is(Op::Below) || T->is(Op::Combined);
    // `owner[i] == threadIdx.x`, and `key[i] != key[i - 1]` for a first of
    // equals.
    Elects |=
        T->is(Op::Unknown) || T->is(Op::Opaque) || T->is(Op::Varying) ||
        (T->is(Op::Eq) && (T->A->is(Op::Load) && T->B->is(Op::Load)
                               ? baseOf(T->A->A) == baseOf(T->B->A)
                               : T->mentions(Term::Memory) &&
                                     (isPosition(T->A) || isPosition(T->B))));
    return !T->is(Op::Load);
  });
  return Elects || !HasData ? Election : Data;
}

/// A condition that both threads pass or fail together does not count.
Meetings::Basis Meetings::worstDoubt(const Event &Access, const Event *Other,
                                     Scope Threads) {
  Basis Worst = Nothing;
  for (const Guard *G : Doubts.lookup(&Access)) {
    const bool IsCommon = Other && Doubts.lookup(Other).contains(G);
    for (const Guard *Test :
         G->Repeats ? ArrayRef(G->Repeats->Stays) : ArrayRef(G))
      if (!IsCommon ||
          Facts.of(Test->Condition, Threads).Kind != Variation::Same ||
          (Threads == GridScope && Known.decide(Test->Condition)))
        if (!G->Repeats ||
            Test->Condition->mentions(Term::Memory | Term::Unknowns))
          Worst = std::max(Worst, basisOf(Test->Condition, Access));
  }
  return Worst;
}

bool Meetings::isUpdate(const Event &Read, const Event &Change) {
  if (Read.Kind != Event::Read || Change.Kind == Event::Read ||
      Read.Value != Change.Value || &Change < &Read)
    return false;
  bool Uses =
      Change.Kind == Event::Write && usesValueAt(Change.Stored, Read.Value);
  const Guard *G = Change.Path;
  for (; G && G != Read.Path; G = G->Outer)
    Uses |= comparesValueAt(G->Condition, Read.Value);
  return Uses && G == Read.Path;
}

bool Meetings::canMeet(const Event &A, const Event &B, Scope Threads) {
  const auto [Less, More] =
      std::minmax({worstDoubt(A, &B, Threads), worstDoubt(B, &A, Threads)});
  if (isUpdate(A, B) || isUpdate(B, A) ||
      (A.Kind == Event::Atomic && B.Kind == Event::Atomic))
    return More <= Data || (A.Kind == B.Kind && More == Ticket);
  // Two writes such as `if (flags[i]) out[j] = x` are taken not to meet: the
  // data usually lets only one thread through.
  if (More == Data)
    return Less == Nothing &&
           (A.Kind != Event::Write || B.Kind != Event::Write);
  return More == Nothing || (More == Ticket && Less <= Data);
}

bool Meetings::isOpenToAll(const Event &Write) {
  return worstDoubt(Write, nullptr, BlockScope) <= Data;
}

} // namespace cudatidy
