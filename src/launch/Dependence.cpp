#include "launch/Dependence.h"

#include "values/Origin.h"

namespace cudatidy {

void addFreeValues(const Term *OfHost, FreeValues &Into) {
  forEachTerm(OfHost, [&](const Term *T) {
    if (!T->isOperator() && !T->is(Op::Const))
      Into.insert(T);
    return T->isOperator();
  });
}

bool Dependence::variesWith(const Dependence &Other) const {
  return (OnThread && Other.OnThread) || (OnGrid && Other.OnGrid) ||
         llvm::any_of(Loops,
                      [&](const Loop *L) { return Other.Loops.contains(L); });
}

void Dependences::add(const Term *Value, Dependence &Into) {
  forEachTerm(Value, [&](const Term *T) {
    if (T->isOperator() || T->isDerived() || T->is(Op::Const) ||
        T->is(Op::Variable))
      return true;
    if (isInput(*T)) {
      const Symbol *Named = declarationOf(*T);
      if (!Named || Named->Holds != Symbol::Address)
        addFreeValues(Bound(T), Into.Arguments);
      return false;
    }
    switch (T->Kind) {
    case Op::Special:
      (T->mentions(Term::Thread)  ? Into.OnThread
       : T->mentions(Term::Block) ? Into.OnGrid
                                  : Into.OnBlockSize) = true;
      return false;
    case Op::Carried:
      Into.Loops.insert(T->carry().In);
      return true;
    case Op::AfterLoop:
      if (Into.Loops.insert(&T->loop()).second)
        for (const Guard *Stays : T->loop().Stays)
          add(Stays->Condition, Into);
      return true;
    case Op::Ones:
    case Op::Shuffled:
      return true;
    case Op::Unknown:
    case Op::Opaque:
    case Op::Undefined:
      Into.OnUnknown = true;
      return false;
    default:
      Into.OnData = true;
      Into.OnThread |= T->is(Op::Varying);
      return true;
    }
  });
}

const Dependence &Dependences::of(const Term *Value) {
  const auto [Entry, IsNew] = Known.try_emplace(Value);
  if (IsNew)
    add(Value, Entry->second);
  return Entry->second;
}

} // namespace cudatidy
