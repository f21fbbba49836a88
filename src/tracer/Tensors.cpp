// PyTorch's tensors. A tensor is an aggregate of its measures: its sizes, its
// rank, and for a view or a new tensor the owner of its storage.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

/// The `{rows, columns}` that an argument is made from; else null.
static const InitListExpr *listIn(const Expr *Argument) {
  for (Argument = Argument->IgnoreImplicit();;
       Argument = Argument->IgnoreImplicit()) {
    const auto *Made = dyn_cast<CXXConstructExpr>(Argument);
    if (Made && Made->getNumArgs() == 1)
      Argument = Made->getArg(0);
    else if (const auto *List = dyn_cast<CXXStdInitializerListExpr>(Argument))
      Argument = List->getSubExpr();
    else
      return dyn_cast<InitListExpr>(Argument);
  }
}

const Term *Tracer::shapeOf(ArrayRef<const Term *> Sizes) {
  const auto Rank = static_cast<int64_t>(Sizes.size());
  const Term *Shape = Pool.unknown(), *Elements = Pool.constant(1);
  for (int64_t Axis = Rank - 1; Axis >= 0; --Axis) {
    for (const int64_t Name : {Axis, Axis - Rank})
      Shape = Pool.with(
          Pool.with(Shape, Pool.key(Measure::Size, Name), Sizes[Axis]),
          Pool.key(Measure::Stride, Name), Elements);
    Elements = Pool.binary(Op::Mul, Sizes[Axis], Elements);
  }
  return Pool.with(
      Pool.with(Shape, Pool.key(Measure::Rank), Pool.constant(Rank)),
      Pool.key(Measure::Elements), Elements);
}

/// A list of sizes has the measures of a tensor with those sizes. Null unless
/// it is made from numbers, or from another such list.
const Term *Tracer::makeShape(const CXXConstructExpr &E,
                              const Arguments &Values) {
  if (E.getNumArgs() != 1)
    return nullptr;
  const Term *Given = argumentValue(*E.getConstructor(), Values, 0);
  if (E.getArg(0)->getType()->isIntegerType())
    return shapeOf(Given);
  const InitListExpr *List = listIn(E.getArg(0));
  if (!List || !List->getType()->isArrayType())
    return isSizeList(E.getArg(0)->getType()) ? Given : Pool.unknown();
  Arguments Sizes;
  for (unsigned Axis = 0; Axis < List->getNumInits(); ++Axis)
    Sizes.push_back(Pool.part(Given, Pool.constant(Axis)));
  return shapeOf(Sizes);
}

const Term *Tracer::sizeOn(const Term *Tensor, Measure What, const Term *Axis) {
  return Axis->is(Op::Const) && Axis->value() >= INT8_MIN &&
                 Axis->value() <= INT8_MAX
             ? Pool.measure(Tensor, What, Axis->value())
             : Pool.opaque(Pool.measure(Tensor, What), Axis);
}

/// The sizes of a shape whose rank is known; else none.
Tracer::Arguments Tracer::sizesOf(const Term *Shape) {
  Arguments Sizes;
  const int64_t Rank =
      Pool.measure(Shape, Measure::Rank)->constant().value_or(0);
  for (int64_t Axis = 0; Axis < Rank; ++Axis)
    Sizes.push_back(Pool.measure(Shape, Measure::Size, Axis));
  return Sizes;
}

const Term *Tracer::haveSameShape(const Term *Left, const Term *Right) {
  const auto Agree = [&](Measure What, int64_t Axis = 0) {
    return Pool.binary(Op::Eq, Pool.measure(Left, What, Axis),
                       Pool.measure(Right, What, Axis));
  };
  const auto Rank = static_cast<int64_t>(
      std::max(sizesOf(Left).size(), sizesOf(Right).size()));
  const Term *All = Agree(Rank == 0 ? Measure::Shape : Measure::Rank);
  for (int64_t Axis = 0; Axis < Rank; ++Axis)
    All = Pool.both(All, Agree(Measure::Size, Axis));
  return All;
}

/// The same elements in another shape, of which one size may be -1.
const Term *Tracer::viewOf(const Term *Tensor, const Term *Shape) {
  const Term *Elements = Pool.measure(Tensor, Measure::Elements);
  Arguments Sizes = sizesOf(Shape);
  if (auto *Open = llvm::find(Sizes, Pool.constant(-1)); Open != Sizes.end()) {
    *Open = Pool.constant(1);
    *Open = Pool.binary(Op::Div, Elements,
                        Pool.measure(shapeOf(Sizes), Measure::Elements));
    Shape = shapeOf(Sizes);
  }
  return Pool.with(Pool.with(Shape, Pool.key(Measure::Elements), Elements),
                   Pool.key(Measure::Owner), Tensor);
}

/// `x.packed_accessor32<float, 2>()` checks the rank, and copies the measures.
const Term *Tracer::accessorOf(const CallExpr &E, const Term *Tensor) {
  const CXXRecordDecl *Class = E.getType()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->getNumBases() != 1)
    return nullptr;
  const Term *Result = Pool.undefined();
  Measure Next = Measure::Size;
  for (const FieldDecl *Field :
       Class->bases_begin()->getType()->getAsCXXRecordDecl()->fields()) {
    const ConstantArrayType *Array =
        Context.getAsConstantArrayType(Field->getType());
    const Term *Value =
        Array ? Pool.undefined()
              : dataOf(E, Tensor, Field->getType()->getPointeeType());
    const int64_t Rank = Array ? Array->getSize().getSExtValue() : 0;
    for (int64_t Axis = 0; Axis < Rank; ++Axis)
      Value = Pool.with(Value, Pool.constant(Axis),
                        Pool.measure(Tensor, Next, Axis));
    if (Array && std::exchange(Next, Measure::Stride) == Measure::Size &&
        !isOfHostState())
      assume(Pool.binary(Op::Eq, Pool.measure(Tensor, Measure::Rank),
                         Pool.constant(Rank)),
             E);
    Result = Pool.with(Result, key(Field), Value);
  }
  return Result;
}

