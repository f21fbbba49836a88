#include "analysis/Scatter.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace cudatidy {

bool isPureData(const Term *Index) {
  bool HasData = false;
  llvm::SmallPtrSet<const Term *, 32> Seen;
  for (SmallVector<const Term *> Work = {Index}; !Work.empty();) {
    const Term *T = Work.pop_back_val();
    if (!T || !Seen.insert(T).second)
      continue;
    if (T->is(Op::Load) || T->is(Op::Shuffled) || T->is(Op::Combined))
      HasData |= !T->is(Op::Load) || T->mentions(Term::Thread);
    else if (T->is(Op::Unknown) || T->is(Op::Opaque) || T->is(Op::Varying) ||
             (T->is(Op::Special) && T->mentions(Term::Thread)))
      return false;
    else if (T->is(Op::Carried))
      Work.append({T->carry().Initial, T->carry().Next});
    else if (T->is(Op::Select))
      Work.append({T->B, T->C});
    else if (T->is(Op::With))
      Work.append({T->A, T->C});
    else
      Work.append({T->A, T->is(Op::Part) ? nullptr : T->B});
  }
  return HasData;
}

bool isCount(const Event &E) {
  return E.Kind == Event::Write && E.Stored->is(Op::Add) &&
         E.Stored->B->is(Op::Const) && E.Stored->A->is(Op::Load) &&
         E.Stored->A->A == E.Value;
}

static bool isValueAt(const Term *T, const Term *Address) {
  return T && T->is(Op::Load) && T->A == Address;
}

bool usesValueAt(const Term *Value, const Term *Address) {
  bool Uses = false;
  forEachTerm(Value, [&](const Term *T) {
    Uses |= isValueAt(T, Address);
    return !Uses && !T->is(Op::Load);
  });
  return Uses;
}

bool comparesValueAt(const Term *Condition, const Term *Address) {
  while (Condition->is(Op::Not) ||
         (Condition->is(Op::Eq) && Condition->B->isConst(0)))
    Condition = Condition->A;
  return (Condition->is(Op::Lt) || Condition->is(Op::Below)) &&
         (isValueAt(Condition->A, Address) || isValueAt(Condition->B, Address));
}

bool keepsBest(const Event &E) {
  if (E.Kind != Event::Write)
    return false;
  const Term &Stored = *E.Stored;
  if (Stored.is(Op::Min) || Stored.is(Op::Max))
    return isValueAt(Stored.A, E.Value) || isValueAt(Stored.B, E.Value);
  if (Stored.is(Op::Select))
    return comparesValueAt(Stored.A, E.Value) && !Stored.B->is(Op::Const) &&
           !Stored.C->is(Op::Const);
  if (Stored.is(Op::Apply) && Stored.symbol() &&
      llvm::is_contained({"min", "max", "fmin", "fmax", "fminf", "fmaxf"},
                         Stored.symbol()->name()))
    return usesValueAt(&Stored, E.Value) && Stored.A && Stored.A->B &&
           Stored.B->Mentions && Stored.A->B->Mentions;
  bool IsCompared = false;
  if (E.Path && Stored.Mentions && comparesValueAt(E.Path->Condition, E.Value))
    forEachTerm(E.Path->Condition, [&](const Term *T) {
      IsCompared |= T == &Stored;
      return !T->is(Op::Load);
    });
  return IsCompared;
}

} // namespace cudatidy
