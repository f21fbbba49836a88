#include "fixes/Lines.h"

#include "source/Text.h"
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
    Before = Before.drop_front(Before.rfind('\n') + 1);
    After = Buffer.drop_front(Offset).take_until(
        [](char C) { return C == '\n' || C == '\r'; });
    End = Buffer.detectEOL() == "\r\n" ? "\r\n" : "\n";
    HasEnd = After.end() != Buffer.end();
  }

  StringRef indent() const { return Before.take_while(llvm::isSpace); }
  bool isStart() const { return Before.trim().empty(); }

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

FixItHint insertBefore(SourceLocation Where, ArrayRef<std::string> Lines,
                       const ASTContext &Context) {
  const Line At(Where, Context);
  std::string Text;
  for (const StringRef New : Lines) {
    const bool IsDirective = New.starts_with("#");
    if (At.isStart())
      Text += ((IsDirective ? "" : At.indent()) + New + At.End).str();
    else
      Text += IsDirective ? (At.End + New + At.End + At.indent()).str()
                          : (New + " ").str();
  }
  return FixItHint::CreateInsertion(
      At.isStart() ? moved(Where, At.Before.size(), -1) : Where, Text);
}

FixItHint insertAfter(SourceLocation First, SourceLocation Last, StringRef Text,
                      const ASTContext &Context) {
  const SourceLocation End = afterToken(Last, Context);
  const Line At(End, Context);
  const StringRef Rest = At.After.trim();
  if (!Rest.empty() && (!Rest.starts_with("//") || Rest.ends_with("\\")))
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

SourceLocation semicolonAfter(const Expr &E, const ASTContext &Context) {
  if (!isWritten(E.getSourceRange()))
    return {};
  const std::optional<Token> Next = Lexer::findNextToken(
      E.getEndLoc(), Context.getSourceManager(), Context.getLangOpts());
  return Next && Next->is(tok::semi) ? Next->getLocation() : SourceLocation();
}

} // namespace cudatidy
