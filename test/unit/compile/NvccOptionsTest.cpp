#include "compile/NvccOptions.h"
#include "Scratch.h"

using namespace cudatidy;
using namespace llvm;
using namespace testing;

namespace {

using Words = std::vector<std::string>;

NvccOptions parse(const Words &Args) {
  return cantFail(parseNvccOptions(Args));
}

TEST(NvccOptions, ReadsEverySpellingOfAValue) {
  EXPECT_THAT(parse({"-DA", "-D", "B", "-D=C", "--define-macro=D=1",
                     "--define-macro", "E", "-UA"})
                  .Macros,
              ElementsAre("-DA", "-DB", "-DC", "-DD=1", "-DE", "-UA"));
}

TEST(NvccOptions, SplitsListsAtPlainCommas) {
  EXPECT_THAT(
      parse({"-DA=1,B=2", R"(-DC=1\,2)", R"(-DD="x,y")", "-DF(a,b)=a"}).Macros,
      ElementsAre("-DA=1", "-DB=2", "-DC=1,2", R"(-DD="x,y")", "-DF(a,b)=a"));
  EXPECT_THAT(parse({"-Ia,b", R"(-I"c,d")"}).Includes,
              ElementsAre("a", "b", "c,d"));
}

TEST(NvccOptions, DoesNotTakeAnotherToolsFlagsForItsOwn) {
  const NvccOptions Options =
      parse({"-Xptxas", "-DA", "-Xlinker", "-Ib", "-Xcudafe", "-UC", "-o",
             "-Dout", "--threads=0", "-t=0"});
  EXPECT_THAT(Options.Macros, IsEmpty());
  EXPECT_THAT(Options.Includes, IsEmpty());
}

TEST(NvccOptions, KeepsTheHostFlagsThatBearOnParsing) {
  const NvccOptions Options = parse(
      {"-Xcompiler", "-Wall -DA -isystem dir", "-Xcompiler=-fPIC,-fno-rtti",
       "--compiler-options", "'-fopenmp'", "-mavx2", "-isystem/other"});
  EXPECT_THAT(Options.Macros, ElementsAre("-DA", "-D_OPENMP=201511"));
  EXPECT_THAT(Options.SystemIncludes, ElementsAre("dir", "/other"));
  EXPECT_THAT(Options.LanguageFlags, ElementsAre("-fno-rtti", "-mavx2"));
}

TEST(NvccOptions, ReadsThePrecompiledHeaderOfCMakeAsItsSource) {
  EXPECT_THAT(parse({"-Xclang", "-include-pch", "-Xclang", "pch.hxx.pch",
                     "-Xclang", "-include", "-Xclang", "pch.hxx"})
                  .PathFlags,
              ElementsAre(testing::Pair("-include", "pch.hxx")));
}

TEST(NvccOptions, ReadsArchitecturesInBothCompilersSpellings) {
  EXPECT_THAT(
      parse({"-arch=sm_75", "-gencode", "arch=compute_80,code=sm_86",
             "--generate-code=arch=compute_90a,code=[compute_90a,sm_90a]",
             "--cuda-gpu-arch=sm_100f", "-arch", "native"})
          .Architectures,
      UnorderedElementsAre("80", "90a", "100f", "native"));
}

TEST(NvccOptions, NamesWhatIsWrong) {
  EXPECT_THAT(errorOf(parseNvccOptions(Words{"-arch=volta"})),
              HasSubstr("'volta'"));
  EXPECT_THAT(errorOf(parseNvccOptions(Words{"-I"})),
              HasSubstr("'-I' has no value"));
}

TEST(OptionsFiles, AreExpandedInPlace) {
  const auto Read = [](StringRef Name) -> Expected<std::string> {
    return Name == "outer" ? "-I\"a b\"\r\n-optf inner" : "-DX";
  };
  EXPECT_THAT(cantFail(expandOptionsFiles(
                  Words{"-c", "--options-file=outer", "@inner", "-G"}, Read)),
              ElementsAre("-c", "-Ia b", "-DX", "-DX", "-G"));
}

TEST(OptionsFiles, MayNotIncludeThemselvesOrGrowWithoutEnd) {
  const auto Same = [](StringRef) -> Expected<std::string> { return "@a"; };
  EXPECT_THAT(errorOf(expandOptionsFiles(Words{"@a"}, Same)),
              HasSubstr("includes itself"));
  const auto Deeper = [](StringRef Name) -> Expected<std::string> {
    return "@./" + Name.str();
  };
  EXPECT_THAT(errorOf(expandOptionsFiles(Words{"@a"}, Deeper)),
              HasSubstr("limit"));
}

} // namespace
