// One page that needs no other file: Page.html, with the report in its middle.
#include "compile/Files.h"
#include "report/Drawing.h"
#include "report/Formats.h"
#include "report/Identity.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"
#include <map>
#include <set>

using namespace llvm;

namespace cudatidy {
namespace {

constexpr StringLiteral Template =
#include "Page.inc"
    ;

std::string escaped(StringRef Text) {
  std::string Result;
  raw_string_ostream OS(Result);
  printHTMLEscaped(printable(toUtf8(Text)), OS);
  return Result;
}

/// The start of the line that holds an offset.
size_t lineStart(StringRef Text, size_t Offset) {
  return Text.take_front(Offset).find_last_of("\r\n") + 1;
}

size_t lineEnd(StringRef Text, size_t Offset) {
  return std::min(Text.find_first_of("\r\n", Offset), Text.size());
}

SmallVector<StringRef> linesOf(StringRef Text) {
  SmallVector<StringRef> Lines;
  do {
    Lines.push_back(Text.take_front(lineEnd(Text, 0)));
    Text = Text.drop_front(Lines.back().size());
  } while (Text.consume_front("\r\n") || Text.consume_front("\n") ||
           Text.consume_front("\r"));
  return Lines;
}

class Page {
public:
  Page(const Report &R, raw_ostream &OS) : R(R), OS(OS) {}

  void write() {
    const auto [Head, Tail] = Template.split("<!-- report -->");
    OS << Head;
    writeOverview();
    writeUnread();
    writeKernels();
    writeFilters();
    std::multimap<FindingClass, const Finding *> WorstFirst;
    for (const Finding &F : R.Findings)
      WorstFirst.emplace(classOf(F), &F);
    for (const auto &[Class, F] : WorstFirst)
      writeFinding(*F, className(Class));
    OS << Tail;
  }

private:
  void writeOverview() {
    std::map<std::pair<FindingClass, StringRef>, unsigned> Counts;
    for (const Finding &F : R.Findings)
      ++Counts[{classOf(F), F.Check}];
    OS << "<h1>cuda-tidy: " << R.Findings.size()
       << (R.Findings.size() == 1 ? " finding" : " findings") << "</h1>\n";
    if (Counts.empty())
      return;
    OS << "<table><tr><th>Class<th>Check<th>Findings\n";
    for (const auto &[Key, Count] : Counts)
      OS << "<tr class=" << className(Key.first) << "><td class=class>"
         << className(Key.first) << "<td>" << escaped(Key.second) << "<td>"
         << Count << "\n";
    OS << "</table>\n";
  }

  void writeUnread() {
    if (R.Failures.empty() && R.Gaps.empty())
      return;
    OS << "<section class=hazard><h2>Not fully analysed</h2><ul>\n";
    for (const Failure &Each : R.Failures)
      OS << "<li><span class=place>" << escaped(displayPath(R, Each.File))
         << "</span> " << escaped(Each.Cause) << "\n";
    for (const Gap &Each : R.Gaps)
      OS << "<li>" << placeOf(Each.Where) << " " << escaped(describe(Each))
         << "\n";
    OS << "</ul></section>\n";
  }

  void writeKernels() {
    if (R.Kernels.empty())
      return;
    const ArrayRef<Question> Columns = ArrayRef(AllQuestions).drop_back();
    constexpr size_t FewKernels = 12;
    OS << "<details" << (R.Kernels.size() <= FewKernels ? " open" : "")
       << "><summary>Kernels: " << R.Kernels.size()
       << "</summary><table id=kernels><tr><th>Kernel";
    for (const Question Asked : Columns)
      OS << "<th>" << wordFor(Asked);
    for (const KernelRow &Kernel : R.Kernels) {
      OS << "\n<tr><td>" << escaped(Kernel.Name) << " "
         << placeOf(Kernel.Where);
      for (const auto [Asked, Answer] : zip(Columns, Kernel.Answers))
        OS << "<td data-verdict=" << wordFor(Kernel.verdict(Asked))
           << " title=\"" << escaped(join(Answer.Reasons, "; ")) << "\">"
           << wordFor(Kernel.verdict(Asked));
    }
    OS << "\n</table></details>\n";
  }

  void writeFilters() {
    OS << "<form>\n";
    for (const FindingClass Class :
         {FindingClass::Fault, FindingClass::Hazard, FindingClass::Advice})
      OS << "<label><input type=checkbox checked name=" << className(Class)
         << "> " << className(Class) << "</label>\n";
    OS << R"(<select name=check aria-label=Check><option value="">All checks)";
    std::set<StringRef> Checks;
    for (const Finding &F : R.Findings)
      if (Checks.insert(F.Check).second)
        OS << "<option>" << escaped(F.Check);
    OS << R"(</select><input type=search name=words aria-label=Search placeholder="File, function or text"><output name=shown></output></form>)"
       << "\n";
  }

