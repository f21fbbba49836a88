// The ways to start a kernel, and to ask whether that worked.
#ifndef CUDA_TIDY_CUDA_LAUNCHES_H
#define CUDA_TIDY_CUDA_LAUNCHES_H

#include "cuda/Clang.h"
#include "ir/Trace.h"

#include <optional>

namespace cudatidy {

std::optional<LaunchKind> launchKind(const CallExpr &Call);

/// Whether the function returns the status of the last launch or, going by the
/// name of one whose body is elsewhere, acts on it.
bool readsLaunchStatus(const FunctionDecl &Function);

/// The `(x, y)` of `dim3 size = (x, y)`, which is just y; else null.
const clang::ParenExpr *commaInSize(const clang::CXXConstructExpr &Made);

} // namespace cudatidy

#endif
