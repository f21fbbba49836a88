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
    Told.insert({&Written, Parameter->Position});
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

  /// Whether a function both writes and reads through a restrict parameter that
  /// has no finding yet.
  bool mayExchange(const Trace &Code) const {
    const FunctionDecl *Written = &writtenForm(*functionOf(Code.Function));
    llvm::DenseMap<const Symbol *, unsigned> Kinds;
    return llvm::any_of(Code.Events, [&](const Event &E) {
      const Symbol *Parameter =
          E.isAccess() ? baseOf(E.Value)->parameter() : nullptr;
      return Parameter &&
             (E.IsNonCoherent ||
              (Parameter->is(Symbol::RestrictByType) &&
               !Told.contains({Written, Parameter->Position}) &&
               (Kinds[Parameter] |= E.Kind == Event::Read ? 1 : 2) == 3));
    });
  }

  llvm::DenseSet<std::pair<const FunctionDecl *, unsigned>> Told;

  void examine(Program &Unit) override {
    Told.clear();
    for (const ShownViolation *Found :
         violationsOf(Question::GlobalRaces, Violation::StaleRead, Unit))
      report(*Found, Unit);
    // In a kernel's trace, the pointers of a device function are the kernel's.
    for (const FunctionDecl *Function : Unit.index().functions())
      if (const Outline &Summary = Unit.index().outline(*Function);
          (!isKernel(*Function) || Function->isDependentContext()) &&
          Summary.has(Outline::Restrict) &&
          Summary.reaches(Outline::Collectives) && Unit.isAnalysed(*Function) &&
          mayExchange(Unit.launchedTrace(*Function)))
        for (const ShownViolation &Found :
             explorationOf(Unit.launchedTrace(*Function), Unit).Found)
          if (Found.Kind == Violation::StaleRead)
            report(Found, Unit);
  }
};

} // namespace

DEFINE_CHECK(RestrictCrossThread)

} // namespace cudatidy
