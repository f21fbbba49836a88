// The expressions of the language, calls aside.
#include "cuda/Spaces.h"
#include "source/Walk.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

int64_t Tracer::sizeOf(QualType Type) const {
  if (Type.isNull() || Type->isDependentType() || Type->isIncompleteType() ||
      !Type->isObjectType() || !Type->isConstantSizeType() ||
      Type->isUndeducedType() || Type->isPlaceholderType())
    return 1;
  const RecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return Class && Class->isInvalidDecl()
             ? 1
             : Context.getTypeSizeInChars(Type).getQuantity();
}

const Term *Tracer::variable(const ValueDecl &Declaration) {
  const auto *Variable = dyn_cast<VarDecl>(&Declaration);
  if (!Variable)
    return Pool.unknown();
  if (memorySpace(*Variable) != MemorySpace::Private)
    return Pool.global(Named.of(Variable->getCanonicalDecl()));
  const Term *&Address = Locals[{Variable, Current.Id}];
  return Address ? Address : Address = Pool.local(Named.of(Variable));
}

/// The field of the current lambda that holds a variable, or `this` for null.
static const FieldDecl *captureOf(const FunctionDecl &Function,
                                  const ValueDecl *Variable) {
  if (!isLambdaCallOperator(&Function))
    return nullptr;
  const CXXRecordDecl *Closure =
      llvm::cast<CXXMethodDecl>(Function).getParent();
  for (const auto [Capture, Field] :
       llvm::zip(Closure->captures(), Closure->fields()))
    if (Capture.capturesVariable() ? Capture.getCapturedVar() == Variable
                                   : !Variable && Capture.capturesThis())
      return Field;
  return nullptr;
}

const Term *Tracer::self() {
  if (!Current.This)
    return Pool.unknown();
  const FieldDecl *Capture = captureOf(function(), nullptr);
  if (!Capture)
    return Current.This;
  const Term *Address = field(Current.This, Capture);
  return Capture->getType()->isPointerType() ? peek(Address) : Address;
}

/// Of a variable, or of its capture in the current lambda.
const Term *Tracer::addressOf(const VarDecl &Variable) {
  const FieldDecl *Capture = captureOf(function(), &Variable);
  if (!Capture || !Current.This)
    return variable(Variable);
  const Term *Address = field(Current.This, Capture);
  return Capture->getType()->isReferenceType() ==
                 Variable.getType()->isReferenceType()
             ? Address
         : Capture->getType()->isReferenceType() ? peek(Address)
                                                 : Pool.unknown();
}

const Term *Tracer::reference(const DeclRefExpr &E) {
  const ValueDecl *Declared = E.getDecl();
  if (const auto *Function = dyn_cast<FunctionDecl>(Declared))
    return Pool.function(Named.of(Function));
  if (!E.isGLValue()) {
    const Term *Value = folded(E);
    return Value ? Value : Pool.unknown();
  }
  if (const FieldDecl *Capture = captureOf(function(), Declared);
      Capture && Current.This) {
    const Term *Address = field(Current.This, Capture);
    return Capture->getType()->isReferenceType() ? peek(Address) : Address;
  }
  if (const auto *Binding = dyn_cast<BindingDecl>(Declared))
    return evaluate(Binding->getBinding());
  const auto *Variable = dyn_cast<VarDecl>(Declared);
  if (!Variable)
    return Pool.unknown();
  if (ProjectNames::has(Unit.names().Uniform, *Variable))
    return temporary(E, Pool.apply(Named.of(Variable), nullptr));
  const bool IsElsewhere =
      !Variable->hasLocalStorage() || Variable->getDeclContext() != &function();
  if (IsElsewhere && Variable->getType().isConstQualified()) {
    if (nameOf(*Variable) == "warpSize" && isLibrary(*Variable))
      return temporary(E, Pool.constant(WarpScope));
    if (const Term *Value = folded(E))
      return temporary(E, Value);
  }
  // A lambda in a template has no captures until it is instantiated.
  if (IsElsewhere && Variable->hasLocalStorage() &&
      function().isDependentContext())
    return Variable->getType()->isReferenceType()
               ? Pool.unknown()
               : temporary(E, Pool.unknown());
  const Term *Address = variable(*Variable);
  return Variable->getType()->isReferenceType() ? peek(Address) : Address;
}

