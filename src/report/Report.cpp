#include "report/Formats.h"
#include "report/Identity.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudatidy {

void writeReport(const Report &R, OutputFormat Format, raw_ostream &OS) {
  switch (Format) {
  case OutputFormat::Text:
    return writeText(R, OS);
  case OutputFormat::Line:
    return writeLines(R, OS);
  case OutputFormat::Html:
    return writeHtml(R, OS);
  case OutputFormat::Json:
    return writeJson(R, OS);
  case OutputFormat::Sarif:
    return writeSarif(R, OS);
  case OutputFormat::GitHub:
    return writeGitHub(R, OS);
  case OutputFormat::GitLab:
    return writeGitLab(R, OS);
  }
}

std::string findReportRoot(StringRef Folder) {
  SmallString<256> Real;
  if (sys::fs::real_path(Folder, Real))
    Real = Folder;
  for (StringRef Top = Real; !Top.empty(); Top = sys::path::parent_path(Top))
    if (sys::fs::exists(Top + "/.git"))
      return Top.str();
  return Real.str().str();
}

StringRef displayPath(const Report &R, StringRef File) {
  StringRef Rest = File;
  if (!R.Root.empty() && Rest.consume_front(StringRef(R.Root).rtrim('/')) &&
      Rest.consume_front("/"))
    return Rest;
  return File;
}

std::string describe(const Gap &Left) {
  return (Left.Function.empty() ? "the file" : "'" + Left.Function + "'") +
         " was analysed only in part: " + Left.Reason;
}

StringRef severityName(Severity Level) {
  return Level == Severity::Error ? "error" : "warning";
}

FindingClass classOf(const Finding &F) {
  SmallVector<StringRef> Texts = {F.Warning.Text};
  for (const Message &Note : F.Notes)
    Texts.push_back(Note.Text);
  return F.Check == ParseErrorCheck ? FindingClass::Fault
                                    : classOf(F.Check, Texts);
}

StringRef levelOf(const Finding &F, StringRef Fault, StringRef Hazard,
                  StringRef Advice) {
  const FindingClass Class =
      F.Level == Severity::Error ? FindingClass::Fault : classOf(F);
  return Class == FindingClass::Fault    ? Fault
         : Class == FindingClass::Hazard ? Hazard
                                         : Advice;
}

std::string textWithNotes(const Report &R, const Finding &F) {
  std::string Text = F.Warning.Text;
  for (const Message &Note : F.Notes) {
    Text += '\n';
    if (!Note.Where.File.empty())
      Text += displayPath(R, Note.Where.File).str() + ":" +
              std::to_string(Note.Where.Line) + ": ";
    Text += "note: " + Note.Text;
  }
  return toUtf8(Text);
}

} // namespace cudatidy
