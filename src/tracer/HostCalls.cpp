// What only a trace of the host's state has: calls of the CUDA runtime, `new`
// and `delete`.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {

void Tracer::ask(const HostCall &Call, const Stmt &Site) {
  emit(Event::Runtime, Site).Asks = new (Out.Arena) HostCall(Call);
}

/// Gives a call's arguments the roles that its row names.
HostCall Tracer::readCall(const CallExpr &E, const RuntimeForm &Form,
                          const Arguments &Values) {
  HostCall Made{Form.Kind, Form.Memory, Form.IsAsync};
  const unsigned First = E.getNumArgs() - Values.size();
  for (const auto [I, Parameter] :
       llvm::enumerate(E.getDirectCallee()->parameters())) {
    if (I >= Values.size())
      break;
    const Term *Value = Values[I];
    const auto Given = std::pair(Value, Named.of(E.getArg(First + I)));
    if (isStream(Parameter->getType())) {
      std::tie(Made.Stream, Made.StreamText) = Given;
      continue;
    }
    switch (I < Form.Parameters.size() ? Form.Parameters[I] : '-') {
    case 't':
    case 'r':
      std::tie(Made.To, Made.ToText) = Given;
      break;
    case 'f':
      std::tie(Made.From, Made.FromText) = Given;
      break;
    case 'b':
      std::tie(Made.Bytes, Made.BytesText) = Given;
      break;
    case 'o':
      Made.To = Pool.offset(Made.To, Value, 1);
      break;
    case 'O':
      Made.From = Pool.offset(Made.From, Value, 1);
      break;
    case 'g':
      Made.Flags = Value;
      break;
    case 'h':
      Made.Handle = Value->is(Op::Punned) ? Value->A : Value;
      Made.HandleText = Given.second;
      break;
    case 'p':
      if (Value->is(Op::Allocation) && Value->A->isConst(1))
        Made.Memory = HostMemory::Device;
      break;
    default:
      break;
    }
  }
  if (!Form.Parameters.empty() && llvm::isDigit(Form.Parameters.back()))
    Made.Flags = Pool.constant(Form.Parameters.back() - '0');
  return Made;
}

/// A new pointer, stream, event, graph or handle, which is stored where the
/// call says.
const Term *Tracer::makeHandle(const CallExpr &E, const HostCall &Made,
                               bool OnDevice) {
  const Term *New = Pool.allocation(Named.of(&E), OnDevice, Pool.fresh());
  if (Made.Handle)
    poke(Made.Handle, New);
  return New;
}

