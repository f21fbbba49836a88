#include "Check.h"
#include "fixes/Qualifiers.h"
#include "source/Uses.h"
#include "values/Origin.h"
#include "clang/Lex/Preprocessor.h"

namespace cudatidy {
namespace {

class KernelReferenceParameter : public Check {
public:
  using Check::Check;

private:
  /// Smaller types are cheap to copy if their address is taken.
  static constexpr int64_t LargeSize = 64;
  /// All of a kernel's parameters must fit in this before CUDA 12.1.
  static constexpr int64_t ParameterSpace = 4096;

  enum Memory : uint8_t { Host, MaybeDevice, CallersChoice };

  /// What lies behind a pointer of unknown origin may be anywhere.
  static Memory memoryOf(const Term *Address, const Event &Started) {
    const Term *Base = baseOf(Address);
    if (Base->is(Op::Variable)) {
      const MemorySpace Space = Base->symbol()->Space;
      return Space == MemorySpace::Device || Space == MemorySpace::Shared
                 ? MaybeDevice
                 : Host;
    }
    if (Base->is(Op::Allocation))
      return !Base->A || Base->A->isConst(1) ? MaybeDevice : Host;
    if (Base->parameter() && !Started.In->Function->is(Symbol::DeviceCode))
      return Base->symbol()->Holds == Symbol::Address &&
                     !Base->symbol()->is(Symbol::Reference)
                 ? MaybeDevice
                 : CallersChoice;
    return Base->is(Op::Temporary) ? Host : MaybeDevice;
  }

  /// Whether the kernel can be launched where this unit does not show it: from
  /// dropped code, a graph, the driver, or a file that has only its
  /// declaration.
  static bool hasHiddenLaunches(const FunctionDecl &Kernel, Program &Unit) {
    const SourceManager &Sources = Unit.context().getSourceManager();
    const auto FileOf = [&](const Decl *D) {
      return Sources.getFileID(D->getLocation());
    };
    return Kernel.isExternC() || Unit.isLaunchedElsewhere(Kernel) ||
           Unit.index().isStoredUntyped(Kernel) ||
           Unit.index().mentions().unexplained(nameOf(Kernel)) !=
               Mention::None ||
           llvm::any_of(Kernel.redecls(), [&](const Decl *D) {
             return FileOf(D) != FileOf(&Kernel);
           });
  }

  /// __grid_constant__ needs every target to be sm_70 or later.
  bool hasGridConstant() const {
    const MacroInfo *Targets =
        Macros->getMacroInfo(Macros->getIdentifierInfo("__CUDA_ARCH_LIST__"));
    return Targets &&
           Macros->getIdentifierInfo("__grid_constant__")
               ->hasMacroDefinition() &&
           llvm::all_of(Targets->tokens(), [&](const Token &Target) {
             unsigned Number = 0;
             return StringRef(Macros->getSpelling(Target))
                        .getAsInteger(10, Number) ||
                    Number >= 700;
           });
  }

  static int64_t sizeAsValue(QualType Type, const ASTContext &Context) {
    Type = Type.getNonReferenceType();
    const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
    const bool CanCopy =
        !Type->isDependentType() && !Type->isIncompleteType() &&
        !Type->isArrayType() && !Type.isVolatileQualified() &&
        Type.isTriviallyCopyableType(Context) &&
        (!Class || (Class->hasSimpleCopyConstructor() &&
                    !Class->hasMutableFields() && !Class->hasVolatileMember()));
    return CanCopy ? Context.getTypeSizeInChars(Type).getQuantity()
                   : ParameterSpace + 1;
  }

  /// The object around a field: `a` for `a.b.c`. Null unless E is a whole
  /// object or such a field, and so no base class and no element of an array.
  static const Expr *wholeObject(const Expr *E) {
    for (;;) {
      E = E->IgnoreParens();
      const auto *Cast = dyn_cast<ImplicitCastExpr>(E);
      const auto *Member = dyn_cast<MemberExpr>(E);
      if (Cast && Cast->getCastKind() == CK_NoOp)
        E = Cast->getSubExpr();
      else if (Member && !Member->isArrow() &&
               isa<FieldDecl>(Member->getMemberDecl()) &&
               !Member->getMemberDecl()->getType()->isReferenceType())
        E = Member->getBase();
      else
        return isa<DeclRefExpr, MaterializeTemporaryExpr>(E) ? E : nullptr;
    }
  }

  /// Whether a use reads or writes a variable without giving its address away,
  /// as `cudaHostRegister(&flag, ...)` does.
  static bool keepsAddress(const Expr *Use, const Uses &In) {
    const Stmt *Parent = In.parent(*Use);
    const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Parent);
    if (Cast && Cast->getCastKind() == CK_LValueToRValue)
      return true;
    if (Cast && Cast->getCastKind() == CK_ArrayToPointerDecay) {
      const auto *Element =
          dyn_cast_or_null<ArraySubscriptExpr>(In.parent(*Cast));
      return Element && keepsAddress(Element, In);
    }
    if (const auto *Member = dyn_cast_or_null<MemberExpr>(Parent);
        Cast || (Member && isa<FieldDecl>(Member->getMemberDecl())))
      return keepsAddress(cast<Expr>(Parent), In);
    if (const auto *Step = dyn_cast_or_null<UnaryOperator>(Parent))
      return Step->isIncrementDecrementOp();
    if (const auto *Copy = dyn_cast_or_null<CXXConstructExpr>(Parent))
      return Copy->getConstructor()->isTrivial();
    if (const auto *Call = dyn_cast_or_null<CXXOperatorCallExpr>(Parent))
      return Call->getDirectCallee() && Call->getDirectCallee()->isTrivial();
    const auto *Assignment = dyn_cast_or_null<BinaryOperator>(Parent);
    return (Assignment && Assignment->isAssignmentOp()) ||
           isa_and_nonnull<CUDAKernelCallExpr, UnaryExprOrTypeTraitExpr>(
               Parent);
  }

