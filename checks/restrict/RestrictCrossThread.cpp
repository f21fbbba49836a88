#include "Evidence.h"
#include "fixes/Qualifiers.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

class RestrictCrossThread : public Check {
public:
  using Check::Check;

private:
  void noteThreads(const ShownViolation &Found, SourceLocation Where) {
    note(beginOf(Found.First.At->Site),
         Found.Shown.nameOf(Found.First) + " writes an element here");
    note(
        beginOf(Found.Second.At->Site),
        Found.Shown.nameOf(Found.Second) + " reads it here, after " +
            (Found.First.Block == Found.Second.Block ? "a barrier" : "a wait"));
    noteExecution(*this, Found, "the two threads meet at one element", Where);
  }

  void report(const ShownViolation &Found, Program &Unit) {
    const Event &Read = *Found.Second.At;
    if (Read.IsNonCoherent) {
      if (const SourceLocation Where = placeOf(Read).first;
          warn(Where,
               "this reads " + nameOfMemory(Read.Value, "memory") +
                   " through the read-only cache, but the same kernel writes "
                   "it, so the value may be stale; use a plain load")) {
        noteCalls(placeOf(Read).second);
        noteThreads(Found, Where);
      }
      return;
    }
    const Symbol *Parameter = baseOf(Read.Value)->parameter();
    const FunctionDecl &Function = *functionOf(Found.Kernel->Function),
                       &Written = writtenForm(Function);
    if (!Parameter || !Parameter->is(Symbol::RestrictByType) ||
        Written.getNumParams() != Function.getNumParams())
      return;
    const ParmVarDecl &Declared = *Written.getParamDecl(Parameter->Position);
    if (!warn(Declared.getLocation(),
              "threads exchange data through restrict pointer " +
                  quoted(Declared) +
                  ", so the compiler may reuse a stale value across the "
                  "barrier; drop restrict"))
      return;
    noteThreads(Found, Declared.getLocation());
    if (const Fix Drop = dropRestrict(Declared, Unit.index()); !Drop.empty())
      note(Declared.getLocation(), "drop restrict", Drop);
  }

  void examine(Program &Unit) override {
    for (const ShownViolation *Found :
         violationsOf(Question::GlobalRaces, Violation::StaleRead, Unit))
      report(*Found, Unit);
    // In a kernel's trace, the pointers of a device function are the kernel's.
    for (const FunctionDecl *Function : Unit.index().functions())
      if (const Outline &Summary = Unit.index().outline(*Function);
          (!isKernel(*Function) || Function->isDependentContext()) &&
          Summary.has(Outline::Restrict) &&
          Summary.reaches(Outline::Collectives) && Unit.isAnalysed(*Function))
        for (const ShownViolation &Found :
             explorationOf(Unit.launchedTrace(*Function), Unit).Found)
          if (Found.Kind == Violation::StaleRead)
            report(Found, Unit);
  }
};

} // namespace

DEFINE_CHECK(RestrictCrossThread)

} // namespace cudatidy
