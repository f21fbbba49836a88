// Workflow commands, which GitHub Actions shows as annotations.
#include "report/Formats.h"
#include "report/Identity.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace cudatidy {

/// The runner decodes different characters in a message and in a property.
static constexpr StringRef MessageSpecials = "%\r\n";
static constexpr StringRef PropertySpecials = "%\r\n:,";

static std::string escape(StringRef Text, StringRef Specials) {
  std::string Result;
  for (const char C : toUtf8(Text)) {
    const StringRef Byte(&C, 1);
    if (Specials.contains(C))
      Result += "%" + toHex(Byte);
    else // The runner has no code for the other control characters.
      Result += isASCII(C) && C != '\t' ? printable(Byte) : Byte.str();
  }
  return Result;
}

static void annotate(const Report &R, StringRef Level, const Location &Where,
                     StringRef Title, StringRef Text, raw_ostream &OS) {
  OS << "::" << Level << ' ';
  if (!Where.File.empty())
    OS << "file=" << escape(displayPath(R, Where.File), PropertySpecials)
       << ',';
  if (Where.Line)
    OS << "line=" << Where.Line << ",col=" << Where.Column << ',';
  OS << "title=" << escape(Title, PropertySpecials)
     << "::" << escape(Text, MessageSpecials) << '\n';
}

void writeGitHub(const Report &R, raw_ostream &OS) {
  // First, as GitHub shows only so many annotations of a step.
  for (const Failure &F : R.Failures) {
    Location Where;
    Where.File = F.File;
    annotate(R, "error", Where, FailureCheck, F.Cause, OS);
  }
  for (const Finding &F : R.Findings)
    annotate(R, levelOf(F, "error", "warning", "notice"), F.Warning.Where,
             F.Check, textWithNotes(R, F), OS);
}

} // namespace cudatidy
