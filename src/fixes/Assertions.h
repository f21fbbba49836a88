// Edits that make a program check a condition.
#ifndef CUDA_TIDY_FIXES_ASSERTIONS_H
#define CUDA_TIDY_FIXES_ASSERTIONS_H

#include "fixes/Lines.h"

namespace clang {
class Preprocessor;
} // namespace clang

namespace cudatidy {

/// Includes a header, such as `<cassert>`, at the top of the file with a place.
FixItHint insertInclude(StringRef Header, SourceLocation Where,
                        const ASTContext &Context);

/// Puts `assert(Condition);` before a statement of a block, and includes its
/// header if need be.
Fix insertAssertion(const Stmt &Before, const FunctionDecl &In,
                    StringRef Condition, Preprocessor &PP);

/// The same with the macro that the host code around checks its arguments with,
/// such as TORCH_CHECK, if there is one.
Fix insertCheck(const Stmt &Before, const FunctionDecl &In, StringRef Condition,
                Preprocessor &PP);

} // namespace cudatidy

#endif