const Term *Tracer::member(const MemberExpr &E) {
  const auto *Field = dyn_cast<FieldDecl>(E.getMemberDecl());
  const Term *Object = E.isArrow() ? value(E.getBase()) : evaluate(E.getBase());
  if (!Field) {
    const Term *Value = folded(E);
    return result(E, Value ? Value : Pool.unknown());
  }
  if (!E.isArrow() && !E.getBase()->isGLValue())
    return result(E, Pool.part(Object, key(Field)));
  const Term *Address = field(Object, Field);
  return Field->getType()->isReferenceType() ? peek(Address) : Address;
}

const Term *Tracer::convert(const Term *Value, QualType From, QualType To) {
  if (To->isBooleanType())
    return Pool.truth(Value, intType(From));
  const IntType Source = intType(From), Target = intType(To);
  if (Value->is(Op::Const))
    return Pool.cast(Value, Target);
  const bool Narrows = Target.Bits < std::min(Source.Bits, 32U);
  if (Narrows && !Target.Signed)
    return Pool.binary(Op::BitAnd, Value, Pool.constant(Target.wrap(-1)));
  // `(size_t)(threadIdx.x - 1)` keeps the wrap of its 32 bits.
  const bool Widens = Source.Bits == 32 && !Source.Signed && Target.Bits > 32;
  if (OnDevice && Source.Bits == 32 && Target.Bits > 32 && mayWrap(Value))
    return Pool.cast(Value, Source);
  // A size of which nothing is known is taken to fit, as sums are. The range of
  // a loop's variable is not known before the loop's end.
  if (OnDevice && Narrows && (Value->mentions(Term::Memory) || mayWrap(Value)))
    return Pool.cast(Value, Target);
  if ((!Narrows && !Widens) || Value->Loops || !Value->mentions(Term::Thread))
    return Value;
  const Range Values = Bounds.of(Value);
  const bool Wraps = Narrows ? Target.wrap(Values.Low) != Values.Low ||
                                   Target.wrap(Values.High) != Values.High
                             : Values.Low < 0;
  return Values.isBounded() && Wraps
             ? Pool.cast(Value, Narrows ? Target : Source)
             : Value;
}

const Term *Tracer::convertReal(const Term *Value, QualType From, QualType To) {
  const Computation Cast{Computation::Convert, numberType(From),
                         numberType(To)};
  return Cast.Operand.code() == Cast.Result.code() ? Value
                                                   : Pool.apply(Cast, Value);
}

/// Whether an lvalue is a constant, or a field of one or of a constexpr call.
static bool mayBeConstant(const Expr &E) {
  if (const auto *Member = dyn_cast<MemberExpr>(&E))
    return mayBeConstant(*Member->getBase()->IgnoreImplicit());
  if (const auto *Call = dyn_cast<CallExpr>(&E))
    return Call->getDirectCallee() && Call->getDirectCallee()->isConstexpr();
  const auto *Name = dyn_cast<DeclRefExpr>(&E);
  const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Variable &&
         (Variable->isConstexpr() || Name->isNonOdrUse() == NOUR_Constant);
}

/// Reads a constant or a local by a short way, as most expressions do. Null for
/// anything else.
const Term *Tracer::shortRead(const CastExpr &E) {
  const Expr &Operand = *E.getSubExpr();
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Operand))
    if (const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
        Variable && Unit.names().Uniform.empty()) {
      if (const Term *Value = Unit.constants().of(*Variable))
        return Value;
      if (const Term *Address = Locals.lookup({Variable, Current.Id});
          Address && !Variable->getType()->isReferenceType())
        return read(Address);
    }
  return mayBeConstant(Operand) ? folded(E) : nullptr;
}

