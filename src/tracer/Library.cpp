// Calls whose meaning is known from their declarations.
#include "cuda/Math.h"
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

/// What decides where an object's storage is: its value if it refers to that
/// storage, and its address if it holds the storage itself, as std::array does.
const Term *Tracer::identityOf(const Term *Address, QualType Type) {
  const RecordDecl *Class = Type.isNull() ? nullptr : Type->getAsRecordDecl();
  const auto Has = [&](bool (clang::Type::*Is)() const) {
    return Class && llvm::any_of(Class->fields(), [&](const FieldDecl *Field) {
             return (Field->getType().getTypePtr()->*Is)();
           });
  };
  const Term *Value = peek(Address);
  const bool IsInline =
      Has(&clang::Type::isArrayType) && !Has(&clang::Type::isPointerType);
  return IsInline || Value->is(Op::Undefined) || Value->is(Op::Const) ? Address
                                                                      : Value;
}

/// The pointer to the storage of an object with that identity.
const Term *Tracer::storageOf(const Term *Object, QualType Type) {
  if (!Type.isNull() && (isFancyPointer(Type) || Type->isPointerType()))
    return Object;
  if (Object->is(Op::Select) && !Object->B->is(Op::Select) &&
      !Object->C->is(Op::Select))
    return Pool.select(Object->A, storageOf(Object->B, Type),
                       storageOf(Object->C, Type));
  if (Object->is(Op::Undefined) || Object->is(Op::Const))
    return Pool.unknown();
  return !Type.isNull() &&
                 isPageable(memoryOfContainer(Type->getAsCXXRecordDecl()))
             ? noteOrigin(Pool.storage(Object), HostMemory::Automatic)
             : Pool.storage(Object);
}

/// An object whose fields are the arguments, in order; else null.
const Term *Tracer::fromParts(QualType Type, const FunctionDecl &Maker,
                              const Arguments &Values) {
  const RecordDecl *Class = Type->getAsRecordDecl();
  if (!Class || static_cast<size_t>(std::distance(
                    Class->field_begin(), Class->field_end())) != Values.size())
    return nullptr;
  const Term *Result = Pool.undefined();
  for (const FieldDecl *Field : Class->fields())
    Result = Pool.with(Result, key(Field),
                       argumentValue(Maker, Values, Field->getFieldIndex()));
  return Result;
}

const Term *Tracer::knownConstruction(const CXXConstructExpr &E,
                                      const Arguments &Values) {
  const CXXConstructorDecl &Constructor = *E.getConstructor();
  const CXXRecordDecl &Class = *Constructor.getParent();
  if (isOfHostState() && (nameOf(Class).ends_with("CUDAGuard") ||
                          nameOf(Class).ends_with("DeviceGuard") ||
                          nameOf(Class).ends_with("StreamGuard")))
    ask({HostCall::ChooseDevice}, E);
  if (const Collective Operation = collectiveOf(E))
    emit(Event::Sync, E).Operation = Operation;
  // `cub::BlockReduce<int, 128>(storage)` is represented by its storage. With
  // no argument, all objects of the class share one.
  if (isCubCollective(Class))
    return Values.empty()
               ? Pool.allocation(Named.of(&Class), /*OnDevice=*/true, 0)
               : Values.front();
  if (Values.empty() || (Constructor.hasBody() && !isLibrary(Constructor)))
    return nullptr;
  if (isSizeList(E.getType()))
    return makeShape(E, Values);
  if (isAtomicRef(E.getType()))
    return Values.front();
  const Term *First = argumentValue(Constructor, Values, 0);
  if (nameOf(Class) == "dim3" && Values.size() == 1) {
    Arguments Axes;
    for (const char *Axis : {"x", "y", "z"})
      Axes.push_back(namedPart(First, E.getArg(0)->getType(), Axis));
    const Term *Result = Pool.undefined();
    for (const auto [Field, Axis] : llvm::zip(Class.fields(), Axes))
      Result = Pool.with(Result, key(Field), Axis);
    return Result;
  }
  if (nameOf(Class) == "aligned_size_t")
    return First;
  if (isThrustVector(E.getType()) && E.getArg(0)->getType()->isIntegerType())
    return makeVector(E, E.getType(), First);
  if (const Term *Tuple = makeTuple(E.getType(), Constructor, Values))
    return Tuple;
  if (nameOf(Class) == "dim3" || nameOf(Class) == "pair")
    return fromParts(E.getType(), Constructor, Values);
  if (isNumberClass(Class))
    return Pool.apply(Named.of(&Class), First,
                      argumentValue(Constructor, Values, Values.size() - 1));
  // A class that cannot free memory only refers to what it is made from.
  const bool IsView = Class.hasTrivialDestructor() && Values.size() == 1 &&
                      E.getArg(0)->getType()->isRecordType();
  return isFancyPointer(E.getType()) || IsView ? First : nullptr;
}

