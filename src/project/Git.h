// The one program that cuda-tidy starts.
#ifndef CUDA_TIDY_PROJECT_GIT_H
#define CUDA_TIDY_PROJECT_GIT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace cudatidy {

/// The real paths of the files that differ from where the current branch left
/// Revision: committed or not, deleted, or new and not ignored, in submodules
/// too.
llvm::Expected<std::vector<std::string>>
filesChangedSince(llvm::StringRef Revision);

} // namespace cudatidy

#endif
