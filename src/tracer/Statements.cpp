// The statements of the language.
#include "cuda/Spaces.h"
#include "source/Walk.h"
#include "tracer/Tracer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

Tracer::Tracer(Program &Unit, Trace &Out)
    : Unit(Unit), Context(Unit.context()), Named(Unit.symbols()),
      Pool(Unit.terms()), Out(Out), Traced(*functionOf(Out.Function)),
      OnDevice(runsOnDevice(Traced)), Bounds(Out.Shape) {}

void Tracer::run() {
  Frame &Root =
      Out.Frames.emplace_back(Frame{Out.Function, nullptr, nullptr, {}});
  for (const ParmVarDecl *Parameter : Traced.parameters())
    Root.Arguments.push_back(Pool.input(Named.of(Parameter), isKernel(Traced)));
  Current = {&Root, Pool.fresh(), Pool.input(nullptr), nullptr,
             /*IsTail=*/!Out.IsCalled};
  enter(Root);
  if (isOfHostState() || Out.IsCalled)
    Out.Result = arrive(Out.IsCalled ? &Root : nullptr, /*Entry=*/nullptr, 0);
}

void Tracer::declare(const VarDecl &Variable, const Stmt &Site) {
  if (memorySpace(Variable) != MemorySpace::Private)
    return;
  const Term *Address = variable(Variable);
  const Expr *Initializer = Variable.getInit();
  create(Address, Pool.undefined());
  if (!Initializer)
    return;
  const Term *Value = Unit.constants().of(Variable);
  if (!Value && Variable.isConstexpr() &&
      Variable.getType()->isFunctionPointerType() &&
      !Initializer->isValueDependent())
    if (const APValue *Known = Variable.evaluateValue();
        Known && Known->isLValue())
      if (const auto *Target = dyn_cast_or_null<FunctionDecl>(
              Known->getLValueBase().dyn_cast<const ValueDecl *>()))
        Value = Pool.function(Named.of(Target));
  if (!Value)
    Value = bind(Variable.getType(), Initializer);
  create(Address, Value);
  if (!Variable.getType()->isReferenceType() && !Variable.isNRVOVariable())
    keepAlive(Address, *Initializer, /*IsTemporary=*/false);
  if (isRestrict(Variable.getType()))
    bindRestrictLocal(Variable, Value, Site);
  if (const auto *Decomposed = dyn_cast<DecompositionDecl>(&Variable))
    for (const BindingDecl *Binding : Decomposed->bindings())
      if (Binding->getBinding() && Binding->getHoldingVar())
        declare(*Binding->getHoldingVar(), Site);
}

static bool jumpsTo(const Stmt *S, const LabelStmt &Label) {
  bool Found = false;
  forEach<GotoStmt>(S, [&](const GotoStmt &Goto) {
    Found |= Goto.getLabel() == Label.getDecl();
  });
  return Found;
}

/// Brings in the threads that jumped forward to a label.
void Tracer::executeLabel(const LabelStmt &Label) {
  const Term *Reached =
      Now.Live ? conjunction(Pool, Path, Current.Entry) : Pool.constant(0);
  const bool FellThrough = Now.Live;
  llvm::SmallPtrSet<const Symbol *, 4> Jumps;
  const Symbol *Site = Named.of(&Label);
  for (Departure &Jump : llvm::reverse(Pending)) {
    if (Jump.Arrived || Jump.Target != Label.getDecl())
      continue;
    Jump.Arrived = true;
    const Term *Condition = conditionOf(Jump, Current.Entry);
    Reached = Pool.either(Reached, Condition);
    join(Condition, Jump.From);
    Jumps.insert(Jump.Cause);
    Site = Jump.Site ? Jump.Site : Site;
  }
  if (Jumps.empty())
    return;
  SmallVector<const Guard *> Kept;
  for (; Path && Path != Current.Entry; Path = Path->Outer)
    if (!Jumps.contains(Path->Cause))
      Kept.push_back(Path);
  for (const Guard *G : llvm::reverse(Kept)) {
    Guard *Copy = push(G->Kind, G->Condition, G->Site, G->Cause);
    Copy->Repeats = G->Repeats;
    Copy->OthersFinish = G->OthersFinish;
  }
  // Without a way in from above, the threads that did not jump went elsewhere.
  if (!FellThrough && !Reached->is(Op::Const))
    push(Guard::Jump, Reached, Site, Named.of(&Label));
}

