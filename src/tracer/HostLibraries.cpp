// The host's calls of libraries, in a trace of its state: the streams that they
// work in, and where their containers keep their elements.
#include "cuda/Spaces.h"
#include "source/Uses.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

/// Null if the function has no parameter of that name.
static const Term *argumentNamed(StringRef Name, const FunctionDecl &Callee,
                                 ArrayRef<const Term *> Values) {
  for (const auto [Parameter, Value] : llvm::zip(Callee.parameters(), Values))
    if (!Name.empty() && nameOf(*Parameter) == Name)
      return Value;
  return nullptr;
}

/// From a matrix's first element to the end of its last; null if unknown.
const Term *Tracer::bytesOfMatrix(const ParmVarDecl &Matrix,
                                  const Arguments &Values) {
  const std::optional<MatrixForm> Form = matrixFormOf(Matrix);
  if (!Form)
    return nullptr;
  const auto Given = [&](StringRef Name) {
    return argumentNamed(
        Name, *llvm::cast<FunctionDecl>(Matrix.getDeclContext()), Values);
  };
  const Term *Rows = Given(Form->Rows), *Columns = Given(Form->Columns),
             *Pitch = Given(Form->Pitch), *Turned = Given(Form->Transposed),
             *Type = Given(Form->Type), *Stride = Given(Form->Stride);
  const int64_t Each = Type ? bytesOfDataType(Type->constant().value_or(-1))
                            : sizeOf(Matrix.getType()->getPointeeType());
  if (!Rows || !Columns || !Pitch || !Each || (Turned && !Turned->constant()))
    return nullptr;
  if (Turned && !Turned->isConst(0))
    std::swap(Rows, Columns);
  const auto PlusAllButOne = [&](const Term *Sum, const Term *Count,
                                 const Term *Step) {
    return Pool.binary(
        Op::Add, Sum,
        Pool.binary(Op::Sub, Pool.binary(Op::Mul, Count, Step), Step));
  };
  const Term *Elements = PlusAllButOne(Rows, Columns, Pitch);
  if (const Term *Batches = Given("batchCount"); Batches && Stride)
    Elements = PlusAllButOne(Elements, Batches, Stride);
  return Pool.binary(Op::Mul, Elements, Pool.constant(Each));
}

/// A call such as `cublasSgemm(handle, ...)` works in its handle's stream.
const Term *Tracer::handleCall(const CallExpr &E, const FunctionDecl &Callee,
                               const Arguments &Values) {
  HostCall Made{HostCall::Work};
  Made.Stream = peek(Values[0]);
  Made.HandleText = Named.of(E.getArg(0));
  Made.HasUnseenStream = !LibraryHandles.contains(Values[0]);
  const Term *Beta = argumentNamed("beta", Callee, Values);
  Beta = Beta ? peek(Beta->is(Op::Punned) ? Beta->A : Beta) : nullptr;
  const bool Accumulates = (Beta && Beta->isRealConstant() && Beta->tag()) ||
                           nameOf(Callee).contains("axpy");
  Arguments Others = Values;
  Others[0] = Pool.constant(0);
  for (const auto [Parameter, Written, Value] :
       llvm::zip(Callee.parameters(), E.arguments(), Others)) {
    if (!isOperand(*Parameter))
      continue;
    HostCall Use = Made;
    Use.Kind = HostCall::Run;
    Use.Bytes = bytesOfMatrix(*Parameter, Values);
    const bool IsInput =
        Parameter->getType()->getPointeeType().isConstQualified() ||
        nameOf(*Parameter) == "idata";
    if (IsInput || Accumulates)
      std::tie(Use.From, Use.FromText) = std::pair(Value, Named.of(Written));
    if (!IsInput)
      std::tie(Use.To, Use.ToText) = std::pair(Value, Named.of(Written));
    ask(Use, E);
    Value = Pool.constant(0);
  }
  ask(Made, E);
  const Term *Result = skip(E, &Callee, nullptr, Others);
  if (!returnsEarly(Callee))
    ask({HostCall::Unknown}, E);
  return Result;
}

/// An algorithm waits for its stream, unless its policy says otherwise.
const Term *Tracer::thrustCall(const CallExpr &E, const FunctionDecl &Callee,
                               const Arguments &Values) {
  const ThrustCall Where = thrustCallOf(E);
  HostCall Made{HostCall::Work};
  if (Where == ThrustCall::InDefaultStream)
    Made.Stream = omittedStream(E);
  else if (Where == ThrustCall::InGivenStream)
    Made.Stream = argumentValue(Callee, Values, 0);
  if (Made.Stream)
    ask(Made, E);
  const Term *Result = skip(E, &Callee, nullptr, Values);
  if (Where == ThrustCall::QueuesNothing ||
      (skipsWait(E) && E.getType()->isVoidType()))
    return Result;
  Made.Kind = Made.Stream && !skipsWait(E) ? HostCall::Wait : HostCall::Unknown;
  ask(Made, E);
  return Result;
}

