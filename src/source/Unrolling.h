// The requests to unroll in the source, whether Clang understood them or not.
#ifndef CUDA_TIDY_SOURCE_UNROLLING_H
#define CUDA_TIDY_SOURCE_UNROLLING_H

#include "source/Text.h"
#include "llvm/ADT/DenseSet.h"

namespace cudatidy {

/// A #pragma line.
struct Pragma {
  /// From the # on.
  ArrayRef<RawToken> Tokens;
  /// The token after the line, other pragmas aside; null at the end.
  const RawToken *Next;
  /// Whether it is under an #if that began among the scanned tokens.
  bool IsConditional;

  /// The Nth token after "pragma"; empty past the end.
  StringRef word(size_t N) const {
    return N + 2 < Tokens.size() ? Tokens[N + 2].Text : "";
  }
  SourceRange range() const {
    return {Tokens.front().Where, Tokens.back().Where};
  }
};

std::vector<Pragma> pragmasIn(ArrayRef<RawToken> Tokens);

/// The loops in a function that have a hint, each with its attribute.
llvm::DenseMap<const Stmt *, const Attr *>
hintedLoops(const FunctionDecl &Function);

} // namespace cudatidy

#endif
