// GitLab's Code Quality report.
#include "report/Formats.h"
#include "report/Identity.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cudatidy {

static json::Object issue(StringRef Check, StringRef Level, StringRef Text,
                          StringRef Fingerprint, StringRef Path,
                          unsigned Line) {
  return json::Object{
      {"check_name", Check.str()},
      {"severity", Level},
      {"description", toUtf8(Text)},
      {"fingerprint", Fingerprint.str()},
      {"location",
       json::Object{{"path", toUtf8(Path)},
                    {"lines", json::Object{{"begin", std::max(Line, 1U)}}}}}};
}

void writeGitLab(const Report &R, raw_ostream &OS) {
  json::Array Issues;
  const std::vector<std::string> Prints = fingerprints(R.Findings, R.Root);
  for (const auto &[F, Fingerprint] : zip(R.Findings, Prints))
    Issues.push_back(issue(F.Check, levelOf(F, "critical", "major", "minor"),
                           textWithNotes(R, F), Fingerprint,
                           displayPath(R, F.Warning.Where.File),
                           F.Warning.Where.Line));
  for (const Failure &F : R.Failures) {
    const StringRef Path = displayPath(R, F.File);
    Issues.push_back(issue(FailureCheck, "blocker", F.Cause,
                           hashParts({Path, F.Cause}), Path, 1));
  }
  OS << formatv("{0:2}\n", json::Value(std::move(Issues)));
}

} // namespace cudatidy
