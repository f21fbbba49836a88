// The tuples, pairs and arrays of the standard library, libcu++ and Thrust.
// A local tuple is kept as an array of its elements.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

static const ClassTemplateSpecializationDecl *libraryClass(QualType Type,
                                                           StringRef Name) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type->getAsCXXRecordDecl());
  return Class && Class->hasDefinition() && nameOf(*Class) == Name &&
                 isLibrary(*Class)
             ? Class
             : nullptr;
}

/// Those of a class, or else of the base that holds its data.
static SmallVector<const FieldDecl *, 2> fieldsOf(const CXXRecordDecl &Class) {
  SmallVector<const FieldDecl *, 2> Fields(Class.fields());
  for (const CXXBaseSpecifier &Base : Class.bases())
    if (const CXXRecordDecl *Each = Base.getType()->getAsCXXRecordDecl();
        Each && Fields.empty())
      Fields = fieldsOf(*Each);
  return Fields;
}

/// Empty unless the type is a tuple or a pair.
static SmallVector<QualType, 4> elementsOf(QualType Type) {
  const auto *Class = libraryClass(Type, "tuple");
  Class = Class ? Class : libraryClass(Type, "pair");
  SmallVector<QualType, 4> Types;
  if (!Class)
    return Types;
  for (const TemplateArgument &Given : Class->getTemplateArgs().asArray())
    for (const TemplateArgument &Each : Given.getKind() == Given.Pack
                                            ? Given.pack_elements()
                                            : ArrayRef(Given))
      if (Each.getKind() == Each.Type)
        Types.push_back(Each.getAsType());
  return Types;
}

/// A tuple or pair of numbers and pointers, made from one value for each; else
/// null.
const Term *Tracer::makeTuple(QualType Type, const FunctionDecl &Maker,
                              const Arguments &Values) {
  const SmallVector<QualType, 4> Types = elementsOf(Type);
  if (Types.empty() || Types.size() != Values.size() ||
      Types.size() != Maker.getNumParams())
    return nullptr;
  const auto *Pair = libraryClass(Type, "pair");
  const auto Fields = Pair ? fieldsOf(*Pair) : decltype(fieldsOf(*Pair))();
  const Term *Result = Pool.undefined();
  for (const auto [Position, Element] : llvm::enumerate(Types)) {
    const QualType Given =
        Maker.getParamDecl(Position)->getType().getNonReferenceType();
    if (!Element->isScalarType() || !Given->isScalarType())
      return nullptr;
    Result = Pool.with(Result,
                       Fields.size() == 2
                           ? key(Fields[Position])
                           : Pool.constant(static_cast<int64_t>(Position)),
                       Unit.context().hasSameUnqualifiedType(Element, Given)
                           ? argumentValue(Maker, Values, Position)
                           : Pool.unknown());
  }
  return Result;
}

/// `make_tuple(a, b)`, `get<0>(t)` and `array[i]`; null for any other call.
const Term *Tracer::tupleCall(const CallExpr &E, const FunctionDecl &Callee,
                              const Term *Object, const Arguments &Values) {
  const StringRef Name = nameOf(Callee);
  const bool IsSubscript = Callee.getOverloadedOperator() == OO_Subscript &&
                           Object && isa<CXXOperatorCallExpr>(E);
  if ((Name == "make_tuple" || Name == "make_pair") && isLibrary(Callee))
    return makeTuple(E.getType(), Callee, Values);
  const TemplateArgumentList *Given = Callee.getTemplateSpecializationArgs();
  const bool IsGet = Name == "get" && !Object && Given && Given->size() > 0 &&
                     Given->get(0).getKind() == TemplateArgument::Integral;
  if ((!IsGet && !IsSubscript) || Values.size() != 1 || !E.isGLValue() ||
      !E.getArg(0)->isGLValue() || !isLibrary(Callee))
    return nullptr;
  const QualType Type = E.getArg(0)->getType();
  const Term *Whole = IsGet ? Values[0] : Object;
  const Term *Index =
      IsGet ? Pool.constant(Given->get(0).getAsIntegral().getExtValue())
            : Values[0];
  const int64_t Size = sizeOf(E.getType());
  if (const auto *Array = libraryClass(Type, "array")) {
    const auto Fields = fieldsOf(*Array);
    const ConstantArrayType *Cells =
        Fields.size() == 1
            ? Unit.context().getAsConstantArrayType(Fields[0]->getType())
            : nullptr;
    return Cells ? Pool.element(field(Whole, Fields[0]), Index, Size,
                                Pool.constant(Cells->getSize().getSExtValue()))
                 : nullptr;
  }
  const SmallVector<QualType, 4> Types = elementsOf(Type);
  if (!IsGet || Types.empty() ||
      !llvm::all_of(Types, [](QualType Each) { return Each->isScalarType(); }))
    return nullptr;
  if (const auto *Pair = libraryClass(Type, "pair")) {
    const auto Fields = fieldsOf(*Pair);
    return Fields.size() == 2 ? field(Whole, Fields[Index->value()]) : nullptr;
  }
  // In shared or global memory, we would need the tuple's real layout.
  return isPrivateBase(baseOf(Whole)) ? Pool.element(Whole, Index, Size)
                                      : nullptr;
}

} // namespace cudatidy
