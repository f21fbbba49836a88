// A call of a device function in another file. The events of its stored trace
// are restated with the call's arguments, and get the call as their site.
#include "link/Records.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

class Tracer::Replay {
public:
  Replay(Tracer &Owner, const Expr &Site, const Term *Object,
         const Arguments &Values)
      : Owner(Owner), Pool(Owner.Pool), Site(Site),
        Place(Owner.Named.of(&Site)), Object(Object), Values(Values),
        Entry(Owner.Path) {}

  const Term *run(const Trace &Callee) {
    Owner.Epoch = Pool.fresh();
    for (const Event &E : Callee.Events) {
      Owner.Path = restate(E.Path);
      if (E.Kind == Event::LoopBegin)
        forgetChangedLocals(Callee.eventsOf(*E.Repeats));
      if (E.Repeats)
        addLoopMark(E);
      else if (!conjunction(Pool, Owner.Path, Entry)->isConst(0))
        add(E);
    }
    const Term *Result = restate(Callee.Result);
    while (!Open.empty()) {
      const auto [Old, New] = Open.pop_back_val();
      New->Next = restate(Old->Next);
    }
    Owner.Path = Entry;
    Owner.Steps += Callee.Events.size();
    return Result->is(Op::Undefined) ? Pool.unknown() : Result;
  }

private:
  const Term *restate(const Term *Value) {
    return Pool.substitute(
        Value, [this](const Term *T) { return replacement(*T); }, Done);
  }

  const Term *replacement(const Term &T) {
    switch (T.Kind) {
    case Op::Input:
      if (!T.symbol())
        return Object ? Object : Pool.unknown();
      return T.symbol()->Position < Values.size() ? Values[T.symbol()->Position]
                                                  : Pool.unknown();
    case Op::Load:
      return Owner.peek(restate(T.A));
    case Op::Varying:
      return Pool.varying(Place);
    case Op::Temporary:
      return Pool.temporary(Place);
    case Op::Unknown:
    case Op::Function:
    case Op::Allocation:
      return Pool.unknown();
    case Op::Carried: {
      auto *Variable = new (Owner.Out.Arena)
          Carry{&restate(*T.carry().In), restate(T.carry().Initial)};
      Open.emplace_back(&T.carry(), Variable);
      return Pool.carried(*Variable);
    }
    case Op::AfterLoop:
      return Pool.afterLoop(restate(T.A), restate(T.loop()));
    default:
      return nullptr;
    }
  }

  Loop &restate(const Loop &Old) {
    Loop *&New = Loops[&Old];
    if (!New)
      New = &Owner.Out.Loops.emplace_back(
          Loop{Place, Owner.Current.In, Owner.LoopDepth + Old.Depth});
    return *New;
  }

  Guard *copy(const Guard &Old, const Guard *Outer) {
    const Term *Condition = restate(Old.Condition);
    Owner.Path = Outer;
    Guard *New = Owner.push(Old.Kind, Condition, Place, Place);
    New->Repeats = Old.Repeats ? &restate(*Old.Repeats) : nullptr;
    return New;
  }

  const Guard *restate(const Guard *Path) {
    SmallVector<const Guard *> Missing;
    for (; Path && !Guards.contains(Path); Path = Path->Outer)
      Missing.push_back(Path);
    const Guard *Inner = Path ? Guards.lookup(Path) : Entry;
    for (const Guard *Old : llvm::reverse(Missing)) {
      if (Old->Repeats || !restate(Old->Condition)->isConst(1))
        Inner = copy(*Old, Inner);
      Guards[Old] = Inner;
    }
    return Inner;
  }

  /// A stored loop carries none of the caller's variables. Those that it writes
  /// through a pointer become unknown.
  void forgetChangedLocals(ArrayRef<Event> Body) {
    for (const Event &E : Body)
      if (E.Kind == Event::Write || E.Kind == Event::OpaqueWrite)
        if (const Term *Base = baseOf(E.Value);
            isInput(*Base) && isPrivateBase(baseOf(restate(Base))))
          Owner.escape(restate(Base), /*Writable=*/true, Site);
  }

  void addLoopMark(const Event &E) {
    Loop &New = restate(*E.Repeats);
    (E.Kind == Event::LoopBegin ? New.Begin : New.End) =
        Owner.Out.Events.size();
    Owner.emit(E.Kind, Site).Repeats = &New;
    Owner.Epoch = Pool.fresh();
    if (E.Kind == Event::LoopBegin)
      return;
    New.Test = restate(E.Repeats->Test);
    New.TestsFirst = E.Repeats->TestsFirst;
    for (const Guard *Stays : E.Repeats->Stays)
      New.Stays.push_back(copy(*Stays, nullptr));
  }

  void add(Event E) {
    const Term *Address = restate(E.Value);
    if (E.Kind == Event::OpaqueRead || E.Kind == Event::OpaqueWrite)
      return Owner.escape(Address, E.Kind == Event::OpaqueWrite, Site);
    if (E.IsVolatile || E.Kind == Event::Atomic || E.Kind == Event::Sync)
      Owner.Epoch = Pool.fresh();
    if (E.Kind == Event::Read && E.Result && E.Result->is(Op::Load) &&
        E.Result->A == E.Value && !Done.contains(E.Result))
      Done[E.Result] =
          Owner.peek(Address, E.Type.Kind == NumberType::Pointer ||
                                  E.Type.Kind == NumberType::Other);
    const bool IsInLoop = iterationOf(E.Path);
    for (const auto Part : EventTerms)
      E.*Part = restate(E.*Part);
    const bool IsOfCaller = E.isAccess() && isPrivateBase(baseOf(Address));
    if (E.Kind == Event::Write || E.Kind == Event::Atomic)
      Owner.poke(Address,
                 IsOfCaller && !IsInLoop && E.Kind == Event::Write
                     ? Pool.select(conjunction(Pool, Owner.Path, Entry),
                                   E.Stored, Owner.peek(Address))
                     : Pool.unknown());
    if (IsOfCaller && !baseOf(Address)->is(Op::Variable))
      return;
    if (IsOfCaller) {
      E.Kind = Event::Local;
      E.Result = nullptr;
    }
    E.Behind = std::exchange(E.Site, Place);
    E.In = Owner.Current.In;
    E.Path = Owner.Path;
    Owner.Out.Events.push_back(E);
  }

  Tracer &Owner;
  Terms &Pool;
  const Expr &Site;
  const Symbol *const Place;
  const Term *const Object;
  const Arguments &Values;
  const Guard *const Entry;
  Terms::Memo Done;
  llvm::DenseMap<const Loop *, Loop *> Loops;
  llvm::DenseMap<const Guard *, const Guard *> Guards;
  /// The variables of loops whose next values are still to be restated.
  SmallVector<std::pair<const Carry *, Carry *>> Open;
};

const Trace *Tracer::storedTrace(const FunctionDecl &Callee,
                                 const CXXRecordDecl *Class) {
  const Trace *Stored =
      isOfDevice() && Steps <= uint64_t{HardBudget} * Unit.Effort
          ? Unit.linkage().traceOf(Callee, Class)
          : nullptr;
  return Stored && llvm::all_of(Stored->Events,
                                [&](const Event &E) {
                                  return !E.Repeats ||
                                         LoopDepth + E.Repeats->Depth <
                                             MaxLoopDepth;
                                })
             ? Stored
             : nullptr;
}

const Term *Tracer::replay(const Expr &Site, const Trace &Callee,
                           const Term *Object, const Arguments &Values) {
  return Replay(*this, Site, Object, Values).run(Callee);
}

} // namespace cudatidy
