#include "parse/Diagnostics.h"
#include "clang-tidy/ClangTidyDiagnosticConsumer.h"
#include "compile/Files.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace cudatidy {

const std::string &DiagnosticConverter::pathOf(StringRef Name) {
  const auto [It, IsNew] = Paths.try_emplace(Name);
  if (IsNew && !Name.empty())
    It->second = realPath(Name);
  return It->second;
}

Place DiagnosticConverter::placeOf(SourceLocation Where,
                                   const SourceManager &Sources) {
  if (Where.isInvalid())
    return {};
  Where = Sources.getFileLoc(Where);
  return {pathOf(Sources.getFilename(Where)), Sources.getFileOffset(Where)};
}

Location DiagnosticConverter::locate(Place Where) {
  if (Where.File.empty())
    return {};
  // Clang's own copy may be one that the dialect rewrote.
  const auto [It, IsNew] = Texts.try_emplace(Where.File);
  auto &[Text, Starts] = It->second;
  if (IsNew) {
    Text = llvm::expectedToOptional(readBytes(Where.File)).value_or("");
    Starts.push_back(0);
    for (size_t I = 0; I < Text.size(); ++I)
      if (Text[I] == '\n' || (Text[I] == '\r' && Text[I + 1] != '\n'))
        Starts.push_back(I + 1);
  }
  const auto Line = static_cast<unsigned>(
      llvm::upper_bound(Starts, Where.Offset) - Starts.begin());
  size_t Start = Starts[Line - 1];
  if (Start == 0 && Where.Offset >= 3 &&
      StringRef(Text).starts_with("\xEF\xBB\xBF"))
    Start = 3;
  const StringRef Rest = StringRef(Text).substr(Start);
  return {Where.File.str(), Where.Offset, Line,
          static_cast<unsigned>(Where.Offset - Start + 1),
          Rest.take_front(Rest.find_first_of("\r\n")).str()};
}

Message DiagnosticConverter::convert(const tooling::DiagnosticMessage &From) {
  Message To{locate({pathOf(From.FilePath), From.FileOffset}),
             From.Message,
             {},
             {},
             {}};
  for (const tooling::FileByteRange &Range : From.Ranges)
    if (pathOf(Range.FilePath) == To.Where.File)
      To.Ranges.push_back({Range.FileOffset, Range.Length});
  for (const auto &[File, Replacements] : From.Fix)
    for (const tooling::Replacement &Each : Replacements)
      To.Fix.push_back({pathOf(File), Each.getOffset(), Each.getLength(),
                        Each.getReplacementText().str()});
  llvm::sort(To.Fix);
  return To;
}

Finding DiagnosticConverter::convert(const tidy::ClangTidyError &Error) {
  Finding Made;
  Made.Check = Error.DiagnosticName;
  if (Error.IsWarningAsError || Error.DiagLevel == tooling::Diagnostic::Error)
    Made.Level = Severity::Error;
  Made.Warning = convert(Error.Message);
  for (const tooling::DiagnosticMessage &Note : Error.Notes)
    Made.Notes.push_back(convert(Note));
  return Made;
}

} // namespace cudatidy
