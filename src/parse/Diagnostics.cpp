#include "parse/Diagnostics.h"
#include "clang-tidy/ClangTidyDiagnosticConsumer.h"
#include "compile/Files.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"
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

/// Whether a note shows the other declaration of a name in a system header.
static bool namesRivalInSystemHeader(const Diagnostic &Note) {
  return llvm::is_contained<unsigned>({diag::note_previous_definition,
                                       diag::note_previous_declaration,
                                       diag::note_ambiguous_candidate,
                                       diag::note_template_prev_declaration,
                                       diag::note_using_decl_target},
                                      Note.getID()) &&
         Note.hasSourceManager() &&
         Note.getSourceManager().isInSystemHeader(Note.getLocation());
}

void ParseErrors::HandleDiagnostic(DiagnosticsEngine::Level Level,
                                   const Diagnostic &Info) {
  constexpr size_t MaxErrors = 5;
  constexpr size_t MaxNotes = 8;
  const bool IsNote = Level == DiagnosticsEngine::Note;
  if (!IsNote) {
    InError = Level >= DiagnosticsEngine::Error;
    IsShown = Shown.size() < MaxErrors && !HasMissingHeader;
  }
  if (!InError)
    return;
  DiagnosticConsumer::HandleDiagnostic(Level, Info);
  const Place Where =
      Info.hasSourceManager()
          ? Converter.placeOf(Info.getLocation(), Info.getSourceManager())
          : Place();
  SmallString<128> Text;
  Info.FormatDiagnostic(Text);
  if (!IsNote) {
    Places.push_back({Where});
    Texts.emplace_back(Text);
    if (std::optional<Repair> Needed = repairFor(Info))
      Repairs.push_back(std::move(*Needed));
  } else if (Text.starts_with("in instantiation of")) {
    Places.back().push_back(Where);
  } else if (Places.size() == 1 && namesRivalInSystemHeader(Info)) {
    MayBeForNvrtc = true;
    Cure = "; for an NVRTC source, add --extra-arg=-D__CUDACC_RTC__";
  }
  if (!IsShown)
    return;
  Message Said{Converter.locate(Where), std::string(Text), {}, {}};
  if (!IsNote)
    Shown.push_back(
        {ParseErrorCheck, Severity::Error, std::move(Said), {}, ""});
  else if (Shown.back().Notes.size() < MaxNotes)
    Shown.back().Notes.push_back(std::move(Said));
  if (Info.getID() == diag::err_pp_file_not_found) {
    HasMissingHeader = true;
    BeginsWithMissingHeader = Shown.size() == 1;
    if (BeginsWithMissingHeader)
      Cure = "; install or generate it, or name its folder with "
             "--extra-arg=-IFOLDER";
  }
}

void ParseErrors::report(Result &Made) {
  if (Shown.empty())
    return;
  Made.ParseError = Shown.front().Warning.Text + Cure;
  Made.Repairs = Repairs;
  Made.MayBeForNvrtc = MayBeForNvrtc;
  Made.LacksHeader = BeginsWithMissingHeader;
  llvm::append_range(Made.Findings, Shown);
}

} // namespace cudatidy