  /// Whether a copy at a launch is all that the kernel could see: the launch is
  /// `<<<>>>`, and binds a temporary, a constant, or a local of the host's
  /// alone.
  static bool bindsPrivateObject(const Event &Started, unsigned Position) {
    const auto *Call = Started.Site->IsStored
                           ? nullptr
                           : dyn_cast<CUDAKernelCallExpr>(stmtOf(Started.Site));
    const Expr *Object = Call && Position < Call->getNumArgs()
                             ? Call->getArg(Position)
                             : nullptr;
    if (const auto *Default = dyn_cast_or_null<CXXDefaultArgExpr>(Object))
      Object = Default->getExpr();
    Object = Object ? wholeObject(Object) : nullptr;
    const auto *Name = dyn_cast_or_null<DeclRefExpr>(Object);
    if (!Name)
      return Object != nullptr;
    const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
    if (!Variable || Variable->getType()->isReferenceType())
      return false;
    const auto *Owner = dyn_cast<FunctionDecl>(Variable->getDeclContext());
    if (!Owner || Variable->getType().isConstQualified())
      return Variable->getType().isConstQualified();
    const Uses In(*Owner);
    return Variable->hasLocalStorage() &&
           llvm::all_of(In.references(*Variable),
                        [&](const Expr *Use) { return keepsAddress(Use, In); });
  }

  Fix passByValue(const ParmVarDecl &Parameter, const FunctionDecl &Kernel,
                  Program &Unit) const {
    const ArrayRef<const FunctionDecl *> Instances =
        Unit.index().instances(Kernel);
    if (!Parameter.getType().getNonReferenceType().isConstQualified() ||
        hasHiddenLaunches(Kernel, Unit) ||
        !hasFreeSignature(Kernel, Unit.index()))
      return {};
    bool IsLarge = false;
    for (const FunctionDecl *Instance : Instances) {
      int64_t Total = 0;
      for (const ParmVarDecl *Other : Instance->parameters())
        Total +=
            llvm::alignTo(sizeAsValue(Other->getType(), Unit.context()), 16);
      const VarDecl *Same = counterpart(Parameter, *Instance);
      const ArrayRef<const Event *> Starts = Unit.launchesOf(*Instance);
      if (!Same || Starts.empty() || Total > ParameterSpace ||
          !llvm::all_of(Starts, [&](const Event *Started) {
            return bindsPrivateObject(*Started,
                                      Parameter.getFunctionScopeIndex());
          }))
        return {};
      IsLarge |= sizeAsValue(Same->getType(), Unit.context()) > LargeSize;
    }
    return editEverywhere(
        Parameter, Unit.index(), [&](const ParmVarDecl &Declared) {
          return makeValue(Declared, IsLarge && hasGridConstant()
                                         ? "__grid_constant__"
                                         : "");
        });
  }

  void checkParameter(const ParmVarDecl &Parameter, const FunctionDecl &Kernel,
                      Program &Unit) {
    std::array<const Event *, 3> First{};
    for (const FunctionDecl *Instance : Unit.index().instances(Kernel))
      if (const auto *Same =
              cast_or_null<ParmVarDecl>(counterpart(Parameter, *Instance)))
        for (const Event *Started : llvm::reverse(Unit.launchesOf(*Instance)))
          First[memoryOf(
              Started->Start->Arguments[Same->getFunctionScopeIndex()],
              *Started)] = Started;
    const Event *OnHost = First[Host];
    if (First[MaybeDevice] && !OnHost && !First[CallersChoice])
      return;
    // A copy of device memory would be made by the host, which cannot read it.
    const bool IsAlwaysOnHost =
        OnHost && !First[MaybeDevice] && !First[CallersChoice];
    if (warnAboutSignature(
            Parameter.getLocation(),
            "kernel parameter " + quoted(Parameter) +
                " is a reference, which faults if it is bound to host memory; "
                "pass a value or a device pointer",
            IsAlwaysOnHost ? passByValue(Parameter, Kernel, Unit) : Fix()) &&
        OnHost)
      note(OnHost->Site, "this launch binds it to an object of the host's");
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Kernel : writtenFunctions(Unit))
      for (const ParmVarDecl *Parameter : Kernel->parameters())
        if (isKernel(*Kernel) && Parameter->getType()->isReferenceType())
          checkParameter(*Parameter, *Kernel, Unit);
  }
};

} // namespace

DEFINE_CHECK(KernelReferenceParameter)

} // namespace cudatidy