/// In device code, it is true of `blockIdx.x * n`, and of `rows[i]`, which may
/// be the number of a row. In host code it is true of `rows * n + 1`.
bool Tracer::mayGetLarge(const Term *Value) const {
  if (OnDevice)
    return Value->mentions(Term::Block) ||
           (Value->mentions(Term::Memory) && Value->mentions(Term::Inputs));
  return isOfHostState() && anyOperand(Value, [](const Term *T) {
           return T->is(Op::Mul) && !T->B->is(Op::Const);
         });
}

const Term *Tracer::cast(const CastExpr &E) {
  const Expr *Operand = E.getSubExpr();
  const QualType From = Operand->getType(), To = E.getType();
  if (E.getCastKind() == CK_LValueToRValue) {
    const Term *Value = shortRead(E);
    return Value ? Value : value(Operand);
  }
  const Term *Value = evaluate(Operand);
  switch (E.getCastKind()) {
  case CK_LValueToRValueBitCast:
    return load(Value, *Operand);
  case CK_ArrayToPointerDecay: {
    const ConstantArrayType *Array = Context.getAsConstantArrayType(From);
    return Pool.element(Value, Pool.constant(0), sizeOf(To->getPointeeType()),
                        Array ? Pool.constant(Array->getSize().getSExtValue())
                              : nullptr);
  }
  case CK_BitCast:
  case CK_LValueBitCast: {
    const QualType Read = E.isGLValue() ? To : To->getPointeeType();
    if (Read.isNull() || Read->isVoidType() || !isPrivateBase(baseOf(Value)))
      return Value;
    const QualType Actual = typeAt(Value);
    return !Actual.isNull() && Context.hasSameUnqualifiedType(Actual, Read)
               ? Value
               : Pool.punned(Value);
  }
  case CK_IntegralCast:
    if (const unsigned Old = intType(From).Bits, New = intType(To).Bits;
        Old + New == 96 &&
        (OnDevice || Old < New ? mayGetLarge(Value) : !Value->is(Op::Const)))
      emit(Old < New ? Event::Widened : Event::Narrowed, E, Value);
    return convert(Value, From, To);
  case CK_IntegralToBoolean:
  case CK_PointerToBoolean:
    return Pool.truth(Value, intType(From));
  case CK_NullToPointer:
    return Pool.constant(0);
  case CK_IntegralToFloating:
  case CK_FloatingCast:
  case CK_FloatingToIntegral:
  case CK_FloatingToBoolean:
    return convertReal(Value, From, To);
  default:
    return Value;
  }
}

const Term *Tracer::advance(const Term *Pointer, QualType Type,
                            const Expr &Index, const Term *By) {
  if (mayGetLarge(By) && intType(Index.getType()).Bits == 32)
    emit(Event::Indexed, Index, By);
  if (OnDevice && intType(Index.getType()).Bits == 32 && mayWrap(By))
    By = Pool.cast(By, intType(Index.getType()));
  const Term *Result = Pool.offset(Pointer, By, sizeOf(Type->getPointeeType()));
  if (const IntType Own = intType(Index.getType());
      OnDevice && Result->is(Op::Offset) && mayGetLarge(Result->B))
    Out.IntSubscripts.try_emplace(Result, true).first->second &=
        Own.Bits == 32 && Own.Signed && Result->B == By;
  if (!By->is(Op::Const) && Result->is(Op::Element) &&
      isPrivateBase(baseOf(Result)))
    emit(Event::Subscript, Index, Result);
  return Result;
}

