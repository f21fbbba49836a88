#include "Evidence.h"

#include "Checks.h"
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

/// Finds where a condition gets a special register from, following the first
/// values of variables and the arguments of calls.
static const Stmt *originOfRegister(const Stmt *Root, const Frame *In,
                                    StringRef Variable,
                                    llvm::DenseSet<const Decl *> &Seen) {
  const Stmt *Result = nullptr;
  forEach<DeclRefExpr>(Root, [&](const DeclRefExpr &Name) {
    const ValueDecl *Named = Name.getDecl();
    if (Result || Seen.size() > 64 || !Seen.insert(Named).second)
      return;
    const auto *Parameter = dyn_cast<ParmVarDecl>(Named);
    const auto *Call =
        In ? dyn_cast_or_null<CallExpr>(stmtOf(In->Call)) : nullptr;
    if (nameOf(*Named) == Variable)
      Result = &Name;
    else if (Parameter && Call)
      Result = originOfRegister(Call, In->Caller, Variable, Seen);
    else if (const auto *Local = dyn_cast<VarDecl>(Named))
      Result = originOfRegister(Local->getInit(), In, Variable, Seen);
    else if (const auto *Function = dyn_cast<FunctionDecl>(Named);
             Function && !isLibrary(*Function))
      Result = originOfRegister(Function->getBody(), nullptr, Variable, Seen);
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
      originOfRegister(stmtOf(At.Site), At.In, Name.split('.').first, Seen);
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

void noteExecution(Check &Out, const ShownViolation &Found,
                   const Twine &Happens, SourceLocation Otherwise,
                   bool OffersAssertion) {
  noteExecution(Out, Found.Shown, Happens, Otherwise);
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

std::pair<SourceLocation, const Frame *> placeOf(const Event &Access) {
  auto [Site, In] = projectSite(Access);
  for (; In->Caller && !functionOf(In->Function)->getIdentifier() &&
         functionOf(In->Function)->getOverloadedOperator() != OO_Call;
       In = In->Caller)
    Site = stmtOf(In->Call);
  return {Site->getBeginLoc(), In};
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
                         : placeOf(Access).first,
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
