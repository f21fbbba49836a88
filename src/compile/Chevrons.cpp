#include "compile/Dialect.h"
#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/STLExtras.h"

using namespace clang;

namespace cudatidy {
namespace {

constexpr const char *Blanks = " \t\r\n";

/// The length of three Marks with only blanks between them at the start of
/// Text, or zero.
size_t chevronLength(StringRef Text, char Mark) {
  StringRef Rest = Text;
  for (int I = 0; I < 3; ++I) {
    if (I != 0)
      Rest = Rest.ltrim(Blanks);
    if (Rest.empty() || Rest.front() != Mark)
      return 0;
    Rest = Rest.drop_front();
  }
  return Text.size() - Rest.size();
}

bool hasOpeningChevron(StringRef Source) {
  for (size_t At = Source.find('<'); At != StringRef::npos;
       At = Source.find('<', At + 1))
    if (chevronLength(Source.substr(At), '<') != 0)
      return true;
  return false;
}

} // namespace

std::optional<std::string> joinChevrons(StringRef Source) {
  if (!hasOpeningChevron(Source))
    return std::nullopt;
  LangOptions Language;
  Language.CPlusPlus = Language.CPlusPlus11 = Language.CPlusPlus14 = true;
  Language.LineComment = Language.RawStringLiterals = true;
  Lexer Tokens(SourceLocation(), Language, Source.begin(), Source.begin(),
               Source.end());
  std::string Result = Source.str();
  const auto CloseUp = [&](size_t At, size_t Length) {
    std::string Between = Source.substr(At, Length).str();
    llvm::erase(Between, Source[At]);
    Result.replace(At, Length, std::string(3, Source[At]) + Between);
  };
  bool InLaunch = false;
  bool AfterOperator = false;
  int Depth = 0;
  Token Next;
  do {
    Tokens.LexFromRawLexer(Next);
    const size_t At = Tokens.getCurrentBufferOffset() - Next.getLength();
    const StringRef Rest = Source.substr(At);
    if (!InLaunch) {
      // `operator<< <T>` names a specialization.
      if (const size_t Length = AfterOperator ? 0 : chevronLength(Rest, '<')) {
        CloseUp(At, Length);
        InLaunch = true;
        Depth = 0;
      }
    } else if (Next.isOneOf(tok::l_paren, tok::r_paren)) {
      Depth += Next.is(tok::l_paren) ? 1 : -1;
    } else if (Depth == 0 && Next.is(tok::semi)) {
      InLaunch = false;
    } else if (const size_t Length = chevronLength(Rest, '>');
               Length != 0 && Depth == 0 &&
               !Rest.substr(Length).ltrim(Blanks).starts_with(">")) {
      CloseUp(At, Length);
      InLaunch = false;
    }
    AfterOperator =
        Next.is(tok::raw_identifier) && Next.getRawIdentifier() == "operator";
  } while (Next.isNot(tok::eof));
  if (Result == Source)
    return std::nullopt;
  return Result;
}

} // namespace cudatidy
