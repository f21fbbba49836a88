// The steps that the toolkit's functions take: cuda::ptx, cuda::barrier,
// cuda::pipeline, cooperative groups and the intrinsics.
#include "cuda/Collectives.h"
#include "cuda/Spaces.h"
#include "cuda/Steps.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"

namespace cudatidy {

bool isTag(QualType Parameter) {
  const CXXRecordDecl *Class =
      Parameter.getNonReferenceType()->getAsCXXRecordDecl();
  return Class && Class->hasDefinition() && Class->isEmpty() &&
         !groupScope(Parameter.getNonReferenceType());
}

/// The last integer among template arguments, or 0.
static int64_t integerIn(const TemplateArgumentList *Arguments) {
  int64_t Result = 0;
  if (Arguments)
    for (const TemplateArgument &Each : Arguments->asArray())
      if (Each.getKind() == TemplateArgument::Integral)
        Result = Each.getAsIntegral().getExtValue();
  return Result;
}

static StringRef classOf(QualType Type) {
  const CXXRecordDecl *Class = Type.getNonReferenceType()->getAsCXXRecordDecl();
  return Class ? nameOf(*Class) : "";
}

static StepForm on(Step::Kinds Kind, Step::Queues Queue = Step::NoQueue) {
  return StepForm(Kind, Queue).with(&Step::Object, 0);
}

static StepForm drain(Step::Queues Queue, const FunctionDecl &Callee) {
  return StepForm(Step::Drain, Queue)
      .counting(integerIn(Callee.getTemplateSpecializationArgs()));
}

/// The name lacks any `mbarrier_` or `barrier_`.
static StepForms barrierSteps(StringRef Name) {
  const StepForm Arrival = on(Step::Arrive).counting(1);
  if (Name == "init")
    return {on(Step::Init).with(&Step::Count, 1)};
  if (Name == "arrive" || Name == "arrive_no_complete" || Name == "arrive_tx")
    return {StepForm(Arrival).with(&Step::Count, 1).with(&Step::Bytes, 2)};
  if (Name == "arrive_expect_tx" || Name == "expect_tx")
    return {
        on(Step::Arrive).with(&Step::Bytes, 1).counting(Name != "expect_tx")};
  if (Name == "arrive_and_wait")
    return {Arrival, on(Step::Wait)};
  if (Name == "arrive_and_drop")
    return {StepForm(Arrival).being(&Step::Drops)};
  if (!Name.contains("wait"))
    return {};
  StepForm Form = on(Name.starts_with("wait") ? Step::Wait : Step::Poll);
  return {Name.contains("parity") ? Form.with(&Step::Count, 1) : Form};
}

static StepForms pipelineSteps(StringRef Name, bool IsOwn) {
  if (Name == "producer_commit")
    return {IsOwn ? StepForm(Step::Commit, Step::Plain)
                  : on(Step::PipelineCommit)};
  if (Name == "consumer_wait")
    return {IsOwn ? StepForm(Step::Drain, Step::Plain)
                  : on(Step::PipelineWait)};
  if (IsOwn || Name.empty())
    return {};
  if (Name == "producer_acquire")
    return {on(Step::PipelineAcquire)};
  return {Name == "consumer_release" ? on(Step::PipelineRelease)
                                     : Step::Unknown};
}

/// The name begins with `cp_async_bulk` or `cp_reduce_async_bulk`.
static StepForms bulkSteps(StringRef Name, const FunctionDecl &Callee,
                           ArrayRef<QualType> Types) {
  if (Name.contains("commit_group"))
    return {{Step::Commit, Step::Bulk}};
  if (Name.contains("wait_group"))
    return {drain(Step::Bulk, Callee)};
  if (Types.size() < 3 || Name.contains("prefetch"))
    return {};
  const unsigned Last = Types.size() - 1;
  const bool IsTensor = Name.contains("tensor");
  const bool Stores =
      Last == 2 || Name.ends_with("to_global") || Name.ends_with("cp_mask");
  StepForm Form(Step::Copy, Stores ? Step::Bulk : Step::NoQueue);
  if (!IsTensor)
    Form.with(&Step::From, 1).with(&Step::Bytes, 2);
  if (Stores)
    return {IsTensor ? Form.with(&Step::From, Last) : Form};
  const bool HasMask = Types.back().getNonReferenceType()->isIntegerType();
  Form.with(&Step::Object, Last - HasMask).being(&Step::CountsBytes);
  if (HasMask)
    Form.with(&Step::Blocks, Last);
  return {Name.contains("reduce") ? Form : Form.with(&Step::To, 0)};
}

/// `memcpy_async([group,] to, from, bytes, barrier or pipeline)`.
static StepForms copySteps(StringRef Name, ArrayRef<QualType> Types) {
  if (Types.size() < 4)
    return {};
  const unsigned To = Types.size() - 4;
  const bool HasBarrier = classOf(Types.back()) != "pipeline";
  StepForm Form = StepForm(Step::Copy, HasBarrier ? Step::NoQueue : Step::Plain)
                      .with(&Step::To, To)
                      .with(&Step::Bytes, To + 2)
                      .being(&Step::CountsBytes, Name.ends_with("_tx"));
  return {HasBarrier ? Form.with(&Step::Object, To + 3) : Form};
}

static StepForms groupSteps(StringRef Name, const FunctionDecl &Callee,
                            ArrayRef<QualType> Types) {
  if (Name == "memcpy_async") {
    // The other overload counts elements, on both sides.
    StepForm Form = StepForm(Step::Copy, Step::Plain).with(&Step::To, 1);
    return {Types.size() == 4 ? Form.with(&Step::Bytes, 3) : Form.counting(1),
            {Step::Commit, Step::Plain}};
  }
  if (Name == "wait" || Name == "wait_prior")
    return {drain(Step::Plain, Callee)};
  return {};
}

/// Whether its tag is cuda::ptx::space_global.
static bool isForGlobalSpace(const FunctionDecl &Callee) {
  const TemplateArgumentList *Space = Callee.getTemplateSpecializationArgs();
  return Space && Space->size() == 1 &&
         enumeratorOf(Space->asArray()) == "global";
}

static StepForms functionSteps(StringRef Name, const FunctionDecl &Callee,
                               ArrayRef<QualType> Types) {
  if (Name.starts_with("cluster_barrier_") ||
      Name.starts_with("barrier_cluster_"))
    return {Name.contains("wait") ? Step::ClusterWait : Step::ClusterArrive};
  if (Name == "barrier_sync_count")
    return {on(Step::NamedSync).with(&Step::Count, 1)};
  if (Name.consume_front("mbarrier_") || Name.consume_front("barrier_") ||
      (Name == "init" && outermostNamespace(Callee) == "cuda"))
    return barrierSteps(Name);
  if (Name.starts_with("cp_async_bulk") ||
      Name.starts_with("cp_reduce_async_bulk"))
    return bulkSteps(Name, Callee, Types);
  if (Name.starts_with("memcpy_async"))
    return copySteps(Name, Types);
  if (Name.starts_with("fence_proxy_async"))
    return isForGlobalSpace(Callee) ? StepForms() : StepForms{Step::ProxyFence};
  if (Name.starts_with("cp_async_mbarrier_arrive") ||
      Name == "pipeline_arrive_on")
    return {on(Step::Arrive, Step::Plain).counting(Name.ends_with("noinc"))};
  if (Name == "pipeline_producer_commit")
    return {
        StepForm(Step::Arrive, Step::Plain).with(&Step::Object, 1).counting(0)};
  if (Name == "pipeline_commit")
    return {{Step::Commit, Step::Plain}};
  if (Name == "pipeline_wait_prior" || Name == "pipeline_consumer_wait_prior")
    return {Name.contains("consumer")
                ? drain(Step::Plain, Callee)
                : StepForm(Step::Drain, Step::Plain).with(&Step::Count, 0)};
  if (Name == "make_pipeline" && Types.size() > 1)
    return {StepForm(Step::PipelineInit)
                .with(&Step::Object, 1)
                .with(&Step::Role, 2)
                .counting(integerIn(Callee.getTemplateSpecializationArgs()))};
  if ((Name == "st_async" || Name == "red_async") && Types.size() == 3) {
    StepForm Form =
        StepForm(Step::Copy)
            .with(&Step::Object, 2)
            .counting(Callee.getASTContext()
                          .getTypeSizeInChars(Types[1].getNonReferenceType())
                          .getQuantity())
            .being(&Step::CountsBytes);
    return {Name == "st_async" ? Form.with(&Step::To, 0) : Form};
  }
  return Name.starts_with("tcgen05_commit") ||
                 Name.starts_with("clusterlaunchcontrol_try")
             ? StepForms{Step::Unknown}
             : StepForms();
}

StepForms stepsOf(const FunctionDecl &Callee) {
  StringRef Name = nameOf(Callee);
  const StringRef Namespace = outermostNamespace(Callee);
  const bool IsGroups = Namespace == "cooperative_groups";
  if (!(Namespace == "cuda" || IsGroups ||
        (Namespace.empty() && Name.consume_front("__"))) ||
      Callee.isDependentContext() || !isLibrary(Callee))
    return {};
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Callee)) {
    const StringRef Class = nameOf(*Method->getParent());
    if (Class == "cluster_group" && Name.starts_with("barrier_"))
      return {Name.ends_with("wait") ? Step::ClusterWait : Step::ClusterArrive};
    if (Class == "pipeline")
      return pipelineSteps(
          Name, isOwnPipeline(Method->getFunctionObjectParameterType()));
    return Class == "barrier" || Class == "__barrier_base" ? barrierSteps(Name)
                                                           : StepForms();
  }
  SmallVector<QualType> Types;
  for (const ParmVarDecl *Parameter : Callee.parameters())
    if (!isTag(Parameter->getType()))
      Types.push_back(Parameter->getType());
  return IsGroups ? groupSteps(Name, Callee, Types)
                  : functionSteps(Name, Callee, Types);
}

bool mapsAddress(const FunctionDecl &Callee) {
  const StringRef Name = nameOf(Callee);
  return (Name.ends_with("map_shared_rank") || Name == "mapa") &&
         Callee.getNumParams() >= 2 && isLibrary(Callee);
}

} // namespace cudatidy
