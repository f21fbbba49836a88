// Branches, jumps and loops.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

Guard *Tracer::push(Guard::Kinds Kind, const Term *Condition,
                    const Symbol *Site, const Symbol *Cause) {
  auto *Result = new (Out.Arena)
      Guard{Kind,  false,      Condition, Site,
            Cause, Current.In, Path,      Path ? Path->Depth + 1 : 1};
  Path = Result;
  return Result;
}

/// A condition, or a constant if a near guard has already decided it.
const Term *Tracer::implied(const Term *Condition) {
  if (Condition->is(Op::Const))
    return Condition;
  const Term *Opposite = Pool.negate(Condition);
  unsigned Budget = 24;
  for (const Guard *G = Path; G && Budget-- > 0; G = G->Outer)
    if (G->Condition == Condition || G->Condition == Opposite)
      return Pool.constant(G->Condition == Condition);
  return Condition;
}

void Tracer::branch(const Term *Condition, const Stmt *Site, const Stmt *Cause,
                    bool Tail, Action Then, Action Else) {
  Condition = implied(Condition);
  if (Condition->is(Op::Const)) {
    (Condition->value() ? Then : Else)();
    return;
  }
  const Guard *Entry = Path;
  const State Before = Now;
  const size_t Mark = Pending.size();
  Guard *First =
      push(Guard::Branch, Condition, Named.of(Site), Named.of(Cause));
  Then();
  const State AfterThen = Now;
  const size_t Middle = Pending.size();
  Now = Before;
  Path = Entry;
  Guard *Second =
      push(Guard::Branch, Pool.negate(Condition), First->Site, First->Cause);
  Else();
  First->OthersFinish = Second->OthersFinish = Tail && isKernel(Traced);
  // Conditions are taken from the guards as they were written.
  const size_t End = Pending.size();
  leave(Entry, Mark);
  if (AfterThen.Live != Now.Live) {
    soften(*First, Now, Middle, End);
    soften(*Second, AfterThen, Mark, Middle);
  }
  join(Condition, AfterThen);
}

/// In `if (i >= n) return; else work();`, the guard of `work()` becomes an Exit
/// guard, as if there were no `else`. After a trap it becomes an Assertion.
void Tracer::soften(Guard &Taken, const State &Other, size_t First,
                    size_t Last) {
  if (Other.Live)
    return;
  Guard::Kinds Kind = Guard::Assertion;
  for (const Departure &Jump : ArrayRef(Pending).slice(First, Last - First)) {
    if (Jump.Kind == Guard::Jump || Jump.Kind == Guard::Branch)
      return;
    if (Jump.Kind == Guard::Exit) {
      Kind = Guard::Exit;
      Taken.Cause = Jump.Cause;
    }
  }
  Taken.Kind = Kind;
}

void Tracer::depart(Guard::Kinds Kind, const void *Target, const Stmt *Cause,
                    const Term *Result) {
  // Of the assertions, only those that compare or bound values can tell us
  // anything. Most just test a status.
  bool Matters = Kind != Guard::Assertion;
  if (!Matters && Path)
    forEachTerm(Path->Condition, [&](const Term *T) {
      Matters |= T->is(Op::Eq) && (!T->B->is(Op::Const) || T->A->is(Op::Rem) ||
                                   T->A->is(Op::BitAnd) || T->A->isMeasure() ||
                                   !T->mentions(Term::Unknowns));
      Matters |= T->is(Op::Lt) && !T->mentions(Term::Thread);
      return T->Kind >= Op::Not && T->Kind <= Op::Or;
    });
  const Guard *Arm =
      Kind == Guard::Assertion && isOfHostState() ? Path : nullptr;
  while (Arm && Arm->Kind != Guard::Branch)
    Arm = Arm->Outer;
  if (Arm)
    Out.Fatal.insert(Arm);
  if (Now.Live && Matters)
    Pending.push_back(
        {Kind, Target, Now, Path, Result, Named.of(Cause), nullptr});
  Now.Live = false;
}

/// When a jump is taken, among the threads that got to Outer and still run.
const Term *Tracer::conditionOf(const Departure &Jump, const Guard *Outer) {
  SmallVector<const Term *, 8> Conditions;
  for (const Guard *G = Jump.Path; G && G->Depth > (Outer ? Outer->Depth : 0);
       G = G->Outer)
    if (G->Kind == Guard::Branch || G->Kind == Guard::Jump)
      Conditions.push_back(G->Condition);
  const Term *Result = Pool.constant(1);
  for (const Term *Condition : llvm::reverse(Conditions))
    Result = Pool.both(Result, Condition);
  return Result;
}

/// Makes the current state `Condition ? Other : current`.
void Tracer::join(const Term *Condition, const State &Other) {
  if (!Other.Live)
    return;
  if (!Now.Live) {
    Now = Other;
    return;
  }
  Now.Values.merge(
      Other.Values,
      [&](unsigned Slot, const Term *Ours, const Term *Theirs) {
        if (Ours && Theirs)
          return Pool.select(Condition, Theirs, Ours);
        const Term *Initial = initialValue(Bases[Slot].first);
        return Pool.select(Condition, Theirs ? Theirs : Initial,
                           Ours ? Ours : Initial);
      },
      Scratch);
}

