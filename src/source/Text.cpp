#include "source/Text.h"

#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

namespace cudatidy {

std::vector<RawToken> rawTokens(SourceRange Range, const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  std::vector<RawToken> Result;
  if (Range.isInvalid())
    return Result;
  const CharSourceRange Written = Sources.getExpansionRange(Range);
  const auto [File, Begin] = Sources.getDecomposedLoc(Written.getBegin());
  const auto [LastFile, End] = Sources.getDecomposedLoc(Written.getEnd());
  const StringRef Buffer = Sources.getBufferData(File);
  if (File != LastFile || Begin > Buffer.size())
    return Result;
  Lexer Raw(Sources.getLocForStartOfFile(File), Context.getLangOpts(),
            Buffer.begin(), Buffer.begin() + Begin, Buffer.end());
  for (Token Next; Raw.LexFromRawLexer(Next), Next.isNot(tok::eof);) {
    const unsigned Offset = Sources.getFileOffset(Next.getLocation());
    if (Offset > End)
      break;
    Result.push_back({Next.getKind(), Buffer.substr(Offset, Next.getLength()),
                      Next.getLocation(), Next.isAtStartOfLine()});
  }
  return Result;
}

std::vector<RawToken> rawTokens(StringRef Text) {
  LangOptions Language;
  Language.CPlusPlus = Language.CPlusPlus11 = Language.CPlusPlus14 = true;
  Language.LineComment = Language.RawStringLiterals = Language.CUDA = true;
  Lexer Raw(SourceLocation(), Language, Text.begin(), Text.begin(), Text.end());
  std::vector<RawToken> Result;
  for (Token Next; Raw.LexFromRawLexer(Next), Next.isNot(tok::eof);)
    Result.push_back(
        {Next.getKind(),
         {Raw.getBufferLocation() - Next.getLength(), Next.getLength()},
         {},
         Next.isAtStartOfLine()});
  return Result;
}

std::optional<size_t> directiveAround(ArrayRef<RawToken> Tokens, size_t Index) {
  while (Index > 0 && !Tokens[Index].StartsLine)
    --Index;
  if (Tokens[Index].Kind != tok::hash)
    return std::nullopt;
  return Index;
}

bool isMemberName(ArrayRef<RawToken> Tokens, size_t Index) {
  return Index > 0 &&
         llvm::is_contained({tok::period, tok::arrow, tok::coloncolon},
                            Tokens[Index - 1].Kind);
}

bool beginsConditional(ArrayRef<RawToken> Tokens, size_t Index) {
  if (Tokens[Index].Kind != tok::hash || !Tokens[Index].StartsLine ||
      Index + 1 == Tokens.size())
    return false;
  const StringRef Directive = Tokens[Index + 1].Text;
  return Directive.starts_with("if") || Directive.starts_with("el") ||
         Directive == "endif";
}

bool hasConditionals(SourceRange Range, const ASTContext &Context) {
  const std::vector<RawToken> Tokens = rawTokens(Range, Context);
  for (size_t I = 0; I < Tokens.size(); ++I)
    if (beginsConditional(Tokens, I))
      return true;
  return false;
}

StringRef textOf(SourceRange Range, const ASTContext &Context) {
  return Lexer::getSourceText(CharSourceRange::getTokenRange(Range),
                              Context.getSourceManager(),
                              Context.getLangOpts());
}

SourceLocation afterToken(SourceLocation Where, const ASTContext &Context) {
  return Lexer::getLocForEndOfToken(Where, 0, Context.getSourceManager(),
                                    Context.getLangOpts());
}

} // namespace cudatidy