/// What `x.size(0)` and its kin give; null for any other name.
const Term *Tracer::measureNamed(StringRef Name, const Term *Tensor,
                                 ArrayRef<const Term *> Values) {
  if (Values.size() == 1 && (Name == "size" || Name == "stride"))
    return sizeOn(Tensor, Name == "size" ? Measure::Size : Measure::Stride,
                  Values[0]);
  if (!Values.empty())
    return nullptr;
  if (Name == "dim" || Name == "ndimension")
    return Pool.measure(Tensor, Measure::Rank);
  if (Name == "numel" || Name == "size")
    return Pool.measure(Tensor, Measure::Elements);
  return Name == "sizes" ? Tensor : nullptr;
}

const Term *Tracer::tensorMethod(const CallExpr &E, const FunctionDecl &Callee,
                                 const Term *Object, const Arguments &Values) {
  const StringRef Name = nameOf(Callee);
  const Term *Tensor = peek(Object);
  if (Tensor->is(Op::Undefined) || Tensor->is(Op::Const))
    return nullptr;
  const Term *First = argumentValue(Callee, Values, 0);
  if (const Term *Value = measureNamed(Name, Tensor, Values))
    return Value;
  if (Name == "is_same_size")
    return haveSameShape(Tensor, First);
  if (Name.ends_with("_") &&
      llvm::any_of(
          std::array{"resize", "set_", "squeeze", "transpose", "as_strided"},
          [&](StringRef Part) { return Name.contains(Part); })) {
    poke(Object, Name.starts_with("resize") || Name == "set_"
                     ? Pool.unknown()
                     : viewOf(Tensor, Pool.unknown()));
    return Object;
  }
  if (Name.ends_with("data_ptr") || Name == "data")
    return E.getType()->isPointerType()
               ? dataOf(E, Tensor, E.getType()->getPointeeType())
               : nullptr;
  if (Name.contains("packed_accessor"))
    return accessorOf(E, Tensor);
  if (Name == "view" || Name == "reshape" || Name == "view_as" ||
      Name == "reshape_as")
    return viewOf(Tensor,
                  !Values.empty() && E.getArg(0)->getType()->isRecordType()
                      ? First
                      : Pool.unknown());
  if (Name == "flatten" || Name == "squeeze" || Name == "unsqueeze")
    return viewOf(Tensor, Pool.unknown());
  return nullptr;
}

/// Null for a call that says nothing of the sizes of a tensor.
const Term *Tracer::tensorCall(const CallExpr &E, const FunctionDecl &Callee,
                               const Term *Object, const Arguments &Values) {
  StringRef Name = nameOf(Callee);
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  const auto Argument = [&](unsigned I) {
    return argumentValue(Callee, Values, I);
  };
  if (Method && Object && isTensor(Method->getParent()))
    if (const Term *Value = tensorMethod(E, Callee, Object, Values))
      return Value;
  if (Method && Object &&
      isSizeList(Method->getFunctionObjectParameterType())) {
    if (Callee.getOverloadedOperator() == OO_Subscript || Name == "at")
      return result(E, sizeOn(peek(Object), Measure::Size, Argument(0)));
    if (Name == "back" || Name == "size")
      return result(E, Name == "size"
                           ? Pool.measure(peek(Object), Measure::Rank)
                           : Pool.measure(peek(Object), Measure::Size, -1));
    return Name == "equals" ? haveSameShape(peek(Object), Argument(0))
                            : nullptr;
  }
  if (const OverloadedOperatorKind Kind = Callee.getOverloadedOperator();
      (Kind == OO_EqualEqual || Kind == OO_ExclaimEqual) &&
      Values.size() == 2 && isSizeList(E.getArg(0)->getType()) &&
      isSizeList(E.getArg(1)->getType())) {
    const Term *Same = haveSameShape(Argument(0), Argument(1));
    return Kind == OO_EqualEqual ? Same : Pool.negate(Same);
  }
  if (!isTensor(E.getType()->getAsCXXRecordDecl()) || !isLibrary(Callee) ||
      Values.empty())
    return nullptr;
  // The stable API has functions in place of `x.new_empty()` and `x.view()`.
  const unsigned Position =
      !Method && Values.size() > 1 && isSizeList(E.getArg(1)->getType()) &&
      isTensor(E.getArg(0)->getType()->getAsCXXRecordDecl());
  if (Position == 1 && (Name == "view" || Name == "reshape"))
    return viewOf(Argument(0), Argument(1));
  Name.consume_front("new_");
  if (const bool IsLike = Name.consume_back("_like");
      !llvm::is_contained({"empty", "zeros", "ones", "full", "rand", "randn"},
                          Name) ||
      (!IsLike && !isSizeList(E.getArg(Position)->getType())))
    return nullptr;
  const Term *Shape = Argument(Position);
  if (Shape->is(Op::Undefined) || Shape->is(Op::Const))
    Shape = Pool.unknown();
  return Pool.with(Shape, Pool.key(Measure::Owner),
                   Pool.allocation(Named.of(&E), /*OnDevice=*/true,
                                   Pool.fresh(), nullptr,
                                   Pool.measure(Shape, Measure::Elements)));
}

} // namespace cudatidy
