// Inline PTX, asynchronous copies and WMMA: accesses that the language does not
// show.
#include "cuda/Ptx.h"
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Expr.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

const Term *Tracer::lane() {
  return Pool.binary(Op::Rem, special(Register::Rank),
                     Pool.constant(WarpScope));
}

void Tracer::copy(const Stmt &Site, const Term *To, const Term *From,
                  const Term *Bytes, bool IsAsync, bool IsAligned) {
  if (!Bytes->is(Op::Const))
    return;
  const uint8_t Alignment =
      IsAligned ? std::clamp<int64_t>(Bytes->value() & -Bytes->value(), 1, 16)
                : 1;
  if (pointsToShared(From) || IsAligned) {
    Event &Read = emit(Event::Read, Site, From);
    Read.Bytes = Bytes->value();
    Read.Alignment = Alignment;
    // Such a copy may fill with zeros in place of reading.
    Read.IsAsync = !pointsToShared(From);
  }
  if (!pointsToShared(To))
    return;
  Event &Copy = emit(Event::Write, Site, To);
  Copy.IsAsync = IsAsync;
  Copy.Alignment = Alignment;
  Copy.Bytes = Bytes->value();
  Copy.Stored = peek(From, /*IsPointer=*/false);
}

/// Of libcu++'s copies, those of a group or a barrier are left out: their wait
/// orders the threads, too.
void Tracer::startCopy(const CallExpr &E, const Arguments &Values) {
  if (Values.size() < 3 ||
      (nameOf(*E.getDirectCallee()) == "memcpy_async" &&
       (Values.size() != 4 || !isOwnPipeline(E.getArg(3)->getType()))))
    return;
  const Term *Bytes = Values[2];
  // An aligned_size_t<N> is a multiple of N.
  if (const auto *Aligned = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
          E.getArg(2)->getType()->getAsCXXRecordDecl()))
    if (const TemplateArgument &Step = Aligned->getTemplateArgs()[0];
        Step.getKind() == TemplateArgument::Integral)
      Bytes = Pool.constant(Step.getAsIntegral().getSExtValue());
  copy(E, Values[0], Values[1], Bytes, /*IsAsync=*/true,
       /*IsAligned=*/Bytes != Values[2] ||
           nameOf(*E.getDirectCallee()) != "memcpy_async");
}

/// The side of a square that a fragment covers in either layout; 0 if unknown.
static int64_t tileSide(QualType Fragment) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Fragment->getAsCXXRecordDecl());
  int64_t Side = Class ? 16 : 0;
  if (Class)
    for (const TemplateArgument &Size : Class->getTemplateArgs().asArray())
      if (Size.getKind() == TemplateArgument::Integral)
        Side = std::min(Side, Size.getAsIntegral().getSExtValue());
  return Side;
}

/// Which lane moves which element is unspecified. So the tile is dealt out to
/// the lanes in some way, and they are ordered among themselves.
void Tracer::moveMatrix(const CallExpr &E, bool Stores,
                        const Arguments &Values) {
  if (Values.size() < 3 || !pointsToShared(Values[!Stores]))
    return;
  const QualType Element = E.getArg(!Stores)->getType()->getPointeeType();
  const int64_t Side = tileSide(E.getArg(Stores)->getType());
  if (Side < 2 || Element.isNull() || Element->isVoidType())
    return;
  const Term *Two = Pool.constant(2);
  const Term *Row = Pool.binary(Op::Rem, Pool.binary(Op::Div, lane(), Two),
                                Pool.constant(Side));
  const Term *Column = Pool.binary(Op::Mul, Pool.binary(Op::Rem, lane(), Two),
                                   Pool.constant(Side / 2));
  const Term *Address = Pool.rawOffset(
      Values[!Stores],
      Pool.binary(Op::Add, Pool.binary(Op::Mul, Row, Values[2]), Column),
      sizeOf(Element));
  Event &Access = emit(Stores ? Event::Write : Event::Read, E, Address);
  Access.Bytes = sizeOf(Element) * Side / 2;
  Access.Stored = Pool.apply(Named.of(&E), nullptr);
  emit(Event::Sync, E).Operation = {Collective::Handshake, WarpScope};
}

