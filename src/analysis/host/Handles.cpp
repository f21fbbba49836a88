#include "analysis/host/Handles.h"

#include "values/Origin.h"

namespace cudatidy {

Handles::Handles(const Trace &Of, Terms &Pool, bool IsPerThread)
    : Pool(Pool), IsPerThread(IsPerThread) {
  for (const Event &E : Of.Events)
    if (E.Asks && (E.Asks->Kind == HostCall::CreateStream ||
                   E.Asks->Kind == HostCall::CreateEvent)) {
      Creations[E.Asks->To].push_back(&E);
      if (const Term *Base = baseOf(E.Asks->Handle); !isPrivateBase(Base))
        Creations[Base].push_back(&E);
    }
}

const Term *Handles::named(const Term *Stream) const {
  return Stream->isConst(0) || isOmitted(Stream)
             ? Pool.constant(IsPerThread ? 2 : 1)
             : Stream;
}

Handles::Place Handles::placeOf(const Term *Handle) const {
  Place Found;
  for (; Handle->is(Op::Part) || Handle->is(Op::AfterLoop); Handle = Handle->A)
    if (Handle->is(Op::Part))
      Found.Keys.push_back(Handle->B);
  // A loop has filled the array behind a pointer, whose first element this is.
  if (Handle->is(Op::Carried) && Handle->carry().Initial->is(Op::Load))
    Handle = Handle->carry().Initial;
  if (!Handle->is(Op::Load)) {
    Found.Whole = Handle;
    return Found;
  }
  const Origin From = originOf(Handle->A, Pool);
  Found.Whole = From.Base;
  Found.Keys.push_back(From.Offset);
  return Found;
}

/// The field that a handle is read from or stored in; null for none.
static const Symbol *fieldOf(const Term *Place) {
  while (Place->is(Op::AfterLoop) || Place->is(Op::Load) ||
         Place->is(Op::Element) ||
         (Place->is(Op::Part) && Place->B->is(Op::Const)))
    Place = Place->A;
  Place = Place->is(Op::Part) ? Place->B : Place;
  return Place->is(Op::Field) || Place->is(Op::Key) ? Place->symbol() : nullptr;
}

const Event *Handles::creationOf(const Term *Handle) const {
  if (Handle->is(Op::Allocation) || Creations.empty())
    return Creations.contains(Handle) ? Creations.lookup(Handle).front()
                                      : nullptr;
  const auto [Entry, IsNew] = Known.try_emplace(Handle);
  const Place At = placeOf(Handle);
  // A handle that was in memory on entry was not created by this function.
  if (!IsNew || At.Keys.empty() ||
      (Handle->is(Op::Load) && Handle->version() == 0))
    return Entry->second;
  SmallVector<const Event *, 1> All = Creations.lookup(At.Whole);
  if (All.empty() && !isInput(*At.Whole))
    forEachTerm(At.Whole, [&](const Term *T) {
      if (T->is(Op::Allocation))
        llvm::append_range(All, Creations.lookup(T));
      return !T->is(Op::Load);
    });
  llvm::erase_if(All, [&](const Event *Each) {
    return fieldOf(Each->Asks->Handle) != fieldOf(Handle);
  });
  return Entry->second = All.size() == 1 ? All.front() : nullptr;
}

const Term *Handles::indexOf(const Term *Handle) const {
  const Place At = placeOf(Handle);
  if (At.Keys.size() != 1)
    return nullptr;
  const Term *Key = At.Keys.front();
  while (Handle->is(Op::AfterLoop))
    Handle = Handle->A;
  if (Handle->is(Op::Part))
    return Key->is(Op::Const) ? Key : nullptr;
  return Key->is(Op::Const) ? Pool.constant(Key->value() / 8) : nullptr;
}

Handles::Relation Handles::compare(const Term *A, const Term *B) const {
  A = named(A);
  B = named(B);
  if (A == B)
    return Same;
  const Place Left = placeOf(A), Right = placeOf(B);
  const bool AreInOne = Left.Whole == Right.Whole && !Left.Keys.empty();
  if (AreInOne && Left.Keys == Right.Keys)
    return Same;
  const Event *First = creationOf(A), *Second = creationOf(B);
  const auto IsOlder = [](const Term *Handle) {
    return Handle->is(Op::Const) || Handle->parameter() ||
           (Handle->is(Op::Load) && Handle->version() == 0);
  };
  const auto IsExact = [](const Place &At) {
    return llvm::all_of(At.Keys, [](const Term *Key) {
      return Key->is(Op::Const) || Key->is(Op::Key);
    });
  };
  if (First && Second)
    return First != Second || (AreInOne && IsExact(Left) && IsExact(Right)) ||
                   (A->is(Op::Allocation) && B->is(Op::Allocation))
               ? Different
               : MayBeSame;
  return (First && IsOlder(B)) || (Second && IsOlder(A)) ||
                 (A->is(Op::Const) && B->is(Op::Const))
             ? Different
             : MayBeSame;
}

bool Handles::isNonBlocking(const Term *Stream) const {
  const Event *Made = creationOf(Stream);
  return Made && Made->Asks->Flags && Made->Asks->Flags->isConst(1);
}

bool Handles::isBlocking(const Term *Stream) const {
  const Event *Made = creationOf(Stream);
  return Made ? !Made->Asks->Flags || Made->Asks->Flags->isConst(0)
              : named(Stream)->is(Op::Const);
}

} // namespace cudatidy
