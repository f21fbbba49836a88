// Calls and constructors: which are followed, and what is assumed of the rest.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

/// Helpers of up to this many nodes are followed just for their results.
constexpr unsigned SmallOnHost = 200, SmallOnDevice = 600;
/// The same for a host function that returns an integer, without its callees.
constexpr unsigned SizeChooser = 1500;
constexpr unsigned MaxCallDepth = 40;

const Term *Tracer::result(const Expr &Call, const Term *Value) {
  return Call.isGLValue() ? temporary(Call, Value) : Value;
}

Tracer::Arguments Tracer::arguments(const FunctionDecl *Callee,
                                    ArrayRef<const Expr *> Written) {
  Arguments Values;
  for (const Expr *Argument : Written)
    Values.push_back(unnamed(
        *Argument,
        Callee && Values.size() < Callee->getNumParams()
            ? bind(Callee->getParamDecl(Values.size())->getType(), Argument)
            : evaluate(Argument)));
  return Values;
}

/// The value of an argument, even if it is passed by reference.
const Term *Tracer::argumentValue(const FunctionDecl &Callee,
                                  const Arguments &Values, unsigned Index) {
  if (Index >= Values.size())
    return Pool.unknown();
  return Index < Callee.getNumParams() &&
                 Callee.getParamDecl(Index)->getType()->isReferenceType()
             ? peek(Values[Index], /*IsPointer=*/false)
             : Values[Index];
}

const Term *Tracer::call(const CallExpr &E) {
  const bool IsDiscarded = Discarded == &E,
             IsTail = IsDiscarded && DiscardedIsTail;
  if (const std::optional<LaunchKind> Kind = launchKind(E))
    return launch(E, *Kind);
  const FunctionDecl *Callee = E.getDirectCallee();
  if (Callee && Callee->isConstexpr())
    if (const Term *Value = E.isPRValue() ? folded(E) : nullptr)
      return Value;
  ArrayRef<const Expr *> Written(E.getArgs(), E.getNumArgs());
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  const auto *Member =
      dyn_cast<MemberExpr>(E.getCallee()->IgnoreParenImpCasts());
  const Expr *Receiver = Method && Member ? Member->getBase() : nullptr;
  if (Method && isa<CXXOperatorCallExpr>(E) && !Written.empty()) {
    Receiver = Written.front();
    Written = Written.drop_front();
  }
  const Term *Object = nullptr;
  if (Receiver) {
    Object = evaluate(Receiver);
    if (!Receiver->isGLValue() && !Receiver->getType()->isPointerType())
      Object = temporary(*Receiver, Object);
  } else if (!Callee) {
    if (const Term *Target = evaluate(E.getCallee()); Target->is(Op::Function))
      Callee = functionOf(Target->symbol());
  }
  const Arguments Values = arguments(Callee, Written);
  if (!Now.Live)
    return Pool.undefined();
  if (const Term *Value = isOfDevice() && Callee
                              ? protocolCall(E, *Callee, Object, Values)
                              : nullptr)
    return Value;
  const bool MovesTile = OnDevice && moveTile(E, Values);
  if (const Collective Operation = collectiveOf(E, Unit.names()))
    return result(
        E, collective(E, Operation, Object, MovesTile ? Arguments() : Values));
  if (MovesTile)
    return Pool.undefined();
  if (Callee) {
    if (readsLaunchStatus(*Callee) &&
        (!IsDiscarded || !nameOf(*Callee).starts_with("cuda")))
      emit(Event::StatusRead, E);
    if (const Term *Value = isOfHostState()
                                ? hostCall(E, *Callee, Object, Values)
                                : knownCall(E, *Callee, Object, Values))
      return Value;
  }
  Discarded = IsDiscarded ? &E : nullptr;
  DiscardedIsTail = IsTail;
  return invoke(E, Callee, Object, Values);
}

