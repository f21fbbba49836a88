// The steps of a protocol that an instruction or a call of the toolkit takes.
#ifndef CUDA_TIDY_CUDA_STEPS_H
#define CUDA_TIDY_CUDA_STEPS_H

#include "cuda/Ptx.h"
#include "ir/Step.h"

namespace cudatidy {

/// A step whose operands are still to be filled in.
struct StepForm {
  using Operand = const Term *Step::*;

  StepForm(Step::Kinds Kind, Step::Queues Queue = Step::NoQueue)
      : Made{Kind, Queue} {}

  /// An operand that is given at a position, if there are that many.
  StepForm &with(Operand Which, unsigned Position) {
    Positions.emplace_back(Which, Position);
    return *this;
  }
  /// The Count where no position gives it; for a copy, its Bytes.
  StepForm &counting(int64_t Count) {
    UsualCount = Count;
    return *this;
  }
  StepForm &being(bool Step::*Trait, bool Holds = true) {
    Made.*Trait = Holds;
    return *this;
  }

  Step Made;
  SmallVector<std::pair<Operand, unsigned>, 5> Positions;
  std::optional<int64_t> UsualCount;
};

using StepForms = SmallVector<StepForm, 2>;

StepForms stepsOf(const PtxInstruction &Own);

/// The positions count a method's object, and then the parameters that are no
/// tags.
StepForms stepsOf(const FunctionDecl &Callee);

/// Such as cuda::ptx::sem_release_t, which only picks an overload.
bool isTag(QualType Parameter);

/// Whether it is `map_shared_rank(address, rank)`, in any spelling.
bool mapsAddress(const FunctionDecl &Callee);

/// Whether one is more than a barrier of the whole block.
bool isOfProtocol(ArrayRef<StepForm> Forms);

} // namespace cudatidy

#endif