void Tracer::executeAll(ArrayRef<const Stmt *> Statements, bool Tail) {
  const size_t InScope = RestrictLocals.size();
  for (size_t I = 0; I < Statements.size(); ++I) {
    const ArrayRef<const Stmt *> Rest = Statements.drop_front(I + 1);
    const auto *Return =
        Rest.empty() ? nullptr : dyn_cast<ReturnStmt>(Rest.front());
    const bool IsLast =
        Rest.empty() ? Tail
                     : Return && !Return->getRetValue() && Current.IsTail;
    const auto *Label = dyn_cast<LabelStmt>(Statements[I]);
    if (!Label) {
      execute(Statements[I], IsLast);
      continue;
    }
    executeLabel(*Label);
    // From a label to the last goto back to it is a loop.
    size_t Last = Statements.size();
    while (Last > I && !jumpsTo(Statements[Last - 1], *Label))
      --Last;
    if (Last == I || !Now.Live) {
      execute(Label->getSubStmt(), IsLast);
      continue;
    }
    const Activation Outer = Current;
    loop(
        *Label, nullptr, /*TestFirst=*/true, /*Tail=*/false,
        [&] {
          const void *End = Current.BreakTarget;
          const Guard *Entry = Path;
          const size_t Mark = Pending.size();
          Current = Outer;
          execute(Label->getSubStmt());
          executeAll(Statements.slice(I + 1, Last - I - 1), /*Tail=*/false);
          depart(Guard::Jump, End, Label);
          arrive(Label->getDecl(), Entry, Mark);
        },
        nullptr);
    I = Last - 1;
  }
  RestrictLocals.truncate(InScope);
}

void Tracer::executeIf(const IfStmt &If, bool Tail) {
  execute(If.getInit());
  execute(If.getConditionVariableDeclStmt());
  if (If.isConsteval() || !If.getCond()) {
    execute(If.isNegatedConsteval() ? If.getThen() : If.getElse(), Tail);
    return;
  }
  const Term *Known = If.isConstexpr() ? folded(*If.getCond()) : nullptr;
  branch(
      Known ? Known : condition(If.getCond()), If.getCond(), &If, Tail,
      [&] { execute(If.getThen(), Tail); },
      [&] { execute(If.getElse(), Tail); });
}

void Tracer::executeLoop(const Stmt &S, bool Tail) {
  if (const auto *For = dyn_cast<ForStmt>(&S)) {
    execute(For->getInit());
    loop(
        S, For->getCond(), true, Tail, [&] { execute(For->getBody()); },
        For->getInc());
  } else if (const auto *While = dyn_cast<WhileStmt>(&S)) {
    loop(
        S, While->getCond(), true, Tail, [&] { execute(While->getBody()); },
        nullptr);
  } else if (const auto *Range = dyn_cast<CXXForRangeStmt>(&S)) {
    execute(Range->getInit());
    execute(Range->getRangeStmt());
    execute(Range->getBeginStmt());
    execute(Range->getEndStmt());
    if (!Range->getCond())
      return;
    loop(
        S, Range->getCond(), true, Tail,
        [&] {
          execute(Range->getLoopVarStmt());
          execute(Range->getBody());
        },
        Range->getInc());
  } else {
    const auto &Do = llvm::cast<DoStmt>(S);
    const Term *Repeats = folded(*Do.getCond());
    if (!Repeats || Repeats->value()) {
      loop(
          S, Do.getCond(), false, Tail, [&] { execute(Do.getBody()); },
          nullptr);
      return;
    }
    // do { } while (0) is a block that break can leave.
    const llvm::SaveAndRestore<const void *> Break(Current.BreakTarget, &S),
        Continue(Current.ContinueTarget, &S);
    const Guard *Entry = Path;
    const size_t Mark = Pending.size();
    execute(Do.getBody(), Tail);
    arrive(&S, Entry, Mark);
    leave(Entry, Mark);
  }
}

void Tracer::executeSwitch(const SwitchStmt &Switch, bool Tail) {
  execute(Switch.getInit());
  execute(Switch.getConditionVariableDeclStmt());
  const Term *Selector = value(Switch.getCond());
  const auto Matches = [&](const CaseStmt &Case) {
    const Term *Label = Case.getRHS() ? nullptr : folded(*Case.getLHS());
    return Pool.binary(Op::Eq, Selector, Label ? Label : Pool.unknown(),
                       intType(Switch.getCond()->getType()));
  };
  const Term *NoMatch = Pool.constant(1);
  bool HasDefault = false;
  for (const SwitchCase *C = Switch.getSwitchCaseList(); C;
       C = C->getNextSwitchCase()) {
    if (const auto *Case = dyn_cast<CaseStmt>(C))
      NoMatch = Pool.both(NoMatch, Pool.negate(Matches(*Case)));
    else
      HasDefault = true;
  }
  const llvm::SaveAndRestore<const void *> Break(Current.BreakTarget, &Switch);
  const State Before = Now;
  const Guard *Entry = Path;
  const size_t Mark = Pending.size();
  Now.Live = false;
  const Stmt *Only = Switch.getBody();
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Only);
  for (const Stmt *S :
       Block ? ArrayRef<const Stmt *>(Block->body_begin(), Block->size())
             : ArrayRef(Only)) {
    for (const SwitchCase *Label = nullptr;
         (Label = dyn_cast_or_null<SwitchCase>(S)); S = Label->getSubStmt()) {
      const auto *Case = dyn_cast<CaseStmt>(Label);
      const Term *Enters = Case ? Matches(*Case) : NoMatch;
      if (Enters->isConst(0))
        continue;
      const Term *Reached =
          Now.Live ? Pool.either(conjunction(Pool, Path, Entry), Enters)
                   : Enters;
      join(Enters, Before);
      Path = Entry;
      push(Guard::Branch, Reached, Named.of(Switch.getCond()),
           Named.of(&Switch))
          ->OthersFinish = Tail && isKernel(Traced);
    }
    execute(S);
  }
  if (!HasDefault && !NoMatch->isConst(0))
    join(NoMatch, Before);
  arrive(&Switch, Entry, Mark);
  leave(Entry, Mark);
}

