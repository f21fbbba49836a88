#include "Check.h"
#include "analysis/Footprint.h"
#include "fixes/Qualifiers.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

class RestrictDependentLaunch : public Check {
public:
  using Check::Check;

private:
  /// The outermost frame of a load with a restrict parameter for its pointer.
  static std::pair<const Frame *, const ParmVarDecl *>
  promiser(const Event &Load) {
    std::pair<const Frame *, const ParmVarDecl *> Result;
    for (const Frame *In = Load.In; In; In = In->Caller)
      for (const auto [Parameter, Value] :
           llvm::zip(functionOf(In->Function)->parameters(), In->Arguments))
        if (isRestrict(Parameter->getType()) &&
            baseOf(Value) == baseOf(Load.Value))
          Result = {In, Parameter};
    return Result;
  }

  void report(const Event &Load, const Event &Wait, Program &Unit) {
    const auto [In, Parameter] = promiser(Load);
    if (!In || writtenForm(*functionOf(In->Function)).getNumParams() !=
                   functionOf(In->Function)->getNumParams())
      return;
    const ParmVarDecl &Declared =
        *writtenForm(*functionOf(In->Function))
             .getParamDecl(Parameter->getFunctionScopeIndex());
    // A helper that does not wait itself is right in other kernels.
    const bool IsAtCall = !siteWithin(Wait, In);
    if (!warn(IsAtCall ? beginOf(In->Call) : Declared.getLocation(),
              "loads through restrict pointer " + quoted(Declared) +
                  " may move above the wait for the producing kernel and see "
                  "stale data; drop restrict"))
      return;
    note(beginOf(Load.Site), "this load is meant to follow the wait");
    note(beginOf(Wait.Site), "the wait is here");
    if (const Fix Drop = dropRestrict(Declared, Unit.index()); !Drop.empty())
      note(Declared.getLocation(),
           "drop restrict if the producer writes this memory", Drop);
  }

  /// Only a launch with an attribute overlaps its producer. Where a file makes
  /// such launches, its plain ones are taken to be meant; elsewhere a graph may
  /// still make them dependent.
  static bool neverOverlaps(const FunctionDecl &Kernel, Program &Unit) {
    const auto MayOverlap = [](const Event &E) {
      return E.Start && E.Start->HasAttributes;
    };
    const ArrayRef<const Event *> Starts = Unit.launchesOf(Kernel);
    return !Starts.empty() &&
           llvm::none_of(llvm::make_pointee_range(Starts), MayOverlap) &&
           llvm::any_of(Unit.launchers(), [&](const Trace *Host) {
             return llvm::any_of(Host->Events, MayOverlap);
           });
  }

  void examine(Program &Unit) override {
    for (const Trace *Code : Unit.deviceTraces(Outline::DependencyWait)) {
      if (neverOverlaps(*functionOf(Code->Function), Unit))
        continue;
      const auto Wait = llvm::find_if(Code->Events, [](const Event &E) {
        return E.Operation.Kind == Collective::DependencyWait;
      });
      // What is read before the wait is not the producer's, and what the kernel
      // writes is not loaded through the read-only cache.
      llvm::DenseSet<const Term *> Exempt;
      for (auto E = Code->Events.begin(); E != Code->Events.end(); ++E)
        if (E->Kind <= Event::OpaqueWrite && (writes(*E) || E < Wait))
          Exempt.insert(baseOf(E->Value));
      for (auto E = Wait; E != Code->Events.end(); ++E) {
        const Term *Base =
            E->Kind == Event::Read || E->Kind == Event::OpaqueRead
                ? baseOf(E->Value)
                : nullptr;
        if (Base && Base->mentions(Term::Inputs) && !Exempt.contains(Base))
          report(*E, *Wait, Unit);
      }
    }
  }
};

} // namespace

DEFINE_CHECK(RestrictDependentLaunch)

} // namespace cudatidy
