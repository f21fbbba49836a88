#include "fixes/Lines.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

namespace cudatidy {

namespace {
/// The line around a location.
struct Line {
  Line(SourceLocation Where, const ASTContext &Context) {
    const SourceManager &Sources = Context.getSourceManager();
    const auto [File, Offset] = Sources.getDecomposedLoc(Where);
    const StringRef Buffer = Sources.getBufferData(File);
    Before = Buffer.take_front(Offset);
    Above = Before.take_front(Before.rfind('\n') + 1);
    Before = Before.drop_front(Above.size());
    Above = Above.drop_front(Above.rfind('\n', Above.size() - 1) + 1);
    After = Buffer.drop_front(Offset).take_until(
        [](char C) { return C == '\n' || C == '\r'; });
    End = Buffer.detectEOL() == "\r\n" ? "\r\n" : "\n";
    HasEnd = After.end() != Buffer.end();
  }

  StringRef indent() const { return Before.take_while(llvm::isSpace); }
  bool isStart() const { return Before.trim().empty(); }

  /// The previous line, with its end.
  StringRef Above;
  StringRef Before, After, End;
  bool HasEnd;
};
} // namespace

static SourceLocation moved(SourceLocation Where, size_t By,
                            int Direction = 1) {
  return Where.getLocWithOffset(Direction * static_cast<int>(By));
}

bool isWritten(SourceRange Range) {
  return Range.isValid() && Range.getBegin().isFileID() &&
         Range.getEnd().isFileID();
}

static bool silencesNextLine(StringRef Text) {
  return Text.contains("NOLINTNEXTLINE");
}

/// Directives have an indentation of their own, so this looks past them.
static StringRef indentOfCode(SourceLocation Where, const ASTContext &Context) {
  const Line At(Where, Context);
  StringRef Rest =
      Context.getSourceManager().getCharacterData(Where) - At.Before.size();
  while (Rest.ltrim(" \t").starts_with("#"))
    Rest = Rest.split('\n').second;
  return Rest.take_front(Rest.find_first_not_of(" \t"));
}

FixItHint insertBefore(SourceLocation Where, ArrayRef<std::string> Lines,
                       const ASTContext &Context) {
  const Line At(Where, Context);
  const StringRef Comment = At.Above.trim();
  const bool IsSilenced = silencesNextLine(Comment);
  const bool TakesLines =
      At.isStart() &&
      (!IsSilenced || Comment.starts_with("//") ||
       (Comment.starts_with("/*") && Comment.find("*/") + 2 == Comment.size()));
  const StringRef Indent = indentOfCode(Where, Context);
  std::string Text;
  for (const StringRef New : Lines) {
    const bool IsDirective = New.starts_with("#");
    if (TakesLines)
      Text += ((IsDirective ? "" : Indent) + New + At.End).str();
    else
      Text += IsDirective ? (At.End + New + At.End + At.indent()).str()
                          : (New + " ").str();
  }
  const size_t Back = At.Before.size() + (IsSilenced ? At.Above.size() : 0);
  return FixItHint::CreateInsertion(TakesLines ? moved(Where, Back, -1) : Where,
                                    Text);
}

FixItHint insertAfter(SourceLocation First, SourceLocation Last, StringRef Text,
                      const ASTContext &Context) {
  const SourceLocation End = afterToken(Last, Context);
  const Line At(End, Context);
  const StringRef Rest = At.After.trim();
  if (!Rest.empty() && (!Rest.starts_with("//") || Rest.ends_with("\\") ||
                        silencesNextLine(Rest)))
    return FixItHint::CreateInsertion(End, (" " + Text).str());
  return FixItHint::CreateInsertion(
      moved(End, At.After.size()),
      (At.End + Line(First, Context).indent() + Text).str());
}

FixItHint removeTokens(SourceRange Range, const ASTContext &Context) {
  SourceLocation Begin = Range.getBegin(),
                 End = afterToken(Range.getEnd(), Context);
  const Line First(Begin, Context), Last(End, Context);
  End = moved(End, Last.After.size() - Last.After.ltrim().size());
  if (First.isStart() && Last.After.trim().empty() && Last.HasEnd) {
    Begin = moved(Begin, First.Before.size(), -1);
    // Clang extends a removal over a blank that follows it, which would be the
    // next line's. So the line goes with the end of the one before it.
    if (Context.getSourceManager().getFileOffset(Begin) < 2)
      End = moved(End, *Last.After.end() == '\r' ? 2 : 1);
    else
      Begin = moved(Begin, First.Before.begin()[-2] == '\r' ? 2 : 1, -1);
  }
  return FixItHint::CreateRemoval(CharSourceRange::getCharRange(Begin, End));
}

SourceLocation statementStart(const Stmt &S, const ASTContext &Context) {
  const SourceLocation Begin = S.getBeginLoc();
  if (Begin.isInvalid() || Begin.isMacroID())
    return {};
  const Line At(Begin, Context);
  return At.Before.ltrim().starts_with("#")
             ? moved(Begin, At.Before.ltrim().size(), -1)
             : Begin;
}

SourceLocation placeBefore(const Stmt &S, ArrayRef<RawToken> Tokens,
                           const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  SourceLocation Place = statementStart(S, Context);
  // A statement may begin with a macro, but not in the middle of one.
  if (S.getBeginLoc().isMacroID() &&
      !Lexer::isAtStartOfMacroExpansion(S.getBeginLoc(), Sources,
                                        Context.getLangOpts(), &Place))
    return {};
  size_t At = llvm::partition_point(
                  Tokens, [&](const RawToken &T) { return T.Where < Place; }) -
              Tokens.begin();
  // A loop begins at its pragma, but only in the builds that compile that.
  while (At < Tokens.size() && directiveAround(Tokens, At))
    ++At;
  if (Place.isInvalid() || At == Tokens.size())
    return {};
  Place = Tokens[At].Where;
  // The directives above S, back to the previous token of code.
  bool HasPragma = false;
  for (int Depth = 0; At > 0;) {
    const std::optional<size_t> Hash = directiveAround(Tokens, At - 1);
    if (!Hash)
      break;
    At = *Hash;
    const StringRef Word = Tokens[At + 1].Text;
    HasPragma |= Word == "pragma";
    Depth += (Word == "endif") - Word.starts_with("if");
    // Before the #if or #else that S is under, the place is in other builds.
    if (Depth < 0 || (Depth == 0 && Word.starts_with("el")))
      Depth = INT32_MIN / 2;
    if (Depth == 0 && std::exchange(HasPragma, false))
      Place = Tokens[At].Where;
  }
  // Any other token is a macro, which stands for a pragma in some build.
  return !HasPragma && At > 0 &&
                 llvm::is_contained(
                     {tok::semi, tok::l_brace, tok::r_brace, tok::colon},
                     Tokens[At - 1].Kind)
             ? Place
             : SourceLocation();
}

SourceLocation semicolonAfter(const Expr &E, const ASTContext &Context) {
  if (!isWritten(E.getSourceRange()))
    return {};
  const std::optional<Token> Next = Lexer::findNextToken(
      E.getEndLoc(), Context.getSourceManager(), Context.getLangOpts());
  return Next && Next->is(tok::semi) ? Next->getLocation() : SourceLocation();
}

} // namespace cudatidy