/// A trace of the host's state also has the handlers, each as a dead end. It
/// does not know how far the block has got before.
void Tracer::executeTry(const CXXTryStmt &Try) {
  const State Before = Now;
  const Guard *Entry = Path;
  execute(Try.getTryBlock());
  const size_t Mark = Pending.size();
  for (unsigned I = 0; isOfHostState() && I < Try.getNumHandlers(); ++I) {
    const llvm::SaveAndRestore After(Now);
    const llvm::SaveAndRestore End(Path, Entry);
    const CXXCatchStmt *Handler = Try.getHandler(I);
    join(Pool.truth(Pool.unknown()), Before);
    push(Guard::Branch, Pool.truth(Pool.unknown()), Named.of(Handler),
         Named.of(Handler));
    if (const VarDecl *Caught = Handler->getExceptionDecl())
      create(variable(*Caught), Pool.unknown());
    execute(Handler->getHandlerBlock());
    Pending.erase(Pending.begin() + static_cast<ptrdiff_t>(Mark),
                  Pending.end());
  }
}

void Tracer::execute(const Stmt *S, bool Tail) {
  if (const auto *Label = dyn_cast_or_null<LabelStmt>(S))
    executeLabel(*Label);
  if (!S || !Now.Live)
    return;
  const llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  const size_t Older = Alive.size();
  if (Nesting > MaxNesting || ++Steps > lastStep()) {
    reach(Nesting > MaxNesting ? Limit::Nesting : Limit::Steps);
    emit(Event::OpaqueCall, *S);
  } else if (const auto *E = dyn_cast<Expr>(S)) {
    Discarded = E->IgnoreImplicit()->IgnoreParenCasts();
    DiscardedIsTail = Tail;
    unnamed(*E, evaluate(E));
  } else if (const auto *Block = dyn_cast<CompoundStmt>(S)) {
    executeAll({Block->body_begin(), Block->size()}, Tail);
  } else if (const auto *Declarations = dyn_cast<DeclStmt>(S)) {
    for (const Decl *D : Declarations->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D))
        declare(*Variable, *S);
  } else if (const auto *If = dyn_cast<IfStmt>(S)) {
    executeIf(*If, Tail);
  } else if (isLoop(*S)) {
    executeLoop(*S, Tail);
  } else if (const auto *Switch = dyn_cast<SwitchStmt>(S)) {
    executeSwitch(*Switch, Tail);
  } else if (const auto *Return = dyn_cast<ReturnStmt>(S)) {
    const Term *Result = nullptr;
    if (const Expr *Value = Return->getRetValue()) {
      Discarded =
          Value->getType()->isVoidType() ? Value->IgnoreImplicit() : nullptr;
      DiscardedIsTail = Current.IsTail;
      Result = bind(function().getReturnType(), Value);
    }
    if (Current.IsTail)
      depart(Guard::Exit, nullptr, S, Result);
    else
      depart(Guard::Jump, Current.In, S, Result);
  } else if (isa<BreakStmt>(S)) {
    depart(Guard::Jump, Current.BreakTarget, S);
  } else if (isa<ContinueStmt>(S)) {
    depart(Guard::Jump, Current.ContinueTarget, S);
  } else if (const auto *Goto = dyn_cast<GotoStmt>(S)) {
    depart(Guard::Jump, Goto->getLabel(), S);
  } else if (const auto *Ptx = dyn_cast<GCCAsmStmt>(S)) {
    executeAsm(*Ptx);
  } else if (const auto *Try = dyn_cast<CXXTryStmt>(S)) {
    executeTry(*Try);
  } else if (const auto *Attributed = dyn_cast<AttributedStmt>(S)) {
    execute(Attributed->getSubStmt(), Tail);
  } else if (const auto *Label = dyn_cast<LabelStmt>(S)) {
    execute(Label->getSubStmt(), Tail);
  } else if (const auto *Case = dyn_cast<SwitchCase>(S)) {
    execute(Case->getSubStmt(), Tail);
  }
  if (!isa<DeclStmt, LabelStmt, SwitchCase>(S))
    endLifetimes(Older);
}

} // namespace cudatidy
