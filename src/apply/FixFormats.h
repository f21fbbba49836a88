// Writes fixes for other programs to apply.
#ifndef CUDA_TIDY_APPLY_FIXFORMATS_H
#define CUDA_TIDY_APPLY_FIXFORMATS_H

#include "apply/Fixes.h"

namespace cudatidy {

/// A unified diff for `git apply` or `patch -p1` in the folder Root.
void writeDiff(const FileChange &Change, llvm::StringRef Root,
               llvm::raw_ostream &OS);

/// The YAML that clang-apply-replacements reads.
void exportFixes(llvm::ArrayRef<Finding> Findings, llvm::raw_ostream &OS);

} // namespace cudatidy

#endif