const Term *Tracer::unary(const UnaryOperator &E) {
  const Expr *Operand = E.getSubExpr();
  const QualType Type = Operand->getType();
  if (E.getOpcode() == UO_Extension)
    return evaluate(Operand);
  if (E.getOpcode() == UO_AddrOf) {
    // From `&tile[y][x]`, pointers run on through the later rows.
    const Term *Address = evaluate(Operand);
    return Address->is(Op::Element) && Address->A->is(Op::Element) &&
                   pointsToShared(Address)
               ? Pool.punned(Address)
               : Address;
  }
  if (E.isIncrementDecrementOp()) {
    const Term *Address = evaluate(Operand);
    const Term *Old = load(Address, *Operand);
    const Term *Step = Pool.constant(E.isIncrementOp() ? 1 : -1);
    store(Address,
          Type->isPointerType()
              ? Pool.offset(Old, Step, sizeOf(Type->getPointeeType()))
          : Type->isIntegerType()
              ? Pool.binary(Op::Add, Old, Step, intType(Type))
              : Pool.apply(
                    {Computation::Add, numberType(Type), numberType(Type)}, Old,
                    Pool.real(E.isIncrementOp() ? 1 : -1, numberType(Type))),
          *Operand);
    return E.isPrefix() ? Address : Old;
  }
  const Term *Value = value(Operand);
  if (E.getOpcode() == UO_Deref || E.getOpcode() == UO_Plus)
    return Value;
  if (E.getOpcode() == UO_LNot)
    return Pool.negate(Pool.truth(Value));
  if (!Type->isIntegerType())
    return result(
        E, Pool.apply({Computation::Negate, numberType(Type), numberType(Type)},
                      Value));
  return Pool.binary(Op::Sub, Pool.constant(E.getOpcode() == UO_Not ? -1 : 0),
                     Value, intType(Type));
}

/// L and R have been converted to Type, unless that is a pointer.
const Term *Tracer::arithmetic(const BinaryOperator &E, const Term *L,
                               const Term *R, QualType Type) {
  const BinaryOperatorKind Kind =
      E.isCompoundAssignmentOp()
          ? BinaryOperator::getOpForCompoundAssignment(E.getOpcode())
          : E.getOpcode();
  const QualType Right = E.getRHS()->getType();
  if (BinaryOperator::isAdditiveOp(Kind) &&
      Type->isPointerType() != Right->isPointerType()) {
    if (Right->isPointerType())
      return advance(R, Right, *E.getLHS(), L);
    return advance(L, Type, *E.getRHS(),
                   Kind == BO_Add ? R
                                  : Pool.binary(Op::Sub, Pool.constant(0), R));
  }
  const bool Compares = BinaryOperator::isComparisonOp(Kind) && Kind != BO_Cmp;
  if (Type->isPointerType() && !Compares)
    return Pool.opaque(L, R, Kind);
  if (!Type->isIntegralOrEnumerationType() && !Type->isPointerType()) {
    const NumberType Real = numberType(Type);
    if (BinaryOperator::isEqualityOp(Kind)) {
      const Term *Equal = Pool.truth(
          Pool.apply({Computation::Equal, Real, {NumberType::Bool, 1}}, L, R));
      return Kind == BO_EQ ? Equal : Pool.negate(Equal);
    }
    if (!BinaryOperator::isRelationalOp(Kind))
      return Pool.apply({Kind == BO_Add   ? Computation::Add
                         : Kind == BO_Sub ? Computation::Subtract
                         : Kind == BO_Mul ? Computation::Multiply
                         : Kind == BO_Div ? Computation::Divide
                                          : Computation::Unknown,
                         Real, Real},
                        L, R);
    const Term *Less =
        Pool.truth(Kind == BO_LT || Kind == BO_GE ? Pool.below(L, R, Real)
                                                  : Pool.below(R, L, Real));
    return Kind == BO_LT || Kind == BO_GT ? Less : Pool.negate(Less);
  }
  const auto Make = [&](Op Operator, const Term *A, const Term *B) {
    return Pool.binary(Operator, A, B, intType(Type));
  };
  switch (Kind) {
  case BO_Mul: {
    const Term *Product = Make(Op::Mul, L, R);
    if (mayGetLarge(Product))
      emit(Event::Product, E, Product).Bytes = intType(Type).Bits / 8;
    return Product;
  }
  case BO_Div:
    if (OnDevice && L->is(Op::Mul) && L->mentions(Term::Block) &&
        intType(Type).Bits == 32)
      emit(Event::Divided, *E.getLHS(), L);
    return Make(Op::Div, L, R);
  case BO_Rem:
    return Make(Op::Rem, L, R);
  case BO_Add:
    // Inline PTX takes addresses in shared memory as numbers.
    if (pointsToShared(R))
      std::swap(L, R);
    return pointsToShared(L) ? Pool.rawOffset(L, R, 1) : Make(Op::Add, L, R);
  case BO_Sub:
    return Make(Op::Sub, L, R);
  case BO_Shl:
    return Make(Op::Shl, L, R);
  case BO_Shr:
    return Make(Op::Shr, L, R);
  case BO_And:
    return Make(Op::BitAnd, L, R);
  case BO_Or:
    return Make(Op::BitOr, L, R);
  case BO_Xor:
    return Make(Op::BitXor, L, R);
  case BO_LT:
    return Make(Op::Lt, L, R);
  case BO_GT:
    return Make(Op::Lt, R, L);
  case BO_LE:
    return Pool.negate(Make(Op::Lt, R, L));
  case BO_GE:
    return Pool.negate(Make(Op::Lt, L, R));
  case BO_EQ:
    return Make(Op::Eq, L, R);
  case BO_NE:
    return Pool.negate(Make(Op::Eq, L, R));
  default:
    return Pool.unknown();
  }
}

