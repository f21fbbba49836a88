#include "compile/Database.h"
#include "Scratch.h"

using namespace cudatidy;
using namespace llvm;
using namespace testing;

using Database = ScratchTest;

TEST_F(Database, IsFoundInABuildFolderOfAParent) {
  const std::string Path = write("build-release/compile_commands.json");
  write("src/deep/a.cu");
  EXPECT_EQ(findDatabase(at("src/deep")), Path);
}

TEST_F(Database, SplitsCommandsAsAShellDoesAndExpandsNothing) {
  const auto Entries = cantFail(
      readDatabase(write("db.json", "\xEF\xBB\xBF"
                                    R"-([{"directory": "out", "file": "../a.cu",
                      "command": "nvcc -DA=\\\"x\\\" '-Ib c' \"-DB=1\\,2\" $(id)"}])-")));
  ASSERT_EQ(Entries.size(), 1U);
  EXPECT_EQ(Entries[0].Filename, at("a.cu"));
  EXPECT_THAT(Entries[0].CommandLine,
              ElementsAre("nvcc", "-DA=\"x\"", "-Ib c", "-DB=1\\,2", "$(id)"));
}

TEST_F(Database, NamesTheFaultyEntry) {
  EXPECT_THAT(
      errorOf(readDatabase(write("db.json", R"([{"directory": "."}])"))),
      HasSubstr(R"(entry 1 has no "file")"));
}
