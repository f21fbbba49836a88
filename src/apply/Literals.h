// Carries the fixes of embedded sources into their Python files.
#ifndef CUDA_TIDY_APPLY_LITERALS_H
#define CUDA_TIDY_APPLY_LITERALS_H

#include "apply/Fixes.h"
#include "project/Project.h"

namespace cudatidy {

/// What the plan does to the files on disk, sorted by file.
std::vector<FileChange> changesOnDisk(const FixPlan &Plan, Origins &Sources);

/// Reads each edited Python file again, and withholds its fixes unless it
/// builds exactly the sources that were proved.
llvm::Error proveLiterals(FixPlan &Plan, Project &Sources, FixOptions Options);

} // namespace cudatidy

#endif
