// Chooses input data with which a thread passes data-dependent guards:
//
//   if (task->kind == Categorical && task->offset == 1)
#ifndef CUDA_TIDY_SEARCH_CELLS_H
#define CUDA_TIDY_SEARCH_CELLS_H

#include "exec/Machine.h"
#include "search/Provenance.h"

namespace cudatidy {

/// Chooses cells for the first thread, in the first iteration of each loop. A
/// test that cannot be met, or that is on floating-point values, is ignored.
/// ValueOf evaluates a host term. Usual is a cell's default value.
std::vector<InputCell>
chooseCells(ArrayRef<const Guard *> Tests, const Plan &Code, LaunchSpace &Space,
            llvm::function_ref<int64_t(const Term *)> ValueOf, int64_t Usual);

} // namespace cudatidy

#endif
