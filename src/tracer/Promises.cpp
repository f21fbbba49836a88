// Restrict promises: a function's own, those of callees, restated in the
// caller's terms, and those of restrict locals.
#include "cuda/Spaces.h"
#include "source/Walk.h"
#include "tracer/Tracer.h"
#include "values/Binding.h"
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

void Tracer::inheritPromises(const CallSite &Call, const FunctionDecl &Callee,
                             const CXXRecordDecl *Class) {
  if (!Unit.index().outline(Callee).reaches(Outline::Restrict))
    return;
  Binding Given(Call, Pool, [this](const Term *At) { return peek(At); });
  const Term *Reached = conjunction(Pool, Path);
  const auto Add = [&](const Promise &Made, const Symbol *Override) {
    if (std::optional<Promise> Here = Given(Made, Reached, Call.Site)) {
      Here->Override = Override;
      Out.Promises.push_back(
          &Out.PromiseStorage.emplace_back(std::move(*Here)));
    }
  };
  Linkage &Links = Unit.linkage();
  const SmallVector<Node, 1> Targets = Links.targetsOf(Callee, Class);
  // A definition elsewhere says more than the declaration here.
  if (Callee.hasBody() || Targets.empty())
    for (const Promise *Made : Unit.promisesOf(Callee))
      // A lambda is followed, and so meets its callees here.
      if (!Made->Site || !Traced.Encloses(&Callee))
        Add(*Made, nullptr);
  for (const Node Target : Targets)
    if (!Links.isOwn(Target, Callee) &&
        (Targets.size() == 1 || Links.mayReach(Path, Target)))
      for (const Promise *Made : Links.linker()->promisesOf(Target))
        Add(*Made,
            Targets.size() > 1 ? Links.linker()->symbolOf(Target) : nullptr);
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
