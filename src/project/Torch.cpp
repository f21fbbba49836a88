#include "project/Torch.h"
#include "compile/Files.h"
#include "compile/Installation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudatidy {

static bool namesTorch(const CompileCommand &Translated) {
  return any_of(Translated.CommandLine, [&](StringRef Folder) {
    Folder.consume_front("-I");
    return Folder.starts_with("/") &&
           sys::fs::is_directory(joinPath(Folder, "ATen"));
  });
}

/// Those of torch.utils.cpp_extension.
static std::vector<std::string> flagsOf(const Torch &Found) {
  std::vector<std::string> Flags = {
      "-D__CUDA_NO_HALF_OPERATORS__",       "-D__CUDA_NO_HALF_CONVERSIONS__",
      "-D__CUDA_NO_BFLOAT16_CONVERSIONS__", "-D__CUDA_NO_HALF2_OPERATORS__",
      "--expt-relaxed-constexpr",           "-DTORCH_API_INCLUDE_EXTENSION_H",
      "-DTORCH_EXTENSION_NAME=extension",   "-std=" + Found.Standard};
  for (const std::string &Folder :
       {joinPath(Found.Root, "include"),
        joinPath(Found.Root, "include/torch/csrc/api/include"),
        Found.PythonHeaders})
    if (!Folder.empty())
      append_range(Flags,
                   ArrayRef<std::string>({"-isystem", '"' + Folder + '"'}));
  // ATen includes cuBLAS and its kin, which pip installs beside torch.
  for (const std::string &Library :
       listFolder(joinPath(sys::path::parent_path(Found.Root), "nvidia")))
    if (sys::fs::is_directory(joinPath(Library, "include")))
      Flags.push_back("-idirafter" + joinPath(Library, "include"));
  return Flags;
}

std::string addTorchFlags(CompileCommand &Command,
                          const TranslateOptions &Options,
                          IncludeScanner &Scanner) {
  const auto Translated = expectedToOptional(translate(Command, Options));
  if (!Translated || !Scanner.reach(*Translated).IncludesTorch ||
      namesTorch(*Translated))
    return "";
  const std::optional<Torch> Found =
      findTorch(sys::path::parent_path(Command.Filename));
  if (!Found)
    return "this includes PyTorch's headers, and torch is not installed here; "
           "activate its environment, or set CUDA_TIDY_TORCH to its folder in "
           "site-packages";
  // The user's flags, and so the user's -std, come later.
  std::vector<std::string> &Line = Command.CommandLine;
  const std::vector<std::string> Flags = flagsOf(*Found);
  auto Place = std::next(Line.begin(),
                         std::min(compilerPosition(Line) + 1, Line.size()));
  if (Place != Line.end() && *Place == DefaultStandard)
    ++Place;
  Line.insert(Place, Flags.begin(), Flags.end());
  return "assuming a PyTorch extension: torch " + Found->Version + " in '" +
         Found->Root + "', its builder's macros and -std=" + Found->Standard +
         (Found->PythonHeaders.empty()
              ? "; Python.h is missing, which python3-dev has"
              : "");
}

} // namespace cudatidy
