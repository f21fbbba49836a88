// Parses JSON from files that users can edit.
#ifndef CUDA_TIDY_SUPPORT_JSON_H
#define CUDA_TIDY_SUPPORT_JSON_H

#include "support/Errors.h"
#include "llvm/Support/JSON.h"

namespace cudatidy {

/// Calls Visit with the offset of each byte outside strings, and the number of
/// lists and objects that are open after it.
template <class Function>
void forEachJsonByte(llvm::StringRef Text, const Function &Visit) {
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    const char C = Text[I];
    if (C == '\\') {
      ++I;
    } else if (C == '"') {
      InString = !InString;
    } else if (!InString) {
      Depth += static_cast<int>(C == '[' || C == '{') -
               static_cast<int>(C == ']' || C == '}');
      Visit(I, Depth);
    }
  }
}

/// Like llvm::json::parse, which recurses without a limit, but with one.
inline llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef Text) {
  constexpr int MaxDepth = 100;
  bool IsTooDeep = false;
  forEachJsonByte(Text,
                  [&](size_t, int Depth) { IsTooDeep |= Depth > MaxDepth; });
  if (IsTooDeep)
    return failure("it is nested too deeply");
  return llvm::json::parse(Text);
}

} // namespace cudatidy

#endif
