// The steps that PTX instructions take, as the PTX ISA gives their operands.
#include "cuda/Steps.h"

namespace cudatidy {

static StepForms barrierSteps(const PtxInstruction &Own) {
  if (Own.has("warp"))
    return {};
  if (Own.has("cluster"))
    return {Own.has("wait") ? Step::ClusterWait : Step::ClusterArrive};
  StepForm Form(Own.has("arrive") ? Step::NamedArrive : Step::NamedSync);
  // A reduction has its result first and its predicate last.
  const unsigned Id = Own.has("red");
  Form.with(&Step::Object, Id);
  if (Own.Operands.size() > 1 + (2 * Id))
    Form.with(&Step::Count, Id + 1);
  return {Form};
}

static StepForms mbarrierSteps(const PtxInstruction &Own) {
  if (Own.has("init"))
    return {StepForm(Step::Init).with(&Step::Object, 0).with(&Step::Count, 1)};
  if (Own.has("arrive") || Own.has("arrive_drop"))
    return {StepForm(Step::Arrive)
                .with(&Step::Object, 1)
                .with(Own.has("expect_tx") ? &Step::Bytes : &Step::Count, 2)
                .counting(1)
                .being(&Step::Drops, Own.has("arrive_drop"))};
  if (Own.has("expect_tx") || Own.has("complete_tx"))
    return {StepForm(Own.has("expect_tx") ? Step::Arrive : Step::Copy)
                .with(&Step::Object, 0)
                .with(&Step::Bytes, 1)
                .counting(0)
                .being(&Step::CountsBytes)};
  if (!Own.has("try_wait") && !Own.has("test_wait"))
    return {};
  StepForm Form = StepForm(Step::Poll).with(&Step::Object, 1);
  return {Own.has("parity") ? Form.with(&Step::Count, 2) : Form};
}

static StepForms bulkSteps(const PtxInstruction &Own) {
  const bool IsTensor = Own.has("tensor");
  const auto *Target = llvm::find_if(Own.Parts, [](StringRef Part) {
    return Part == "global" || Part.starts_with("shared");
  });
  if (Own.has("prefetch") || Target == Own.Parts.end())
    return {};
  const bool Stores = *Target == "global";
  StepForm Form(Step::Copy, Stores ? Step::Bulk : Step::NoQueue);
  if (!IsTensor)
    Form.with(&Step::Bytes, 2);
  if (Stores || !Own.has("global"))
    Form.with(&Step::From, 1);
  if (Stores)
    return {Form};
  const unsigned Barrier = IsTensor ? 2 : 3;
  Form.with(&Step::Object, Barrier).being(&Step::CountsBytes);
  // A reduction is atomic, and so conflicts with no other.
  if (!Own.has("reduce"))
    Form.with(&Step::To, 0);
  if (!Own.has("multicast::cluster"))
    return {Form};
  if (Own.has("cta_group::2"))
    return {Step::Unknown};
  return {
      Form.with(&Step::Blocks, Barrier + 1 + Own.Opcode.contains("im2col"))};
}

/// An operand in braces or brackets is in registers or in tensor memory.
static StepForms matrixSteps(const PtxInstruction &Own) {
  StepForms Forms;
  for (unsigned I = 1; I < std::min<size_t>(Own.Operands.size(), 3); ++I)
    if (!Own.Operands[I].starts_with("{") && !Own.Operands[I].starts_with("["))
      Forms.push_back(StepForm(Step::Copy, Step::Matrix)
                          .with(&Step::From, I)
                          .being(&Step::HasDescriptor));
  return Forms;
}

StepForms stepsOf(const PtxInstruction &Own) {
  const StringRef Name = Own.name();
  if (Name == "bar" || Name == "barrier")
    return barrierSteps(Own);
  if (Name == "mbarrier")
    return mbarrierSteps(Own);
  if (Name == "fence")
    return Own.has("proxy") && Own.has("async") && !Own.has("global")
               ? StepForms{Step::ProxyFence}
               : StepForms();
  const Step::Queues Queue = Name != "cp"      ? Step::Matrix
                             : Own.has("bulk") ? Step::Bulk
                                               : Step::Plain;
  if (Own.has("commit_group"))
    return {{Step::Commit, Queue}};
  if (Own.has("wait_group"))
    return {StepForm(Step::Drain, Queue).with(&Step::Count, 0)};
  if (Own.has("wait_all"))
    return {{Step::Commit, Queue}, StepForm(Step::Drain, Queue).counting(0)};
  if (Queue == Step::Bulk)
    return bulkSteps(Own);
  // Without .noinc, it first adds one to the arrivals that are expected.
  if ((Name == "cp" && Own.has("mbarrier")) ||
      (Name == "tcgen05" && Own.has("commit")))
    return {StepForm(Step::Arrive, Queue)
                .with(&Step::Object, 0)
                .with(&Step::Blocks, 1)
                .counting(Name != "cp" || Own.has("noinc"))};
  if (Own.has("mma_async") ||
      (Name == "tcgen05" && (Own.has("mma") || Own.has("cp"))))
    return matrixSteps(Own);
  if (!Own.Opcode.contains("mbarrier"))
    return {};
  if (Name != "st" && Name != "red")
    return {Step::Unknown};
  StepForm Form = StepForm(Step::Copy)
                      .with(&Step::Object, 2)
                      .counting(Own.bytes())
                      .being(&Step::CountsBytes);
  return {Name == "st" ? Form.with(&Step::To, 0) : Form};
}

bool isOfProtocol(ArrayRef<StepForm> Forms) {
  return llvm::any_of(Forms, [](const StepForm &Form) {
    return Form.Made.Kind != Step::NamedSync || Form.Positions.size() > 1;
  });
}

} // namespace cudatidy
