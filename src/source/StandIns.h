// Instances of kernel templates that the program itself does not make.
#ifndef CUDA_TIDY_SOURCE_STANDINS_H
#define CUDA_TIDY_SOURCE_STANDINS_H

#include "cuda/Clang.h"

namespace cudatidy {

/// Instantiates a template with `int` for each type, or else with `float`. Null
/// if neither compiles, or if another parameter has no default. It adds to the
/// AST, and so must follow the matchers of other checks.
const FunctionDecl *standInFor(const FunctionDecl &Pattern, Preprocessor &PP);

} // namespace cudatidy

#endif