/// Merges in the jumps to Target, and returns the value that they bring.
const Term *Tracer::arrive(const void *Target, const Guard *Entry,
                           size_t Mark) {
  const Term *Result = Pool.undefined();
  for (Departure &Jump :
       llvm::reverse(MutableArrayRef(Pending).drop_front(Mark))) {
    if (Jump.Arrived || Jump.Target != Target)
      continue;
    Jump.Arrived = true;
    const Term *Condition = conditionOf(Jump, Entry);
    join(Condition, Jump.From);
    if (Jump.Result)
      Result = Pool.select(Condition, Jump.Result, Result);
  }
  Pending.erase(
      std::remove_if(Pending.begin() + Mark, Pending.end(),
                     [](const Departure &Jump) { return Jump.Arrived; }),
      Pending.end());
  return Result;
}

/// The innermost condition, as written, under which a jump is taken.
static const Symbol *siteOf(const Guard *Path, const Guard *Entry) {
  for (; Path && Path->Depth > (Entry ? Entry->Depth : 0); Path = Path->Outer)
    if (Path->Kind == Guard::Branch)
      return Path->Site;
  return nullptr;
}

/// Ends a statement that began with the path Entry. The threads reconverge, but
/// for those that jumped further.
void Tracer::leave(const Guard *Entry, size_t Mark) {
  const Guard *After = Entry;
  for (Departure &Jump : MutableArrayRef(Pending).drop_front(Mark)) {
    if (Jump.Arrived)
      continue;
    const Term *Condition = conditionOf(Jump, Entry);
    if (!Jump.Site)
      Jump.Site = siteOf(Jump.Path, Entry);
    Path = Entry;
    Jump.Path = push(Guard::Branch, Condition, Jump.Site, Jump.Cause);
    if (Condition->is(Op::Const))
      continue;
    Path = After;
    Guard *Skipped = push(Jump.Kind, Pool.negate(Condition),
                          Jump.Site ? Jump.Site : Jump.Cause, Jump.Cause);
    Skipped->OthersFinish = Jump.OthersFinish;
    After = Skipped;
  }
  Path = After;
}

/// Replaces what is at an address with carried values, one for each field.
void Tracer::widen(const Term *Address, const Loop &In, unsigned Depth,
                   SmallVectorImpl<std::pair<const Term *, Carry *>> &Carried) {
  const QualType Type = typeAt(Address);
  if (!Type.isNull() && Depth < 5) {
    const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
    if (Class && Class->hasDefinition() && !Class->isUnion() &&
        !Class->isDependentType() && !isLibrary(*Class) &&
        std::distance(Class->field_begin(), Class->field_end()) <= 24) {
      const auto WidenFields = [&](const CXXRecordDecl *Part) {
        for (const FieldDecl *Field : Part->fields())
          if (!isFixed(*Field))
            widen(field(Address, Field), In, Depth + 1, Carried);
        return true;
      };
      Class->forallBases(WidenFields);
      WidenFields(Class);
      return;
    }
    const ConstantArrayType *Array = Context.getAsConstantArrayType(Type);
    if (Array && Array->getSize().ule(4) &&
        Array->getElementType()->isIntegerType()) {
      for (uint64_t I = 0; I < Array->getSize().getZExtValue(); ++I)
        widen(Pool.element(Address, Pool.constant(static_cast<int64_t>(I)),
                           sizeOf(Array->getElementType())),
              In, Depth + 1, Carried);
      return;
    }
  }
  const Term *Initial = read(Address);
  if (Initial->is(Op::Carried) && Initial->carry().In == &In)
    return;
  auto *Variable = new (Out.Arena) Carry{&In, Initial};
  write(Address, Pool.carried(*Variable));
  Carried.emplace_back(Address, Variable);
}

/// Runs one iteration. Failing the test is a jump like a break.
void Tracer::iterate(Loop &This, const Expr *Test, bool TestFirst, bool Tail,
                     Action Body, const Expr *Step) {
  const auto RunTest = [&] {
    if (!Test || !Now.Live)
      return;
    if (const auto *While = dyn_cast<WhileStmt>(stmtOf(This.Site)))
      execute(While->getConditionVariableDeclStmt());
    This.Test = condition(Test);
    This.TestsFirst = TestFirst;
    const Term *First =
        Pool.substitute(This.Test, [&](const Term *T) -> const Term * {
          if (!(T->Loops & This.bit()))
            return T;
          return T->is(Op::Carried) ? T->carry().Initial : nullptr;
        });
    branch(
        TestFirst && First->isConst(0) ? First : This.Test, Test,
        stmtOf(This.Site),
        /*Tail=*/false, [] {},
        [&] {
          depart(Guard::Branch, &This, stmtOf(This.Site));
          Pending.back().OthersFinish = Tail && isKernel(Traced);
        });
  };
  const size_t Older = Alive.size();
  if (TestFirst)
    RunTest();
  const Guard *Entry = Path;
  const size_t Mark = Pending.size();
  Current.BreakTarget = &This;
  Current.ContinueTarget = This.Site;
  Body();
  endLifetimes(Older);
  arrive(This.Site, Entry, Mark);
  leave(Entry, Mark);
  execute(Step);
  if (!TestFirst)
    RunTest();
}

