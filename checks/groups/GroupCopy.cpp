#include "Check.h"
#include "fixes/Qualifiers.h"
#include "source/Walk.h"
#include "source/WrittenUses.h"

namespace cudatidy {
namespace {

class GroupCopy : public Check {
public:
  using Check::Check;

private:
  const unsigned AllowedTileSize = option("AllowedTileSize", 0U);

  bool isHandle(QualType Type) const {
    const std::optional<Scope> Threads = groupScope(Type);
    const bool IsAllowed = Threads && *Threads != DynamicScope &&
                           *Threads < BlockScope && *Threads <= AllowedTileSize;
    return Threads && !Type->isReferenceType() && !IsAllowed;
  }

  /// The existing handle that a variable is initialised from, if any.
  static const Expr *copiedHandle(const VarDecl &Variable) {
    const Expr *Source =
        Variable.getInit() ? Variable.getInit()->IgnoreImplicit() : nullptr;
    while (const auto *Construction =
               dyn_cast_or_null<CXXConstructExpr>(Source)) {
      if (Construction->getNumArgs() != 1 ||
          !Construction->getConstructor()->isCopyOrMoveConstructor())
        return nullptr;
      Source = Construction->getArg(0)->IgnoreImplicit()->IgnoreParens();
    }
    return Source && Source->isLValue() && groupScope(Source->getType())
               ? Source
               : nullptr;
  }

  /// Whether Holds is true of a variable in every instance, or as it is
  /// written.
  template <class Predicate>
  static bool inAllInstances(const VarDecl &Variable,
                             ArrayRef<const FunctionDecl *> Instances,
                             Predicate Holds) {
    bool Any = false;
    for (const FunctionDecl *Instance : Instances)
      if (const VarDecl *Same = counterpart(Variable, *Instance)) {
        if (!Holds(*Same))
          return false;
        Any = true;
      }
    return Any || Holds(Variable);
  }

  /// A reference must not see its source change, or outlive it.
  static bool canReferToSource(const VarDecl &Copy,
                               const WrittenUses &Written) {
    const auto *Source = dyn_cast_or_null<DeclRefExpr>(copiedHandle(Copy));
    const auto *Original =
        Source ? dyn_cast<VarDecl>(Source->getDecl()) : nullptr;
    return Original && Copy.hasLocalStorage() &&
           Copy.getInitStyle() == VarDecl::CInit &&
           (Original->getType().getNonReferenceType().isConstQualified() ||
            Written.couldBeConst(*Original, ConstTarget::Variable));
  }

  /// Whether a handle can be assigned through a value of this type.
  static bool leadsToHandle(QualType Type, bool IsWritable,
                            unsigned Depth = 0) {
    Type = QualType(Type->getBaseElementTypeUnsafe(), Type.getCVRQualifiers());
    if (Depth > 4)
      return false;
    if (const QualType Pointee = Type->getPointeeType(); !Pointee.isNull())
      return leadsToHandle(Pointee, !Pointee.isConstQualified(), Depth + 1);
    if (groupScope(Type))
      return IsWritable;
    const RecordDecl *Class = Type->getAsRecordDecl();
    return Class && llvm::any_of(Class->fields(), [&](const FieldDecl *Field) {
             return leadsToHandle(
                 Field->getType(),
                 IsWritable && !Field->getType().isConstQualified(), Depth + 1);
           });
  }

  /// In `narrow(g, g)` the copy is what keeps the first group apart from the
  /// second, which is an output.
  static bool hasHandleOutput(const FunctionDecl &Function) {
    const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
    if (Method && Method->isImplicitObjectMemberFunction() &&
        !isa<CXXConstructorDecl>(Method) &&
        leadsToHandle(Method->getThisType(), /*IsWritable=*/false))
      return true;
    return llvm::any_of(Function.parameters(), [&](const ParmVarDecl *Each) {
      return leadsToHandle(Each->getType(), /*IsWritable=*/false) &&
             (Each->getType()->isRecordType() ||
              !Uses(Function).onlyReadsThrough(*Each));
    });
  }

  void checkFunction(const FunctionDecl &Function, Index &Functions) {
    const ArrayRef<const FunctionDecl *> Instances =
        Functions.instances(Function);
    const auto HasHandles = [&](const FunctionDecl *F) {
      return Functions.outline(*F).has(Outline::GroupVariables);
    };
    if (!HasHandles(&Function) && llvm::none_of(Instances, HasHandles))
      return;
    if (hasHandleOutput(Function) ||
        llvm::any_of(llvm::make_pointee_range(Instances), hasHandleOutput))
      return;
    const WrittenUses Written(Function, Functions);
    const auto CouldBeConst = [&](const VarDecl &V) {
      return !V.getIdentifier() ||
             Written.couldBeConst(V, ConstTarget::Variable);
    };
    // A constructor or a result may keep a reference to the parameter.
    const bool MayKeep =
        Function.getReturnType()->isReferenceType() || isKernel(Function);
    for (const ParmVarDecl *Parameter : Function.parameters()) {
      if (Parameter->getType()->isReferenceType() ||
          !inAllInstances(*Parameter, Instances, [&](const VarDecl &V) {
            return isHandle(V.getType());
          }))
        continue;
      const bool IsSafe = !MayKeep && hasFreeSignature(Function, Functions) &&
                          CouldBeConst(*Parameter);
      warnAboutSignature(
          Parameter->getLocation(),
          "group handle " + quoted(*Parameter) +
              " is passed by value; pass it by const reference, as NVIDIA "
              "advises",
          IsSafe ? editEverywhere(*Parameter, Functions, makeConstReference)
                 : Fix());
    }
    forEachVariable(Function.getBody(), [&](const VarDecl &Local,
                                            const DeclStmt &Declaration) {
      if (Local.getDeclContext() != &Function || Local.isImplicit() ||
          !inAllInstances(Local, Instances, [&](const VarDecl &V) {
            return isHandle(V.getType()) && copiedHandle(V);
          }))
        return;
      const bool IsSafe = Declaration.isSingleDecl() && CouldBeConst(Local) &&
                          canReferToSource(Local, Written);
      warn(Local.getLocation(),
           "group handle " + quoted(Local) +
               " is a copy of another; bind a const reference, as NVIDIA "
               "advises",
           IsSafe ? makeConstReference(Local) : Fix());
    });
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : writtenFunctions(Unit))
      checkFunction(*Function, Unit.index());
  }
};

} // namespace

DEFINE_CHECK(GroupCopy)

} // namespace cudatidy
