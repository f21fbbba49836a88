// SARIF 2.1.0, with the properties that GitHub code scanning requires.
#include "Checks.h"
#include "compile/Files.h"
#include "report/CheckDocs.h"
#include "report/Formats.h"
#include "report/Identity.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include <map>

using namespace llvm;
using json::Array;
using json::Object;

namespace cudatidy {

static constexpr const char *RootId = "%SRCROOT%";

static Object text(StringRef Text) { return Object{{"text", toUtf8(Text)}}; }

/// In a message, `{0}` is a placeholder and `[a](1)` a link.
static std::string literal(StringRef Text) {
  std::string Escaped;
  for (const char C : toUtf8(Text)) {
    if (C == '{' || C == '}')
      Escaped += C;
    else if (C == '[' || C == ']' || C == '\\')
      Escaped += '\\';
    Escaped += C;
  }
  return Escaped;
}

static Object message(StringRef Text) {
  return Object{{"text", literal(Text)}};
}

/// The column, in UTF-16 code units, that follows the start of a line.
static unsigned columnAfter(StringRef Bytes) {
  Bytes.consume_front("\xEF\xBB\xBF");
  unsigned Column = 1;
  for (const unsigned char C : toUtf8(Bytes))
    Column += ((C & 0xC0) != 0x80) + (C >= 0xF0);
  return Column;
}

static Object ruleFor(StringRef Check) {
  const auto *Info =
      find_if(allChecks(), [&](const CheckInfo &I) { return I.Name == Check; });
  std::string Summary = "A finding of clang-tidy's " + Check.str() + ".";
  if (Info != allChecks().end())
    Summary = Info->Summary.str();
  else if (Check == ParseErrorCheck)
    Summary = "The code did not parse, so not all of it was analysed.";
  const StringRef Page = explainCheck(Check);
  const std::string Help = Page.empty() ? Summary : toUtf8(Page);
  return Object{{"id", Check.str()},
                {"shortDescription", text(Summary)},
                {"fullDescription", text(Summary)},
                {"help", Object{{"text", Help}, {"markdown", Help}}}};
}

namespace {

class SarifBuilder {
public:
  explicit SarifBuilder(const Report &R) : R(R) {}

  Object run() {
    for (const CheckInfo &Info : allChecks())
      ruleIndex(Info.Name);
    Array Results, Notifications;
    const std::vector<std::string> Prints = fingerprints(R.Findings, R.Root);
    for (const auto &[F, Fingerprint] : zip(R.Findings, Prints)) {
      // Code scanning rejects a result that has no location.
      if (F.Warning.Where.File.empty())
        Notifications.push_back(Object{{"level", severityName(F.Level)},
                                       {"message", message(F.Warning.Text)}});
      else
        Results.push_back(result(F, Fingerprint));
    }
    for (const Failure &F : R.Failures)
      Notifications.push_back(notification(F));
    for (const Gap &G : R.Gaps)
      Notifications.push_back(
          Object{{"level", "warning"},
                 {"message", message(describe(G))},
                 {"locations", Array{location({G.Where, "", {}, {}})}}});

    Object Run{{"tool",
                Object{{"driver", Object{{"name", "cuda-tidy"},
                                         {"semanticVersion", CUDA_TIDY_VERSION},
                                         {"rules", std::move(Rules)}}}}},
               {"invocations",
                Array{Object{
                    {"executionSuccessful", R.Failures.empty()},
                    {"toolExecutionNotifications", std::move(Notifications)}}}},
               {"columnKind", "utf16CodeUnits"},
               {"results", std::move(Results)}};
    if (!R.Root.empty())
      Run["originalUriBaseIds"] = Object{
          {RootId,
           Object{{"uri", uriOf(StringRef(R.Root).rtrim('/').str() + "/")}}}};
    return Run;
  }

private:
  unsigned ruleIndex(StringRef Check) {
    const auto [Entry, IsNew] = RuleIndices.emplace(Check, Rules.size());
    if (IsNew)
      Rules.push_back(ruleFor(Check));
    return Entry->second;
  }

  Object artifact(StringRef File) const {
    const StringRef Path = displayPath(R, File);
    Object Artifact{{"uri", uriOf(Path)}};
    if (!Path.starts_with("/"))
      Artifact["uriBaseId"] = RootId;
    return Artifact;
  }

  Object notification(const Failure &F) const {
    Object Result{{"level", "error"}, {"message", message(F.Cause)}};
    if (!F.File.empty())
      Result["locations"] =
          Array{Object{{"physicalLocation",
                        Object{{"artifactLocation", artifact(F.File)}}}}};
    return Result;
  }

