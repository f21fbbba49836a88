// Memory for the GPU whose size the host code shows.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

const Term *Tracer::noteOrigin(const Term *Base, HostMemory Memory) {
  if (!OnDevice && !llvm::is_contained(Out.Origins, std::pair(Base, Memory)))
    Out.Origins.emplace_back(Base, Memory);
  return Base;
}

/// For the traces that are not of the host's state, and have no event for it.
const Term *Tracer::allocateOnDevice(const CallExpr &E,
                                     const Arguments &Values) {
  const HostCall Made =
      readCall(E, *runtimeFormOf(*E.getDirectCallee()), Values);
  skip(E, E.getDirectCallee(), nullptr, Values);
  poke(Made.Handle, noteOrigin(Pool.allocation(Named.of(&E), /*OnDevice=*/true,
                                               Pool.fresh(), Made.Bytes),
                               Made.Memory));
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

/// The pointer to the elements of a tensor or a vector, which checks their
/// type.
const Term *Tracer::dataOf(const Expr &Site, const Term *Object,
                           QualType Element) {
  const Term *Data = storageOf(Object, QualType());
  if (!isOfHostState() && Data->is(Op::Storage) && !Element.isNull() &&
      !Element->isVoidType() && !Element->isDependentType())
    assume(Pool.binary(Op::Eq, Pool.measure(Data, Measure::ElementBytes),
                       Pool.constant(sizeOf(Element))),
           Site);
  return Data;
}

/// Null for a method that says nothing of the size.
const Term *Tracer::vectorCall(const CallExpr &E, const CXXMethodDecl &Method,
                               const Term *Object, QualType Type,
                               const Arguments &Values) {
  const StringRef Name = nameOf(Method);
  const Term *Vector = peek(Object);
  const bool IsKnown = !Vector->is(Op::Undefined) && !Vector->is(Op::Const);
  if (Name == "size" && IsKnown)
    return Pool.measure(Vector, Measure::Elements);
  if (Name == "data" && IsKnown && !Vector->is(Op::Allocation))
    return dataOf(E, Vector, elementOf(Type));
  if (Name == "end")
    return Pool.unknown();
  if (Name != "resize" || Values.empty())
    return nullptr;
  poke(Object, makeVector(E, Type, Values[0]));
  return Pool.undefined();
}

static bool isConstantMemory(const Term *Base) {
  const VarDecl *Variable = Base->is(Op::Variable) && namedOf(Base->symbol())
                                ? variableOf(Base->symbol())
                                : nullptr;
  return Variable && isConstant(*Variable);
}

/// No kernel can change `__constant__` memory, so it keeps what the host copies
/// there.
const Term *Tracer::copyToSymbol(const CallExpr &E, const Arguments &Values) {
  const Term *Source = Values[1]->is(Op::Punned) ? Values[1]->A : Values[1];
  const Term *Copied = peek(Source, /*IsPointer=*/false);
  const Term *Result = skip(E, E.getDirectCallee(), nullptr, Values);
  const Term *Target = baseOf(Values[0]);
  if (!isConstantMemory(Target))
    return Result;
  const QualType From =
      E.getArg(1)->IgnoreParenCasts()->getType()->getPointeeType();
  const bool IsWhole =
      !From.isNull() && Context.hasSameUnqualifiedType(From, typeAt(Target)) &&
      Values[2]->isConst(sizeOf(From)) && Values[3]->isConst(0);
  poke(Target, IsWhole ? Copied : Pool.unknown());
  return Result;
}

SmallVector<std::pair<const Term *, const Term *>, 0>
Tracer::copiedConstants() {
  SmallVector<std::pair<const Term *, const Term *>, 0> All;
  for (const Term *Base : PublicBases)
    if (isConstantMemory(Base))
      All.emplace_back(Base, read(Base));
  return All;
}

} // namespace cudatidy
