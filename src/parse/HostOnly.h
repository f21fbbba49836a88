// Finds out whether the host's pass over a file is worth making.
#ifndef CUDA_TIDY_PARSE_HOSTONLY_H
#define CUDA_TIDY_PARSE_HOSTONLY_H

#include "parse/Diagnostics.h"
#include "source/Index.h"

namespace cudatidy {

/// Whether a device pass has dropped a launch, or a call that may lead to the
/// runtime, under a test of __CUDA_ARCH__ or of a macro that depends on it.
bool dropsHostWork(ArrayRef<ProjectFile> Files, Index &Functions,
                   Preprocessor &PP, ASTContext &AST,
                   DiagnosticConverter &Converter);

} // namespace cudatidy

#endif
