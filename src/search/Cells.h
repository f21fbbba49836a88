// Chooses input data with which a thread passes some tests of it:
//
//   if (task->kind == Categorical && task->offset == 1)
#ifndef CUDA_TIDY_SEARCH_CELLS_H
#define CUDA_TIDY_SEARCH_CELLS_H

#include "exec/Machine.h"
#include "search/Provenance.h"

namespace cudatidy {

/// For the first thread, in the first iteration of each loop. A test that
/// cannot be met, or that is about real numbers, is left to chance. ValueOf
/// computes a term of the host's. Usual is the value of a cell that need not
/// move.
std::vector<InputCell>
chooseCells(ArrayRef<const Guard *> Tests, const Plan &Code, LaunchSpace &Space,
            llvm::function_ref<int64_t(const Term *)> ValueOf, int64_t Usual);

} // namespace cudatidy

#endif
