#include "source/ArchTests.h"

#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"

namespace cudatidy {

/// Empty unless the tokens after a `#` test the architecture.
static std::optional<ArchTest> testIn(ArrayRef<RawToken> Line) {
  std::string Text;
  for (const RawToken &Each : Line)
    if (Each.Kind != tok::l_paren && Each.Kind != tok::r_paren)
      Text += Each.Text;
  const StringRef Plain = Text;
  if (!Plain.contains("__CUDA_ARCH__") ||
      Plain.contains("!defined__CUDA_ARCH__||") ||
      Plain.contains("||!defined__CUDA_ARCH__"))
    return std::nullopt;
  return ArchTest{Line.front().Where,
                  Plain.find_first_of("<>=") != StringRef::npos};
}

std::vector<ArchTest> archTestsIn(FileID File, const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  std::vector<ArchTest> Found;
  if (!Sources.getBufferData(File).contains("__CUDA_ARCH__"))
    return Found;
  const std::vector<RawToken> Tokens = rawTokens(
      {Sources.getLocForStartOfFile(File), Sources.getLocForEndOfFile(File)},
      Context);
  SmallVector<std::optional<ArchTest>> Open;
  bool HasCall = false;
  for (ArrayRef<RawToken> Rest = Tokens; !Rest.empty();) {
    const RawToken First = Rest.front();
    Rest = Rest.drop_front();
    HasCall |= First.Kind == tok::l_paren;
    if (First.Kind == tok::semi && !std::exchange(HasCall, false) &&
        !Open.empty() && Open.back())
      Open.back()->HasData = true;
    if (First.Kind != tok::hash || !First.StartsLine)
      continue;
    const ArrayRef<RawToken> Line =
        Rest.take_until([](const RawToken &Each) { return Each.StartsLine; });
    Rest = Rest.drop_front(Line.size());
    HasCall = false;
    const StringRef Word = Line.empty() ? "" : Line.front().Text;
    if (Word.starts_with("if")) {
      Open.push_back(testIn(Line));
    } else if (Word.starts_with("el") && !Open.empty()) {
      if (Open.back())
        Open.back()->HasElse = true;
      else
        Open.back() = testIn(Line);
    } else if (Word == "endif" && !Open.empty()) {
      if (std::optional<ArchTest> Done = Open.pop_back_val()) {
        Done->Range.setEnd(First.Where);
        Found.push_back(*Done);
      }
    }
  }
  return Found;
}

} // namespace cudatidy
