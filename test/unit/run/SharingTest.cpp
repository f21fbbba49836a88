#include "project/Sharing.h"
#include "../compile/Scratch.h"

using namespace cudatidy;
using namespace testing;

namespace {

class Sharing : public ScratchTest {
protected:
  std::vector<std::string> headersOf(llvm::StringRef Text) {
    const CompileCommand Command = {
        Root, write("a.cu", Text), {"clang++", "-Iinclude", "a.cu"}, ""};
    std::vector<std::string> Names;
    for (const SharableHeader &Each : Scanner.headersOf(Command).Headers)
      Names.push_back(Each.Name);
    return Names;
  }
  std::string own(llvm::StringRef Name) const { return '"' + at(Name) + '"'; }

  SharingScanner Scanner;
};

TEST_F(Sharing, AHeaderComesAfterThoseThatItIncludes) {
  write("include/b.h", "#ifndef B\n#define B\n#include <map>\nint b;\n#endif");
  write("c.h", "/* c */ #pragma once\n#include <b.h>\n");
  EXPECT_THAT(headersOf("// a\n#include \"c.h\"\n#include <map>\n"),
              ElementsAre("<map>", own("include/b.h"), own("c.h")));
}

TEST_F(Sharing, AfterCodeOnlyLibrariesCount) {
  write("b.h", "#pragma once\n");
  write("c.h", "#pragma once\n#include <set>\n");
  EXPECT_THAT(headersOf("#define X\nnamespace cg = groups;\n#include \"b.h\"\n"
                        "int i;\n#include \"c.h\"\n"),
              ElementsAre(own("b.h"), "<set>"));
}

TEST_F(Sharing, AHeaderWithoutAGuardIsCode) {
  write("table.h", "#include <map>\nROW(1)");
  write("b.h", "#pragma once\n");
  EXPECT_THAT(headersOf("#include \"table.h\"\n#include \"b.h\"\n"),
              ElementsAre("<map>"));
}

TEST_F(Sharing, AHeaderThatIncludesItsIncluderStaysInsideIt) {
  write("outer.h", "#pragma once\n#include \"inner.h\"\n");
  write("inner.h", "#pragma once\nint i;\n#include \"outer.h\"\n");
  EXPECT_THAT(headersOf("#include \"outer.h\"\n"), ElementsAre(own("outer.h")));
}

TEST_F(Sharing, NoneInAConditionalOrInBraces) {
  EXPECT_THAT(headersOf("#if A\n#include <map>\n#endif\n"
                        "extern \"C\" {\n#include <c.h>\n}\n#include <set>\n"),
              ElementsAre("<set>"));
}

TEST_F(Sharing, WindowsIsKnownToBeAbsent) {
  EXPECT_THAT(headersOf("#ifdef _WIN32\n#if A\n#else\n#include <io.h>\n#endif\n"
                        "#else\n#include <unistd.h>\n#endif\n"),
              ElementsAre("<unistd.h>"));
}

TEST_F(Sharing, TheLanguageIsKnownToBeCxx) {
  EXPECT_THAT(headersOf("#ifndef __cplusplus\n#include <stdbool.h>\n#else\n"
                        "#include <map>\n#endif\n"),
              ElementsAre("<map>"));
}

TEST_F(Sharing, NoneAfterAHeaderThatAMacroNames) {
  EXPECT_THAT(headersOf("#include <map>\n#include CONFIG\n#include <set>\n"),
              ElementsAre("<map>"));
}

} // namespace
