// Edits that add and remove statements and lines, in the file's own layout.
#ifndef CUDA_TIDY_FIXES_LINES_H
#define CUDA_TIDY_FIXES_LINES_H

#include "source/Text.h"
#include "clang/Basic/Diagnostic.h"

#include <vector>

namespace cudatidy {

/// The edits of one fix. Empty means that there is no fix.
using Fix = std::vector<FixItHint>;

/// Whether the range is written out in a file, not made by a macro.
bool isWritten(SourceRange Range);

/// Puts statements or a directive before the token at Where, each on a line of
/// its own if that token starts one. A NOLINTNEXTLINE stays with its line.
FixItHint insertBefore(SourceLocation Where, ArrayRef<std::string> Lines,
                       const ASTContext &Context);

/// Puts a statement on a new line after the statement from First to Last, or
/// right after it if other code follows there.
FixItHint insertAfter(SourceLocation First, SourceLocation Last, StringRef Text,
                      const ASTContext &Context);

/// Removes tokens with the blanks after them, and their line if it is then
/// empty.
FixItHint removeTokens(SourceRange Range, const ASTContext &Context);

/// The start of a statement, or of the pragmas that belong to it.
SourceLocation statementStart(const Stmt &S, const ASTContext &Context);

/// Where a new statement can go so that it comes right before S, and before the
/// pragmas that S has in any build. Invalid if there is no such place. Tokens
/// are those of a function around S.
SourceLocation placeBefore(const Stmt &S, ArrayRef<RawToken> Tokens,
                           const ASTContext &Context);

/// The semicolon that ends an expression statement; invalid if there is none.
SourceLocation semicolonAfter(const Expr &E, const ASTContext &Context);

} // namespace cudatidy

#endif
