#include "values/Binding.h"

#include "values/Origin.h"
#include "llvm/ADT/STLExtras.h"

namespace cudatidy {

/// Null if the caller has stored nothing in that object.
const Term *Binding::stored(const Term *Address) {
  if (!Address->isDerived()) {
    const auto *Found = llvm::find_if(
        Call.Memory, [&](const auto &Each) { return Each.first == Address; });
    return Found == Call.Memory.end() ? nullptr : Found->second;
  }
  const Term *Whole = stored(Address->A);
  if (!Whole)
    return nullptr;
  if (Address->is(Op::Field) && !Address->symbol()->IsInUnion)
    return Pool.part(Whole, Pool.key(Address->symbol()));
  return Address->is(Op::Element) && Address->B->is(Op::Const)
             ? Pool.part(Whole, Address->B)
             : Pool.opaque(Whole, Address);
}

const Term *Binding::replacement(const Term *T) {
  if (T->is(Op::Input)) {
    if (!T->symbol())
      return Call.Object ? Call.Object : Pool.unknown();
    const unsigned Position = T->symbol()->Position;
    return Position < Call.Arguments.size() ? Call.Arguments[Position]
                                            : Pool.unknown();
  }
  if (const auto Axis = T->axisFrom(Register::BlockDimX); Axis && Call.Start)
    return Call.Start->Block[*Axis];
  if (const auto Axis = T->axisFrom(Register::GridDimX); Axis && Call.Start)
    return Call.Start->Grid[*Axis];
  // The callee's loops are closed; its counters begin at these values.
  if (T->is(Op::Carried))
    return Pool.opaque(nullptr, nullptr, Pool.fresh());
  if (!T->is(Op::Load) || T->version() != 0)
    return nullptr;
  const Term *Address = (*this)(T->A);
  return Peek ? Peek(Address) : stored(Address);
}

const Term *Binding::operator()(const Term *OfCallee) {
  return Pool.substitute(
      OfCallee, [this](const Term *T) { return replacement(T); }, Done);
}

std::optional<Promise> Binding::operator()(const Promise &OfCallee,
                                           const Term *Reached,
                                           const Symbol *Site) {
  Reached = Pool.both(Reached, (*this)(OfCallee.Condition));
  if (Reached->isConst(0))
    return std::nullopt;
  Promise Here = OfCallee;
  Here.Condition = Reached;
  for (const Term *&Pointer : Here.Pointers)
    Pointer = (*this)(Pointer);
  for (auto &[Own, Value] : Here.Sizes)
    Value = (*this)(Value);
  Here.Site = Site;
  Here.Inner = OfCallee.Site ? &OfCallee : nullptr;
  return Here;
}

bool dependsOnCaller(const Promise &Made) {
  // The caller may have chosen an object that does not make the promise.
  if (Made.Override)
    return false;
  const auto Count = [&](auto Is) { return llvm::count_if(Made.Pointers, Is); };
  const auto Given = Count([](const Term *P) {
    const Term *Base = baseOf(P);
    // An allocation mentions the inputs that its size is made of.
    return Base->mentions(Term::Inputs) &&
           !(Base->is(Op::Storage) ? Base->A : Base)->is(Op::Allocation);
  });
  // A caller may also pass the global that the function itself uses.
  return Given > 0 && Given + Count([](const Term *P) {
                        const Term *Base = baseOf(P);
                        const Symbol *Global =
                            variableAt(Base->is(Op::Load) ? Base->A : Base);
                        return Global && Global->Space != MemorySpace::Private;
                      }) > 1;
}

bool isUpToCaller(const Term *Value) {
  bool Is = true;
  forEachTerm(Value, [&](const Term *T) {
    Is &= T->isOperator() || T->is(Op::Const) || isInput(*T) ||
          (T->is(Op::Special) && !T->mentions(Term::Thread));
    return Is && T->isOperator();
  });
  return Is;
}

const Term *inFirstIteration(const Term *Value, Terms &Pool) {
  Terms::Memo &Done = Pool.InFirstIteration;
  const std::function<const Term *(const Term *)> First =
      [&](const Term *T) -> const Term * {
    return T->is(Op::Carried) ? Pool.substitute(T->carry().Initial, First, Done)
                              : nullptr;
  };
  return Pool.substitute(Value, First, Done);
}

void addIntegerInputs(const Term *Value, SmallVectorImpl<const Term *> &Into) {
  forEachTerm(Value, [&](const Term *T) {
    if (!T->mentions(Term::Inputs) || !isInput(*T))
      return T->isOperator() || T->is(Op::With);
    if (const Symbol *Named = declarationOf(*T);
        Named && Named->holdsInteger() && !llvm::is_contained(Into, T))
      Into.push_back(T);
    return false;
  });
}

void addPointerInputs(const Term *Address,
                      SmallVectorImpl<const Term *> &Into) {
  const Term *Base = baseOf(Address);
  if (const Symbol *Named = isInput(*Base) ? declarationOf(*Base) : nullptr;
      Named && Named->Holds == Symbol::Address &&
      !llvm::is_contained(Into, Base))
    Into.push_back(Base);
}

} // namespace cudatidy
