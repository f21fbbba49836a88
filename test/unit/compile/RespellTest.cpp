#include "compile/Dialect.h"
#include "gtest/gtest.h"

using namespace cudatidy;

TEST(Respell, ClosesUpChevrons) {
  EXPECT_EQ(respell("k<< <a, b>> >(p);"), "k<<< a, b>>> (p);");
  EXPECT_EQ(respell("k< <\n<(a >> 1), n<T>> > >();"),
            "k<<< \n(a >> 1), n<T>>>>  ();");
}

TEST(Respell, SeparatesAsmOperands) {
  EXPECT_EQ(respell(R"(asm("x" :: "r"(a) "l"(b));)"),
            R"(asm("x" :: "r"(a),"l"(b));)");
}

TEST(Respell, WrapsAPragmaInAMacro) {
  EXPECT_EQ(respell("#define A #pragma unroll 2 // two\nA"),
            "#define A _Prag_(unroll 2) // two\nA");
}

TEST(Respell, LeavesOtherCodeAlone) {
  for (const char *Code :
       {"k<<<a, b>>>(p); v<v<v<int>> > x;", "friend S operator<< <T>(S, T);",
        "// k<< <1, 1>> >();", "f(\"<< <\");",
        R"(asm(TEXT(a) "x" : "=r"(b));)"})
    EXPECT_EQ(respell(Code), std::nullopt) << Code;
}
