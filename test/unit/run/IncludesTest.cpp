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

TEST_F(Includes, LeadingHeadersComeAfterTheirOwn) {
  write("include/b.h", "#ifndef B\n#define B\n#include <map>\nint b;\n#endif");
  write("c.h", "/* c */ #pragma once\n#include <b.h>\n");
  EXPECT_THAT(
      Scanner
          .leadingHeaders(source("// a\n#include \"c.h\"\n#include <stdio.h>\n"
                                 "#include <map>\n#define X\n#include <set>\n"))
          .Names,
      ElementsAre("<map>", '"' + at("include/b.h") + '"',
                  '"' + at("c.h") + '"'));
}

TEST_F(Includes, AHeaderWithoutAGuardEndsTheLeadingOnes) {
  write("table.h", "#include <map>\nROW(1)");
  EXPECT_THAT(
      Scanner.leadingHeaders(source("#include \"table.h\"\n#include <set>\n"))
          .Names,
      ElementsAre("<map>"));
}

TEST_F(Includes, AHeaderThatIncludesItsIncluderEndsTheLeadingOnes) {
  write("outer.h", "#pragma once\n#include <map>\n#include \"inner.h\"\n");
  write("inner.h", "#pragma once\nint i;\n#include \"outer.h\"\n");
  EXPECT_THAT(Scanner.leadingHeaders(source("#include \"outer.h\"\n")).Names,
              ElementsAre("<map>"));
}

TEST_F(Includes, ABlockForWindowsDoesNotEndTheLeadingOnes) {
  EXPECT_THAT(
      Scanner
          .leadingHeaders(source(
              "#ifdef _WIN32\n#if A\n#else\n#endif\n#include <io.h>\n#endif\n"
              "#include <map>\n#ifdef _WIN32\n#else\n#endif\n#include <set>\n"))
          .Names,
      ElementsAre("<map>"));
}

TEST_F(Includes, ReachTakesBothSidesOfAConditional) {
  write("include/b.h", "#include \"b.h\"\n#include <gone/c.h>");
  const Reach Reached =
      Scanner.reach(source("#if 0\n#  include <b.h>\n#endif"));
  EXPECT_TRUE(Reached.Files.contains(at("include/b.h")));
  EXPECT_TRUE(Reached.Unresolved.contains("c.h"));
}

} // namespace
