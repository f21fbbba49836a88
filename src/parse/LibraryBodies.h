// Spares the parser the function bodies in system headers, which our checks
// never read. It keeps a dependency's device code, and those that can
// instantiate the project's templates.
#ifndef CUDA_TIDY_PARSE_LIBRARYBODIES_H
#define CUDA_TIDY_PARSE_LIBRARYBODIES_H

#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang

namespace cudatidy {

/// It needs FrontendOptions::SkipFunctionBodies, and has to come before the
/// consumers that read the AST.
std::unique_ptr<clang::ASTConsumer>
skipLibraryBodies(clang::CompilerInstance &Compiler);

} // namespace cudatidy

#endif
