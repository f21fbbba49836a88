#include "compile/Installation.h"
#include "compile/Files.h"
#include "support/Errors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"
#include <mutex>

using namespace llvm;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

std::string variable(StringRef Name) {
  return sys::Process::GetEnv(Name).value_or("");
}

/// The path of a program given by name or by path, or nothing.
std::string findProgram(StringRef Program) {
  if (Program.empty())
    return "";
  const auto Found = sys::findProgramByName(Program);
  return Found && fs::exists(*Found) ? *Found : "";
}

/// The folder above the program's bin folder.
std::string prefixOf(StringRef Program) {
  return path::parent_path(path::parent_path(Program)).str();
}

/// Like listFolder, with the highest version first.
std::vector<std::string> newestFirst(StringRef Folder, StringRef Prefix) {
  std::vector<std::string> Paths = listFolder(Folder, Prefix);
  sort(Paths,
       [](StringRef A, StringRef B) { return A.compare_numeric(B) > 0; });
  return Paths;
}

std::string machine() {
  return StringRef(sys::getProcessTriple()).split('-').first.str();
}

/// Every command of a project asks the same question.
template <class T, class Function>
std::optional<T> remembered(const std::string &Key, const Function &Find) {
  static std::mutex Guard;
  static StringMap<T> Known;
  const std::scoped_lock Lock(Guard);
  if (auto It = Known.find(Key); It != Known.end())
    return It->second;
  std::optional<T> Found = Find();
  if (Found)
    Known[Key] = *Found;
  return Found;
}

std::optional<Toolkit> toolkitFrom(StringRef Root,
                                   ArrayRef<std::string> Folders) {
  Toolkit Found;
  Found.Root = realPath(Root);
  bool HasCompilerHeaders = false;
  for (const std::string &Folder : Folders) {
    for (const std::string &Each : {Folder, joinPath(Folder, "cccl")})
      if (fs::is_directory(Each))
        Found.IncludeFolders.push_back(realPath(Each));
    HasCompilerHeaders |= fs::exists(joinPath(Folder, "crt/host_defines.h"));
    auto Header = MemoryBuffer::getFile(joinPath(Folder, "cuda_runtime_api.h"));
    unsigned Version = 0;
    if (Header && !(*Header)
                       ->getBuffer()
                       .split("#define CUDART_VERSION")
                       .second.ltrim()
                       .take_while(isDigit)
                       .getAsInteger(10, Version)) {
      Found.Major = Version / 1000;
      Found.Minor = Version % 1000 / 10;
    }
  }
  if (!HasCompilerHeaders || Found.Major == 0)
    return std::nullopt;
  return Found;
}

std::optional<Toolkit> toolkitAt(StringRef Root) {
  if (Root.empty())
    return std::nullopt;
  std::vector<std::string> Folders = {
      joinPath(Root, "include"),
      joinPath(Root, "targets/" + machine() + "-linux/include"),
      joinPath(Root, "targets/sbsa-linux/include")};
  // NVIDIA's wheels: one folder for CUDA 13, and one for each part before it.
  for (const std::string &Version : newestFirst(Root, "cu1"))
    Folders.push_back(joinPath(Version, "include"));
  for (const std::string &Folder : Folders)
    if (auto Found = toolkitFrom(Root, Folder))
      return Found;
  if (!fs::is_directory(joinPath(Root, "cuda_runtime")))
    return std::nullopt;
  Folders.clear();
  for (const std::string &Part : listFolder(Root))
    if (!path::filename(Part).starts_with("cu1"))
      Folders.push_back(joinPath(Part, "include"));
  return toolkitFrom(Root, Folders);
}

/// Where the Pythons of an environment keep their packages.
std::vector<std::string> packageFolders(StringRef Prefix) {
  std::vector<std::string> Folders;
  if (!Prefix.empty())
    for (const std::string &Python :
         newestFirst(joinPath(Prefix, "lib"), "python3"))
      for (const StringRef Packages : {"site-packages", "dist-packages"})
        Folders.push_back(joinPath(Python, Packages));
  return Folders;
}

std::string textOf(StringRef Folder, StringRef Name) {
  return expectedToOptional(readText(joinPath(Folder, Name))).value_or("");
}

