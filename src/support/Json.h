// Parses JSON from files that users can edit.
#ifndef CUDA_TIDY_SUPPORT_JSON_H
#define CUDA_TIDY_SUPPORT_JSON_H

#include "support/Errors.h"
#include "llvm/Support/JSON.h"

namespace cudatidy {

/// Like llvm::json::parse, which recurses without a limit, but with one.
inline llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef Text) {
  constexpr int MaxDepth = 100;
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    const char C = Text[I];
    if (C == '\\')
      ++I;
    else if (C == '"')
      InString = !InString;
    else if (!InString && (C == ']' || C == '}'))
      --Depth;
    else if (!InString && (C == '[' || C == '{') && ++Depth > MaxDepth)
      return failure("it is nested too deeply");
  }
  return llvm::json::parse(Text);
}

} // namespace cudatidy

#endif