const Term *Tracer::memoryCall(const CallExpr &E, Behaviour Does,
                               const Arguments &Values) {
  const Term *Address = Values.front();
  const QualType Type = E.getArg(0)->getType()->getPointeeType();
  if (Does == Behaviour::Atomic)
    return atomicCall(E, *atomicFormOf(*E.getDirectCallee()), Address, Type,
                      Values, /*First=*/1);
  Event &Made =
      emit(Does == Behaviour::Store ? Event::Write : Event::Read, E, Address);
  Made.Bytes = sizeOf(Type);
  Made.Alignment = alignmentOf(Type);
  Made.Type = numberType(Type);
  Made.IsNonCoherent = Does == Behaviour::NonCoherentLoad;
  if (Does != Behaviour::Store)
    return Made.Result = peek(Address, !Type->isArithmeticType());
  Made.Stored = Values.back();
  poke(Address, Pool.unknown());
  return Pool.undefined();
}

const Term *Tracer::pureCall(const CallExpr &E, const FunctionDecl &Callee,
                             const Arguments &Values) {
  if (nameOf(Callee).starts_with("make_"))
    if (const Term *Whole = fromParts(E.getType(), Callee, Values))
      return Whole;
  if (Values.empty())
    return result(E, Pool.unknown());
  Computation What{computationNamed(nameOf(Callee)),
                   numberType(E.getArg(0)->getType()), numberType(E.getType())};
  Arguments Operands;
  for (const auto [Each, Value] : llvm::zip(E.arguments(), Values)) {
    Operands.push_back(Each->isGLValue() ? load(Value, *Each) : Value);
    if (What.Kind && What.Operand.Kind == NumberType::Real &&
        Each->getType()->isArithmeticType())
      Operands.back() =
          convertReal(Operands.back(), Each->getType(), E.getArg(0)->getType());
  }
  for (; Operands.size() > 2; Operands.pop_back()) {
    What.Kind = Computation::Unknown;
    Operands[0] = Pool.apply(nullptr, Operands[0], Operands.back());
  }
  return result(E, Pool.apply(What, Operands[0],
                              Operands.size() > 1 ? Operands[1] : nullptr,
                              Named.of(&Callee)));
}

/// Count bits of a 32-bit value, from the First on.
const Term *Tracer::bitsOf(const Term *Value, const Term *First,
                           const Term *Count) {
  return Pool.binary(
      Op::BitAnd, Pool.binary(Op::Shr, Value, First, {32, false}),
      Pool.binary(Op::Add, Pool.binary(Op::Shl, Pool.constant(1), Count),
                  Pool.constant(-1)));
}

