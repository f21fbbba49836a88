// Restrict promises: a function's own, those of callees, restated in the
// caller's terms, and those of restrict locals.
#include "cuda/Spaces.h"
#include "source/Walk.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

constexpr unsigned MaxChannels = 48;

/// Adds the pointers and integers in a parameter or field with that value.
static void addInput(Promise &Made, const ValueDecl &Input, const Term *Value,
                     unsigned Depth, Symbols &Named, Terms &Pool) {
  const QualType Type = Input.getType();
  const bool IsIndirect = Type->isPointerType() || Type->isReferenceType();
  if (Type->isIntegralOrEnumerationType())
    Made.Sizes.emplace_back(Value, Value);
  if (IsIndirect && !Type->isFunctionPointerType()) {
    Made.Channels.push_back({Named.of(&Input), Value});
    Made.Pointers.push_back(Value);
  }
  const RecordDecl *Class =
      (IsIndirect ? Type->getPointeeType() : Type)->getAsRecordDecl();
  // What lies behind a pointer is an input only if it holds restrict fields.
  if (!Class || !Class->getDefinition() || Class->isUnion() || Depth > 2 ||
      (IsIndirect && (Depth > 0 || !hasRestrictField(Type))))
    return;
  const Term *Object = IsIndirect ? Pool.load(Value) : Value;
  for (const FieldDecl *Field : Class->getDefinition()->fields())
    addInput(Made, *Field, Pool.part(Object, Pool.key(Named.of(Field))),
             Depth + 1, Named, Pool);
}

std::optional<Promise> ownPromise(const FunctionDecl &Function, Symbols &Named,
                                  Terms &Pool) {
  Promise Made{Named.of(&Function), {}, {}, {}, Pool.constant(1), nullptr};
  for (const ParmVarDecl *Parameter : Function.parameters())
    addInput(Made, *Parameter,
             Pool.input(Named.of(Parameter), isKernel(Function)), 0, Named,
             Pool);
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
      Method && Method->isInstance() &&
      hasRestrictField(Method->getFunctionObjectParameterType())) {
    const Term *Object = Pool.load(Pool.input(nullptr));
    for (const FieldDecl *Field : Method->getParent()->fields())
      if (!isa<CXXConstructorDecl>(Method))
        addInput(Made, *Field, Pool.part(Object, Pool.key(Named.of(Field))), 1,
                 Named, Pool);
  }
  if (Made.Channels.size() < 2 ||
      llvm::none_of(Made.Channels, [](const Channel &C) {
        return promisesRestrict(*declOf(C.Declaration));
      }))
    return std::nullopt;
  if (Made.Channels.size() > MaxChannels) {
    noteGap(Function, Limit::Pointers);
    Made.Channels.resize(MaxChannels);
    Made.Pointers.resize(MaxChannels);
  }
  if (isKernel(Function))
    for (const Register Size : {Register::BlockDimX, Register::BlockDimY,
                                Register::BlockDimZ, Register::GridDimX})
      Made.Sizes.emplace_back(Pool.special(Size), Pool.special(Size));
  return Made;
}

bool dependsOnCaller(const Promise &Made) {
  const auto Count = [&](auto Is) { return llvm::count_if(Made.Pointers, Is); };
  const auto Given =
      Count([](const Term *P) { return baseOf(P)->mentions(Term::Inputs); });
  // A caller may also pass the global that the function itself uses.
  return Given > 0 && Given + Count([](const Term *P) {
                        const Term *Base = baseOf(P);
                        const Symbol *Global =
                            variableAt(Base->is(Op::Load) ? Base->A : Base);
                        return Global && Global->Space != MemorySpace::Private;
                      }) > 1;
}

void Tracer::inheritPromises(const Expr &Site, const FunctionDecl &Callee,
                             const Term *Object, ArrayRef<const Term *> Values,
                             const Launch *Start) {
  // What the callees of a helper promise is in that helper's own summary.
  if (!Unit.index().outline(Callee).reaches(Outline::Restrict) ||
      !isOwnCode(*Current.In) || Values.size() < Callee.getNumParams())
    return;
  const bool IsOwnLambda = Traced.Encloses(&Callee);
  Terms::Memo Done;
  std::function<const Term *(const Term *)> Replace =
      [&](const Term *T) -> const Term * {
    if (T->is(Op::Input)) {
      if (!T->symbol())
        return Object ? Object : Pool.unknown();
      const unsigned Position = T->symbol()->Position;
      return Position < Values.size() ? Values[Position] : Pool.unknown();
    }
    if (const auto Axis = T->axisFrom(Register::BlockDimX); Axis && Start)
      return Start->Block[*Axis];
    if (const auto Axis = T->axisFrom(Register::GridDimX); Axis && Start)
      return Start->Grid[*Axis];
    // The callee's loops are closed; its counters begin at these values.
    if (T->is(Op::Carried))
      return Pool.opaque(nullptr, nullptr, Pool.fresh());
    if (!T->is(Op::Load) || T->version() != 0)
      return nullptr;
    return peek(Pool.substitute(T->A, Replace, Done));
  };
  for (const Promise *Made : Unit.promisesOf(Callee)) {
    const bool IsCalleesOwn = !Made->Site;
    // A lambda is followed, and so meets its callees here.
    if (IsOwnLambda && !IsCalleesOwn)
      continue;
    Promise Restated = *Made;
    Restated.Condition =
        Pool.both(conjunction(Pool, Path),
                  Pool.substitute(Made->Condition, Replace, Done));
    if (Restated.Condition->isConst(0))
      continue;
    for (const Term *&Pointer : Restated.Pointers)
      Pointer = Pool.substitute(Pointer, Replace, Done);
    for (auto &[Own, Value] : Restated.Sizes)
      Value = Pool.substitute(Value, Replace, Done);
    Restated.Site = Named.of(&Site);
    Restated.Inner = IsCalleesOwn ? nullptr : Made;
    Out.Promises.push_back(
        &Out.PromiseStorage.emplace_back(std::move(Restated)));
  }
}

void Tracer::bindRestrictLocal(const VarDecl &Variable, const Term *Pointer,
                               const Stmt &Site) {
  if (!isOwnCode(*Current.In))
    return;
  if (RestrictLocals.size() > 32) {
    reach(Limit::Promises);
    return;
  }
  // A pointer that is made from a restrict pointer may stand in for it.
  for (const auto &[Earlier, Other] : RestrictLocals)
    if (!mentions(Variable.getInit(), *Earlier))
      Out.Promises.push_back(&Out.PromiseStorage.emplace_back(Promise{
          Current.In->Function,
          {{Named.of(Earlier), nullptr}, {Named.of(&Variable), nullptr}},
          {Other, Pointer},
          {},
          conjunction(Pool, Path),
          Named.of(&Site)}));
  RestrictLocals.emplace_back(&Variable, Pointer);
}

} // namespace cudatidy
