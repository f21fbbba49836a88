#include "Evidence.h"
#include "source/Formula.h"
#include "source/Walk.h"

namespace cudatidy {
namespace {

class DivergentBarrier : public Check {
public:
  DivergentBarrier(StringRef Name, tidy::ClangTidyContext *Context)
      : Check(Name, Context) {
    for (const StringRef Option : NameOptions)
      option(Option, StringRef());
    for (const StringRef Option : FactOptions)
      if (llvm::Error Wrong =
              parseFacts(option(Option, StringRef())).takeError())
        configurationDiag("invalid option '%0.%1': %2")
            << Name << Option << toString(std::move(Wrong));
    option(EffortOption, 1U);
  }

private:
  void examine(Program &Unit) override {
    const std::vector<const ShownViolation *> All =
        violationsOf(Question::Barriers, Violation::SkippedBarrier, Unit);
    for (const ShownViolation *Found : All)
      if (const Guard &Own = *Found->Cause;
          Found->First.At->Operation.waitsForBlock())
        report(*Found, llvm::any_of(All, [&](const ShownViolation *Other) {
          return Other->Cause != &Own && Other->Cause->Cause == Own.Cause &&
                 Other->Cause->In == Own.In && isa<IfStmt>(stmtOf(Own.Cause));
        }));
    for (const FunctionDecl *Caller : Unit.index().functions())
      if (Unit.index().outline(*Caller).has(Outline::CallsThrust))
        forEach<CallExpr>(Caller->getBody(), [&](const CallExpr &Call) {
          checkThrustCall(Call, Unit);
        });
  }

  /// Thrust calls a function object only for the items that exist, so a
  /// barrier in it is in a branch that the last block splits at.
  void checkThrustCall(const CallExpr &Call, Program &Unit) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    if (!Callee || outermostNamespace(*Callee) != "thrust")
      return;
    for (const Expr *Argument : Call.arguments())
      if (const CXXRecordDecl *Class =
              Argument->getType()->getAsCXXRecordDecl();
          Class && Class->hasDefinition())
        for (const CXXMethodDecl *Method : Class->methods())
          if (Method->getOverloadedOperator() == OO_Call)
            checkFunctor(*Method, Call, Unit);
  }

  void checkFunctor(const FunctionDecl &Functor, const CallExpr &Call,
                    Program &Unit) {
    if (!Unit.index().outline(Functor).reaches(Outline::Collectives) ||
        !Unit.isAnalysed(Functor))
      return;
    for (const Event &E : Unit.launchedTrace(Functor).Events)
      if (E.Operation.waitsForBlock() &&
          warn(beginOf(E.Site),
               "only threads that have an item reach this barrier, which can "
               "hang or give wrong results; write a kernel for this")) {
        noteCalls(E.In);
        note(Call.getBeginLoc(),
             "Thrust calls the function once for each item, in blocks of a "
             "size that it chooses");
      }
  }

  void report(const ShownViolation &Found, bool IsInEachArm) {
    const Event &Barrier = *Found.First.At;
    const Stmt &Site = siteUnder(Barrier, *Found.Cause);
    if (!warn(Site.getBeginLoc(),
              "only some threads of the " +
                  scopeName(Barrier.Operation.Threads) +
                  (&Site == stmtOf(Barrier.Site) && !Barrier.Behind
                       ? " reach this barrier"
                       : " reach the barrier in this call") +
                  ", which can hang or give wrong results; move it to where "
                  "all of them arrive" +
                  unless(Found)))
      return;
    noteDivergence(*this, Found);
    if (IsInEachArm)
      note(beginOf(Found.Cause->Site),
           "a barrier in each arm " + OftenWorks +
               ", as the hardware only counts arrivals; but CUDA requires all "
               "threads at the same one, and the compiler may rely on that");
    else if (Found.Cause->OthersFinish &&
             Barrier.Operation.Threads == BlockScope)
      note(beginOf(Found.Cause->Site),
           "this " + OftenWorks +
               ", as the threads that skip it then end, which counts as "
               "arriving; but they write nothing for the others, and CUDA "
               "requires all threads at the barrier");
  }
};

} // namespace

DEFINE_CHECK(DivergentBarrier)

} // namespace cudatidy
