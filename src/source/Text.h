// The source as it is written, with the code that the preprocessor drops.
#ifndef CUDA_TIDY_SOURCE_TEXT_H
#define CUDA_TIDY_SOURCE_TEXT_H

#include "cuda/Clang.h"
#include "clang/Basic/SourceLocation.h"
#include "clang/Basic/TokenKinds.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <vector>

namespace cudatidy {

struct RawToken {
  tok::TokenKind Kind;
  StringRef Text;
  SourceLocation Where;
  bool StartsLine;
};

/// The tokens of a range, without comments; keywords are raw identifiers. Empty
/// unless the range is written in one file.
std::vector<RawToken> rawTokens(SourceRange Range, const ASTContext &Context);

/// The same for text that is followed by a zero byte. They have no locations.
std::vector<RawToken> rawTokens(StringRef Text);

/// The index of the `#` that starts the line of the token at an index, if any.
std::optional<size_t> directiveAround(ArrayRef<RawToken> Tokens, size_t Index);

/// Whether the token at an index follows `.`, `->` or `::`.
bool isMemberName(ArrayRef<RawToken> Tokens, size_t Index);

/// Whether the token at an index begins an #if, #else, #endif or their kin.
bool beginsConditional(ArrayRef<RawToken> Tokens, size_t Index);

/// Whether the preprocessor may choose between versions of a range.
bool hasConditionals(SourceRange Range, const ASTContext &Context);

/// The text of a token range; empty if it is not written in one piece.
StringRef textOf(SourceRange Range, const ASTContext &Context);

/// The location just after the token at Where.
SourceLocation afterToken(SourceLocation Where, const ASTContext &Context);

} // namespace cudatidy

#endif