/// Builds an object at an address, or in a temporary, and returns its value.
const Term *Tracer::construct(const CXXConstructExpr &E, const Term *Object) {
  const CXXConstructorDecl *Constructor = E.getConstructor();
  // Before C++17, `Lock l = Lock()` is a copy that compilers leave out.
  if (E.isElidable() && !destructions(E.getType()).empty())
    return value(E.getArg(0)->IgnoreImplicit());
  if (Constructor->isCopyOrMoveConstructor() && E.getNumArgs() > 0 &&
      (Constructor->isTrivial() || Constructor->isMoveConstructor() ||
       groupScope(E.getType()) || isNumberClass(*Constructor->getParent()) ||
       copySharesStorage(*Constructor->getParent())))
    return value(E.getArg(0));
  const Arguments Values =
      arguments(Constructor, {E.getArgs(), E.getNumArgs()});
  if (const Term *Value = knownConstruction(E, Values))
    return Value;
  const Term *Blank =
      E.requiresZeroInitialization() ? Pool.constant(0) : Pool.undefined();
  if (Constructor->isTrivial())
    return Blank;
  if (E.getType()->isArrayType())
    return Pool.unknown();
  if (!Object)
    Object = temporary(E, Blank);
  invoke(E, Constructor, Object, Values);
  return peek(Object);
}

/// Whether a call may return more than a real number, or change a local that is
/// more than that.
static bool mayGiveAddress(const FunctionDecl &Callee, const Term *Object,
                           ArrayRef<const Term *> Values) {
  const auto IsOwn = [](const Term *Value) {
    if (!Value || !isPrivateBase(baseOf(Value)))
      return false;
    const VarDecl *Local = variableOf(variableAt(Value));
    return !Local ||
           !Local->getType()->getBaseElementTypeUnsafe()->isFloatingType();
  };
  const QualType Result = Callee.getReturnType();
  return (!Result->isVoidType() && !Result->isFloatingType()) ||
         IsOwn(Object) || llvm::any_of(Values, IsOwn);
}

/// An object that holds a pointer to shared memory counts as one.
bool Tracer::usesShared(const Outline &Callee, const Term *Object,
                        const Arguments &Values) {
  const auto IsShared = [&](const Term *Value) {
    if (!Value || pointsToShared(Value))
      return Value != nullptr;
    const Term *Whole = isPrivateBase(baseOf(Value)) ? peek(Value) : Value;
    while (Whole->is(Op::With) && !pointsToShared(Whole->C))
      Whole = Whole->A;
    return Whole->is(Op::With);
  };
  return Callee.reaches(Outline::SharedMemory) || IsShared(Object) ||
         llvm::any_of(Values, IsShared);
}

/// Up to which step of the trace a call is worth following, or zero.
unsigned Tracer::budgetFor(const FunctionDecl &Callee, const Term *Object,
                           const Arguments &Values) {
  const Outline &Summary = Unit.index().outline(Callee);
  if (HasProtocol)
    return PipelineBudget;
  if (isOfHostState() && Summary.reaches(Outline::Runtime | Outline::Launches))
    return SoftBudget;
  if (isSketch() && !Traced.Encloses(&Callee) &&
      !Summary.reaches(Outline::Launches))
    return Summary.TotalSize <= SmallOnDevice &&
                   mayGiveAddress(Callee, Object, Values)
               ? SoftBudget
               : 0;
  // A helper that is handed a kernel is followed to find the launch.
  const bool TakesKernel = Summary.reaches(Outline::Launches) &&
                           llvm::any_of(Values, [](const Term *Value) {
                             return Value->is(Op::Function);
                           });
  if (TakesKernel || Traced.Encloses(&Callee) || OnDevice)
    return HardBudget;
  // A wrapper of cudaMalloc is small apart from its handling of errors.
  if (Summary.TotalSize <= SmallOnHost ||
      (Summary.reaches(Outline::Allocates) &&
       !Summary.reaches(Outline::Launches) && Summary.Size <= SmallOnHost))
    return SoftBudget;
  // Follow `int blockSizeFor(int n)`, though tables and error handling make it
  // long.
  if (!isOfHostState() && Summary.Size <= SizeChooser &&
      Steps < SoftBudget / 2 && Callee.getReturnType()->isIntegerType() &&
      !Summary.reaches(Outline::Launches))
    return SoftBudget;
  const bool TakesLambda =
      llvm::any_of(Callee.parameters(), [](const ParmVarDecl *P) {
        const CXXRecordDecl *Class =
            P->getType().getNonReferenceType()->getAsCXXRecordDecl();
        return Class && Class->isLambda();
      });
  return TakesLambda ? SoftBudget : 0;
}

