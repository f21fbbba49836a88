#include "analysis/Taint.h"

namespace cudatidy {

void Taint::index() {
  llvm::DenseSet<const Term *> Seen;
  for (const Event &E : Of.Events) {
    if (E.Result && E.Operation.isShuffle())
      Shuffles[E.Result] = &E;
    forEachTerm(E.isAccess() ? E.Stored : nullptr, [&](const Term *T) {
      const bool IsNew = Seen.insert(T).second;
      if (IsNew && T->is(Op::Carried))
        Carried[T->carry().In].push_back(T);
      return IsNew;
    });
  }
}

void Taint::setRead(const Term *Address, Marks Read) {
  if (Read.empty() && !Reads.contains(Address))
    return;
  if (!std::exchange(HasMarks, true))
    index();
  Reads[Address] = std::move(Read);
  Known.clear();
}

void Taint::assign(const Loop &L, bool IsFirst, const ThreadSet &Inside) {
  if (!HasMarks)
    return;
  SmallVector<std::pair<const Term *, Marks>> Next;
  for (const Term *Variable : Carried.lookup(&L)) {
    Marks New =
        of(IsFirst ? Variable->carry().Initial : Variable->carry().Next);
    const Marks &Old = of(Variable);
    if (!IsFirst && (!New.empty() || !Old.empty())) {
      New.resize(Block.threads());
      (Block.everyThread() - Inside).forEach([&](unsigned Thread) {
        New[Thread] = Old.empty() ? 0 : Old[Thread];
      });
    }
    Next.emplace_back(Variable, std::move(New));
  }
  for (auto &[Variable, New] : Next)
    Variables[Variable] = std::move(New);
  Known.clear();
}

Marks Taint::chosen(const Term &Select) {
  const Marks &Then = of(Select.B), &Else = of(Select.C);
  if (Then.empty() && Else.empty())
    return {};
  const Column &Condition = Block.values(Select.A);
  Marks Result(Block.threads());
  for (unsigned Thread = 0; Thread < Result.size(); ++Thread) {
    const uint16_t Yes = Then.empty() ? 0 : Then[Thread],
                   No = Else.empty() ? 0 : Else[Thread];
    // With `x > best ? x : best`, the marked value has a say in the choice.
    const Marks &Chooser = of(Select.A);
    Result[Thread] = Condition.Flags <= Column::Sized
                         ? (Condition[Thread] ? Yes : No)
                     : !Chooser.empty() && Chooser[Thread] ? Chooser[Thread]
                     : Yes != 0                            ? No
                                                           : 0;
  }
  return Result;
}

Marks Taint::shuffled(const Term &Result) {
  const Event *Shuffle = Shuffles.lookup(&Result);
  const Marks &Own = of(Result.A);
  if (!Shuffle || Own.empty() || Shuffle->Width > int{WarpScope})
    return {};
  const Column &Operand = Block.values(Shuffle->Stored);
  if (Operand.Flags > Column::Sized)
    return {};
  Marks Moved(Own.size());
  for (unsigned Thread = 0; Thread < Own.size(); ++Thread)
    if (const unsigned From = (Thread / 32 * 32) +
                              sourceLane(Shuffle->Operation.Kind, Thread % 32,
                                         Operand[Thread], Shuffle->Width);
        From < Own.size())
      Moved[Thread] = Own[From];
  return Moved;
}

Marks Taint::compute(const Term &T) {
  switch (T.Kind) {
  case Op::Load:
    return Reads.lookup(T.A);
  case Op::Carried:
    return Variables.lookup(&T);
  case Op::Select:
    return chosen(T);
  case Op::Shuffled:
    return shuffled(T);
  case Op::And:
  case Op::Or:
  case Op::AfterLoop:
    return of(T.A);
  case Op::Part:
    return T.A->is(Op::Load) ? of(T.A) : Marks();
  default:
    break;
  }
  Marks Result;
  if (T.isOperator() || T.is(Op::Apply) || T.is(Op::Below))
    for (const Term *Operand : {T.A, T.B})
      if (const Marks &Own = of(Operand); !Own.empty()) {
        Result.resize(Own.size());
        for (auto [Into, Mark] : llvm::zip(Result, Own))
          Into = Into ? Into : Mark;
      }
  return Result;
}

const Marks &Taint::of(const Term *Value) {
  static const Marks None;
  if (!Value || !HasMarks)
    return None;
  if (const auto Found = Known.find(Value); Found != Known.end())
    return Found->second;
  Marks Result = compute(*Value);
  return Known[Value] = std::move(Result);
}

} // namespace cudatidy