const Term *Tracer::runtimeCall(const CallExpr &E, const RuntimeForm &Form,
                                const Arguments &Values) {
  const FunctionDecl &Callee = *E.getDirectCallee();
  HostCall Made = readCall(E, Form, Values);
  const Term *Result = Made.Status = Pool.unknown();
  if (!Made.Stream && Form.Kind >= HostCall::Copy &&
      Form.Kind <= HostCall::Work)
    Made.Stream = omittedStream(E);
  // Its other results, such as a pitch or a time.
  for (const auto [Parameter, Value] : llvm::zip(Callee.parameters(), Values))
    if (const QualType Type = Parameter->getType()->getPointeeType();
        !Type.isNull() && Type->isArithmeticType() && !Type.isConstQualified())
      poke(Value, Pool.unknown());
  switch (Form.Kind) {
  case HostCall::Allocate:
    Made.To = makeHandle(E, Made, !isPageable(Form.Memory));
    Made.ToText = Made.HandleText;
    Made.IsFresh = Made.Bytes || Form.Memory == HostMemory::Device;
    Result = Made.Handle ? Result : Made.To;
    break;
  case HostCall::CreateStream:
  case HostCall::CreateEvent:
  case HostCall::EndCapture:
    Made.To = makeHandle(E, Made);
    break;
  case HostCall::Copy:
    // It may copy pointers.
    if (Made.From && isPrivateBase(baseOf(Made.From)))
      expose(Made.From, E);
    if (const Term *Base = Made.To ? baseOf(Made.To) : nullptr)
      poke(Base, isPrivateBase(Base) ? Pool.unknown()
                                     : Pool.load(Base, Pool.fresh()));
    break;
  case HostCall::Elapsed:
    ask(readCall(E, {Form.Kind, "-h"}, Values), E);
    break;
  case HostCall::Occupancy:
    Made.To = Pool.unknown();
    poke(Values[0], Made.To);
    break;
  case HostCall::Work:
  case HostCall::Unknown:
    ask(Made, E);
    skip(E, &Callee, nullptr, Values);
    if (Form.Kind == HostCall::Work && !Form.IsAsync)
      ask({HostCall::Unknown}, E);
    return Result;
  case HostCall::Alias:
    poke(Made.Handle, Made.From);
    return Result;
  case HostCall::CreatePool: {
    const QualType Type = E.getArg(1)->getType()->getPointeeType();
    const Term *Place =
        Made.From ? namedPart(peek(Made.From), Type, "location") : nullptr;
    // cudaMemLocationTypeDevice is 1.
    while (Place && Place->is(Op::With) && Place->B->is(Op::Key) &&
           Place->B->symbol()->name() != "type")
      Place = Place->A;
    makeHandle(E, Made,
               !Place || (Place->is(Op::With) && Place->C->isConst(1)));
    return Result;
  }
  case HostCall::CreateHandle:
    Made.Handle = makeHandle(E, Made);
    Made.Stream = omittedStream(E);
    [[fallthrough]];
  case HostCall::BindStream:
    if (Made.Stream && !Made.Handle->is(Op::Const)) {
      LibraryHandles.insert(Made.Handle);
      poke(Made.Handle, Made.Stream);
    }
    return Result;
  case HostCall::Inert:
    return skip(E, &Callee, nullptr, Values);
  default:
    break;
  }
  ask(Made, E);
  return Result;
}

/// Says that code that is not followed gets to what the runtime has made, and
/// what a value holds or leads to.
void Tracer::expose(const Term *Value, const Stmt &Site) {
  llvm::SmallSetVector<const Term *, 8> Roots;
  Roots.insert(Value);
  for (size_t I = 0; I < Roots.size(); ++I)
    forEachTerm(Roots[I], [&](const Term *T) {
      if (T->is(Op::Allocation)) {
        HostCall Made{HostCall::Expose};
        Made.To = T;
        ask(Made, Site);
      } else if (const auto Slot = Slots.find(T);
                 Slot != Slots.end() && isPrivateBase(T)) {
        if (const Term *Contents = Now.Values.get(Slot->second))
          Roots.insert(Contents);
      }
      return !T->is(Op::Allocation);
    });
}

static bool touchesBytes(const FunctionDecl &Callee) {
  return llvm::is_contained(
      {"memcpy", "memmove", "memset", "memcmp", "fread", "fwrite"},
      nameOf(Callee));
}

/// Null for a call that is to be traced as usual.
const Term *Tracer::hostCall(const CallExpr &E, const FunctionDecl &Callee,
                             const Term *Object, const Arguments &Values) {
  if (const std::optional<RuntimeForm> Form = runtimeFormOf(Callee);
      Form && Values.size() >= Form->Parameters.find_last_of("tfhr") + 1)
    return runtimeCall(E, *Form, Values);
  if (const Term *Value = torchCall(E, Callee, Object))
    return result(E, Value);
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
  if (Known && isTensor(E.getType()->getAsCXXRecordDecl()))
    noteNewTensor(E, Known);
  if (Known || (Callee.hasBody() && !isLibrary(Callee)))
    return Known;
  if (isLibrary(Callee))
    return libraryCall(E, Callee, Object, Values);
  // A function that is handed a stream is taken to queue its work there.
  if (const HostCall Made = readCall(E, {HostCall::Work}, Values); Made.Stream)
    ask(Made, E);
  return skipOnHost(E, Callee, Object, Values);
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
    ask({HostCall::Unknown}, E);
  if (E.getOperatorDelete() &&
      E.getOperatorDelete()->isReplaceableGlobalAllocationFunction())
    ask(Made, E);
  return Pool.undefined();
}

} // namespace cudatidy
