// The sets of threads that cooperative group types stand for.
#ifndef CUDA_TIDY_CUDA_GROUPS_H
#define CUDA_TIDY_CUDA_GROUPS_H

#include "cuda/Clang.h"
#include "ir/Threads.h"

#include <optional>

namespace cudatidy {

/// The threads that a cooperative group handle names, if the type is one.
/// Looks through references.
std::optional<Scope> groupScope(QualType Type);

} // namespace cudatidy

#endif
