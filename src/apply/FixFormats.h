// Writes fixes for other programs to apply.
#ifndef CUDA_TIDY_APPLY_FIXFORMATS_H
#define CUDA_TIDY_APPLY_FIXFORMATS_H

#include "apply/Fixes.h"

namespace cudatidy {

/// A unified diff for `git apply` or `patch -p1` in Folder. If a file lies
/// outside that, it is for the top of the checkout or a folder above, which a
/// note names.
void writeDiff(llvm::ArrayRef<FileChange> Changes, llvm::StringRef Folder,
               llvm::raw_ostream &OS);

/// The YAML that clang-apply-replacements reads.
void exportFixes(llvm::ArrayRef<Finding> Findings, llvm::raw_ostream &OS);

} // namespace cudatidy

#endif
