// Kernel launches, in all their spellings.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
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
  return Field ? Pool.part(Aggregate, key(Field)) : Pool.unknown();
}

void Tracer::setSizes(Launch &Start, const Term *Grid, const Term *Block,
                      QualType Dim3) {
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    const StringRef Name = StringRef("xyz").substr(Axis, 1);
    Start.Grid[Axis] = namedPart(Grid, Dim3, Name);
    Start.Block[Axis] = namedPart(Block, Dim3, Name);
  }
}

/// An element of an array that a pointer of any type points to.
const Term *Tracer::entry(const Term *Array, unsigned Position, int64_t Size) {
  Array = Array->is(Op::Punned) ? Array->A : Array;
  return peek(
      Position == 0
          ? Array
          : Pool.offset(Array, Pool.constant(Position),
                        Array->is(Op::Element) ? Array->stride() : Size));
}

/// The sizes that were stored in `val.clusterDim`, a part of a union.
static std::array<const Term *, 3> clusterIn(const Term *Union) {
  std::array<const Term *, 3> Size = {};
  for (; Union->is(Op::Overwritten); Union = Union->A)
    for (unsigned Axis = 0; Axis < 3 && Union->C->is(Op::Field); ++Axis)
      if (!Size[Axis] && Union->C->symbol()->name() == std::string{"xyz"[Axis]})
        Size[Axis] = Union->B;
  return Size;
}

/// Takes from the attributes of a cudaLaunchConfig_t whether the launch is
/// cooperative or dependent, and the size of its clusters.
void Tracer::readAttributes(Launch &Start, const Term *Settings,
                            QualType Type) {
  constexpr int64_t MaxAttributes = 32, CooperativeId = 2, ClusterId = 4,
                    DependentId = 6;
  const Term *Count = namedPart(Settings, Type, "numAttrs");
  const FieldDecl *List = fieldNamed(Type, "attrs");
  Start.HasAttributes = !Count->isConst(0);
  if (!List || !Count->is(Op::Const) || Count->value() > MaxAttributes) {
    Start.IsCooperative = std::nullopt;
    return;
  }
  const QualType Each = List->getType()->getPointeeType();
  const FieldDecl *Union = fieldNamed(Each, "val");
  for (unsigned I = 0; Union && I < Count->value(); ++I) {
    const Term *Attribute = entry(Pool.part(Settings, key(List)), I, 1);
    const Term *Id = namedPart(Attribute, Each, "id"),
               *Value = Pool.part(Attribute, key(Union));
    if (Id->isConst(ClusterId))
      Start.Cluster = clusterIn(Value);
    else if (Id->isConst(DependentId))
      Start.IsDependent =
          !implied(
               Pool.truth(namedPart(Value, Union->getType(),
                                    "programmaticStreamSerializationAllowed")))
               ->isConst(0);
    else if (Id->isConst(CooperativeId) &&
             !namedPart(Value, Union->getType(), "cooperative")->isConst(0))
      Start.IsCooperative = true;
    else if (!Id->is(Op::Const) && Start.IsCooperative != true)
      Start.IsCooperative = std::nullopt;
  }
}

static unsigned operandsOf(LaunchKind Kind) {
  switch (Kind) {
  case LaunchKind::Chevrons:
  case LaunchKind::Extended:
    return 2;
  case LaunchKind::ExtendedC:
    return 3;
  case LaunchKind::Runtime:
  case LaunchKind::Cooperative:
    return 4;
  case LaunchKind::Graph:
    return 5;
  case LaunchKind::Driver:
  case LaunchKind::DriverCooperative:
    return 10;
  }
  llvm_unreachable("all kinds are listed");
}