const Term *Tracer::binary(const BinaryOperator &E) {
  const Expr *Left = E.getLHS(), *Right = E.getRHS();
  if (E.isCommaOp()) {
    evaluate(Left);
    return evaluate(Right);
  }
  if (E.isLogicalOp()) {
    const bool IsAnd = E.getOpcode() == BO_LAnd;
    const Term *First = condition(Left), *Second = Pool.constant(IsAnd);
    branch(
        IsAnd ? First : Pool.negate(First), Left, &E, /*Tail=*/false,
        [&] { Second = condition(Right); }, [] {});
    return IsAnd ? Pool.both(First, Second) : Pool.either(First, Second);
  }
  if (!E.isAssignmentOp()) {
    const Term *L = value(Left);
    return result(E, arithmetic(E, L, value(Right), Left->getType()));
  }
  const Term *Value = value(Right);
  const Term *Address = evaluate(Left);
  if (const auto *Compound = dyn_cast<CompoundAssignOperator>(&E)) {
    const QualType Type = Compound->getComputationLHSType();
    const Term *Old = load(Address, *Left);
    if (Type->isRealFloatingType())
      Old = convertReal(Old, Left->getType(), Type);
    Value = arithmetic(E, Old, Value, Type);
    if (Type->isRealFloatingType())
      Value = convertReal(Value, Type, Left->getType());
    else if (Left->getType()->isIntegerType())
      Value = convert(Value, Type, Left->getType());
  }
  store(Address, Value, *Left);
  return Address;
}

/// With IsRead, each arm of an lvalue is loaded by the threads that take it.
const Term *Tracer::choice(const AbstractConditionalOperator &E, bool IsRead) {
  if (const auto *Short = dyn_cast<BinaryConditionalOperator>(&E))
    Shared[Short->getOpaqueValue()] = evaluate(Short->getCommon());
  const Term *Condition = condition(E.getCond());
  const Term *Then = Pool.undefined(), *Else = Then;
  const auto Arm = [&](const Expr *Taken) {
    return IsRead ? value(Taken) : evaluate(Taken);
  };
  branch(
      Condition, E.getCond(), &E, /*Tail=*/false,
      [&] { Then = Arm(E.getTrueExpr()); },
      [&] { Else = Arm(E.getFalseExpr()); });
  return Pool.select(Condition, Then, Else);
}