/// `__byte_perm(x, y, selector)`, with a constant selector.
const Term *Tracer::permuteBytes(const Arguments &Values) {
  const Term *Result = Pool.constant(0);
  for (int64_t Byte = 0; Byte < 4; ++Byte) {
    const int64_t Source = Values[2]->value() >> (4 * Byte) & 7;
    Result = Pool.binary(
        Op::Add, Result,
        Pool.binary(Op::Mul,
                    bitsOf(Values[Source / 4], Pool.constant(Source % 4 * 8),
                           Pool.constant(8)),
                    Pool.constant(int64_t{1} << (8 * Byte))));
  }
  return Result;
}

/// A call of cuRAND's changes the state that it is given. What it returns is
/// input data.
const Term *Tracer::randomCall(const CallExpr &E, const FunctionDecl &Callee,
                               const Arguments &Values) {
  const Term *State = nullptr, *Seed = Pool.constant(0);
  QualType Type;
  for (const auto [Parameter, Value] : llvm::zip(Callee.parameters(), Values)) {
    if (isRandomState(Parameter->getType()))
      std::tie(State, Type) =
          std::pair(Value, Parameter->getType()->getPointeeType());
    else
      Seed = Pool.apply(nullptr, Seed, Value);
  }
  const Term *Old = nameOf(Callee) == "curand_init"
                        ? Pool.load(Seed)
                        : readBytes(E, State, sizeOf(Type));
  writeBytes(E, State, sizeOf(Type), Pool.apply(Named.of(&Callee), Old, Seed));
  return Pool.apply({Computation::Unknown, {}, numberType(E.getType())}, Old,
                    Seed, Named.of(&Callee));
}

/// Null unless the operands are numbers, for which no operator is overloaded.
const Term *Tracer::functorCall(const CallExpr &E, const CXXMethodDecl &Method,
                                const Arguments &Values) {
  const ArrayRef<const Expr *> Written =
      ArrayRef<const Expr *>(E.getArgs(), E.getNumArgs()).take_back(2);
  if (Values.size() != 2 || !llvm::all_of(Written, [](const Expr *Each) {
        return Each->getType()->isArithmeticType();
      }))
    return nullptr;
  Arguments Operands;
  for (const auto [Each, Value] : llvm::zip(Written, Values))
    Operands.push_back(Each->isGLValue() ? load(Value, *Each) : Value);
  return result(
      E,
      nameOf(*Method.getParent()) == "plus" && E.getType()->isIntegerType()
          ? Pool.binary(Op::Add, Operands[0], Operands[1], intType(E.getType()))
          : Pool.apply(Named.of(&Method), Operands[0], Operands[1]));
}

