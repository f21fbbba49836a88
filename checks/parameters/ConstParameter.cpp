#include "Check.h"
#include "analysis/Footprint.h"
#include "fixes/Qualifiers.h"
#include "source/WrittenUses.h"

namespace cudatidy {
namespace {

class ConstParameter : public Check {
public:
  using Check::Check;

private:
  const bool DeviceFunctions = option("DeviceFunctions", false);
  const bool ValueParameters = option("ValueParameters", false);

  /// Behind a pointer to pointers, const would say little; volatile memory
  /// changes by other means.
  static bool pointsToMutableData(QualType Type) {
    if (!Type->isPointerType())
      return false;
    const QualType Pointee = Type->getPointeeType();
    return !Pointee.isConstQualified() && !Pointee.isVolatileQualified() &&
           !Pointee->isPointerType() && !Pointee->isFunctionType();
  }

  /// Types say that it is only read, but const may be cast away later.
  static bool isWrittenAnyway(const ParmVarDecl &Parameter,
                              const FunctionDecl &Function, Program &Unit) {
    return llvm::any_of(
        Unit.index().instances(Function), [&](const FunctionDecl *Instance) {
          const Trace &Code = Unit.launchedTrace(*Instance);
          return llvm::any_of(
              accessesThrough(
                  Code, Code.Frames.front()
                            .Arguments[Parameter.getFunctionScopeIndex()]),
              [](const Event *E) { return E->isAccess() && writes(*E); });
        });
  }

  static Fix addConstWithCopies(const ParmVarDecl &Parameter,
                                const WrittenUses &Written, Index &Functions) {
    Fix Edits = editEverywhere(Parameter, Functions, addPointeeConst);
    for (const VarDecl *Copy : Written.copiesOf(Parameter))
      if (!Edits.empty())
        llvm::append_range(Edits, addPointeeConst(*Copy));
    return Edits;
  }

  void checkFunction(const FunctionDecl &Function, Program &Unit) {
    Index &Functions = Unit.index();
    std::optional<WrittenUses> Written;
    const auto CouldBeConst = [&](const ParmVarDecl &Parameter,
                                  ConstTarget Target) {
      if (!Written)
        Written.emplace(Function, Functions, /*EditsCopies=*/true);
      // A parameter without uses is no evidence of what the kernel is for.
      return !Written->own().references(Parameter).empty() &&
             Written->couldBeConst(Parameter, Target);
    };
    for (const ParmVarDecl *Parameter : Function.parameters()) {
      const QualType Type = Parameter->getType();
      const bool IsMutablePointer =
          pointsToMutableData(Type) &&
          llvm::all_of(
              Functions.instances(Function), [&](const FunctionDecl *Instance) {
                const VarDecl *Same = counterpart(*Parameter, *Instance);
                return Same && pointsToMutableData(Same->getType());
              });
      if (IsMutablePointer && CouldBeConst(*Parameter, ConstTarget::Pointee) &&
          hasFreeSignature(Function, Functions) &&
          !isWrittenAnyway(*Parameter, Function, Unit))
        warnAboutSignature(
            Parameter->getLocation(),
            quoted(*Parameter) +
                " is never written through; make it a pointer to const, to "
                "document that and let the compiler check it",
            addConstWithCopies(*Parameter, *Written, Functions));
      else if (ValueParameters && !Type->isPointerType() &&
               !Type->isReferenceType() && !Type.isConstQualified() &&
               CouldBeConst(*Parameter, ConstTarget::Variable))
        // Such a const is no part of the signature.
        warn(Parameter->getLocation(),
             quoted(*Parameter) + " is never changed; make it const",
             addConst(*Parameter));
    }
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : writtenFunctions(Unit))
      if (isKernel(*Function) || (DeviceFunctions && runsOnDevice(*Function) &&
                                  Function->getIdentifier()))
        checkFunction(*Function, Unit);
  }
};

} // namespace

DEFINE_CHECK(ConstParameter)

} // namespace cudatidy
