// Keeps explorations by the kernel's trace and launches, so that an edit costs
// only the kernels that it touches.
#ifndef CUDA_TIDY_SEARCH_RECALL_H
#define CUDA_TIDY_SEARCH_RECALL_H

#include "ir/Fingerprint.h"
#include "search/Recording.h"

namespace cudatidy {

class Recall {
public:
  /// For one instance of a written kernel, which comes after those that Written
  /// has seen.
  Recall(const Trace &Of, ArrayRef<LaunchContext> Contexts,
         WrittenKernel &Written, Terms &Pool);

  /// Calls Make to change Runs and Written, unless the VerdictStore knows what
  /// it would leave there. The first stage explores, and a second one proves.
  void stage(unsigned Effort, Exploration &Runs,
             llvm::function_ref<void()> Make);

private:
  const Trace &Of;
  WrittenKernel &Written;
  Terms &Pool;
  const std::shared_ptr<Fingerprint> Numbers = std::make_shared<Fingerprint>();
  Fingerprint &Inputs = *Numbers;
  bool HasExplored = false;
};

/// As record(), from the VerdictStore if it can.
Recording recallRecording(const ShownViolation &Found, Terms &Pool);

} // namespace cudatidy

#endif
