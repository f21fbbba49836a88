// Declares the Clang classes that our headers name, so that they need not
// include Clang's.
#ifndef CUDA_TIDY_CUDA_CLANG_H
#define CUDA_TIDY_CUDA_CLANG_H

#include "clang/AST/ASTFwd.h"
#include "clang/Basic/LLVM.h"

namespace clang {
class ASTContext;
class DeclContext;
class FixItHint;
class ParentMap;
class Preprocessor;
class QualType;
class SourceLocation;
class SourceManager;
class TemplateArgument;
} // namespace clang

namespace cudatidy {
using namespace clang; // NOLINT(google-build-using-namespace)
} // namespace cudatidy

#endif
