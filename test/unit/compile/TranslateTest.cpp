#include "compile/Translate.h"
#include "Scratch.h"
#include "compile/Installation.h"
#include "llvm/ADT/StringExtras.h"

using namespace cudatidy;
using namespace llvm;
using namespace testing;

namespace {

class Translate : public ScratchTest {
protected:
  CompileCommand command(std::vector<std::string> Line,
                         StringRef File = "a.cu") const {
    Line.push_back(File.str());
    return {Root, File, std::move(Line), ""};
  }

  std::string flags(std::vector<std::string> Line,
                    const TranslateOptions &Options = {}) const {
    return join(
        cantFail(translate(command(std::move(Line)), Options)).CommandLine,
        " ");
  }

  /// Discovery reads no more of a toolkit than this.
  void writeToolkit(const std::string &Runtime,
                    const std::string &Compiler) const {
    write(Runtime + "/include/cuda_runtime_api.h",
          "#define CUDART_VERSION 12040\n");
    write(Compiler + "/include/crt/host_defines.h");
  }
};

TEST_F(Translate, TakesTheHighestArchitecture) {
  EXPECT_THAT(
      flags({"nvcc", "-gencode=arch=compute_90a,code=sm_90a", "-arch=sm_80"}),
      AllOf(HasSubstr("-D__CUDA_ARCH__=900 "),
            HasSubstr("-D__CUDA_ARCH_FEAT_SM90_ALL"),
            HasSubstr("-D__CUDA_ARCH_LIST__=800,900 ")));
}

TEST_F(Translate, HasAHostPassWithoutAnArchitecture) {
  const auto Passes = cantFail(passesOf(command(
      {"nvcc", "-arch=sm_80", "-gencode=arch=compute_100,code=sm_100"})));
  ASSERT_EQ(Passes.size(), 3U);
  EXPECT_EQ(Passes[0].Arch, "100");
  EXPECT_THAT(flags({"nvcc"}, {"", "", Passes[2]}),
              Not(HasSubstr("-D__CUDA_ARCH__")));
}

TEST_F(Translate, SeesThroughLaunchersAndOptionsFiles) {
  write("includes.rsp", "-Iinclude");
  EXPECT_THAT(flags({"ccache", "nvcc", "--options-file", "includes.rsp"}),
              HasSubstr(" -I" + at("include") + " "));
}

TEST_F(Translate, MakesSystemFoldersOfTheToolkitAndOfPackages) {
  const std::string Toolkit =
      cantFail(findToolkit("", "")).IncludeFolders.front();
  EXPECT_THAT(
      flags({"nvcc", "-I" + Toolkit, "-I/env/site-packages/torch/include"}),
      AllOf(Not(HasSubstr(" -I")),
            HasSubstr("-isystem /env/site-packages/torch/include")));
}

TEST_F(Translate, UsesTheToolkitOfTheCommandsNvcc) {
  writeToolkit("kit", "kit");
  EXPECT_THAT(flags({write("kit/bin/nvcc")}),
              AllOf(HasSubstr(at("kit/include")),
                    HasSubstr("-D__CUDACC_VER_MINOR__=4 ")));
}

TEST_F(Translate, FindsAToolkitThatIsSplitAmongWheels) {
  writeToolkit("nvidia/cuda_runtime", "nvidia/cuda_nvcc");
  EXPECT_THAT(cantFail(findToolkit(at("nvidia"), "")).IncludeFolders,
              ElementsAre(at("nvidia/cuda_nvcc/include"),
                          at("nvidia/cuda_runtime/include")));
  EXPECT_THAT(errorOf(findToolkit(Root, "")), HasSubstr("--cuda-path"));
}

TEST_F(Translate, UsesTheHostCompilersLibrary) {
  const std::string Folder =
      sys::path::parent_path(findHostLibrary("")->GccFolder)
          .rsplit('/')
          .second.str();
  for (const std::string Version : {"11", "13"}) {
    write("gcc/lib/gcc/" + Folder + "/" + Version + "/crtbegin.o");
    write("gcc/include/c++/" + Version + "/new");
  }
  EXPECT_THAT(
      flags({"nvcc", "-ccbin", write("gcc/bin/g++-11")}),
      HasSubstr("--gcc-install-dir=" + at("gcc/lib/gcc/" + Folder + "/11")));
}

TEST_F(Translate, KeepsAClangCommandsFlags) {
  EXPECT_THAT(flags({"clang++", "--cuda-gpu-arch=sm_70",
                     "--cuda-gpu-arch=sm_80", "-fblocks", "-o", "a.o"}),
              AllOf(HasSubstr("-fblocks"),
                    HasSubstr("--cuda-device-only --cuda-gpu-arch=sm_80"),
                    Not(HasSubstr("sm_70")), Not(HasSubstr("a.o"))));
}

TEST_F(Translate, ChangesNothingTheSecondTime) {
  const CompileCommand Once = cantFail(translate(command({"nvcc"})));
  EXPECT_EQ(cantFail(translate(Once)), Once);
}

TEST_F(Translate, TellsCudaFromOtherLanguages) {
  EXPECT_TRUE(isCudaCommand(command({"nvcc"}, "a.CU")));
  EXPECT_TRUE(isCudaCommand(command({"nvcc", "-x", "cu"}, "a.cpp")));
  EXPECT_TRUE(isCudaCommand(command({"clang++", "-xcuda"}, "a.cpp")));
  EXPECT_FALSE(isCudaCommand(command({"nvcc"}, "a.cpp")));
  EXPECT_FALSE(isCudaCommand(command({"g++", "-x", "c++"})));
  EXPECT_FALSE(isCudaCommand(command({"hipcc"})));
}

TEST_F(Translate, BorrowsFromTheNearestRelative) {
  const std::vector<CompileCommand> Entries = {
      command({"nvcc", "-DFAR"}, "far/k.cu"),
      command({"nvcc", "-DSIBLING"}, "near/a.cu"),
      command({"nvcc", "-DTWIN"}, "near/k.cu"), command({"g++"}, "near/k.cpp")};
  EXPECT_THAT(borrowCommand(at("near/k.cuh"), Entries).CommandLine,
              ElementsAre("nvcc", "-DTWIN", at("near/k.cuh")));
}

} // namespace
