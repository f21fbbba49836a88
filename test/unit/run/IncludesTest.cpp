#include "project/Includes.h"
#include "../compile/Scratch.h"

using namespace cudatidy;
using namespace testing;

namespace {

class Includes : public ScratchTest {
protected:
  CompileCommand source(llvm::StringRef Text) const {
    return {Root, write("a.cu", Text), {"clang++", "-Iinclude", "a.cu"}, ""};
  }
  IncludeScanner Scanner;
};

TEST_F(Includes, ReachTakesBothSidesOfAConditional) {
  write("include/b.h", "#include \"b.h\"\n#include <gone/c.h>");
  const Reach Reached =
      Scanner.reach(source("#if 0\n#  include <b.h>\n#endif"));
  EXPECT_TRUE(Reached.Files.contains(at("include/b.h")));
  EXPECT_TRUE(Reached.Unresolved.contains("c.h"));
}

} // namespace