const Term *Tracer::aggregate(QualType Type, ArrayRef<const Expr *> Parts) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class && !Type->isArrayType())
    return Parts.empty() ? Pool.constant(0) : evaluate(Parts.front());
  const Term *Result = Pool.constant(0);
  if (Parts.size() > 64)
    return Pool.unknown();
  if (!Class || !Class->hasDefinition() || Class->isUnion()) {
    for (const auto [Position, Part] : llvm::enumerate(Parts))
      Result = Pool.with(Result, Pool.constant(static_cast<int64_t>(Position)),
                         value(Part));
    return Result;
  }
  // A base's fields are parts of the derived object.
  for (const CXXBaseSpecifier &Base : Class->bases()) {
    if (Parts.empty())
      break;
    const Term *Value = value(Parts.front());
    Result = &Base == Class->bases_begin() ? Value : Pool.unknown();
    Parts = Parts.drop_front();
  }
  for (const FieldDecl *Field : Class->fields()) {
    if (Parts.empty() || Field->isUnnamedBitField())
      continue;
    Result =
        Pool.with(Result, key(Field), bind(Field->getType(), Parts.front()));
    Parts = Parts.drop_front();
  }
  return Result;
}

const Term *Tracer::closure(const LambdaExpr &E) {
  const Term *Result = Pool.undefined();
  for (const auto [Field, Initializer] :
       llvm::zip(E.getLambdaClass()->fields(), E.capture_inits()))
    Result = Pool.with(Result, key(Field), bind(Field->getType(), Initializer));
  return Result;
}

/// `new (address) T(value)` is a store.
const Term *Tracer::allocate(const CXXNewExpr &E) {
  const FunctionDecl *Allocator = E.getOperatorNew();
  if (Allocator && Allocator->isReplaceableGlobalAllocationFunction()) {
    const Term *Address = Pool.allocation(Named.of(&E), OnDevice, Pool.fresh());
    return isOfHostState() ? hostNew(E, Address)
                           : noteOrigin(Address, HostMemory::New);
  }
  if (!Allocator || !Allocator->isReservedGlobalPlacementOperator() ||
      E.isArray())
    return giveUp(E);
  const Term *Address = value(E.getPlacementArg(0));
  if (const Expr *Initializer = E.getInitializer())
    store(Address, value(Initializer), *Initializer);
  return Address;
}

/// An expression that we cannot model may have changed the variables it names.
/// In a template without an instance, `p[i]` is an element of some type if `p`
/// is a pointer parameter. Null for anything else.
const Term *Tracer::dependentElement(const Expr &E) {
  const auto *Element = dyn_cast<ArraySubscriptExpr>(E.IgnoreParens());
  const auto *Name =
      Element ? dyn_cast<DeclRefExpr>(Element->getLHS()) : nullptr;
  if (!Name || !isa<ParmVarDecl>(Name->getDecl()) ||
      !Name->getType()->isPointerType() ||
      Element->getRHS()->isInstantiationDependent() || E.containsErrors())
    return nullptr;
  return Pool.offset(peek(reference(*Name)), value(Element->getRHS()), 1);
}

const Term *Tracer::giveUp(const Expr &E) {
  if (const Term *Address = dependentElement(E))
    return Address;
  if (!E.HasSideEffects(Context))
    return Pool.unknown();
  const auto *Call = dyn_cast<CallExpr>(&E);
  const auto *Assignment = dyn_cast<BinaryOperator>(&E);
  if (Assignment && Assignment->isAssignmentOp()) {
    const Term *Stored = value(Assignment->getRHS());
    if (const Term *Address = dependentElement(*Assignment->getLHS())) {
      if (Assignment->isCompoundAssignmentOp())
        Stored = Pool.opaque(load(Address, *Assignment->getLHS()), Stored);
      store(Address, Stored, *Assignment->getLHS());
      return Address;
    }
  }
  if (Call)
    for (const Expr *Argument : Call->arguments())
      if (const Term *Address = dependentElement(*Argument))
        load(Address, *Argument);
  walk(Assignment && Assignment->isAssignmentOp() ? Assignment->getLHS() : &E,
       [&](const Stmt &S) {
         if (const auto *Name = dyn_cast<DeclRefExpr>(&S))
           if (isa<VarDecl>(Name->getDecl()) &&
               !Name->getType().isConstQualified())
             escape(reference(*Name), /*Writable=*/true, E);
         // A subscript is only read.
         if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&S)) {
           if (const auto *Name = dyn_cast<DeclRefExpr>(Element->getLHS());
               Name && !Name->getType()->isPointerType())
             escape(reference(*Name), /*Writable=*/true, E);
           return false;
         }
         return !isa<LambdaExpr>(S);
       });
  if (Call || !Assignment)
    emit(Event::OpaqueCall, E);
  return Pool.unknown();
}