  /// The region of some bytes, in lines and columns if the file has them.
  Object region(const std::string &File, unsigned Offset, unsigned Length) {
    const auto [Entry, IsNew] = BufferIds.emplace(File, 0);
    if (IsNew)
      if (auto Buffer = sourceFiles()->getBufferForFile(File))
        Entry->second = Sources.AddNewSourceBuffer(std::move(*Buffer), SMLoc());
    const unsigned Id = Entry->second;
    const StringRef Bytes = Id ? Sources.getMemoryBuffer(Id)->getBuffer() : "";
    if (!Id || size_t{Offset} + Length > Bytes.size())
      return Object{{"byteOffset", Offset}, {"byteLength", Length}};

    Object Region;
    const auto Add = [&](const std::string &End, size_t At) {
      const auto [Line, Column] = Sources.getLineAndColumn(
          SMLoc::getFromPointer(Bytes.begin() + At), Id);
      Region[End + "Line"] = Line;
      Region[End + "Column"] =
          columnAfter(Bytes.take_front(At).take_back(Column - 1));
    };
    Add("start", Offset);
    Add("end", size_t{Offset} + Length);
    return Region;
  }

  /// The underlined range that starts at the caret, or else the caret's word.
  static unsigned lengthAtCaret(const Message &M, StringRef RestOfLine) {
    for (const Span &Range : M.Ranges)
      if (Range.Offset == M.Where.Offset && Range.Length)
        return Range.Length;
    return std::max<size_t>(
        1, RestOfLine.take_while([](char C) { return isAlnum(C) || C == '_'; })
               .size());
  }

  Object location(const Message &M) const {
    const StringRef Line = M.Where.LineText;
    const size_t Start = std::max(M.Where.Column, 1U) - 1;
    const size_t End = Start + lengthAtCaret(M, Line.substr(Start));
    const unsigned Number = std::max(M.Where.Line, 1U);
    return Object{
        {"physicalLocation",
         Object{{"artifactLocation", artifact(M.Where.File)},
                {"region",
                 Object{{"startLine", Number},
                        {"startColumn", columnAfter(Line.take_front(Start))},
                        {"endLine", Number},
                        {"endColumn", columnAfter(Line.take_front(End))}}}}}};
  }

  Object fix(const Message &M) {
    std::map<std::string, Array> ByFile;
    for (const Edit &E : M.Fix)
      ByFile[E.File].push_back(
          Object{{"deletedRegion", region(E.File, E.Offset, E.Length)},
                 {"insertedContent", text(E.Text)}});
    Array Changes;
    for (auto &[File, Replacements] : ByFile)
      Changes.push_back(Object{{"artifactLocation", artifact(File)},
                               {"replacements", std::move(Replacements)}});
    return Object{{"description", message(M.Text)},
                  {"artifactChanges", std::move(Changes)}};
  }

  Object result(const Finding &F, StringRef Fingerprint) {
    Array Related, Fixes;
    std::string Text = literal(F.Warning.Text);
    if (!F.Warning.Fix.empty())
      Fixes.push_back(fix(F.Warning));
    for (const Message &Note : F.Notes) {
      if (!Note.Fix.empty())
        Fixes.push_back(fix(Note));
      if (Note.Where.File.empty())
        continue;
      Object Where = location(Note);
      Where["id"] = Related.size() + 1;
      Where["message"] = message(Note.Text);
      // Code scanning shows only the related locations that the message links.
      Text +=
          "\n[" + literal(Note.Text) + "](" + utostr(Related.size() + 1) + ")";
      Related.push_back(std::move(Where));
    }
    // primaryLocationLineHash is the only one that code scanning reads.
    return Object{{"ruleId", F.Check},
                  {"ruleIndex", ruleIndex(F.Check)},
                  {"level", levelOf(F, "error", "warning", "note")},
                  {"message", text(Text)},
                  {"locations", Array{location(F.Warning)}},
                  {"relatedLocations", std::move(Related)},
                  {"fixes", std::move(Fixes)},
                  {"properties", Object{{"scenario", scenarioOf(F)}}},
                  {"partialFingerprints",
                   Object{{"primaryLocationLineHash", Fingerprint.str()}}}};
  }

  const Report &R;
  Array Rules;
  std::map<std::string, unsigned> RuleIndices;
  SourceMgr Sources;
  /// 0 for a file that cannot be read.
  std::map<std::string, unsigned> BufferIds;
};

} // namespace

void writeSarif(const Report &R, raw_ostream &OS) {
  const json::Value Log =
      Object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
             {"version", "2.1.0"},
             {"runs", Array{SarifBuilder(R).run()}}};
  OS << formatv("{0:2}\n", Log);
}

} // namespace cudatidy
