#include "Check.h"
#include "analysis/Footprint.h"
#include "fixes/Qualifiers.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

class MissingRestrict : public Check {
public:
  using Check::Check;

private:
  /// Another file could launch a kernel that has external linkage, unless this
  /// file is a whole program or the kernel is a template that only it sees.
  static bool hasOnlyVisibleLaunches(const FunctionDecl &Kernel,
                                     Program &Unit) {
    const SourceManager &Sources = Unit.context().getSourceManager();
    const bool IsLocal =
        llvm::all_of(Kernel.redecls(), [&](const FunctionDecl *D) {
          return Sources.isInMainFile(D->getLocation());
        });
    return IsLocal && !Unit.index().isAddressTaken(Kernel) &&
           !Unit.index().isStoredUntyped(Kernel) &&
           (!Kernel.isExternallyVisible() || Kernel.isTemplated() ||
            llvm::any_of(Unit.index().functions(),
                         [](const FunctionDecl *F) { return F->isMain(); }));
  }

  static bool hasDistinctAllocations(const Launch &Start) {
    llvm::DenseSet<const Term *> Bases;
    for (const auto [Parameter, Value] :
         llvm::zip(functionOf(Start.Kernel)->parameters(), Start.Arguments)) {
      const QualType Type = Parameter->getType();
      const Term *Base = baseOf(Value);
      // An object may hide more pointers.
      if (Type->isRecordType() || Type->isReferenceType() ||
          (Type->isPointerType() && !Base->isConst(0) &&
           (!Base->is(Op::Allocation) || !Bases.insert(Base).second)))
        return false;
    }
    return true;
  }

  /// Restrict pays when one pointer is written and another read, and is wrong
  /// when threads or kernels hand data over through one.
  static bool wouldHelp(const FunctionDecl &Instance, Program &Unit) {
    const Outline &Summary = Unit.index().outline(Instance);
    if (Summary.reaches(Outline::DependencyWait | Outline::GridBarrier |
                        Outline::Launches))
      return false;
    const Trace &Code = Unit.launchedTrace(Instance);
    const bool Synchronises = llvm::any_of(Code.Events, [](const Event &E) {
      return E.Kind == Event::OpaqueCall || E.Takes ||
             E.Operation.Kind == Collective::Barrier ||
             E.Operation.Kind == Collective::Handshake ||
             E.Operation.Kind == Collective::Fence;
    });
    unsigned Used = 0, Written = 0;
    for (const auto [Parameter, Pointer] :
         llvm::zip(Instance.parameters(), Code.Frames.front().Arguments)) {
      const std::vector<const Event *> Accesses =
          accessesThrough(Code, Pointer);
      if (!Parameter->getType()->isPointerType() || Accesses.empty())
        continue;
      const bool Writes =
          llvm::any_of(Accesses, [](const Event *E) { return writes(*E); });
      const bool Reads = llvm::any_of(
          Accesses, [](const Event *E) { return E->Kind != Event::Write; });
      const bool IsOwnElement = llvm::all_of(Accesses, [&](const Event *E) {
        return E->Kind <= Event::Write && E->Value == Accesses.front()->Value &&
               E->Value->mentions(Term::Thread);
      });
      if (Writes && Reads && !IsOwnElement &&
          (Synchronises || llvm::any_of(Accesses, [](const Event *E) {
             return E->Kind == Event::Read;
           })))
        return false;
      ++Used;
      Written += Writes;
    }
    return Used > 1 && Written > 0;
  }

  void checkKernel(const FunctionDecl &Kernel, Program &Unit) {
    SmallVector<const ParmVarDecl *> Lacking;
    for (const ParmVarDecl *Parameter : Kernel.parameters())
      if (Parameter->getType()->isPointerType() &&
          !promisesRestrict(*Parameter))
        Lacking.push_back(Parameter);
    const ArrayRef<const FunctionDecl *> Instances =
        Unit.index().instances(Kernel);
    if (Lacking.empty() || Instances.empty() ||
        !hasOnlyVisibleLaunches(Kernel, Unit))
      return;
    for (const FunctionDecl *Instance : Instances) {
      const ArrayRef<const Event *> Starts = Unit.launchesOf(*Instance);
      if (Starts.empty() || Unit.isLaunchedElsewhere(*Instance) ||
          !llvm::all_of(Starts,
                        [](const Event *E) {
                          return hasDistinctAllocations(*E->Start);
                        }) ||
          !wouldHelp(*Instance, Unit))
        return;
    }
    warn(
        Kernel.getLocation(),
        "the pointers of " + quoted(Kernel) +
            " come from distinct allocations at every launch; declare them "
            "restrict, "
            "so that the compiler can reuse loads and use the read-only cache");
    note(beginOf(Unit.launchesOf(*Instances.front()).front()->Site),
         "it is launched here");
    Fix Edits;
    for (const ParmVarDecl *Parameter : Lacking)
      llvm::append_range(Edits,
                         editEverywhere(*Parameter, Unit.index(), addRestrict));
    if (!Edits.empty())
      note(Lacking.front()->getLocation(),
           "add restrict if no future launch will overlap them", Edits);
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : writtenFunctions(Unit))
      if (isKernel(*Function))
        checkKernel(*Function, Unit);
  }
};

} // namespace

DEFINE_CHECK(MissingRestrict)

} // namespace cudatidy
