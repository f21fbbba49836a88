#include "report/Report.h"
#include "report/Baseline.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "gmock/gmock.h"

using namespace cudatidy;
using testing::HasSubstr;

/// A finding on line 3 of a file, where that line starts at byte 100.
static Finding findingAt(const std::string &File, const std::string &Line,
                         unsigned Column) {
  Finding F;
  F.Check = "cuda-some-check";
  F.Function = "scale";
  F.Warning.Where = {File, 99 + Column, 3, Column, Line};
  F.Warning.Text = "wrong";
  return F;
}

static std::string render(OutputFormat Format, llvm::ArrayRef<Finding> Findings,
                          llvm::ArrayRef<Failure> Failures = {}) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  writeReport({Findings, Failures, "/top"}, Format, OS);
  return Text;
}

TEST(Text, ShowsRangeFixAndNote) {
  Finding F = findingAt("/top/a.cu", "void scale(float *in) {", 19);
  F.Warning.Ranges = {{111, 9}};
  F.Warning.Fix = {{"/top/a.cu", 111, 0, "const "}};
  F.Notes = {findingAt("/topper/b.cuh", "x", 1).Warning};
  EXPECT_EQ(render(OutputFormat::Text, F),
            "a.cu:3:19: warning: wrong (hazard) [cuda-some-check]\n"
            "    3 | void scale(float *in) {\n"
            "      |            ~~~~~~~^~\n"
            "      |            const\n"
            "/topper/b.cuh:3:1: note: wrong\n"
            "    3 | x\n"
            "      | ^\n");
}

TEST(Text, KeepsTheCaretUnderTabsAccentsAndControlCharacters) {
  EXPECT_EQ(render(OutputFormat::Text,
                   findingAt("/top/a\nb.cu", "\t\xC3\xA9\x1B\xE9 x", 7)),
            "a<0A>b.cu:3:7: warning: wrong (hazard) [cuda-some-check]\n"
            "    3 |         \xC3\xA9<1B><E9> x\n"
            "      |                   ^\n");
}

TEST(GitHub, EscapesWhatWouldEndAField) {
  Finding F = findingAt("/top/a,b::c\n.cu", "x", 1);
  F.Warning.Text = "100% of cg::tile\n::error::x";
  EXPECT_EQ(render(OutputFormat::GitHub, F),
            "::warning file=a%2Cb%3A%3Ac%0A.cu,line=3,col=1,"
            "title=cuda-some-check::100%25 of cg::tile%0A::error::x\n");
}

TEST(Formats, NameAFileThatWasNotAnalysed) {
  for (const OutputFormat Format : {OutputFormat::Json, OutputFormat::Sarif,
                                    OutputFormat::GitHub, OutputFormat::GitLab})
    EXPECT_THAT(render(Format, {}, Failure{"/top/slow.cu", "timed out"}),
                testing::AllOf(HasSubstr("slow.cu"), HasSubstr("timed out")));
}

TEST(Formats, StayJsonWhateverTheBytes) {
  Finding F = findingAt("/top/\xE9\".cu", "\xFF\\", 2);
  F.Warning.Text = F.Function = "\xC3\n";
  F.Warning.Fix = {{F.Warning.Where.File, 0, 1, "\x80"}};
  for (const OutputFormat Format :
       {OutputFormat::Json, OutputFormat::Sarif, OutputFormat::GitLab})
    EXPECT_EQ(llvm::toString(llvm::json::parse(render(Format, F)).takeError()),
              "");
}

TEST(Sarif, EncodesPathsAndCountsUtf16Units) {
  const std::string Log = render(
      OutputFormat::Sarif, findingAt("/top/a b#.cu", "\xF0\x9F\x98\x80 in", 6));
  EXPECT_THAT(Log, HasSubstr(R"("uri": "a%20b%23.cu")"));
  EXPECT_THAT(Log, HasSubstr(R"("startColumn": 4)"));
  EXPECT_THAT(Log, HasSubstr(R"("endColumn": 6)"));
}

TEST(Fingerprints, OutlastAMoveAndTellTwinsApart) {
  const Finding Before = findingAt("/top/a.cu", "f(a, a);", 1);
  Finding After = findingAt("/other/a.cu", "\tf( a,a ); // why", 2);
  After.Warning.Where.Line = 40;
  const auto Prints = fingerprints({Before, Before}, "/top");
  EXPECT_EQ(Prints[0], fingerprints(After, "/other")[0]);
  EXPECT_NE(Prints[0], Prints[1]);
}

TEST(Baseline, AcceptsOnlyAsManyAsItHolds) {
  llvm::SmallString<128> Created, Folder;
  ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("baseline", Created));
  ASSERT_FALSE(llvm::sys::fs::real_path(Created, Folder));
  const std::string Path = (Folder + "/baseline.json").str();
  const Finding Old = findingAt((Folder + "/a.cu").str(), "f(\"\xE9\");", 1);
  Finding Broken = Old;
  Broken.Check = ParseErrorCheck;
  ASSERT_EQ(llvm::toString(Baseline::write(Path, {Old, Broken})), "");

  llvm::Expected<Baseline> Accepted = Baseline::read(Path);
  ASSERT_EQ(llvm::toString(Accepted.takeError()), "");
  std::vector<Finding> Findings = {Old, Old, Broken};
  EXPECT_EQ(Accepted->filter(Findings), 1U);
  EXPECT_EQ(Findings.size(), 2U);
  EXPECT_FALSE(llvm::sys::fs::remove_directories(Folder));
}

TEST(Baseline, NamesWhatIsWrong) {
  const std::pair<std::string, const char *> Cases[] = {
      {"", "bad JSON"},
      {"\xFF\xFE{", "UTF-16"},
      {"[]", "no \"version\""},
      {R"({"version": 2})", "has version 2"},
      {R"({"version": 1})", "no \"findings\""},
      {R"({"version": 1, "findings": [{"file": "a.cu"}]})", "entry.check"},
      {std::string(100000, '['), "nested too deeply"}};
  for (const auto &[Text, Cause] : Cases)
    EXPECT_THAT(llvm::toString(Baseline::parse(Text, "/top").takeError()),
                HasSubstr(Cause));
}
