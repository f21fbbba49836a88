// Kernel launches, in all their spellings.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

static const FieldDecl *fieldNamed(QualType Type, StringRef Name) {
  const RecordDecl *Class = Type.isNull() ? nullptr : Type->getAsRecordDecl();
  if (Class)
    for (const FieldDecl *Field : Class->fields())
      if (nameOf(*Field) == Name)
        return Field;
  return nullptr;
}

const Term *Tracer::namedPart(const Term *Aggregate, QualType Type,
                              StringRef Name) {
  const FieldDecl *Field = fieldNamed(Type, Name);
  return Field ? Pool.part(Aggregate, Pool.key(Field)) : Pool.unknown();
}

const Term *Tracer::launch(const CallExpr &E, LaunchKind Kind) {
  const auto *Chevrons = dyn_cast<CUDAKernelCallExpr>(&E);
  const bool IsExtended =
      Kind == LaunchKind::Extended || Kind == LaunchKind::ExtendedC;
  const CallExpr *Configuration = Chevrons ? Chevrons->getConfig() : &E;
  const unsigned Needed = Chevrons || Kind == LaunchKind::Extended ? 2
                          : IsExtended                             ? 3
                                                                   : 4;
  if (!Configuration || Configuration->getNumArgs() < Needed)
    return giveUp(E);
  Launch &Start = Out.Launches.emplace_back(Launch{Kind, nullptr, {}, {}, {}});
  const auto SetSizes = [&](const Term *Grid, const Term *Block,
                            QualType Type) {
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      const StringRef Name = StringRef("xyz").substr(Axis, 1);
      Start.Grid[Axis] = namedPart(Grid, Type, Name);
      Start.Block[Axis] = namedPart(Block, Type, Name);
    }
  };
  if (IsExtended) {
    const Term *Settings = peek(value(E.getArg(0)));
    const QualType Type = E.getArg(0)->getType()->getPointeeType();
    const FieldDecl *Grid = fieldNamed(Type, "gridDim");
    SetSizes(namedPart(Settings, Type, "gridDim"),
             namedPart(Settings, Type, "blockDim"),
             Grid ? Grid->getType() : QualType());
    Start.HasAttributes = !namedPart(Settings, Type, "numAttrs")->isConst(0);
  } else {
    const Expr *Grid = Configuration->getArg(Chevrons ? 0 : 1);
    const Term *GridValue = value(Grid);
    SetSizes(GridValue, value(Configuration->getArg(Chevrons ? 1 : 2)),
             Grid->getType());
  }
  const Term *Target =
      evaluate(Chevrons ? E.getCallee() : E.getArg(IsExtended));
  if (Target->is(Op::Function)) {
    const auto *Kernel = Target->ref<FunctionDecl>();
    Start.Kernel = Kernel->getDefinition() ? Kernel->getDefinition() : Kernel;
  }
  const ArrayRef<const Expr *> Written(E.getArgs(), E.getNumArgs());
  if (Chevrons || Kind == LaunchKind::Extended) {
    Start.Arguments =
        arguments(Start.Kernel, Written.drop_front(Chevrons ? 0 : 2));
  } else if (const Term *Array = value(Written[Needed - 1]); Start.Kernel) {
    Array = Array->is(Op::Punned) ? Array->A : Array;
    for (unsigned I = 0; I < Start.Kernel->getNumParams(); ++I) {
      const int64_t Size = Array->is(Op::Element) ? Array->N : sizeof(void *);
      Start.Arguments.push_back(
          peek(peek(Pool.offset(Array, Pool.constant(I), Size))));
    }
  }
  if (Start.Kernel && Start.Arguments.size() != Start.Kernel->getNumParams())
    Start.Kernel = nullptr;
  if (Now.Live)
    announce(E, Start, Target);
  return Pool.unknown();
}

/// A launch belongs to the function that names the kernel. That may have handed
/// it to a helper, whose call then stands for the launch.
void Tracer::announce(const Expr &E, Launch &Start, const Term *Target) {
  const Expr *Site = &E;
  const llvm::SaveAndRestore Outer(Current.In);
  for (; !isOwnCode(*Current.In); Current.In = Current.In->Caller) {
    if (!Start.Kernel || !llvm::is_contained(Current.In->Arguments, Target))
      return;
    Site = Current.In->Call;
    Start.IsForwarded = true;
  }
  emit(Event::Launched, *Site).Start = &Start;
  if (!Start.Kernel)
    return;
  inheritPromises(*Site, *Start.Kernel, nullptr, Start.Arguments, &Start);
  for (const auto [Parameter, Value] :
       llvm::zip(Start.Kernel->parameters(), Start.Arguments))
    if (const QualType Type = Parameter->getType(); Type->isPointerType())
      emit(Type->getPointeeType().isConstQualified() ? Event::OpaqueRead
                                                     : Event::OpaqueWrite,
           *Site, Value);
}

} // namespace cudatidy
