#include "apply/Fixes.h"
#include "../compile/Scratch.h"
#include "apply/FixFormats.h"
#include "apply/Writing.h"
#include "project/Architectures.h"

using namespace cudatidy;
using namespace llvm;
using namespace testing;

namespace {

class Fixes : public ScratchTest {
protected:
  /// Writes a file, and notes that it was analysed.
  std::string analysed(StringRef Name, StringRef Text) {
    Passes.emplace_back().Made.ProjectFiles.push_back(
        {at(Name), hashBytes(Text), at(Name)});
    return write(Name, Text);
  }

  FixPlan plan(const std::vector<std::vector<Edit>> &Each) {
    for (const std::vector<Edit> &Fix : Each) {
      Findings.emplace_back().Warning.Fix = Fix;
      Findings.back().Check = "cuda-example";
    }
    return planFixes(Findings, Passes, {});
  }

  std::vector<Analysed> Passes;
  std::vector<Finding> Findings;
};

TEST_F(Fixes, AFixThatOverlapsAnotherIsLeftOutWhole) {
  const std::string File = analysed("a.cu", "0123456789");
  const FixPlan Plan = plan({{{File, 2, 3, "x"}},
                             {{File, 0, 1, "y"}, {File, 4, 2, "y"}},
                             {{File, 2, 0, "z"}},
                             {{File, 2, 3, "x"}, {File, 5, 0, "!"}}});
  EXPECT_EQ(Plan.Fixes.size(), 2U);
  EXPECT_EQ(Plan.changes().at(0).after(), "01x!56789");
}

TEST_F(Fixes, NewLinesEndAsTheirNeighbourDoes) {
  const std::string File = analysed("a.cu", "a\r\nb\nc");
  EXPECT_EQ(plan({{{File, 0, 0, "x\n"}}, {{File, 3, 0, "y\n"}}})
                .changes()
                .at(0)
                .after(),
            "x\r\na\r\ny\nb\nc");
}

TEST_F(Fixes, AFileThatChangedAfterItsAnalysisStopsTheWholeFix) {
  const std::string Header = analysed("a.cuh", "old");
  const std::string Source = analysed("a.cu", "old");
  write("a.cuh", "new");
  const FixPlan Plan = plan({{{Source, 0, 0, "x"}, {Header, 0, 0, "x"}}});
  EXPECT_THAT(Plan.changes(), IsEmpty());
  EXPECT_THAT(Plan.Refused.at(0).Cause, HasSubstr("changed after it was read"));
}

TEST_F(Fixes, AFileThatChangesAtTheLastMomentStopsAllWrites) {
  const std::string First = analysed("a.cu", "old");
  const std::string Second = analysed("b.cu", "old");
  const FixPlan Plan = plan({{{First, 0, 0, "x"}}, {{Second, 0, 0, "x"}}});
  write("b.cu", "new");
  EXPECT_THAT(toString(writeChanges(Plan.changes())),
              HasSubstr("b.cu' changed"));
  EXPECT_EQ(cantFail(readBytes(First)), "old");
  EXPECT_THAT(listFolder(Root), ElementsAre(First, Second));
}

TEST(OffsetMap, FollowsAHoistedStatement) {
  const FileChange Change{"",
                          "if (c) { int a = b; f(a); }",
                          {{"", 0, 0, "int a = b; "}, {"", 9, 11, ""}}};
  ASSERT_EQ(Change.after(), "int a = b; if (c) { f(a); }");
  const OffsetMap Map(Change);
  EXPECT_EQ(Map.original(Change.after().find('b')), Change.Before.find('b'));
  EXPECT_EQ(Map.original(Change.after().find("f(a)")),
            Change.Before.find("f(a)"));
  EXPECT_TRUE(Map.keeps(Change.Before.find('b')));
}

TEST(OffsetMap, KnowsNewAndReplacedText) {
  const OffsetMap Map({"", "a & b", {{"", 2, 1, "and"}}});
  EXPECT_EQ(Map.original(3), std::nullopt);
  EXPECT_EQ(Map.original(6), 4U);
  EXPECT_FALSE(Map.keeps(2));
}

std::vector<std::string> archsFor(StringRef Text) {
  std::vector<std::string> Archs;
  for (const Pass &Each : distinctPasses({{Pass::Device, "90"},
                                          {Pass::Device, "86"},
                                          {Pass::Device, "80"},
                                          {Pass::Host, ""}},
                                         Text, /*Unbuilt=*/true))
    Archs.push_back(Each.Arch);
  return Archs;
}

TEST(Passes, CoverEveryOutcomeOfTheTests) {
  EXPECT_THAT(archsFor("int i;"), ElementsAre("90", "80", ""));
  EXPECT_THAT(archsFor("#if __CUDA_ARCH__ >= 860"),
              ElementsAre("90", "86", "80", ""));
  EXPECT_THAT(archsFor("#define VOLTA 700\n#if __CUDA_ARCH__ == VOLTA"),
              ElementsAre("90", "86", "80", "", "70", "61"));
  EXPECT_THAT(archsFor("#ifdef __CUDA_ARCH_FEAT_SM90_ALL"), Contains("90a"));
}

TEST_F(Fixes, ADiffMarksAMissingLastNewline) {
  std::string Text;
  raw_string_ostream OS(Text);
  writeDiff(FileChange{"/p/a.cu", "a\nb", {{"", 2, 0, "x\n"}}}, "/p", OS);
  EXPECT_EQ(Text, "--- a/a.cu\n+++ b/a.cu\n@@ -1,2 +1,3 @@\n a\n"
                  "-b\n\\ No newline at end of file\n+x\n+b\n\\ No newline at "
                  "end of file\n");
}

} // namespace