/// For the packages in PREFIX/lib/python3.N. A virtual environment names the
/// Python that has the headers.
std::string pythonHeadersFor(StringRef Packages) {
  const StringRef Python = path::parent_path(Packages);
  const std::string Prefix = prefixOf(Python),
                    Settings = "\n" + textOf(Prefix, "pyvenv.cfg");
  const StringRef Home =
      StringRef(Settings).split("\nhome = ").second.split('\n').first.trim();
  for (const StringRef Name : {path::filename(Python), StringRef("python3")})
    for (const std::string &Each :
         {Prefix, path::parent_path(Home).str(), std::string("/usr")})
      for (const std::string &Folder :
           newestFirst(joinPath(Each, "include"), Name))
        if (!Each.empty() && Name.starts_with("python") &&
            fs::exists(joinPath(Folder, "Python.h")))
          return Folder;
  return "";
}

std::optional<Torch> torchAt(StringRef Root) {
  if (!fs::is_directory(joinPath(Root, "include/ATen")))
    return std::nullopt;
  Torch Found{absolutePath(Root), "", "c++17", ""};
  const std::string Version = textOf(Root, "version.py"),
                    Builder = textOf(Root, "utils/cpp_extension.py");
  Found.Version = StringRef(Version)
                      .split("\n__version__ = ")
                      .second.split('\n')
                      .first.trim("'\"\r ")
                      .str();
  // The builder names other standards too, for other compilers.
  for (const StringRef Standard : {"c++14", "c++17", "c++20", "c++23"})
    if (StringRef(Builder).contains("'-fPIC', '-std=" + Standard.str() + "'"))
      Found.Standard = Standard.str();
  Found.PythonHeaders = pythonHeadersFor(path::parent_path(Found.Root));
  return Found;
}

std::vector<std::string> packageCandidates(StringRef Package,
                                           StringRef Folder) {
  std::vector<std::string> Roots,
      Prefixes = {variable("VIRTUAL_ENV"), variable("CONDA_PREFIX")};
  for (StringRef Up = Folder; !Up.empty(); Up = path::parent_path(Up))
    append_range(Prefixes,
                 ArrayRef({joinPath(Up, ".venv"), joinPath(Up, "venv")}));
  // Under pre-commit, the hook's own environment comes before the user's.
  const std::string Programs = variable("PATH"),
                    Modules = variable("PYTHONPATH");
  for (const StringRef Each : split(Programs, ':'))
    Prefixes.push_back(path::parent_path(Each.rtrim('/')).str());
  Prefixes.push_back(variable("HOME") + "/.local");
  for (const StringRef Each : split(Modules, ':'))
    if (!Each.empty())
      Roots.push_back(joinPath(Each, Package));
  for (const std::string &Prefix : Prefixes)
    for (const std::string &Packages : packageFolders(Prefix))
      Roots.push_back(joinPath(Packages, Package));
  return Roots;
}

std::vector<std::string> toolkitCandidates(StringRef Nvcc) {
  std::vector<std::string> Roots;
  const auto AddProgram = [&](StringRef Program) {
    const std::string Path = findProgram(Program);
    if (!Path.empty())
      append_range(Roots, ArrayRef({prefixOf(realPath(Path)), prefixOf(Path)}));
  };
  const auto AddWheels = [&](StringRef Prefix) {
    for (const std::string &Packages : packageFolders(Prefix))
      Roots.push_back(joinPath(Packages, "nvidia"));
  };
  if (path::has_parent_path(Nvcc))
    AddProgram(Nvcc);
  Roots.push_back(variable("CUDA_PATH"));
  Roots.push_back(variable("CUDA_HOME"));
  AddProgram("nvcc");
  Roots.push_back(variable("CONDA_PREFIX"));
  // A wheel of cuda-tidy lies beside NVIDIA's, or in the bin folder above them.
  Roots.push_back(joinPath(path::parent_path(ownFile("")), "nvidia"));
  for (const std::string &Prefix :
       {ownFile(""), variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"),
        prefixOf(findProgram("python3")), variable("HOME") + "/.local"})
    AddWheels(Prefix);
  Roots.emplace_back("/usr/local/cuda");
  append_range(Roots, newestFirst("/usr/local", "cuda-"));
  append_range(Roots, ArrayRef<std::string>({"/opt/cuda", "/usr"}));
  return Roots;
}

