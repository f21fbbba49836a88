#include "analysis/host/Timeline.h"

#include "source/Symbols.h"
#include "source/Walk.h"
#include "values/Origin.h"
#include "clang/AST/StmtCXX.h"

namespace cudatidy {

/// A loop that queues work is unrolled three times, which takes a double buffer
/// back to its first half. Past this many moments, it is unrolled once.
constexpr size_t ManyMoments = 100000;

Timeline::Timeline(const Trace &Of, Terms &Pool) : Of(Of), Pool(Pool) {
  add(Of.Events, nullptr);
}

/// Resolves `streams[i]` to the term of `streams[0]`, say, once i is known;
/// else null.
const Term *Timeline::elementIn(const Term &Part, const Iteration *In) const {
  SmallVector<const Term *, 2> Keys;
  const Term *Address = valueIn(Part.B, In);
  for (; Address->is(Op::Field) || Address->is(Op::Element);
       Address = Address->A)
    Keys.push_back(Address->B ? Address->B : Pool.key(Address->symbol()));
  // Part.A is the outermost array that has a non-constant subscript.
  size_t Inside = 0, Depth = 0;
  for (const Term *At = Part.B; At->is(Op::Field) || At->is(Op::Element);
       At = At->A)
    if (++Depth; At->is(Op::Element) && !At->B->is(Op::Const))
      Inside = Depth;
  if (!isPrivateBase(Address) || Depth != Keys.size() || Inside == 0)
    return nullptr;
  const Term *Result = valueIn(Part.A, In);
  for (const Term *Key : llvm::reverse(ArrayRef(Keys).take_front(Inside))) {
    if (!Key->is(Op::Const) && !Key->is(Op::Key))
      return nullptr;
    Result = Pool.part(Result, Key);
  }
  return Result;
}

const Term *Timeline::valueIn(const Term *Value, const Iteration *In) const {
  if (!In || !Value)
    return Value;
  return Pool.substitute(
      Value,
      [&](const Term *T) -> const Term * {
        if (!T->Loops || T->is(Op::Allocation))
          return T;
        if (T->is(Op::Part))
          return elementIn(*T, In);
        const Iteration *Own = T->is(Op::Carried) ? In : nullptr;
        while (Own && Own->Of != T->carry().In)
          Own = Own->Outer;
        if (!Own || Own->Number == Iteration::Rest)
          return nullptr;
        return Own->Previous ? valueIn(T->carry().Next, Own->Previous)
                             : valueIn(T->carry().Initial, Own->Outer);
      },
      In->Values);
}

bool Timeline::isDead(const Guard *Path, const Iteration *In) const {
  for (const Iteration *Open = In; Path && Open; Path = Path->Outer)
    if (Path->Repeats == Open->Of)
      Open = Open->Outer;
    else if (valueIn(Path->Condition, In)->isConst(0))
      return true;
  return false;
}

void Timeline::add(ArrayRef<Event> Events, const Iteration *In) {
  for (const Event *E = Events.begin(); E != Events.end(); ++E)
    if (E->Kind == Event::LoopBegin) {
      if (!isDead(E->Path, In))
        addLoop(*E->Repeats, In);
      E = &Of.Events[E->Repeats->End];
    } else if ((E->Kind <= Event::Launched || E->Asks) &&
               !isDead(E->Path, In)) {
      Moments.push_back({E, In});
    }
}

void Timeline::addLoop(const Loop &Repeats, const Iteration *Outer) {
  const ArrayRef<Event> Body = Of.eventsOf(Repeats);
  const bool Queues =
      llvm::any_of(Body, [](const Event &E) { return E.Start || E.Asks; });
  const unsigned Count = Outer && Outer->Number == Iteration::Rest ? 0
                         : Queues && Moments.size() < ManyMoments  ? 3
                                                                   : 1;
  const Iteration *Last = nullptr;
  for (unsigned Number = 0; Number <= Count; ++Number) {
    const auto Fails = [&](const Term *Test, const Iteration *In) {
      return Test && valueIn(Test, In)->isConst(0);
    };
    Iteration &Next =
        Iterations.emplace_back(Iteration{&Repeats, Number, Outer, Last});
    if (Count > 0 && Repeats.TestsFirst && Fails(Repeats.Test, &Next))
      return;
    if (Number == Count)
      Next = {&Repeats, Iteration::Rest, Outer, Last};
    add(Body, Last = &Next);
    if (llvm::any_of(Repeats.Stays, [&](const Guard *Stays) {
          return Fails(Stays->Condition, Last);
        }))
      return;
  }
}

static const Iteration *iterationOf(const Loop *Repeats, const Moment &When) {
  const Iteration *In = When.In;
  while (In && In->Of != Repeats)
    In = In->Outer;
  return In;
}

bool areInOtherIterations(const Moment &First, const Moment &Second) {
  for (const Iteration *In = First.In; In; In = In->Outer)
    if (const Iteration *Other = iterationOf(In->Of, Second);
        Other && Other != In)
      return true;
  return false;
}

/// The guards of Own that Other does not have, apart from assertions and the
/// tests of loops.
SmallVector<const Guard *> Timeline::extraGuards(const Moment &Own,
                                                 const Moment &Other) const {
  llvm::SmallPtrSet<const Term *, 16> Shared;
  for (const Guard *G = Other.At ? Other->Path : nullptr; G; G = G->Outer)
    Shared.insert(valueAt(G->Condition, Other));
  SmallVector<const Guard *> Extra;
  for (const Guard *G = Own->Path; G; G = G->Outer)
    if (const Term *Test = valueAt(G->Condition, Own);
        G->Kind != Guard::Assertion && !isLoop(*stmtOf(G->Cause)) &&
        !Test->isConst(1) && !Shared.contains(Test))
      Extra.push_back(G);
  return Extra;
}

/// Whether a moment is in the Rest of a loop, and the other is not.
static bool isAloneInRest(const Moment &Own, const Moment &Other) {
  for (const Iteration *In = Own.In; In; In = In->Outer)
    if (In->Number == Iteration::Rest && iterationOf(In->Of, Other) != In)
      return true;
  return false;
}

bool Timeline::showsFailure(const Guard &Test, const Event &Call) const {
  return Call.Asks && Call.Asks->Status &&
         Pool.substitute(Test.Condition,
                         [&](const Term *T) {
                           return T == Call.Asks->Status ? Pool.constant(0)
                                                         : nullptr;
                         })
             ->isConst(0);
}

bool Timeline::canFollow(const Moment &First, const Moment &Second) const {
  const SmallVector<const Guard *> Own = extraGuards(First, Second),
                                   Theirs = extraGuards(Second, First);
  const auto IsOfHandler = [](const Guard *G) {
    return isa<CXXCatchStmt>(stmtOf(G->Cause));
  };
  // A call that has failed has done nothing.
  const auto IsOfFailure = [&](const Guard *G) {
    return showsFailure(*G, *First.At);
  };
  // In Iteration::Rest the counter is symbolic, so a guard such as `i == 0` may
  // never hold there.
  const auto Varies = [](const Guard *G) { return G->Condition->Loops != 0; };
  if (llvm::any_of(Own, IsOfHandler) || llvm::any_of(Theirs, IsOfHandler) ||
      llvm::any_of(Theirs, IsOfFailure) ||
      (isAloneInRest(First, Second) && llvm::any_of(Own, Varies)) ||
      (isAloneInRest(Second, First) && llvm::any_of(Theirs, Varies)))
    return false;
  if (!areInOtherIterations(First, Second))
    return Own.empty() ||
           (Theirs.empty() && llvm::none_of(Own, [&](const Guard *G) {
              return Of.Fatal.contains(G);
            }));
  // In another iteration, a guard such as `i == n - 1`, or one on a call's
  // result, may have another outcome.
  return Own.empty() &&
         llvm::none_of(extraGuards(First, {nullptr}), [&](const Guard *G) {
           return Varies(G) || G->Condition->mentions(Term::Unknowns);
         });
}

} // namespace cudatidy
