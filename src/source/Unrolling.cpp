#include "source/Unrolling.h"

#include "source/Walk.h"
#include "clang/AST/Attr.h"
#include "clang/AST/Stmt.h"

namespace cudatidy {

std::vector<Pragma> pragmasIn(ArrayRef<RawToken> Tokens) {
  std::vector<Pragma> Result;
  const auto IsPragma = [&](size_t I) {
    return I + 1 < Tokens.size() && Tokens[I].Kind == tok::hash &&
           Tokens[I].StartsLine && Tokens[I + 1].Text == "pragma";
  };
  const auto NextLine = [&](size_t I) {
    do
      ++I;
    while (I < Tokens.size() && !Tokens[I].StartsLine);
    return I;
  };
  int Depth = 0;
  for (size_t I = 0; I < Tokens.size(); ++I) {
    if (beginsConditional(Tokens, I))
      Depth += Tokens[I + 1].Text.starts_with("if") -
               (Tokens[I + 1].Text == "endif");
    if (!IsPragma(I))
      continue;
    size_t After = NextLine(I);
    const ArrayRef<RawToken> Line = Tokens.slice(I, After - I);
    while (IsPragma(After))
      After = NextLine(After);
    Result.push_back(
        {Line, After < Tokens.size() ? &Tokens[After] : nullptr, Depth != 0});
  }
  return Result;
}

llvm::DenseMap<const Stmt *, const Attr *>
hintedLoops(const FunctionDecl &Function) {
  llvm::DenseMap<const Stmt *, const Attr *> Result;
  forEach<AttributedStmt>(Function.getBody(), [&](const AttributedStmt &S) {
    for (const Attr *Hint : S.getAttrs())
      if (isa<LoopHintAttr>(Hint))
        Result[S.getSubStmt()] = Hint;
  });
  return Result;
}

} // namespace cudatidy