std::optional<HostLibrary> hostLibraryOf(StringRef Compiler) {
  std::string Program =
      Compiler.empty() ? variable("NVCC_CCBIN") : Compiler.str();
  if (fs::is_directory(Program))
    Program = joinPath(Program, "gcc");
  Program = findProgram(Program);
  if (Program.empty() || path::filename(Program).contains("clang"))
    Program = findProgram("gcc");
  // ccache stands in for gcc through a link.
  if (Program.empty() || StringRef(realPath(Program)).ends_with("ccache"))
    Program = "/usr/bin/gcc";
  Program = realPath(Program);

  const std::string Prefix = prefixOf(Program);
  StringRef Version = path::filename(Program).rsplit('-').second;
  if (Version.empty() || !isDigit(Version.front()))
    Version = "";
  for (const StringRef Lib : {"lib/gcc", "lib64/gcc"})
    for (const std::string &Target :
         listFolder(joinPath(Prefix, Lib), machine()))
      for (const std::string &Folder : newestFirst(Target, Version)) {
        const std::string Headers =
            "include/c++/" + path::filename(Folder).str();
        const std::string Own = joinPath(Prefix, path::filename(Target));
        if (!fs::is_directory(joinPath(Prefix, Headers)) &&
            !fs::is_directory(joinPath(Own, Headers)) &&
            !fs::is_directory(joinPath(Folder, "include/c++")))
          continue;
        const std::string Sysroot = joinPath(Own, "sysroot");
        return HostLibrary{Folder, fs::is_directory(Sysroot) ? Sysroot : ""};
      }
  return std::nullopt;
}

} // namespace

std::string ownProgram() {
  static int Anchor;
  static const std::string Program =
      fs::getMainExecutable("cuda-tidy", &Anchor);
  return Program;
}

std::string ownFile(StringRef Relative) {
  const std::string Prefix = prefixOf(ownProgram());
  return Relative.empty() ? Prefix : joinPath(Prefix, Relative);
}

Expected<Toolkit> findToolkit(StringRef CudaPath, StringRef Nvcc) {
  std::optional<Toolkit> Found = remembered<Toolkit>(
      (CudaPath + "\n" + Nvcc).str(), [&]() -> std::optional<Toolkit> {
        if (!CudaPath.empty())
          return toolkitAt(CudaPath);
        for (const std::string &Root : toolkitCandidates(Nvcc))
          if (auto Kit = toolkitAt(Root))
            return Kit;
        return std::nullopt;
      });
  if (Found)
    return *Found;
  if (!CudaPath.empty())
    return failure("there are no CUDA Toolkit headers in '" + CudaPath +
                   "'; give --cuda-path the folder that holds "
                   "include/cuda_runtime.h and include/crt");
  return failure("cannot find the CUDA Toolkit's headers; set --cuda-path or "
                 "CUDA_PATH, or install them with `pip install "
                 "'cuda-toolkit[cudart,cccl,crt]==13.0.*'`");
}

std::optional<Torch> findTorch(StringRef Folder) {
  return remembered<Torch>(Folder.str(), [&]() -> std::optional<Torch> {
    if (const std::string Named = variable("CUDA_TIDY_TORCH"); !Named.empty())
      return torchAt(Named);
    for (const std::string &Root : packageCandidates("torch", Folder))
      if (std::optional<Torch> Found = torchAt(Root))
        return Found;
    return std::nullopt;
  });
}

std::string findPackage(StringRef Package, StringRef Inside, StringRef Folder) {
  std::vector<std::string> Roots;
  for (StringRef Up = Folder; !Up.empty(); Up = path::parent_path(Up))
    Roots.push_back(joinPath(Up, Package));
  append_range(Roots, packageCandidates(Package, Folder));
  for (const std::string &Root : Roots)
    if (fs::is_directory(joinPath(Root, Inside)))
      return joinPath(Root, Inside);
  return "";
}

std::optional<HostLibrary> findHostLibrary(StringRef Compiler) {
  return remembered<HostLibrary>(Compiler.str(),
                                 [&] { return hostLibraryOf(Compiler); });
}

} // namespace cudatidy