const Term *Tracer::libraryCall(const CallExpr &E, const FunctionDecl &Callee,
                                const Term *Object, const Arguments &Values) {
  if (takesHandle(Callee) && Values.size() == Callee.getNumParams())
    return handleCall(E, Callee, Values);
  const StringRef Namespace = outermostNamespace(Callee);
  const HostCall Made = readCall(E, {HostCall::Work}, Values);
  // A policy is represented by its stream.
  if (Namespace == "thrust" && nameOf(Callee) == "on" && Made.Stream)
    return result(E, Made.Stream);
  if (Namespace == "thrust" && !Callee.isCXXClassMember())
    return thrustCall(E, Callee, Values);
  if (Made.Stream)
    ask(Made, E);
  const Term *Result = skipOnHost(E, Callee, Object, Values);
  if (mayWaitForDevice(Callee) && !onlyDescribes(Callee) &&
      !(Made.Stream &&
        (Namespace == "cub" || nameOf(Callee).starts_with("nccl"))))
    ask({HostCall::Unknown}, E);
  return Result;
}

/// PyTorch's streams, which are represented by the runtime's, and its devices.
/// Null for any other call.
const Term *Tracer::torchCall(const CallExpr &E, const FunctionDecl &Callee,
                              const Term *Object) {
  if (!isOfTorch(Callee))
    return nullptr;
  const StringRef Name = nameOf(Callee);
  if (Name == "getDefaultCUDAStream")
    return omittedStream(E);
  if (Name == "getCurrentCUDAStream")
    return Pool.unknownOf(Named.of(&Callee));
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  if (!Method || !Object)
    return nullptr;
  const auto Side = [&] {
    return Pool.measure(ownerOf(peek(Object)), Measure::IsOnDevice);
  };
  if (Name == "is_cuda")
    return Side();
  if (isTensor(Method->getParent()) && (Name == "device" || Name == "type"))
    return Pool.with(Pool.unknown(), Pool.key(Measure::IsOnDevice), Side());
  if (nameOf(*Method->getParent()) != "CUDAStream")
    return nullptr;
  if (Name == "synchronize") {
    HostCall Made{HostCall::Wait};
    Made.Stream = peek(Object);
    ask(Made, E);
    return Pool.undefined();
  }
  return isStream(E.getType()) ? peek(Object) : nullptr;
}

/// Says what a method of a vector or of a tensor has given.
void Tracer::noteContainer(const CallExpr &E, const CXXMethodDecl &Method,
                           const Term *Object, const Term *Result) {
  const StringRef Name = nameOf(Method);
  HostCall Made{HostCall::Allocate, memoryOfContainer(Method.getParent())};
  Made.To = baseOf(Result);
  Made.IsOwned = true;
  if (!isTensor(Method.getParent())) {
    if (Made.To->is(Op::Storage) && Made.Memory != HostMemory::Unknown)
      ask(Made, E);
    return;
  }
  Made.Kind = Name.ends_with("data_ptr") || Name == "data"
                  ? HostCall::TensorData
                  : HostCall::TensorLayout;
  Made.Handle = ownerOf(peek(Object));
  const Term *IsOnDevice =
      Pool.truth(Pool.measure(Made.Handle, Measure::IsOnDevice));
  for (const Guard *G = Path; G; G = G->Outer)
    if (G->Condition == IsOnDevice)
      Made.Memory = HostMemory::Device;
  if (Made.Kind == HostCall::TensorData || Name.contains("contiguous") ||
      Name.contains("stride") || Name.contains("dense"))
    ask(Made, E);
}

void Tracer::noteNewTensor(const CallExpr &E, const Term *Tensor) {
  const Term *Owner = ownerOf(Tensor);
  if (!Owner->is(Op::Allocation) || Owner->symbol() != Named.of(&E))
    return;
  HostCall Made{
      HostCall::Allocate, memoryOfNewTensor(E, [&](const VarDecl &Local) {
        return Local.getDeclContext() == &function() &&
               Uses(function()).onlyReads(Local, ConstTarget::Variable);
      })};
  Made.To = Pool.storage(Owner);
  Made.IsOwned = true;
  Made.IsFresh = nameOf(*E.getDirectCallee()).contains("empty");
  ask(Made, E);
}

} // namespace cudatidy
