#include "compile/Dialect.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/STLExtras.h"

using namespace clang;

namespace cudatidy {
namespace {

constexpr const char *Blanks = " \t\r\n";

/// The length of a literal in an asm whose operands Clang is not shown.
constexpr size_t LongAssembly = 4096;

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

template <class Predicate>
bool hasMark(StringRef Source, StringRef Mark, const Predicate &Holds) {
  for (size_t At = Source.find(Mark); At != StringRef::npos;
       At = Source.find(Mark, At + 1))
    if (Holds(At))
      return true;
  return false;
}

/// Spares most headers the lexer.
bool mayNeedRespelling(StringRef Source) {
  const auto IsChevron = [&](size_t At) {
    return chevronLength(Source.substr(At), '<') != 0;
  };
  const auto IsInLine = [&](size_t At) {
    const StringRef Before = Source.take_front(At).rtrim(" \t");
    return !Before.ends_with("\n") || Before.rtrim().ends_with("\\");
  };
  const auto HasNoComma = [&](size_t At) {
    return Source.substr(At + 1).ltrim(Blanks).starts_with("\"");
  };
  const auto FollowsTemplate = [&](size_t At) {
    return Source.take_front(At).rtrim(Blanks).ends_with("template");
  };
  const auto IsLong = [&](size_t At) {
    return !Source.substr(At).take_front(LongAssembly).contains(':');
  };
  return hasMark(Source, "<", IsChevron) ||
         hasMark(Source, "~", FollowsTemplate) ||
         hasMark(Source, "#pragma", IsInLine) ||
         (Source.contains("asm") &&
          (hasMark(Source, ")", HasNoComma) || hasMark(Source, "asm", IsLong)));
}

class Respeller {
public:
  explicit Respeller(StringRef Source) : Source(Source), Result(Source) {}

  std::string run() {
    LangOptions Language;
    Language.CPlusPlus = Language.CPlusPlus11 = Language.CPlusPlus14 = true;
    Language.LineComment = Language.RawStringLiterals = true;
    Lexer Tokens(SourceLocation(), Language, Source.begin(), Source.begin(),
                 Source.end());
    Token Next;
    StringRef Previous;
    do {
      Tokens.LexFromRawLexer(Next);
      const size_t At = Tokens.getCurrentBufferOffset() - Next.getLength();
      const StringRef Text = Source.substr(At, Next.getLength());
      if (Next.isAtStartOfLine() || Next.is(tok::eof)) {
        wrapPragma();
        Line.clear();
      }
      if (Next.isNot(tok::eof))
        Line.push_back(Text);
      Depth += static_cast<int>(Text == "(") - static_cast<int>(Text == ")");
      if (Text == "~" && Previous == "template")
        Result.replace(Previous.data() - Source.data(), Previous.size(),
                       Previous.size(), ' ');
      if (Text == ";" && Depth == 0)
        State = Outside;
      else if (State == InLaunch)
        closeLaunch(At, Text.size());
      else if (State == InAsm && Text.size() > LongAssembly)
        hideOperands(At, Text.size());
      else if (State == InAsm)
        separateOperand(Previous, Text);
      else
        open(Previous, Text, At);
      Previous = Text;
    } while (Next.isNot(tok::eof));
    return std::move(Result);
  }

private:
  void closeUp(size_t At, size_t Length) {
    std::string Between = Source.substr(At, Length).str();
    llvm::erase(Between, Source[At]);
    Result.replace(At, Length, std::string(3, Source[At]) + Between);
  }

  void open(StringRef Previous, StringRef Text, size_t At) {
    Depth = 0;
    if (Text == "asm" || Text == "__asm__" || Text == "__asm")
      State = InAsm;
    // `operator<< <T>` names a specialization.
    const size_t Length = chevronLength(Source.substr(At), '<');
    if (Length != 0 && Previous != "operator") {
      closeUp(At, Length);
      State = InLaunch;
    }
  }

  /// The chevron may start inside a token, as in `n<T>> > >`.
  void closeLaunch(size_t Start, size_t Size) {
    if (Depth != 0 || Source[Start] != '>')
      return;
    for (size_t At = Start; At < Start + Size && State == InLaunch; ++At) {
      const size_t Length = chevronLength(Source.substr(At), '>');
      if (Length != 0 &&
          !Source.substr(At + Length).ltrim(Blanks).starts_with(">")) {
        closeUp(At, Length);
        State = Outside;
      }
    }
  }

  /// nvcc obeys `#define UNROLL #pragma unroll`, as it reads its preprocessor's
  /// output afresh. The prelude defines _Prag_, whose name has the right
  /// length.
  void wrapPragma() {
    if (Line.size() < 6 || Line[0] != "#" || Line[1] != "define" ||
        !Line[3].ends_with("#") || Line[4] != "pragma")
      return;
    const char *Start = Line[3].end() - 1;
    const size_t Length = Line.back().end() - Start;
    const StringRef Rest(Line[4].end(), Line.back().end() - Line[4].end());
    if (!isHorizontalWhitespace(Rest.front()) || Line[4].begin() != Start + 1)
      return;
    Result.replace(Start - Source.data(), Length,
                   ("_Prag_(" + Rest.drop_front() + ")").str());
  }

  /// Clang reads the whole literal again for each operand in it, which takes
  /// minutes on generated PTX. asmText() puts the signs back.
  void hideOperands(size_t At, size_t Size) {
    for (char &Each : llvm::MutableArrayRef(&Result[At], Size))
      if (Each == '%')
        Each = '`';
  }

  /// nvcc needs no comma in `"r"(a) "l"(b)`.
  void separateOperand(StringRef Previous, StringRef Text) {
    if (Text == ")" && Depth <= 0)
      State = Outside;
    const size_t Start = Text.data() - Source.data();
    // The parenthesis after it tells an operand from a piece of the template.
    if (Depth == 1 && Previous == ")" && Text.starts_with("\"") &&
        isHorizontalWhitespace(Source[Start - 1]) &&
        Source.substr(Start + Text.size()).ltrim(Blanks).starts_with("("))
      Result[Start - 1] = ',';
  }

  StringRef Source;
  std::string Result;
  /// The tokens of the current line so far.
  SmallVector<StringRef> Line;
  enum { Outside, InLaunch, InAsm } State = Outside;
  /// Of parentheses, since the launch or the asm began.
  int Depth = 0;
};

} // namespace

std::optional<std::string> withLineFeeds(StringRef Source) {
  std::optional<std::string> Result;
  hasMark(Source, "\r", [&](size_t At) {
    if (!Source.substr(At + 1).starts_with("\n"))
      (Result ? *Result : Result.emplace(Source))[At] = '\n';
    return false;
  });
  return Result;
}

std::optional<std::string> respell(StringRef Source) {
  std::optional<std::string> Lines = withLineFeeds(Source);
  const StringRef Text = Lines ? StringRef(*Lines) : Source;
  if (!mayNeedRespelling(Text))
    return Lines;
  std::string Result = Respeller(Text).run();
  if (Result == Source)
    return std::nullopt;
  return Result;
}

} // namespace cudatidy
