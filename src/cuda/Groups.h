// Sets of threads, and the cooperative group types that stand for them.
#ifndef CUDA_TIDY_CUDA_GROUPS_H
#define CUDA_TIDY_CUDA_GROUPS_H

#include "cuda/Clang.h"

#include <optional>
#include <string>

namespace cudatidy {

/// A set of threads: an aligned tile of that many threads of a block, or one of
/// the three wider sets below. A greater scope contains the smaller ones.
using Scope = unsigned;
/// Threads that are only known at run time, as in a coalesced group.
constexpr Scope DynamicScope = 0;
constexpr Scope WarpScope = 32;
constexpr Scope BlockScope = 2048;
constexpr Scope ClusterScope = 4096;
constexpr Scope GridScope = 8192;

/// "block", "warp", "tile of 8" and so on.
std::string scopeName(Scope Threads);

/// The threads that a cooperative group handle names, if the type is one.
/// Looks through references.
std::optional<Scope> groupScope(QualType Type);

} // namespace cudatidy

#endif
