// Caches explorations by the kernel's trace and launch contexts, so that an
// edit costs only the kernels that it changes.
#ifndef CUDA_TIDY_SEARCH_RECALL_H
#define CUDA_TIDY_SEARCH_RECALL_H

#include "ir/Fingerprint.h"
#include "search/Recording.h"

namespace cudatidy {

class Recall {
public:
  /// For one instance of a kernel. Written has the state that its earlier
  /// instances have left.
  Recall(const Trace &Of, ArrayRef<LaunchContext> Contexts,
         WrittenKernel &Written, Terms &Pool);

  /// Calls Make to update Runs and Written, unless the VerdictStore has the
  /// result. The first stage explores, and the second proves.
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

/// Like record(), but cached in the VerdictStore.
Recording recallRecording(const ShownViolation &Found, Terms &Pool);

} // namespace cudatidy

#endif
