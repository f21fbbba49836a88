// The steps of protocols, and a block's place in
// its cluster.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "clang/AST/DeclCXX.h"

namespace cudatidy {

/// Such as "cluster_ctaid.x"; null for any other name.
const Term *Tracer::clusterRegister(StringRef Name) {
  const auto SizeOn = [&](unsigned Axis) {
    return special(onAxis(Register::ClusterDimX, Axis));
  };
  if (Name == "cluster_nctarank")
    return Pool.binary(Op::Mul, SizeOn(0),
                       Pool.binary(Op::Mul, SizeOn(1), SizeOn(2)));
  const auto [Vector, Letter] = Name.split('.');
  const size_t Axis = StringRef("xyz").find(Letter);
  if (Letter.size() != 1 || Axis == StringRef::npos)
    return nullptr;
  const Term *Block = special(onAxis(Register::BlockX, Axis));
  if (Vector == "cluster_ctaid")
    return Pool.binary(Op::Rem, Block, SizeOn(Axis));
  if (Vector == "clusterid")
    return Pool.binary(Op::Div, Block, SizeOn(Axis));
  if (Vector == "nclusterid")
    return Pool.binary(Op::Div, special(onAxis(Register::GridDimX, Axis)),
                       SizeOn(Axis));
  return Vector == "cluster_nctaid" ? SizeOn(Axis) : nullptr;
}

/// The same place in the shared memory of another block of the cluster.
const Term *Tracer::inBlock(const Term *Address, const Term *Rank) {
  return Pool.rawOffset(
      Address,
      Pool.binary(Op::Sub, Rank,
                  Pool.binary(Op::Shr, Address, Pool.constant(RankShift))),
      int64_t{1} << RankShift);
}

Step Tracer::fill(const StepForm &Form, unsigned Operands,
                  llvm::function_ref<const Term *(unsigned)> Operand) {
  Step Made = Form.Made;
  if (Form.UsualCount)
    (Made.Kind == Step::Copy ? Made.Bytes : Made.Count) =
        Pool.constant(*Form.UsualCount);
  for (const auto &[Which, Position] : Form.Positions)
    if (Position < Operands)
      Made.*Which = Operand(Position);
  return Made;
}

/// Returns what the step yields.
const Term *Tracer::take(const Step &Taken, const Stmt &Site) {
  Event &Made = emit(Event::Protocol, Site);
  Made.Takes = new (Out.Arena) Step(Taken);
  Made.Value = Taken.To ? Taken.To : Taken.From ? Taken.From : Taken.Object;
  if (Taken.Kind != Step::Commit && Taken.Kind != Step::ProxyFence)
    Epoch = Pool.fresh();
  return Made.Result = Pool.unknown();
}

/// Null for a call that is to be traced as usual.
const Term *Tracer::protocolCall(const CallExpr &E, const FunctionDecl &Callee,
                                 const Term *Object, const Arguments &Values) {
  const StringRef Name = nameOf(Callee);
  if (!isLibrary(Callee) || Values.size() < Callee.getNumParams())
    return nullptr;
  if (mapsAddress(Callee))
    return inBlock(argumentValue(Callee, Values, Values.size() - 2),
                   argumentValue(Callee, Values, Values.size() - 1));
  if (Name == "barrier_native_handle" && !Values.empty())
    return Values.front();
  // These order no threads.
  if (Name.ends_with("mbarrier_inval") || Name == "fence_mbarrier_init" ||
      (Name.starts_with("fence_proxy") && stepsOf(Callee).empty()))
    return Pool.undefined();
  // One thread's own copy is an access like any other.
  if (Name == "memcpy_async" && E.getNumArgs() == 4 &&
      isOwnPipeline(E.getArg(3)->getType()))
    return nullptr;
  const StepForms Forms = stepsOf(Callee);
  if (Forms.empty())
    return nullptr;
  Arguments Operands;
  if (Object && Callee.isCXXInstanceMember())
    Operands.push_back(Object);
  for (const auto [I, Parameter] : llvm::enumerate(Callee.parameters())) {
    const CXXRecordDecl *Class =
        Parameter->getType().getNonReferenceType()->getAsCXXRecordDecl();
    if (!isTag(Parameter->getType()))
      Operands.push_back(Class && nameOf(*Class) == "barrier"
                             ? Values[I]
                             : argumentValue(Callee, Values, I));
  }
  const Term *Result = nullptr;
  for (const StepForm &Form : Forms) {
    Step Taken =
        fill(Form, Operands.size(), [&](unsigned I) { return Operands[I]; });
    // A cuda::barrier can also lie in global memory.
    if (Taken.Object && Taken.Kind <= Step::Poll &&
        !Taken.Object->mentions(Term::SharedMemory))
      return nullptr;
    // A cuda::pipeline is represented by the address of its shared state.
    if (Taken.Kind > Step::PipelineInit && Taken.Object)
      Taken.Object = peek(Taken.Object);
    if (Taken.Kind == Step::PipelineInit && Taken.Role) {
      // The argument is a count of producers, or pipeline_role::producer, 0.
      const bool IsRole =
          Callee.parameters().back()->getType()->isEnumeralType();
      Taken.Role = Pool.select(
          IsRole ? Pool.negate(Pool.truth(Taken.Role))
                 : Pool.binary(Op::Lt, special(Register::Rank), Taken.Role),
          Pool.constant(Step::Producer), Pool.constant(Step::Consumer));
    }
    Result = take(Taken, E);
    if (Taken.Kind == Step::PipelineInit)
      Result = Taken.Object;
  }
  for (const auto [Parameter, Value] : llvm::zip(Callee.parameters(), Values))
    if (const QualType Type = Parameter->getType();
        Type->isPointerType() && !Value->mentions(Term::SharedMemory))
      escape(Value, !Type->getPointeeType().isConstQualified(), E);
  // make_pipeline ends with its group's sync().
  if (Forms.front().Made.Kind == Step::PipelineInit)
    emit(Event::Sync, E).Operation = {Collective::Barrier, BlockScope};
  // cg::wait goes on to a barrier of its group.
  return Name.starts_with("wait") && !Object ? nullptr : result(E, Result);
}

} // namespace cudatidy