const Term *Tracer::evaluateKnown(const Expr &E) {
  if (const auto *Cast = dyn_cast<CastExpr>(&E))
    return cast(*Cast);
  if (const auto *Name = dyn_cast<DeclRefExpr>(&E))
    return reference(*Name);
  if (const auto *Binary = dyn_cast<BinaryOperator>(&E))
    return binary(*Binary);
  if (const auto *Member = dyn_cast<MemberExpr>(&E))
    return member(*Member);
  if (const auto *Literal = dyn_cast<IntegerLiteral>(&E))
    return Pool.constant(
        static_cast<int64_t>(Literal->getValue().getLimitedValue()));
  if (const auto *Unary = dyn_cast<UnaryOperator>(&E))
    return unary(*Unary);
  if (const auto *Call = dyn_cast<CallExpr>(&E))
    return call(*Call);
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&E)) {
    const Expr *Base = Element->getBase(), *Index = Element->getIdx();
    const Term *Pointer = evaluate(Base);
    return Base->getType()->isPointerType()
               ? advance(Pointer, Base->getType(), *Index, value(Index))
               : Pool.unknown();
  }
  if (const auto *Choice = dyn_cast<AbstractConditionalOperator>(&E))
    return choice(*Choice, /*IsRead=*/false);
  if (const auto *Construction = dyn_cast<CXXConstructExpr>(&E))
    return construct(*Construction, nullptr);
  if (const auto *Bound = dyn_cast<MaterializeTemporaryExpr>(&E)) {
    const Term *Address = temporary(E, evaluate(Bound->getSubExpr()));
    if (Bound->getStorageDuration() <= SD_Automatic)
      keepAlive(Address, E, Bound->getStorageDuration() == SD_FullExpression);
    return Address;
  }
  if (const auto *List = dyn_cast<InitListExpr>(&E))
    return List->isSemanticForm() && List->isTransparent()
               ? evaluate(List->getInit(0))
               : aggregate(E.getType(), List->inits());
  if (const auto *Lambda = dyn_cast<LambdaExpr>(&E))
    return closure(*Lambda);
  if (isa<CXXThisExpr>(E))
    return self();
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr, CXXNullPtrLiteralExpr,
          GNUNullExpr>(E))
    return Pool.constant(0);
  if (const auto *Real = dyn_cast<FloatingLiteral>(&E))
    return Pool.real(Real->getValueAsApproximateDouble(),
                     numberType(E.getType()));
  if (const auto *List = dyn_cast<CXXStdInitializerListExpr>(&E);
      List && !OnDevice &&
      List->getSubExpr()
          ->getType()
          ->getBaseElementTypeUnsafe()
          ->isIntegerType())
    return peek(evaluate(List->getSubExpr()));
  if (const auto *Text = dyn_cast<StringLiteral>(&E))
    assumeDisabled(*Text);
  if (isa<StringLiteral, PredefinedExpr>(E))
    return Pool.apply(Named.of(&E), nullptr);
  if (const auto *New = dyn_cast<CXXNewExpr>(&E))
    return allocate(*New);
  if (const auto *Delete = dyn_cast<CXXDeleteExpr>(&E);
      Delete && isOfHostState())
    return hostDelete(*Delete);
  if (isa<CXXThrowExpr>(E)) {
    depart(Guard::Assertion, nullptr, &E);
    return Pool.undefined();
  }
  if (const auto *Block = dyn_cast<StmtExpr>(&E)) {
    execute(Block->getSubStmt());
    return Pool.unknown();
  }
  // In Clang's own CUDA mode, threadIdx.x is a property.
  if (const auto *Pseudo = dyn_cast<PseudoObjectExpr>(&E))
    if (const auto *Property = dyn_cast<MSPropertyRefExpr>(
            Pseudo->getSyntacticForm()->IgnoreParens())) {
      const auto *Base = dyn_cast<OpaqueValueExpr>(Property->getBaseExpr());
      const auto *Name = Base
                             ? dyn_cast<DeclRefExpr>(
                                   Base->getSourceExpr()->IgnoreParenImpCasts())
                             : nullptr;
      if (const auto First =
              Name ? builtinVariable(*Name->getDecl()) : std::nullopt)
        return special(static_cast<Register>(
            static_cast<int>(*First) +
            Property->getPropertyDecl()->getName()[0] - 'x'));
    }
  if (const Term *Value =
          isa<OpaqueValueExpr>(E) ? Shared.lookup(&E) : folded(E))
    return isa<OpaqueValueExpr>(E) ? Value : result(E, Value);
  return giveUp(E);
}