  std::string placeOf(const Location &Where) const {
    return Where.File.empty()
               ? ""
               : "<span class=place>" + escaped(displayPath(R, Where.File)) +
                     ":" + utostr(Where.Line) + "</span>";
  }

  StringRef textOf(StringRef File) {
    const auto [It, IsNew] = Texts.try_emplace(File);
    if (IsNew)
      It->second = expectedToOptional(readBytes(File)).value_or("");
    return It->second;
  }

  void writeLine(StringRef Tag, StringRef Label, StringRef Text) {
    constexpr size_t MaxLength = 400;
    Text.consume_front("\xEF\xBB\xBF");
    OS << "<" << Tag << " data-line=\"" << Label << "\">"
       << escaped(Text.take_front(MaxLength))
       << (Text.size() > MaxLength ? "..." : "") << "</" << Tag << ">";
  }

  void writeSource(const Location &Where, size_t Around) {
    if (Where.File.empty())
      return;
    const auto [It, IsNew] = Lines.try_emplace(Where.File);
    if (IsNew)
      It->second = linesOf(textOf(Where.File));
    OS << "<pre>";
    for (size_t Line = Where.Line - std::min<size_t>(Around, Where.Line - 1);
         Line <= std::min(Where.Line + Around, It->second.size()); ++Line)
      writeLine(Around && Line == Where.Line ? "mark" : "span", utostr(Line),
                It->second[Line - 1]);
    OS << "</pre>\n";
  }

  /// The lines that stay at either end are shown once.
  void writeHunk(ArrayRef<StringRef> Old, ArrayRef<StringRef> New) {
    for (; !Old.empty() && !New.empty() && Old.front() == New.front();
         Old = Old.drop_front(), New = New.drop_front())
      writeLine("span", "", Old.front());
    size_t Kept = 0;
    while (Kept < std::min(Old.size(), New.size()) &&
           Old.drop_back(Kept).back() == New.drop_back(Kept).back())
      ++Kept;
    for (const StringRef Line : Old.drop_back(Kept))
      writeLine("del", "-", Line);
    for (const StringRef Line : New.drop_back(Kept))
      writeLine("ins", "+", Line);
    for (const StringRef Line : Old.take_back(Kept))
      writeLine("span", "", Line);
  }

  /// One hunk for the edits that share lines.
  void writeFix(ArrayRef<Edit> Edits, StringRef Title) {
    if (!Edits.empty())
      OS << "<p>" << Title << "</p>";
    while (!Edits.empty()) {
      const StringRef File = Edits.front().File, Text = textOf(File);
      const size_t Begin = lineStart(Text, Edits.front().Offset);
      size_t Done = Begin;
      std::string After;
      for (; !Edits.empty() && Edits.front().File == File &&
             Edits.front().Offset <= lineEnd(Text, Done);
           Edits = Edits.drop_front()) {
        After +=
            Text.slice(Done, Edits.front().Offset).str() + Edits.front().Text;
        Done = Edits.front().Offset + Edits.front().Length;
      }
      After += Text.slice(Done, lineEnd(Text, Done));
      OS << placeOf(
                {File.str(), 0,
                 static_cast<unsigned>(linesOf(Text.take_front(Begin)).size()),
                 0, ""})
         << "<pre>";
      writeHunk(linesOf(Text.slice(Begin, lineEnd(Text, Done))),
                linesOf(After));
      OS << "</pre>\n";
    }
  }

  void writeFinding(const Finding &F, StringRef Class) {
    OS << "<article class=" << Class << " data-check=\"" << escaped(F.Check)
       << "\"><h2><span class=class>" << Class << "</span> " << escaped(F.Check)
       << "</h2>" << placeOf(F.Warning.Where)
       << (F.Function.empty() ? "" : " in " + escaped(F.Function)) << "<p>"
       << escaped(F.Warning.Text) << "</p>\n";
    writeSource(F.Warning.Where, 3);
    drawScenario(scenarioOf(F), OS);
    writeFix(F.Warning.Fix, "The fix, which --fix applies:");
    OS << "<ol>";
    for (const Message &Note : F.Notes) {
      OS << "<li>" << escaped(Note.Text) << " " << placeOf(Note.Where);
      if (Note.Fix.empty())
        writeSource(Note.Where, 0);
      writeFix(Note.Fix, "A fix that needs review, which --fix-notes applies:");
    }
    OS << "</ol></article>\n";
  }

  const Report &R;
  raw_ostream &OS;
  StringMap<std::string> Texts;
  StringMap<SmallVector<StringRef>> Lines;
};

} // namespace

void writeHtml(const Report &R, raw_ostream &OS) { Page(R, OS).write(); }

} // namespace cudatidy