/// Null if the call is not known.
const Term *Tracer::knownCall(const CallExpr &E, const FunctionDecl &Callee,
                              const Term *Object, const Arguments &Values) {
  const auto Argument = [&](unsigned I) {
    return argumentValue(Callee, Values, I);
  };
  if (ProjectNames::has(Unit.names().Uniform, Callee))
    return result(E, Pool.apply(Named.of(&Callee), nullptr));
  if (ProjectNames::has(Unit.names().WarpUniform, Callee))
    return result(
        E, Pool.combined(Named.of(&E), special(Register::Rank), WarpScope));
  // CuTe has a raw_pointer_cast and an operator= of its own.
  if (isOfDevice() && !isLibrary(Callee) && Callee.hasBody() &&
      !Callee.isDefaulted() && !Callee.isNoReturn())
    return nullptr;
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  const auto *Member =
      dyn_cast<MemberExpr>(E.getCallee()->IgnoreParenImpCasts());
  QualType Receiver;
  if (Method) {
    Receiver = Member   ? Member->getBase()->IgnoreParenImpCasts()->getType()
               : Object ? E.getArg(0)->IgnoreParenImpCasts()->getType()
                        : QualType();
    if (!Receiver.isNull() && Receiver->isPointerType())
      Receiver = Receiver->getPointeeType();
    if (const auto Form =
            Object && OnDevice ? atomicFormOf(*Method, Receiver) : std::nullopt)
      return atomicCall(E, *Form, isAtomicRef(Receiver) ? peek(Object) : Object,
                        atomicValueType(Receiver), Values, /*First=*/0);
    if (const std::optional<Scope> Threads = groupScope(Receiver))
      return result(E, groupQuery(E, *Threads, Object));
    if (Object && Values.size() == 1 &&
        (Method->isCopyAssignmentOperator() ||
         Method->isMoveAssignmentOperator()) &&
        (copySharesStorage(*Method->getParent()) ||
         isNumberClass(*Method->getParent()))) {
      const Expr &Source = *E.getArg(E.getNumArgs() - 1);
      store(Object, Source.isGLValue() ? load(Values[0], Source) : Values[0],
            Member ? *Member->getBase() : *E.getArg(0));
      return Object;
    }
    if (Object && isNumberClass(*Method->getParent())) {
      if (isa<CXXConversionDecl>(Method) && Member && !Member->isArrow())
        return result(
            E, Pool.apply({Computation::Unknown, {}, numberType(E.getType())},
                          load(Object, *Member->getBase()), nullptr,
                          Named.of(Method)));
      if (Method->getOverloadedOperator() == OO_Equal && !Member) {
        store(Object, Argument(0), *E.getArg(0));
        return Object;
      }
    }
    if (Object && !Receiver.isNull() && isFancyPointer(Receiver) &&
        Values.size() == 1 && Method->getOverloadedOperator() == OO_Plus)
      return Pool.opaque(peek(Object), Argument(0));
  }
  if (const Term *Value = tupleCall(E, Callee, Object, Values))
    return Value;
  if (const Term *Value = OnDevice ? nullptr
                          : Object && Method && isThrustVector(Receiver)
                              ? vectorCall(E, *Method, Object, Receiver, Values)
                              : tensorCall(E, Callee, Object, Values))
    return Value;
  const Behaviour Does = behaviourOf(Callee);
  if (Method && OnDevice && Callee.hasBody() && isValueLibrary(Callee))
    return nullptr;
  switch (Does) {
  case Behaviour::Identity:
    if (Object)
      return result(E, peek(Object));
    if (Values.empty())
      return nullptr;
    return E.isGLValue() || nameOf(Callee) == "addressof" ? Values[0]
                                                          : Argument(0);
  case Behaviour::Storage: {
    // The project's methods are known by their bodies. One without a body may
    // give other memory each time, unless it is const.
    if (!isLibrary(Callee) &&
        (Callee.hasBody() || !Method || !Method->isConst()))
      return nullptr;
    return Object ? storageOf(identityOf(Object, Receiver), Receiver)
                  : storageOf(Argument(0), E.getArg(0)->getType());
  }
  case Behaviour::Subscript:
    return Object
               ? Pool.offset(storageOf(identityOf(Object, Receiver), Receiver),
                             Argument(0), sizeOf(referredType(E.getType())))
               : nullptr;
  case Behaviour::Swap: {
    if (Values.size() != 2)
      return nullptr;
    const Term *First = peek(Values[0]);
    poke(Values[0], peek(Values[1]));
    poke(Values[1], First);
    return Pool.undefined();
  }
  case Behaviour::CountOnes:
    return Values.size() != 1
               ? nullptr
               : Pool.ones(Values[0], intType(E.getArg(0)->getType()));
  case Behaviour::DivideUp:
    if (Values.size() != 2 || !E.getType()->isIntegerType())
      return nullptr;
    return Pool.binary(
        Op::Div,
        Pool.binary(Op::Add, Pool.binary(Op::Add, Argument(0), Argument(1)),
                    Pool.constant(-1)),
        Argument(1), intType(E.getType()));
  case Behaviour::Functor:
    return functorCall(E, *Method, Values);
  case Behaviour::ReadRegister: {
    std::string Name = nameOf(Callee).drop_front(strlen("get_sreg_")).str();
    if (Name.size() > 2 && Name[Name.size() - 2] == '_')
      Name[Name.size() - 2] = '.';
    return ptxRegister(Name);
  }
  case Behaviour::MultiplyHigh:
    return Values.size() == 2 ? pureCall(E, Callee, Values) : nullptr;
  case Behaviour::Min:
  case Behaviour::Max:
  case Behaviour::Multiply:
    if (Values.size() == 2 && E.getType()->isIntegerType())
      return result(E, Pool.binary(Does == Behaviour::Min   ? Op::Min
                                   : Does == Behaviour::Max ? Op::Max
                                                            : Op::Mul,
                                   Argument(0), Argument(1),
                                   intType(E.getType())));
    [[fallthrough]];
  case Behaviour::Pure:
    return pureCall(E, Callee, Values);
  case Behaviour::Load:
  case Behaviour::NonCoherentLoad:
  case Behaviour::Store:
  case Behaviour::Atomic:
    return Values.empty() ? nullptr : memoryCall(E, Does, Values);
  case Behaviour::Copy:
    return Values.size() == 3 ? copyCall(E, Values) : nullptr;
  case Behaviour::Fill:
    return Values.size() == 3 ? fillCall(E, Values) : nullptr;
  case Behaviour::Random:
    return OnDevice ? randomCall(E, Callee, Values) : nullptr;
  case Behaviour::PermuteBytes:
    return Values.size() == 3 && Values[2]->is(Op::Const)
               ? permuteBytes(Values)
               : pureCall(E, Callee, Values);
  case Behaviour::AsyncCopy:
    startCopy(E, Values);
    return nullptr;
  case Behaviour::Update: {
    const Term *Operand =
        E.getArg(1)->isGLValue() ? load(Values[1], *E.getArg(1)) : Values[1];
    store(Values[0],
          Pool.apply(Named.of(&Callee), load(Values[0], *E.getArg(0)), Operand),
          *E.getArg(0));
    return Values[0];
  }
  case Behaviour::MatrixLoad:
  case Behaviour::MatrixStore:
  case Behaviour::MatrixProduct:
    emit(Event::Sync, E).Operation = alignedInWarp();
    if (Does != Behaviour::MatrixProduct)
      moveMatrix(E, Does == Behaviour::MatrixStore, Values);
    return nullptr;
  case Behaviour::SharedAddress:
    if (Values.empty())
      return nullptr;
    escape(Values[0], /*Writable=*/false, E);
    return Values[0];
  case Behaviour::Varying:
    return result(E, Pool.varying(Named.of(&E)));
  case Behaviour::Fetch: {
    const Term *Where = Pool.constant(0);
    for (const Term *Each : Values)
      Where = Pool.apply(nullptr, Where, Each);
    return result(
        E, Pool.apply({Computation::Unknown, {}, numberType(E.getType())},
                      Pool.load(Where), nullptr, Named.of(&Callee)));
  }
  case Behaviour::InvokeOne:
    return invokeOne(E, Values);
  case Behaviour::ActiveMask:
    return Pool.unknown();
  case Behaviour::CopyToSymbol:
    return Values.size() < 4 || OnDevice ? nullptr : copyToSymbol(E, Values);
  case Behaviour::KernelHandle:
    if (Values.size() != 2)
      return nullptr;
    poke(Values[0], Values[1]);
    return Pool.unknown();
  case Behaviour::HostAllocation:
    return noteOrigin(Pool.allocation(Named.of(&E), OnDevice, Pool.fresh()),
                      HostMemory::Malloc);
  case Behaviour::Assume:
    assume(Pool.truth(Argument(0)), E);
    return Pool.undefined();
  case Behaviour::Abort:
    if (!Path)
      Out.AlwaysFails = Named.of(&E);
    depart(Guard::Assertion, nullptr, &E);
    return Pool.undefined();
  case Behaviour::Unknown:
    return allocatesForDevice(Callee) && Values.size() >= 2
               ? allocateOnDevice(E, Values)
               : nullptr;
  }
  return nullptr;
}

} // namespace cudatidy
