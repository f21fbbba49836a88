#include "project/Words.h"
#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

using namespace cudatidy;
using llvm::StringRef;

static bool defines(StringRef Text, StringRef Name) {
  return llvm::is_contained(wordsOf(Text).Defined, hashWord(Name));
}

static bool calls(StringRef Text, StringRef Caller, StringRef Callee) {
  return llvm::any_of(wordsOf(Text).Bodies, [&](const Words::Body &Each) {
    return llvm::is_contained(Each.Names, hashWord(Caller)) &&
           llvm::is_contained(Each.Inside, hashWord(Callee));
  });
}

TEST(Words, FindsTheBodyOfEachKindOfFunction) {
  for (const StringRef Text : {
           "void f() { g(); }",
           "namespace n { struct S : B { int f() const override { g(); } }; }",
           "template <class T = A<B>> auto S<T>::f(T x) -> decltype(x) { g(); "
           "}",
           "f::f() : size{1}, rest(2) { g(); }",
           "void f(Size s = {}) { if (s) { h(); } g(); }",
           "bool operator<(A, B) { return 0; } void f() { g(); }",
           "void f() { char c = '}'; /* } */ h(\"}\", R\"x()\"})x\", 1'0); "
           "g(); }",
           "void f() {\n#define LOCAL 1\n g(); }",
           "extern \"C\" { API void f() { g(); } }",
       }) {
    EXPECT_TRUE(defines(Text, "f")) << Text.str();
    EXPECT_TRUE(calls(Text, "f", "g")) << Text.str();
    EXPECT_FALSE(defines(Text, "g")) << Text.str();
  }
}

TEST(Words, TakesAMacroForAFunction) {
  EXPECT_TRUE(calls("#define F(x) \\\r\n g(x)\n", "F", "g"));
  EXPECT_TRUE(defines("DEFINE_LAUNCHER(f, float)", "f"));
}

TEST(Words, LeavesOutDeclarationsCommentsAndStrings) {
  EXPECT_FALSE(defines("void f(); struct S { int x; };", "f"));
  EXPECT_FALSE(calls("void f() { // g();\n h(\"g\"); }", "f", "g"));
}

TEST(Words, SurvivesTextThatIsCutAnywhere) {
  const StringRef Text =
      "#define A \\\n1\nS::S() : a{R\"(x)\"} { /* c */ '\\''; }"
      "bool operator<(S) {} void f() {}";
  for (size_t Size = 0; Size <= Text.size(); ++Size)
    EXPECT_EQ(defines(Text.take_front(Size), "f"), Size + 1 >= Text.size());
}