void Tracer::leaveLoop(Loop &This, const State &Before, const Guard *Entry,
                       size_t Mark) {
  const auto Finish = [&](State &Left) {
    Left.Values.merge(
        Before.Values,
        [&](unsigned Slot, const Term *Ours, const Term *Old) {
          // What the body declared is out of scope.
          if (!Ours || (!Old && isPrivateBase(Bases[Slot].first)))
            return Old;
          return Pool.afterLoop(Ours, This);
        },
        Scratch);
  };
  for (const Departure &Jump : ArrayRef(Pending).drop_front(Mark)) {
    Path = nullptr;
    const Symbol *Site = Jump.Site ? Jump.Site : Jump.Cause;
    Guard *Stays = push(Jump.Kind, Pool.negate(conditionOf(Jump, Entry)), Site,
                        Jump.Cause);
    Stays->OthersFinish = Jump.OthersFinish;
    This.Stays.push_back(Stays);
  }
  Now.Live = false;
  arrive(&This, Entry, Mark);
  if (Now.Live)
    Finish(Now);
  for (Departure &Jump : MutableArrayRef(Pending).drop_front(Mark)) {
    const Term *Condition = Pool.afterLoop(conditionOf(Jump, Entry), This);
    Path = Entry;
    Jump.Path = push(Guard::Branch, Condition, Jump.Site, Jump.Cause);
    Finish(Jump.From);
    if (Jump.Result)
      Jump.Result = Pool.afterLoop(Jump.Result, This);
  }
  leave(Entry, Mark);
}

void Tracer::loop(const Stmt &Site, const Expr *Test, bool TestFirst, bool Tail,
                  Action Body, const Expr *Step) {
  if (LoopDepth >= MaxLoopDepth) {
    reach(Limit::Loops);
    return;
  }
  const Activation Outer = Current;
  const State Before = Now;
  const Guard *Entry = Path;
  const size_t Mark = Pending.size(), FirstEvent = Out.Events.size(),
               FirstPromise = Out.Promises.size(), FirstCall = Out.Calls.size(),
               FirstWrite = Written.size();
  const unsigned Began = ++Steps;
  const auto IsOlder = [&](const Term *Address) {
    const Term *Base = baseOf(Address);
    return isPrivateBase(Base)
               ? Bases[slot(Base)].second < Began &&
                     Before.Values.get(slot(Base))
               : Base->is(Op::Input) || Base->is(Op::Variable) ||
                     Before.Values.get(slot(Base));
  };
  ++LoopDepth;
  // The body is run again whenever it turns out to change something more.
  // Looking for plain assignments first makes that rare.
  auto Changed = ChangedByLoop.lookup({Current.Id, &Site});
  if (Changed.empty())
    for (const VarDecl *Variable : Unit.index().assignedIn(Site))
      if (const Term *Address = Locals.lookup({Variable, Current.Id});
          Address && IsOlder(Address))
        Changed.insert(Address);
  Loop *This = nullptr;
  unsigned Rounds = 0;
  for (bool Again = true; Again;) {
    Now = Before;
    Path = Entry;
    Pending.resize(Mark);
    Out.Events.resize(FirstEvent);
    Out.Promises.resize(FirstPromise);
    Out.Calls.resize(FirstCall);
    This = &Out.Loops.emplace_back(
        Loop{Named.of(&Site), Current.In, LoopDepth - 1});
    This->Begin = Out.Events.size();
    emit(Event::LoopBegin, Site).Repeats = This;
    push(Guard::Iteration, Pool.constant(1), This->Site, This->Site)->Repeats =
        This;
    Epoch = Pool.fresh();
    SmallVector<std::pair<const Term *, Carry *>> Carried;
    for (const Term *Address : Changed)
      widen(Address, *This, 0, Carried);
    Written.resize(FirstWrite);
    const State Top = Now;
    iterate(*This, Test, TestFirst, Tail, Body, Step);
    Again = false;
    if (!Now.Live)
      break;
    for (const auto &[Address, Variable] : Carried)
      Variable->Next = read(Address);
    for (const Term *Address : ArrayRef(Written).drop_front(FirstWrite))
      if (const unsigned Slot = slot(baseOf(Address));
          IsOlder(Address) && Now.Values.get(Slot) != Top.Values.get(Slot))
        Again |= Changed.insert(Address);
    if (Again && (++Rounds > 16 || Steps > lastStep())) {
      reach(Steps > lastStep() ? Limit::Steps : Limit::Loops);
      break;
    }
  }
  --LoopDepth;
  if (LoopDepth == 0)
    Written.clear();
  else
    ChangedByLoop[{Outer.Id, &Site}] = Changed;
  Current = Outer;
  This->End = Out.Events.size();
  emit(Event::LoopEnd, Site).Repeats = This;
  leaveLoop(*This, Before, Entry, Mark);
}

} // namespace cudatidy