/// Such as "tid.x". Null for one that does not say where the thread is.
const Term *Tracer::ptxRegister(StringRef Name) {
  if (Name == "laneid")
    return lane();
  if (Name == "warpid")
    return Pool.binary(Op::Div, special(Register::Rank),
                       Pool.constant(WarpScope));
  if (Name == "cluster_ctarank")
    return special(Register::ClusterRank);
  for (const auto &[Vector, First] : {std::pair("tid.", Register::ThreadX),
                                      std::pair("ctaid.", Register::BlockX),
                                      std::pair("ntid.", Register::BlockDimX),
                                      std::pair("nctaid.", Register::GridDimX)})
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      if (Name == std::string(Vector) + "xyz"[Axis])
        return special(onAxis(First, Axis));
  return nullptr;
}

/// What a shuffle, a move from a special register or a conversion of an address
/// yields.
const Term *Tracer::resultOfPtx(const GCCAsmStmt &Ptx, StringRef Text,
                                ArrayRef<const Term *> Inputs) {
  if (Text.contains("cvta.to.shared") && !Text.contains('[') &&
      !Text.contains("add.") && Inputs.size() == 1)
    return Inputs.front();
  if (Text.contains("shfl."))
    return Pool.shuffled(Named.of(&Ptx), Pool.unknown(), nullptr, WarpScope);
  if (!Text.starts_with("mov.") || Text.count(';') > 1)
    return nullptr;
  return ptxRegister(Text.rsplit('%').second.rtrim("; \t\n"));
}

void Tracer::executeAsm(const GCCAsmStmt &Ptx) {
  const std::string Owned = asmText(Ptx);
  const StringRef Text = StringRef(Owned).trim();
  const bool Writes = Text.contains("st.") || Text.contains("atom.") ||
                      Text.contains("red.") || Text.contains("cp.") ||
                      Text.contains("stmatrix");
  Arguments Inputs;
  for (const Expr *Input : Ptx.inputs()) {
    Inputs.push_back(value(Input));
    if (Input->getType()->isPointerType())
      escape(Inputs.back(),
             Writes && !Input->getType()->getPointeeType().isConstQualified(),
             Ptx);
  }
  const auto ValueOf = [&](const PtxOperand &Operand) {
    const Term *Constant = Pool.constant(Operand.Constant);
    if (!Operand.Position)
      return Constant;
    const unsigned Input = *Operand.Position - Ptx.getNumOutputs();
    return Input >= Inputs.size() ? Pool.unknown()
           : Operand.Constant     ? Pool.rawOffset(Inputs[Input], Constant, 1)
                                  : Inputs[Input];
  };
  const Collective Operation = collectiveOfPtx(Text);
  for (const PtxAccess &Access : sharedAccessesOfPtx(Text)) {
    const Term *Address = ValueOf(Access.Address);
    if (Access.Kind == PtxAccess::AsyncCopy) {
      copy(Ptx, Address, ValueOf(Access.Source), ValueOf(Access.Bytes),
           /*IsAsync=*/true, /*IsAligned=*/true);
    } else if (pointsToShared(Address)) {
      // The lanes of a matrix load meet before it, too.
      if (Operation.Threads == WarpScope)
        emit(Event::Sync, Ptx).Operation = Operation;
      const llvm::SaveAndRestore Outer(Path);
      if (Access.Lanes < WarpScope)
        push(Guard::Branch,
             Pool.binary(Op::Lt, lane(), Pool.constant(Access.Lanes)),
             Named.of(&Ptx), Named.of(&Ptx));
      Event &Made =
          emit(Access.Kind == PtxAccess::Load ? Event::Read : Event::Write, Ptx,
               Address);
      Made.Bytes = Access.Bytes.Constant;
      Made.Alignment = std::clamp<int64_t>(Made.Bytes, 1, 16);
      Made.Stored = Pool.unknown();
    }
  }
  if (Operation) {
    Event &Sync = emit(Event::Sync, Ptx);
    Sync.Operation = Operation;
    if (Operation.Kind == Collective::CopyWait) {
      const std::optional<PtxOperand> Left =
          parsePtxOperand(Text.split("wait_group").second.split(';').first);
      Sync.GroupsLeft = Left && !Text.contains("commit_group")
                            ? saturated(ValueOf(*Left)->constant().value_or(0))
                            : -1;
    }
    Epoch = Pool.fresh();
  } else if (Text.starts_with("exit") || Text.starts_with("trap")) {
    depart(Text.starts_with("exit") ? Guard::Exit : Guard::Assertion, nullptr,
           &Ptx);
  }
  for (const Expr *Output : Ptx.outputs()) {
    const Term *Result = resultOfPtx(Ptx, Text, Inputs);
    store(evaluate(Output), Result ? Result : Pool.unknown(), *Output);
  }
}

} // namespace cudatidy
