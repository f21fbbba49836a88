#include "Evidence.h"

#include "Checks.h"
#include "search/Recall.h"
#include "source/Walk.h"
#include "values/Origin.h"

namespace cudatidy {

/// The innermost frame around both the event and the split.
static const Frame *commonFrame(const Event &Reached, const Guard &Cause) {
  const Frame *In = Cause.In;
  while (In->Caller && !siteWithin(Reached, In))
    In = In->Caller;
  return In;
}

const Stmt &siteUnder(const Event &Reached, const Guard &Cause) {
  return *stmtOf(siteWithin(Reached, commonFrame(Reached, Cause)));
}

/// The names in an expression, but for those that it divides by a multiple of
/// the threads' number: `threadIdx.x / 32` is the same in a whole warp.
static void
forEachVaryingName(const Stmt *Root, Scope Threads, const ASTContext &Context,
                   llvm::function_ref<void(const DeclRefExpr &)> Visit) {
  walk(Root, [&](const Stmt &S) {
    if (const auto *Name = dyn_cast<DeclRefExpr>(&S))
      Visit(*Name);
    const auto *Binary = dyn_cast<BinaryOperator>(&S);
    Expr::EvalResult By;
    if (!Binary || Threads == 0 || Threads > WarpScope ||
        !llvm::is_contained({BO_Div, BO_Shr}, Binary->getOpcode()) ||
        Binary->getRHS()->isValueDependent() ||
        !Binary->getRHS()->EvaluateAsInt(By, Context))
      return true;
    const uint64_t Number = By.Val.getInt().getLimitedValue(1 << 30);
    return (Binary->getOpcode() == BO_Div ? Number
                                          : uint64_t{1} << (Number % 64)) %
               Threads !=
           0;
  });
}

/// Finds where a condition gets a special register from, following the first
/// values of variables and the arguments of calls.
static const Stmt *originOfRegister(const Stmt *Root, const Frame *In,
                                    StringRef Variable, Scope Threads,
                                    const ASTContext &Context,
                                    llvm::DenseSet<const Decl *> &Seen) {
  const Stmt *Result = nullptr;
  forEachVaryingName(Root, Threads, Context, [&](const DeclRefExpr &Name) {
    const ValueDecl *Named = Name.getDecl();
    if (Result || Seen.size() > 64 || !Seen.insert(Named).second)
      return;
    const auto *Parameter = dyn_cast<ParmVarDecl>(Named);
    const auto *Call =
        In ? dyn_cast_or_null<CallExpr>(stmtOf(In->Call)) : nullptr;
    if (nameOf(*Named) == Variable)
      Result = &Name;
    else if (Parameter && Call)
      Result =
          originOfRegister(Call, In->Caller, Variable, Threads, Context, Seen);
    else if (const auto *Local = dyn_cast<VarDecl>(Named))
      Result = originOfRegister(Local->getInit(), In, Variable, Threads,
                                Context, Seen);
    else if (const auto *Function = dyn_cast<FunctionDecl>(Named);
             Function && !isLibrary(*Function))
      Result = originOfRegister(Function->getBody(), nullptr, Variable, Threads,
                                Context, Seen);
  });
  return Result;
}

void noteSplit(Check &Out, const ShownViolation &Found) {
  const Guard &At = *Found.Cause;
  const Scope Threads = Found.First.At->Operation.Threads;
  const Term *Source =
      Out.unit().uniformity(*Found.Kernel).of(At.Condition, Threads).Source;
  const std::string Within = " within the " + scopeName(Threads);
  Out.note(beginOf(At.Site),
           (isLoop(*stmtOf(At.Cause)) ? "the number of iterations differs"
                                      : "this condition differs") +
               Within);
  if (At.Kind != Guard::Branch && At.Cause != At.Site)
    Out.note(beginOf(At.Cause), "so only some threads leave here");
  if (!Source)
    return;
  if (Source->is(Op::Varying)) {
    Out.note(beginOf(Source->symbol()),
             "it depends on this result, which is each thread's own");
    return;
  }
  const StringRef Name = registerName(Source->reg());
  llvm::DenseSet<const Decl *> Seen;
  const Stmt *Origin =
      originOfRegister(stmtOf(At.Site), At.In, Name.split('.').first, Threads,
                       Out.unit().context(), Seen);
  Out.note(Origin ? Origin->getBeginLoc() : beginOf(At.Site),
           "it depends on " + Name);
}

void noteCollectiveBehind(Check &Out, const ShownViolation &Found) {
  const Event &Barrier = *Found.First.At;
  const Guard &Cause = *Found.Cause;
  const Frame *Outer = commonFrame(Barrier, Cause);
  if (Barrier.Behind || Barrier.In != Outer)
    Out.note(whereItIs(Barrier), "the threads wait here");
  if (Barrier.In != Outer) {
    const Frame *Called = Barrier.In;
    while (Called->Caller != Outer)
      Called = Called->Caller;
    Out.noteCalls(Barrier.In, Called);
  }
  noteSplit(Out, Found);
  Out.noteCalls(Outer);
}

void noteDivergence(Check &Out, const ShownViolation &Found) {
  noteCollectiveBehind(Out, Found);
  const bool IsOfBlock =
      Found.First.Block != Found.Second.Block && Found.Second.Thread == 0;
  noteExecution(Out, Found,
                (IsOfBlock
                     ? blockName(Found.Shown.Setup.Blocks[Found.Second.Block])
                     : Found.Shown.nameOf(Found.Second)) +
                    (Found.Cause->Kind == Guard::Exit ? " returns before it"
                                                      : " skips it"),
                beginOf(Found.Cause->Site));
}

std::string unless(const ShownViolation &Found) {
  return Found.Condition.empty() ? "" : " (unless " + Found.Condition + ")";
}

/// Such as "; they meet at element 3, after loading index[0] = 3".
static std::string detailsOf(const ShownViolation &Found,
                             const Recording &Run) {
  constexpr size_t MaxLoads = 4;
  const int64_t Bytes = std::max<int64_t>(Found.First.At->Bytes, 1);
  std::string Text;
  if (Found.isRace() && Run.Touched)
    Text = Run.Touched->Offset % Bytes == 0
               ? " at element " + std::to_string(Run.Touched->Offset / Bytes)
               : " at byte " + std::to_string(Run.Touched->Offset);
  for (const auto [I, Cell] :
       llvm::enumerate(ArrayRef(Run.Loads).take_front(MaxLoads)))
    Text += (I == 0 ? ", where " : " and ") + Run.nameOf(Cell) + " = " +
            std::to_string(Run.valueOf(Cell));
  return Text;
}

void noteExecution(Check &Out, const ShownViolation &Found,
                   const Twine &Happens, SourceLocation Otherwise,
                   bool OffersAssertion) {
  const Recording Run = recallRecording(Found, Out.unit().terms());
  Out.show(Found, Run);
  llvm::DenseSet<SourceLocation> Helpers;
  for (const Event *Each : {Found.Second.At, Found.First.At})
    if (Each && placeOf(*Each) != placeToMend(*Each) &&
        Helpers.insert(placeOf(*Each).first).second)
      Out.note(placeOf(*Each).first, "the helper makes the access here");
  noteExecution(Out, Found.Shown, Happens + detailsOf(Found, Run), Otherwise);
  const FunctionDecl &Kernel = *functionOf(Found.Kernel->Function);
  if (!Found.Condition.empty())
    Out.note(Otherwise,
             "this happens unless " + Found.Condition + ", " + NothingChecks,
             Out.assertOnEntry(Kernel, OffersAssertion ? Found.Assertion : ""));
  else if (Out.unit().isNeverLaunched(Kernel))
    Out.note(Kernel.getLocation(),
             quoted(Kernel) + " is private to this file, " + NothingLaunches);
}

void noteExecution(Check &Out, const Witness &Shown, const Twine &Happens,
                   SourceLocation Otherwise) {
  const std::string Text = (Shown.Description + ", " + Happens).str();
  if (Shown.Started)
    Out.noteLaunch(*Shown.Started, Text);
  else
    Out.note(Otherwise, Text);
}

/// Whether a function does nothing but the access, at an address that it is
/// given: `void put(float *to, float x) { *to = x; }`. An update, such as
/// `*to += x`, is mended in the function, with an atomic.
static bool onlyCarriesOut(const Event &Access, const Frame &In) {
  const auto *Body =
      dyn_cast_or_null<CompoundStmt>(functionOf(In.Function)->getBody());
  const Term *Address =
      Access.isAccess() && !Access.Behind ? Access.Value : nullptr;
  const auto IsGiven = [&](const Term *Value) {
    return llvm::is_contained(In.Arguments, Value);
  };
  while (Address && Address->is(Op::Punned) && !IsGiven(Address))
    Address = Address->A;
  return Address && Body && Body->size() == 1 &&
         isa<Expr, ReturnStmt>(Body->body_front()) &&
         !isa<CompoundAssignOperator, UnaryOperator>(Body->body_front()) &&
         (IsGiven(Address) || (Address->is(Op::Offset) && IsGiven(Address->A) &&
                               IsGiven(Address->B)));
}

static std::pair<SourceLocation, const Frame *> climb(const Event &Access,
                                                      bool LeavesHelpers) {
  auto [Site, In] = projectSite(Access);
  for (; In->Caller &&
         ((LeavesHelpers && onlyCarriesOut(Access, *In)) ||
          (!functionOf(In->Function)->getIdentifier() &&
           functionOf(In->Function)->getOverloadedOperator() != OO_Call));
       In = In->Caller)
    Site = stmtOf(In->Call);
  return {Site->getBeginLoc(), In};
}

std::pair<SourceLocation, const Frame *> placeOf(const Event &Access) {
  return climb(Access, /*LeavesHelpers=*/false);
}

std::pair<SourceLocation, const Frame *> placeToMend(const Event &Access) {
  return climb(Access, /*LeavesHelpers=*/true);
}

std::pair<SourceLocation, const Frame *> placeIn(const Trace &Kernel,
                                                 const Event &Some) {
  if (Some.isAccess() && !Some.IsAsync)
    return placeOf(Some);
  llvm::DenseSet<const Frame *> Waiting;
  for (const Event &E : Kernel.Events)
    if (E.Site != Some.Site &&
        (E.Takes ? E.Takes->blocks() : E.Operation.waitsForBlock()))
      for (const Frame *In = E.In; In && Waiting.insert(In).second;)
        In = In->Caller;
  auto [Site, In] = projectSite(Some);
  for (; In->Caller && !Waiting.contains(In); In = In->Caller)
    Site = stmtOf(In->Call);
  return {Site->getBeginLoc(), In};
}

void noteAccess(Check &Out, const Event &Access, const Twine &Who) {
  Out.note(Access.Behind ? Out.unit().symbols().locate(Access.Behind)
                         : placeToMend(Access).first,
           Who);
}

std::string nameOfMemory(const Term *Address, StringRef Otherwise) {
  const Term *Base = baseOf(Address);
  const Symbol *Named = Base->is(Op::Variable) ? Base->symbol()
                        : isInput(*Base)       ? declarationOf(*Base)
                                               : nullptr;
  return Named && !Named->name().empty() ? quoted(*Named) : Otherwise.str();
}

StringRef verb(const Event &Access) {
  return Access.Kind == Event::Atomic                  ? "updates"
         : Access.Kind != Event::Read && Access.Stored ? "writes"
                                                       : "reads";
}

} // namespace cudatidy
