// The pages of docs/checks, which are built into the program.
#ifndef CUDA_TIDY_REPORT_CHECKDOCS_H
#define CUDA_TIDY_REPORT_CHECKDOCS_H

#include "llvm/ADT/StringRef.h"

namespace cudatidy {

/// The Markdown page of a check such as "cuda-group-copy", or empty.
llvm::StringRef explainCheck(llvm::StringRef Check);

} // namespace cudatidy

#endif
