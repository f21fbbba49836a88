// What only a trace of the host's state has: calls of the CUDA runtime, `new`
// and `delete`, and the data of containers.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

void Tracer::ask(const HostCall &Call, const Stmt &Site) {
  emit(Event::Runtime, Site).Asks = new (Out.Arena) HostCall(Call);
}

const Term *Tracer::runtimeCall(const CallExpr &E, const RuntimeForm &Form,
                                HostCall Made, const Arguments &Values) {
  const FunctionDecl &Callee = *E.getDirectCallee();
  Made.Kind = Form.Kind;
  Made.Memory = Form.Memory;
  Made.IsAsync =
      nameOf(Callee).contains("Async") || Form.Kind == HostCall::Fill;
  for (const auto [Letter, Value, Written] :
       llvm::zip(Form.Parameters, Values, E.arguments())) {
    const auto Given = std::pair(Value, Named.of(Written));
    if (Letter == 't')
      std::tie(Made.To, Made.ToText) = Given;
    else if (Letter == 'f')
      std::tie(Made.From, Made.FromText) = Given;
    else if (Letter == 'b')
      std::tie(Made.Bytes, Made.BytesText) = Given;
    else if (Letter == 'g')
      Made.Flags = Value;
    else if (Letter == 'h')
      Made.Handle = Value->is(Op::Punned) ? Value->A : Value;
  }
  if (!Made.Stream &&
      (Form.Kind == HostCall::Copy || Form.Kind == HostCall::Fill))
    Made.Stream = omittedStream(E);
  const Term *Result = Pool.unknown();
  if (Form.Kind == HostCall::Allocate) {
    Made.To =
        Pool.allocation(Named.of(&E), !isPageable(Form.Memory), Pool.fresh());
    Made.ToText = Made.Handle ? Named.of(E.getArg(0)) : nullptr;
    if (Made.Handle)
      poke(Made.Handle, Made.To);
    else
      Result = Made.To;
    // cudaMallocPitch also gives the pitch.
    if (Made.Handle && !Made.Bytes && Values.size() > 1)
      poke(Values[1], Pool.unknown());
  } else if (Form.Kind == HostCall::CreateStream) {
    Made.Stream =
        Pool.allocation(Named.of(&E), /*OnDevice=*/false, Pool.fresh());
    poke(Made.Handle, Made.Stream);
  } else if (Form.Kind == HostCall::Copy && Made.To) {
    const Term *Base = baseOf(Made.To);
    poke(Base,
         isPrivateBase(Base) ? Pool.unknown() : Pool.load(Base, Pool.fresh()));
  }
  ask(Made, E);
  return Result;
}

/// Says what a method of a std::vector or of a tensor has given.
void Tracer::noteContainer(const CallExpr &E, const CXXMethodDecl &Method,
                           const Term *Object, const Term *Result) {
  const StringRef Name = nameOf(Method);
  HostCall Made{HostCall::Allocate, HostMemory::Automatic};
  Made.To = baseOf(Result);
  if (isTensor(Method.getParent())) {
    Made.Kind = Name.ends_with("data_ptr") || Name == "data"
                    ? HostCall::TensorData
                    : HostCall::TensorLayout;
    Made.Handle = ownerOf(peek(Object));
    if (Made.Kind == HostCall::TensorData || Name.contains("contiguous") ||
        Name.contains("stride") || Name.contains("dense"))
      ask(Made, E);
  } else if (Made.To->is(Op::Storage) &&
             isPageableContainer(Method.getParent())) {
    ask(Made, E);
  }
}

static bool touchesBytes(const FunctionDecl &Callee) {
  return llvm::is_contained(
      {"memcpy", "memmove", "memset", "memcmp", "fread", "fwrite"},
      nameOf(Callee));
}

/// Null for a call that is to be traced as usual.
const Term *Tracer::hostCall(const CallExpr &E, const FunctionDecl &Callee,
                             const Term *Object, const Arguments &Values) {
  HostCall Made{HostCall::Work};
  const unsigned First = E.getNumArgs() - Values.size();
  for (const auto [I, Parameter] : llvm::enumerate(Callee.parameters()))
    if (I < Values.size() && isStream(Parameter->getType())) {
      Made.Stream = Values[I];
      Made.StreamText = Named.of(E.getArg(First + I));
    }
  if (const std::optional<RuntimeForm> Form = runtimeFormOf(Callee))
    return runtimeCall(E, *Form, Made, Values);
  if (isLibrary(Callee) && touchesBytes(Callee))
    for (const auto [Parameter, Value] : llvm::zip(Callee.parameters(), Values))
      if (const QualType Type = Parameter->getType();
          Type->isVoidPointerType()) {
        Event &Touch =
            emit(Type->getPointeeType().isConstQualified() ? Event::Read
                                                           : Event::Write,
                 E, Value);
        Touch.Bytes = 1;
        Touch.Stored = Pool.unknown();
      }
  const Term *Known = knownCall(E, Callee, Object, Values);
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Callee); Method && Object)
    noteContainer(E, *Method, Object, Known ? Known : Pool.undefined());
  if (Known || (Callee.hasBody() && !isLibrary(Callee)))
    return Known;
  if (runsInDefaultStream(E))
    Made.Stream = omittedStream(E);
  if (Made.Stream)
    ask(Made, E);
  const Term *Result = skipOnHost(E, Callee, Object, Values);
  // A library that is handed a stream is taken to queue its work there.
  if (isLibrary(Callee) && mayWaitForDevice(Callee) &&
      (!Made.StreamText || outermostNamespace(Callee) != "cub"))
    ask({HostCall::Wait}, E);
  return Result;
}

const Term *Tracer::hostNew(const CXXNewExpr &E, const Term *Address) {
  HostCall Made{HostCall::Allocate,
                E.isArray() ? HostMemory::NewArray : HostMemory::New};
  Made.To = Address;
  const Expr *Count = E.getArraySize().value_or(nullptr);
  Made.Bytes = Pool.binary(Op::Mul, Count ? value(Count) : Pool.constant(1),
                           Pool.constant(sizeOf(E.getAllocatedType())));
  ask(Made, E);
  return Address;
}

const Term *Tracer::hostDelete(const CXXDeleteExpr &E) {
  HostCall Made{HostCall::Release,
                E.isArrayForm() ? HostMemory::NewArray : HostMemory::New};
  Made.To = value(E.getArgument());
  // A destructor may wait, and a class may have an operator delete of its own.
  if (const QualType Type = E.getDestroyedType();
      Type.isNull() || Type.isDestructedType())
    ask({HostCall::Wait}, E);
  if (E.getOperatorDelete() &&
      E.getOperatorDelete()->isReplaceableGlobalAllocationFunction())
    ask(Made, E);
  return Pool.undefined();
}

} // namespace cudatidy