bool Tracer::shouldFollow(const FunctionDecl &Callee, const Term *Object,
                          const Arguments &Values) {
  if ((isLibrary(Callee) && !(OnDevice && isValueLibrary(Callee))) ||
      isKernel(Callee) || Callee.isInvalidDecl() ||
      Callee.isDependentContext() || Values.size() < Callee.getNumParams())
    return false;
  const Outline &Summary = Unit.index().outline(Callee);
  if (Summary.has(Outline::Broken)) {
    noteGap(Callee, Limit::Broken);
    return false;
  }
  const unsigned Budget = budgetFor(Callee, Object, Values);
  if (Budget == 0)
    return false;
  unsigned Depth = 0;
  for (const Frame *F = Current.In; F; F = F->Caller, ++Depth) {
    if (functionOf(F->Function) != &Callee)
      continue;
    // Its body has been seen once; only the order of its events is lost.
    if (OnDevice && (Summary.reaches(Outline::Collectives) ||
                     usesShared(Summary, Object, Values)))
      reach(Limit::Recursion);
    return false;
  }
  if (Depth <= (isOfDevice() ? 2 : 1) * MaxCallDepth &&
      Steps <= uint64_t{Budget} * Unit.Effort)
    return true;
  // The callee has a trace of its own.
  if (!isOfHostState())
    reach(Steps > Budget ? Limit::Steps : Limit::CallDepth);
  return false;
}

/// Whether a call only computes an object without contents, as CuTe's algebra
/// of constant layouts does.
static bool yieldsNothing(const FunctionDecl &Callee, const Outline &Summary) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  const QualType Own = Method && Method->isInstance()
                           ? Method->getFunctionObjectParameterType()
                           : QualType();
  const auto StaysPut = [](QualType Type) {
    return Type.isNull() || Type.isConstQualified() || isTag(Type);
  };
  const QualType Result =
      isa<CXXConstructorDecl>(Callee) ? Own : Callee.getReturnType();
  return isTag(Result) && StaysPut(Own) &&
         !Summary.reaches(Outline::Collectives | Outline::Protocol |
                          Outline::SharedMemory) &&
         llvm::all_of(Callee.parameters(), [&](const ParmVarDecl *Each) {
           return Each->getType()->isRValueReferenceType() ||
                  StaysPut(Each->getType()->getPointeeType());
         });
}

const Term *Tracer::invoke(const Expr &Site, const FunctionDecl *Callee,
                           const Term *Object, const Arguments &Values) {
  if (!Callee)
    return skip(Site, nullptr, Object, Values);
  const FunctionDecl *Definition = nullptr, *Runs = Callee;
  const CXXRecordDecl *Class = dispatch(Site, Runs, Object);
  if (Class || !Runs->hasBody(Definition))
    Definition = nullptr;
  if (Out.Detail <= Trace::Usual)
    cross(Site, Callee, Object, Values);
  if (OnDevice && !isSketch() && Definition &&
      yieldsNothing(*Definition, Unit.index().outline(*Definition)))
    return result(Site, Pool.constant(0));
  if (Definition && shouldFollow(*Definition, Object, Values))
    return follow(Site, *Definition, Object, Values);
  if (const Trace *Stored = storedTrace(*Runs, Class))
    return replay(Site, *Stored, Object, Values);
  return isOfHostState() ? skipOnHost(Site, *Callee, Object, Values)
                         : skip(Site, Callee, Object, Values);
}

