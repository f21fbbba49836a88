// Memory for the GPU whose size the host code shows.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

const Term *Tracer::noteOrigin(const Term *Base, HostMemory Memory) {
  if (!OnDevice && !llvm::is_contained(Out.Origins, std::pair(Base, Memory)))
    Out.Origins.emplace_back(Base, Memory);
  return Base;
}

const Term *Tracer::allocateOnDevice(const CallExpr &E, const Term *Object,
                                     const Arguments &Values) {
  skip(E, E.getDirectCallee(), Object, Values);
  const Term *Target = Values[0]->is(Op::Punned) ? Values[0]->A : Values[0];
  // cudaMallocPitch chooses the size itself.
  const Term *Made = Pool.allocation(
      Named.of(&E), /*OnDevice=*/true, Pool.fresh(),
      E.getArg(1)->getType()->isIntegerType() ? Values[1] : nullptr);
  const std::optional<RuntimeForm> Form = runtimeFormOf(*E.getDirectCallee());
  poke(Target, noteOrigin(Made, Form ? Form->Memory : HostMemory::Device));
  return Pool.unknown();
}

static QualType elementOf(QualType Vector) {
  return cast<ClassTemplateSpecializationDecl>(Vector->getAsCXXRecordDecl())
      ->getTemplateArgs()[0]
      .getAsType();
}

/// A thrust::device_vector is represented by its allocation.
const Term *Tracer::makeVector(const Expr &Site, QualType Type,
                               const Term *Count) {
  return Pool.allocation(
      Named.of(&Site), /*OnDevice=*/true, Pool.fresh(),
      Pool.binary(Op::Mul, Count, Pool.constant(sizeOf(elementOf(Type)))),
      Count);
}

/// Null for a method that says nothing of the size.
const Term *Tracer::vectorCall(const CallExpr &E, const CXXMethodDecl &Method,
                               const Term *Object, QualType Type,
                               const Arguments &Values) {
  const StringRef Name = nameOf(Method);
  const Term *Vector = peek(Object);
  if (Name == "size" && Vector->is(Op::Allocation))
    return Vector->C;
  if (Name == "end")
    return Pool.unknown();
  if (Name != "resize" || Values.empty())
    return nullptr;
  poke(Object, makeVector(E, Type, Values[0]));
  return Pool.undefined();
}

/// The `{rows, columns}` that a factory of PyTorch takes; else null.
static const InitListExpr *shapeIn(const Expr *Argument) {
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

const Term *Tracer::numelOf(const Term *Tensor) {
  return Tensor->is(Op::Allocation) && Tensor->C ? Tensor->C
                                                 : Pool.opaque(Tensor, nullptr);
}

/// Null for a call that says nothing of the size of a PyTorch tensor.
const Term *Tracer::tensorCall(const CallExpr &E, const FunctionDecl &Callee,
                               const Term *Object, const Arguments &Values) {
  StringRef Name = nameOf(Callee);
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  if (Method && Object && isTensor(Method->getParent())) {
    const Term *Tensor = peek(Object);
    if (Name == "numel")
      return numelOf(Tensor);
    if (Name == "resize_" || Name == "resize_as_" || Name == "set_") {
      poke(Object, Pool.unknown());
      return Object;
    }
    if (const QualType Element = E.getType()->getPointeeType();
        Name.ends_with("data_ptr") && Tensor->is(Op::Allocation) && Tensor->C &&
        !Element.isNull() && !Element->isVoidType())
      return Pool.allocation(
          Tensor->symbol(), /*OnDevice=*/true, Tensor->number(),
          Pool.binary(Op::Mul, Tensor->C, Pool.constant(sizeOf(Element))));
    if (!Name.consume_front("new_"))
      return nullptr;
  }
  if (!isTensor(E.getType()->getAsCXXRecordDecl()) || !isLibrary(Callee) ||
      Values.empty())
    return nullptr;
  const bool IsLike = Name.consume_back("_like");
  if (!llvm::is_contained({"empty", "zeros", "ones", "full", "rand", "randn"},
                          Name))
    return nullptr;
  const Term *Count =
      IsLike ? numelOf(argumentValue(Callee, Values, 0)) : Pool.constant(1);
  const InitListExpr *Shape = IsLike ? nullptr : shapeIn(E.getArg(0));
  if (!IsLike && !Shape)
    return nullptr;
  for (const Expr *Size : Shape ? Shape->inits() : ArrayRef<Expr *>()) {
    if (Size->HasSideEffects(Context, /*IncludePossibleEffects=*/false))
      return nullptr;
    Count = Pool.binary(Op::Mul, Count, value(Size));
  }
  return Pool.allocation(Named.of(&E), /*OnDevice=*/true, Pool.fresh(), nullptr,
                         Count);
}

} // namespace cudatidy
