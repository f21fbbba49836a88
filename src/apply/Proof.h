// Proves fixes before anyone sees them: applies them in memory, parses every
// unit that they can affect, and compares what it finds with the unit as it
// was.

#ifndef CUDA_TIDY_APPLY_PROOF_H
#define CUDA_TIDY_APPLY_PROOF_H

#include "apply/Fixes.h"
#include "project/Project.h"

namespace cudatidy {

/// Plans the fixes that hold together: no pass gains an error, every name keeps
/// its meaning, a signature changes everywhere, and each fix removes its
/// finding and adds none. Each fix that fails is taken from its finding, which
/// then has the reason.
llvm::Expected<FixPlan> proveFixes(llvm::MutableArrayRef<Finding> Findings,
                                   llvm::ArrayRef<Analysed> Passes,
                                   Project &Sources, const RunOptions &Running,
                                   FixOptions Options);

} // namespace cudatidy

#endif