void Tracer::initializeMembers(const CXXConstructorDecl &Constructor) {
  for (const CXXCtorInitializer *Initializer : Constructor.inits()) {
    if (!Initializer->getInit())
      continue;
    if (const FieldDecl *Field = Initializer->getMember()) {
      const Term *Value = bind(Field->getType(), Initializer->getInit());
      if (isOfHostState() && Field->getType()->isPointerType())
        store(field(Current.This, Field), Value, *Initializer->getInit());
      else
        poke(field(Current.This, Field), Value);
      continue;
    }
    const Expr *Part = Initializer->getInit()->IgnoreImplicit();
    if (const auto *Inherited = dyn_cast<CXXInheritedCtorInitExpr>(Part)) {
      invoke(*Part, Inherited->getConstructor(), Current.This,
             Current.In->Arguments);
      continue;
    }
    const auto *Construction = dyn_cast<CXXConstructExpr>(Part);
    // In a template, a list of arguments has no type.
    const CXXRecordDecl *Class = Part->getType().isNull()
                                     ? nullptr
                                     : Part->getType()->getAsCXXRecordDecl();
    if (!Class || !Class->hasDefinition() ||
        Initializer->isAnyMemberInitializer()) {
      poke(Current.This, Pool.unknown());
      continue;
    }
    // A base or a delegate works on this object, or else gives its fields.
    const Term *Value =
        Construction ? construct(*Construction, Current.This) : value(Part);
    const auto Copy = [&](const CXXRecordDecl *From) {
      for (const FieldDecl *Field : From->fields())
        poke(field(Current.This, Field), Pool.part(Value, key(Field)));
      return true;
    };
    if (Value != peek(Current.This) && Copy(Class))
      Class->forallBases(Copy);
  }
}

/// Runs a function's body in the current activation.
void Tracer::enter(const Frame &In) {
  for (const auto [Parameter, Value] :
       llvm::zip(function().parameters(), In.Arguments))
    create(variable(*Parameter), Value);
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&function());
      Constructor && Current.This)
    initializeMembers(*Constructor);
  assumeStated();
  execute(function().getBody(), Current.IsTail);
}

const Term *Tracer::follow(const Expr &Site, const FunctionDecl &Callee,
                           const Term *Object, const Arguments &Values) {
  const Frame &In = Out.Frames.emplace_back(
      Frame{Named.of(&Callee), Current.In, Named.of(&Site), Values});
  Out.Followed.insert(In.Function);
  int64_t &Id = FrameIds[{Current.Id, &Site}];
  if (!Id)
    Id = Pool.fresh();
  const Guard *Entry = Path;
  const size_t Mark = Pending.size();
  const Term *Result = nullptr;
  {
    const llvm::SaveAndRestore Inside(
        Current,
        {&In, Id, Object, Entry, Discarded == &Site && DiscardedIsTail});
    const llvm::SaveAndRestore OwnLocals(RestrictLocals, {});
    enter(In);
    Result = arrive(&In, Entry, Mark);
  }
  leave(Entry, Mark);
  return Result->is(Op::Undefined) ? Pool.unknown() : Result;
}