/// The expression inside a node that only decorates it.
static const Expr *decorated(const Expr &E) {
  if (const auto *Paren = dyn_cast<ParenExpr>(&E))
    return Paren->getSubExpr();
  if (const auto *Full = dyn_cast<FullExpr>(&E))
    return Full->getSubExpr();
  if (const auto *Bind = dyn_cast<CXXBindTemporaryExpr>(&E))
    return Bind->getSubExpr();
  if (const auto *Argument = dyn_cast<SubstNonTypeTemplateParmExpr>(&E))
    return Argument->getReplacement();
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(&E))
    return Default->getExpr();
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(&E))
    return Default->getExpr();
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&E))
    return Rewritten->getSemanticForm();
  return nullptr;
}

const Term *Tracer::evaluate(const Expr *E) {
  if (!E || E->getType().isNull())
    return Pool.unknown();
  const llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  ++Steps;
  if (Nesting > MaxNesting) {
    reach(Limit::Nesting);
    return Pool.unknown();
  }
  if (const Expr *Inner = decorated(*E)) {
    const size_t Older = Alive.size();
    const Term *Result = evaluate(Inner);
    if (isa<ExprWithCleanups>(E))
      endLifetimes(Older, /*OnlyTemporaries=*/true);
    return isOfHostState() && isa<CXXDefaultArgExpr>(E) && Result->isConst(0) &&
                   E->getType()->isPointerType() && isStream(E->getType())
               ? omittedStream(*E)
               : Result;
  }
  // In a template that nobody instantiates, such code could mean anything.
  const bool IsUnresolved =
      E->isTypeDependent() || E->containsErrors() ||
      (E->isValueDependent() &&
       !isa<BinaryOperator, UnaryOperator, CastExpr, ArraySubscriptExpr,
            DeclRefExpr, CallExpr, MemberExpr, AbstractConditionalOperator>(E));
  return IsUnresolved ? giveUp(*E) : evaluateKnown(*E);
}

const Term *Tracer::value(const Expr *E) {
  if (const auto *Choice =
          E ? dyn_cast<ConditionalOperator>(E->IgnoreParens()) : nullptr;
      Choice && Choice->isGLValue() && !Choice->isInstantiationDependent() &&
      !Choice->containsErrors() && Nesting < MaxNesting) {
    const llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
    return choice(*Choice, /*IsRead=*/true);
  }
  const Term *Result = evaluate(E);
  return E && E->isGLValue() ? load(Result, *E) : Result;
}

/// What a variable, field or parameter of that type holds once initialised.
const Term *Tracer::bind(QualType Type, const Expr *Initializer) {
  if (!Type->isReferenceType())
    return value(Initializer);
  const Term *Result = evaluate(Initializer);
  return Initializer && !Initializer->isGLValue()
             ? temporary(*Initializer, Result)
             : Result;
}

} // namespace cudatidy
