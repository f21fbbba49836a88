#include "Witness.h"
#include "fixes/Qualifiers.h"

namespace cudatidy {
namespace {

class RestrictCrossThread : public Check {
public:
  using Check::Check;

private:
  void checkParameter(const ParmVarDecl &Parameter, const Trace &Code,
                      Program &Unit) {
    const Term *Pointer =
        Code.Frames.front().Arguments[Parameter.getFunctionScopeIndex()];
    const std::optional<Conflict> Handover = findHandover(Code, Pointer, Unit);
    const FunctionDecl &Written = writtenForm(*functionOf(Code.Function));
    if (!Handover ||
        Written.getNumParams() != functionOf(Code.Function)->getNumParams())
      return;
    const ParmVarDecl &Declared =
        *Written.getParamDecl(Parameter.getFunctionScopeIndex());
    if (!warn(Declared.getLocation(),
              "threads exchange data through restrict pointer " +
                  quoted(Declared) +
                  ", so the compiler may reuse a stale value across the "
                  "barrier; drop restrict"))
      return;
    note(beginOf(Handover->First->Site),
         threadName(Handover->FirstThread) + " writes an element here");
    note(beginOf(Handover->Second->Site),
         threadName(Handover->SecondThread) +
             " reads it here, after a barrier");
    noteExecution(*this, Handover->Shown, "the two threads meet at one element",
                  Declared.getLocation());
    if (const Fix Drop = dropRestrict(Declared, Unit.index()); !Drop.empty())
      note(Declared.getLocation(), "drop restrict", Drop);
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : Unit.index().functions()) {
      const Outline &Summary = Unit.index().outline(*Function);
      if (!Summary.has(Outline::Restrict) ||
          !Summary.reaches(Outline::Collectives) || !Unit.isAnalysed(*Function))
        continue;
      for (const ParmVarDecl *Parameter : Function->parameters())
        if (isRestrict(Parameter->getType()) &&
            !Parameter->getType()->getPointeeType().isConstQualified())
          checkParameter(*Parameter, Unit.launchedTrace(*Function), Unit);
    }
  }
};

} // namespace

DEFINE_CHECK(RestrictCrossThread)

} // namespace cudatidy