const Term *Tracer::skip(const Expr &Site, const FunctionDecl *Callee,
                         const Term *Object, const Arguments &Values) {
  const Outline *Summary = Callee ? &Unit.index().outline(*Callee) : nullptr;
  const bool IsLibrary = Callee && isLibrary(*Callee);
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  const bool IsHidden = !Callee || (!Callee->hasBody() && !IsLibrary) ||
                        (OnDevice && Method && Method->isVirtual());
  const size_t Before = Out.Events.size();
  // The table knows every method of CUB's collectives that waits.
  if (IsHidden || Summary->reaches(Outline::Collectives) ||
      (isOfHostState() && !IsLibrary &&
       (Summary->reaches(Outline::Runtime | Outline::Launches |
                         Outline::CallsOut) ||
        (Method && Method->isVirtual()))) ||
      (IsLibrary && !isOfHostState() &&
       outermostNamespace(*Callee).starts_with("cub") &&
       !(Method && isCubCollective(*Method->getParent()))))
    emit(Event::OpaqueCall, Site);
  // It may give a library another stream.
  for (const Term *Handle : Out.Events.size() > Before
                                ? LibraryHandles.takeVector()
                                : SmallVector<const Term *, 0>())
    poke(Handle, Pool.unknown());
  if (isOfHostState() && !(Callee && onlyDescribes(*Callee)))
    for (const Term *Each :
         llvm::concat<const Term *const>(ArrayRef(Object), Values))
      expose(Each, Site);
  // It may copy to constant memory again.
  if (!OnDevice && !IsLibrary &&
      (IsHidden || Summary->reaches(Outline::Runtime)))
    for (const auto &[Variable, Value] : copiedConstants())
      poke(Variable, Pool.unknown());
  if (Summary && Summary->reaches(Outline::ReadsStatus))
    emit(Event::StatusRead, Site);
  const Term *Operands = nullptr;
  const auto Pass = [&](const Term *Value, bool IsAddress, bool Writable) {
    const bool IsOwn = IsAddress && isPrivateBase(baseOf(Value));
    Operands = Pool.opaque(Operands, IsOwn ? peek(Value) : Value);
    if (IsAddress || Value->is(Op::With))
      escape(Value, Writable, Site);
    else
      emit(Event::OpaqueWrite, Site, Value);
  };
  if (Object && Method && Method->isInstance())
    Pass(Object, /*IsAddress=*/true, !Method->isConst());
  for (const auto [Position, Value] : llvm::enumerate(Values)) {
    const QualType Type = Callee && Position < Callee->getNumParams()
                              ? Callee->getParamDecl(Position)->getType()
                              : QualType();
    const bool IsFormatted = Callee && nameOf(*Callee).contains("printf");
    const auto *Call = dyn_cast<CallExpr>(&Site);
    if (Type.isNull() && IsFormatted && Call && Position < Call->getNumArgs() &&
        Call->getArg(Position)->getType()->isArithmeticType())
      Operands = Pool.opaque(Operands, Value);
    else if (Type.isNull())
      Pass(Value, /*IsAddress=*/true, !IsFormatted);
    else if (Type->isPointerType() || Type->isReferenceType())
      Pass(Value, /*IsAddress=*/true,
           !Type->getPointeeType().isConstQualified());
    else if (Type->isRecordType())
      Pass(Value, /*IsAddress=*/false, /*Writable=*/false);
    else
      Operands = Pool.opaque(Operands, Value);
  }
  const bool IsPure = OnDevice && !IsHidden && !IsLibrary &&
                      !Summary->reaches(Outline::ThreadState);
  // A getter gives the same pointer each time it is asked.
  if (Method && Method->isConst() && Object && Values.empty() &&
      Method->getReturnType()->isPointerType() && !IsPure)
    return Pool.opaque(
        identityOf(Object, Method->getFunctionObjectParameterType()),
        Pool.unknownOf(Named.of(Callee)));
  if (IsPure)
    return Pool.opaque(Operands, nullptr, Pool.fresh());
  // The host's tests keep their operands, as they may rule some values out. So
  // does `blocksFor(n)`.
  const bool IsOfNumbers =
      Callee && !IsLibrary && !Object && !Values.empty() &&
      llvm::all_of(Callee->parameters(), [](const ParmVarDecl *Each) {
        return Each->getType()->isIntegerType();
      });
  return OnDevice || Site.getType()->isBooleanType() || IsOfNumbers
             ? Pool.unknownFrom(Operands, numberType(Site.getType()))
             : Pool.unknown();
}

} // namespace cudatidy
