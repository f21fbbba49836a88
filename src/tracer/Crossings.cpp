// Calls that the tracer need not follow to learn from: it notes them for the
// analyses that look at callers, and takes in what summaries say of the callee.
#include "link/Effects.h"
#include "tracer/Tracer.h"
#include "values/Binding.h"
#include "values/Origin.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

/// The class of the whole object at an address; null if it may be a part of a
/// larger one.
const CXXRecordDecl *Tracer::exactClass(const Term *Object) const {
  while (Object->is(Op::Punned))
    Object = Object->A;
  QualType Type = typeAt(Object);
  if (Object->is(Op::Allocation) && Object->symbol()->is(Symbol::Statement))
    if (const auto *New = dyn_cast<CXXNewExpr>(stmtOf(Object->symbol())))
      Type = New->getAllocatedType();
  const CXXRecordDecl *Class =
      Type.isNull() ? nullptr : Type->getAsCXXRecordDecl();
  return Class && Class->hasDefinition() ? Class : nullptr;
}

/// Replaces a virtual callee by the one that runs, if that is known. If not, it
/// returns the class that the object has at least.
const CXXRecordDecl *Tracer::dispatch(const Expr &Site,
                                      const FunctionDecl *&Callee,
                                      const Term *Object) const {
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  const auto *Call = dyn_cast<CallExpr>(&Site);
  if (!Method || !Method->isVirtual() || !Call || !Object ||
      isa<CXXDestructorDecl>(Method))
    return nullptr;
  const auto *Member =
      dyn_cast<MemberExpr>(Call->getCallee()->IgnoreParenImpCasts());
  if (Member ? Member->hasQualifier() : !isa<CXXOperatorCallExpr>(Call))
    return nullptr;
  const Expr *Receiver = Member ? Member->getBase() : Call->getArg(0);
  if (Receiver->isInstantiationDependent())
    return nullptr;
  const CXXRecordDecl *Exact = exactClass(Object);
  const CXXMethodDecl *Runs =
      Exact ? Method->getCorrespondingMethodInClass(Exact)
            : Method->getDevirtualizedMethod(Receiver, /*IsAppleKext=*/false);
  if (Runs) {
    Callee = Runs;
    return nullptr;
  }
  const CXXRecordDecl *Least = Receiver->getBestDynamicClassType();
  return Least ? Least : Method->getParent();
}

/// Adds what has been stored in the objects that a callee can get to.
void Tracer::addMemory(CallSite &Call) {
  constexpr size_t MaxObjects = 32;
  llvm::SmallSetVector<const Term *, 8> Roots;
  const auto AddRoots = [&](const Term *Value) {
    forEachTerm(Value, [&](const Term *T) {
      if (T->isDerived() || T->is(Op::With) || T->is(Op::Select) ||
          T->is(Op::Load) || T->is(Op::Part))
        return true;
      if (!T->is(Op::Const) && !T->is(Op::Key) && !T->isOperator())
        Roots.insert(T);
      return false;
    });
  };
  const auto Add = [&](const Term *Base) {
    const auto Slot = Slots.find(Base);
    const Term *Value =
        Slot == Slots.end() ? nullptr : Now.Values.get(Slot->second);
    if (Value) {
      Call.Memory.emplace_back(Base, Value);
      AddRoots(Value);
    }
  };
  AddRoots(Call.Object);
  llvm::for_each(Call.Arguments, AddRoots);
  size_t Done = 0;
  const auto AddLocals = [&] {
    for (; Done < std::min(Roots.size(), MaxObjects); ++Done)
      if (isPrivateBase(Roots[Done]))
        Add(Roots[Done]);
  };
  AddLocals();
  for (const Term *Base : PublicBases) {
    const Term *Root = Base;
    while (Root->is(Op::Load) || Root->is(Op::Part) || Root->isDerived())
      Root = Root->A;
    if (Roots.contains(Root) ||
        (Root->is(Op::Variable) && !isPrivateBase(Root)))
      Add(Base);
  }
  AddLocals();
}

void Tracer::noteCall(CallSite Call, const FunctionDecl &Callee) {
  const Outline &Summary = Unit.index().outline(Callee);
  const bool LeadsToLaunch = !OnDevice && !Call.Start && Callee.hasBody() &&
                             Summary.reaches(Outline::Launches);
  if (!LeadsToLaunch && !Summary.reaches(Outline::CallsOut))
    return;
  addMemory(Call);
  Out.Calls.push_back(std::move(Call));
}

/// Puts the collectives of a function in another file at its call.
void Tracer::inheritWaits(const Expr &Site, const CallSite &Call,
                          ArrayRef<Wait> Waits) {
  Binding Given(Call, Pool, [this](const Term *At) { return peek(At); });
  for (const Wait &Each : Waits)
    branch(
        Given(Each.Condition), &Site, &Site, /*Tail=*/false,
        [&] {
          Event &Sync = emit(Event::Sync, Site, Given(Each.Mask));
          Sync.Operation = Each.Operation;
          Sync.Width = static_cast<int32_t>(Each.Operation.Threads);
          Sync.Behind = Each.Site;
        },
        [] {});
}

/// Skips a host function, and puts what it does in another file at its call.
const Term *Tracer::skipOnHost(const Expr &Site, const FunctionDecl &Callee,
                               const Term *Object, const Arguments &Values) {
  const CallSite Call{Named.of(&Callee), Named.of(&Site), Path, Object, Values};
  Binding Given(Call, Pool, [this](const Term *At) { return peek(At); });
  std::vector<HostEffect> All = Unit.linkage().effectsOf(Callee);
  for (HostEffect &Each : All)
    Each = restate(Each, Given);
  const Term *Result = skip(Site, &Callee, Object, Values);
  for (HostEffect &Each : All) {
    HostCall &Does = Each.Does;
    if (Does.Kind == HostCall::Allocate)
      Does.To = Pool.allocation(Named.of(&Site), !isPageable(Does.Memory),
                                Pool.fresh());
    if (Does.Kind == HostCall::Allocate && !Does.Handle)
      Result = Pool.select(Each.Condition, Does.To, Result);
    branch(
        Each.Condition, &Site, &Site, /*Tail=*/false,
        [&] {
          if (const Term *Place = Does.Handle; Place && Does.To)
            poke(Place->is(Op::Punned) ? Place->A : Place, Does.To);
          ask(Does, Site);
          Out.Events.back().Behind = Each.Site;
        },
        [] {});
  }
  return Result;
}

void Tracer::cross(const Expr &Site, const FunctionDecl *Callee,
                   const Term *Object, ArrayRef<const Term *> Values,
                   const Launch *Start) {
  const CXXRecordDecl *Class = dispatch(Site, Callee, Object);
  if (const FunctionDecl *Definition = nullptr; Callee->hasBody(Definition))
    Callee = Definition;
  if (Values.size() < Callee->getNumParams() ||
      !Unit.index().outline(*Callee).reaches(
          Outline::Restrict | Outline::Launches | Outline::CallsOut |
          Outline::Collectives))
    return;
  CallSite Call{Named.of(Callee), Named.of(&Site), Path, Object};
  Call.Arguments.assign(Values.begin(), Values.end());
  Call.Start = Start;
  Call.Class = Named.of(Class);
  if (OnDevice && !Start && !storedTrace(*Callee, Class))
    inheritWaits(Site, Call, Unit.linkage().waitsOf(*Callee, Class));
  // What the callees of a helper do is in that helper's own trace.
  if (!isOwnCode(*Current.In))
    return;
  inheritPromises(Call, *Callee, Class);
  noteCall(std::move(Call), *Callee);
}

} // namespace cudatidy