const Term *Tracer::launch(const CallExpr &E, LaunchKind Kind) {
  const auto *Chevrons = dyn_cast<CUDAKernelCallExpr>(&E);
  const CallExpr *Configuration = Chevrons ? Chevrons->getConfig() : &E;
  const unsigned Needed = operandsOf(Kind);
  if (!Configuration || Configuration->getNumArgs() < Needed)
    return giveUp(E);
  Launch &Start = Out.Launches.emplace_back(Launch{Kind, nullptr, {}, {}, {}});
  Start.IsCooperative =
      Kind == LaunchKind::Cooperative || Kind == LaunchKind::DriverCooperative;
  const bool IsExtended =
      Kind == LaunchKind::Extended || Kind == LaunchKind::ExtendedC;
  const Term *Target = nullptr, *Array = nullptr;
  if (IsExtended || Kind == LaunchKind::Graph) {
    const Expr *Pointer = E.getArg(IsExtended ? 0 : Needed - 1);
    const Term *Settings = peek(value(Pointer));
    const QualType Type = Pointer->getType()->getPointeeType();
    const FieldDecl *Grid = fieldNamed(Type, "gridDim");
    setSizes(Start, namedPart(Settings, Type, "gridDim"),
             namedPart(Settings, Type, "blockDim"),
             Grid ? Grid->getType() : QualType());
    Start.SharedBytes = namedPart(
        Settings, Type, IsExtended ? "dynamicSmemBytes" : "sharedMemBytes");
    if (IsExtended) {
      readAttributes(Start, Settings, Type);
      Start.Stream = namedPart(Settings, Type, "stream");
    } else {
      // A node gets its attributes later, so it may be cooperative.
      Start.HasAttributes = true;
      Start.IsCooperative = true;
      Target = namedPart(Settings, Type, "func");
      Array = namedPart(Settings, Type, "kernelParams");
      escape(value(E.getArg(0)), /*Writable=*/true, E);
    }
  } else if (Kind >= LaunchKind::Driver) {
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Start.Grid[Axis] = value(E.getArg(1 + Axis));
      Start.Block[Axis] = value(E.getArg(4 + Axis));
    }
    Start.SharedBytes = value(E.getArg(7));
    Start.Stream = isOfHostState() ? value(E.getArg(8)) : nullptr;
  } else {
    const Expr *Grid = Configuration->getArg(Chevrons ? 0 : 1);
    const Term *GridValue = value(Grid);
    setSizes(Start, GridValue, value(Configuration->getArg(Chevrons ? 1 : 2)),
             Grid->getType());
    const unsigned Bytes = Chevrons ? 2 : 4;
    Start.SharedBytes = Bytes < Configuration->getNumArgs()
                            ? value(Configuration->getArg(Bytes))
                            : Pool.constant(0);
    if (isOfHostState() && Bytes + 1 < Configuration->getNumArgs()) {
      const Expr *Stream = Configuration->getArg(Bytes + 1);
      Start.Stream = isa<CXXDefaultArgExpr>(Stream) ? omittedStream(*Stream)
                                                    : value(Stream);
    }
  }
  if (!Target)
    Target = evaluate(Chevrons ? E.getCallee() : E.getArg(IsExtended));
  const FunctionDecl *Kernel =
      Target->is(Op::Function) ? functionOf(Target->symbol()) : nullptr;
  if (Kernel && Kernel->getDefinition())
    Kernel = Kernel->getDefinition();
  // With __block_size__, the grid of a launch counts clusters.
  if (const auto Block = Kernel ? fixedBlock(*Kernel) : std::nullopt)
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Start.Block[Axis] = Pool.constant((*Block)[Axis]);
      Start.Grid[Axis] = Pool.binary(Op::Mul, Start.Grid[Axis],
                                     Pool.constant(clusterSize(*Kernel)[Axis]));
    }
  const ArrayRef<const Expr *> Written(E.getArgs(), E.getNumArgs());
  if (Chevrons || Kind == LaunchKind::Extended) {
    Start.Arguments = arguments(Kernel, Written.drop_front(Chevrons ? 0 : 2));
  } else {
    Array = Array ? Array : value(Written[Needed - 1]);
    for (unsigned I = 0; Kernel && I < Kernel->getNumParams(); ++I)
      Start.Arguments.push_back(peek(entry(Array, I, sizeof(void *))));
  }
  if (Kernel && Start.Arguments.size() == Kernel->getNumParams())
    Start.Kernel = Named.of(Kernel);
  Start.Constants = copiedConstants();
  if (Now.Live && isOfHostState())
    emit(Event::Launched, E).Start = &Start;
  else if (Now.Live && Target->is(Op::Select))
    announceEach(E, Start, Target);
  else if (Now.Live)
    announce(E, Start, Target);
  return Pool.unknown();
}

/// For `(wide ? first : second)<<<...>>>()`: one launch of each kernel.
void Tracer::announceEach(const Expr &E, const Launch &Start,
                          const Term *Target) {
  if (Target->is(Op::Select))
    return branch(
        Target->A, &E, &E, /*Tail=*/false,
        [&] { announceEach(E, Start, Target->B); },
        [&] { announceEach(E, Start, Target->C); });
  if (Target->isConst(0))
    return;
  Launch &Own = Out.Launches.emplace_back(Start);
  const FunctionDecl *Kernel =
      Target->is(Op::Function) ? functionOf(Target->symbol()) : nullptr;
  if (Kernel && Kernel->getDefinition())
    Kernel = Kernel->getDefinition();
  if (Kernel && Own.Arguments.size() == Kernel->getNumParams())
    Own.Kernel = Named.of(Kernel);
  announce(E, Own, Target);
}

/// A launch belongs to the function that names the kernel. That may have handed
/// it to a helper, whose call then stands for the launch.
void Tracer::announce(const Expr &E, Launch &Start, const Term *Target) {
  const Expr *Site = &E;
  const llvm::SaveAndRestore Outer(Current.In);
  for (; !isOwnCode(*Current.In); Current.In = Current.In->Caller) {
    if (!Start.Kernel || !llvm::is_contained(Current.In->Arguments, Target))
      return;
    Site = llvm::cast<Expr>(stmtOf(Current.In->Call));
    Start.IsForwarded = true;
  }
  emit(Event::Launched, *Site).Start = &Start;
  if (!Start.Kernel)
    return;
  cross(*Site, functionOf(Start.Kernel), nullptr, Start.Arguments, &Start);
  for (const auto [Parameter, Value] :
       llvm::zip(functionOf(Start.Kernel)->parameters(), Start.Arguments))
    if (const QualType Type = Parameter->getType(); Type->isPointerType())
      emit(Type->getPointeeType().isConstQualified() ? Event::OpaqueRead
                                                     : Event::OpaqueWrite,
           *Site, Value);
}

} // namespace cudatidy
