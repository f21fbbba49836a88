#include "compile/Translate.h"
#include "compile/Dialect.h"
#include "compile/Files.h"
#include "compile/Installation.h"
#include "compile/NvccOptions.h"
#include "support/Errors.h"
#include "clang/Tooling/ArgumentsAdjusters.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

using Arguments = std::vector<std::string>;

/// Marks a command as translated.
constexpr const char *Marker = "-D__CUDA_TIDY__";

void add(Arguments &Args, std::initializer_list<std::string> More) {
  append_range(Args, More);
}

/// The folders in a variable such as CPATH.
Arguments foldersIn(StringRef Variable) {
  const std::string Value = sys::Process::GetEnv(Variable).value_or("");
  Arguments Folders;
  if (!Value.empty())
    for (const StringRef Folder : split(Value, ':'))
      Folders.push_back(Folder.empty() ? "." : Folder.str());
  return Folders;
}

unsigned archNumber(StringRef Arch) {
  unsigned Number = 0;
  Arch.consumeInteger(10, Number);
  return Number;
}

/// The command's architectures, the highest first.
Arguments architectures(const NvccOptions &Options, const Toolkit &Kit) {
  const unsigned Version = (Kit.Major * 100) + Kit.Minor;
  Arguments Archs;
  for (const std::string &Arch : Options.Architectures) {
    if (archNumber(Arch) != 0) {
      Archs.push_back(Arch);
      continue;
    }
    // There is no GPU to ask what "native" is.
    Archs.emplace_back(Version >= 1108 ? "90" : "80");
    if (Arch != "native")
      add(Archs, {"75", "80"});
    if (Arch != "native" && Version >= 1208)
      add(Archs, {"100", "120"});
  }
  if (Archs.empty())
    Archs.emplace_back(Kit.Major >= 13 ? "75" : "52");
  // 100a has all of 100f, which has all of 100.
  const auto Rank = [](StringRef Arch) {
    return std::tuple(archNumber(Arch), Arch.ends_with("a"),
                      Arch.ends_with("f"));
  };
  sort(Archs, [&](StringRef A, StringRef B) { return Rank(A) > Rank(B); });
  Archs.erase(llvm::unique(Archs), Archs.end());
  return Archs;
}

/// Whether the folder holds what a package manager or CMake fetched.
bool isDependency(StringRef Folder, StringRef File) {
  for (const StringRef Mark : {"/site-packages/", "/dist-packages/", "/_deps/"})
    if (Folder.contains(Mark))
      return !File.contains(Mark);
  return false;
}

/// These have their place after libstdc++, which uses #include_next.
bool isStandardFolder(StringRef Folder) {
  return Folder == "/usr/include" || Folder == "/usr/local/include";
}

class Translator {
public:
  Translator(const CompileCommand &Command, ParsedCommand Parsed, Toolkit Kit,
             const TranslateOptions &Wanted)
      : Command(Command), Parsed(std::move(Parsed)), Kit(std::move(Kit)),
        Archs(architectures(this->Parsed.Options, this->Kit)),
        File(absolute(Command.Filename)),
        Resources(Wanted.ResourceDir.empty() ? ownFile("lib/cuda-tidy/clang")
                                             : Wanted.ResourceDir) {
    if (Wanted.ThePass.Which == Pass::HighestDevice)
      Arch = Archs.front();
    else if (Wanted.ThePass.Which == Pass::Device)
      Arch = Wanted.ThePass.Arch;
  }

  CompileCommand run() {
    if (Parsed.IsClang) {
      keepClangFlags();
    } else {
      addLanguage();
      addMacros();
      addIncludes();
    }
    return finish("cuda");
  }

  CompileCommand runOnHost() {
    IsCuda = false;
    const bool IsC =
        Parsed.Options.Language == "c" || path::extension(File) == ".c";
    const std::string &Standard = Parsed.Options.Standard;
    add(Args, {"clang++", "-nobuiltininc", "-fgnu-keywords"});
    if (!Standard.empty() && StringRef(Standard).contains("++") != IsC)
      Args.push_back("-std=" + Standard);
    addHostCompiler();
    append_range(Args, Parsed.Options.Macros);
    addIncludes();
    return finish(IsC ? "c" : "c++");
  }

private:
  CompileCommand finish(const char *Language) {
    // Clang's warnings are not the linter's business.
    add(Args, {Marker, "-resource-dir=" + Resources, "-fsyntax-only", "-w",
               "-Wno-everything", "-ferror-limit=0", "-x", Language, File});
    return {Command.Directory, File, std::move(Args), Command.Output};
  }

  std::string absolute(StringRef Path) const {
    return absolutePath(Path, Command.Directory);
  }

  void addLanguage() {
    const NvccOptions &Options = Parsed.Options;
    std::string Standard =
        Options.Standard.empty() ? "gnu++17" : Options.Standard;
    add(Args, {"clang++", "--cuda-host-only", "-nocudainc", "-nocudalib",
               "-nobuiltininc", "--cuda-path=" + Resources, "-std=" + Standard,
               "-fgnu-keywords", "-fgpu-rdc", "-fconstexpr-steps=100000000"});
    add(Args, {"-Xclang", "-fcuda-allow-variadic-functions"});
    addHostCompiler();
  }

  void addHostCompiler() {
    const NvccOptions &Options = Parsed.Options;
    const auto Has = [&](StringRef Prefix) {
      return any_of(Options.LanguageFlags,
                    [&](StringRef Flag) { return Flag.starts_with(Prefix); });
    };
    const std::string &Name = Options.HostCompiler;
    if (!Has("--gcc-"))
      Host =
          findHostLibrary(path::has_parent_path(Name) ? absolute(Name) : Name);
    if (Host)
      Args.push_back("--gcc-install-dir=" + Host->GccFolder);
    if (Host && !Host->Sysroot.empty())
      Args.push_back("--sysroot=" + Host->Sysroot);
    append_range(Args, Options.LanguageFlags);
  }

  void define(const Twine &Macro) { Args.push_back(("-D" + Macro).str()); }

  /// What `nvcc --dryrun` shows.
  void addMacros() {
    Arguments List;
    for (const std::string &Each : reverse(Archs))
      List.push_back(utostr(archNumber(Each) * size_t{10}));
    List.erase(llvm::unique(List), List.end());
    define("__CUDA_ARCH_LIST__=" + join(List, ","));
    if (!Arch.empty()) {
      const std::string Number = utostr(archNumber(Arch));
      define("__CUDA_ARCH__=" + Number + "0");
      define("CUDA_DOUBLE_MATH_FUNCTIONS");
      if (Arch.back() == 'a')
        define("__CUDA_ARCH_FEAT_SM" + Number + "_ALL");
      if (Arch.back() == 'a' && isAtLeast(12, 9))
        define("__CUDA_ARCH_SPECIFIC__=" + Number + "0");
      if (!isDigit(Arch.back()) && isAtLeast(12, 9))
        define("__CUDA_ARCH_FAMILY_SPECIFIC__=" + Number + "0");
    }
    define("__CUDACC__");
    define("__NVCC__");
    for (const StringRef Prefix : {"__CUDACC_VER_", "__CUDA_API_VER_"}) {
      define(Prefix + "MAJOR__=" + Twine(Kit.Major));
      define(Prefix + "MINOR__=" + Twine(Kit.Minor));
    }
    // The headers do not tell the build, so it is taken to be the last.
    define("__CUDACC_VER_BUILD__=999");
    define("__NVCC_DIAG_PRAGMA_SUPPORT__=1");
    if (isAtLeast(12, 8))
      define("__CUDACC_DEVICE_ATOMIC_BUILTINS__=1");
    if (Parsed.Options.Relocatable)
      define("__CUDACC_RDC__");
    for (const std::string &Macro : Parsed.Options.Macros)
      if (Args.back() != Macro)
        Args.push_back(Macro);
    if (any_of(Parsed.Options.Macros, [](StringRef Macro) {
          return Macro.split('=').first == NvrtcFlags[0];
        }))
      append_range(Args, drop_begin(NvrtcFlags));
  }

  bool isAtLeast(unsigned Major, unsigned Minor) const {
    return std::pair(Kit.Major, Kit.Minor) >= std::pair(Major, Minor);
  }

  bool isInToolkit(StringRef Folder) const {
    const std::string Real = realPath(Folder);
    return any_of(Kit.IncludeFolders,
                  [&](StringRef Each) { return isUnder(Real, Each); });
  }

  void addSystemFolder(const std::string &Folder) {
    if (!isStandardFolder(Folder))
      add(Args, {"-isystem", Folder});
  }

  /// Nothing is reported in the toolkit or a dependency, so those are system
  /// folders. Clang searches system folders last. One that has to come before a
  /// folder of the project's is therefore named twice, which tells the dialect
  /// to give it that place.
  void addUserFolders(const Arguments &Folders) {
    const auto IsSystem = [&](const std::string &Each) {
      const std::string Folder = absolute(Each);
      return isInToolkit(Folder) || isDependency(Folder, File);
    };
    for (const auto &[Index, Each] : enumerate(Folders)) {
      // GCC ignores -I for a folder that -isystem names too.
      if (any_of(Parsed.Options.SystemIncludes,
                 [&, &Each = Each](StringRef Other) {
                   return absolute(Other) == absolute(Each);
                 }))
        continue;
      if (!isStandardFolder(absolute(Each)) &&
          !all_of(drop_begin(Folders, Index), IsSystem))
        Args.push_back("-I" + absolute(Each));
      if (IsSystem(Each))
        addSystemFolder(absolute(Each));
    }
  }

  /// In nvcc's order: -I, the toolkit, -isystem, the toolkit's CCCL, the host
  /// compiler.
  void addIncludes() {
    const std::string Own = ownFile("share/cuda-tidy/include");
    const auto IsCccl = [](StringRef Folder) {
      return path::filename(Folder) == "cccl";
    };
    if (IsCuda)
      addSystemFolder(joinPath(Own, "wrappers"));
    Arguments Folders = Parsed.Options.Includes;
    copy_if(Kit.IncludeFolders, std::back_inserter(Folders),
            std::not_fn(IsCccl));
    append_range(Folders, foldersIn("CPATH"));
    addUserFolders(Folders);
    Folders = Parsed.Options.SystemIncludes;
    copy_if(Kit.IncludeFolders, std::back_inserter(Folders), IsCccl);
    for (const std::string &Folder : Folders)
      addSystemFolder(absolute(Folder));
    addSystemFolder(joinPath(Resources, "include"));
    if (Host) // For omp.h and quadmath.h.
      add(Args, {"-idirafter", joinPath(Host->GccFolder, "include")});
    if (IsCuda)
      add(Args, {"-include", joinPath(Own, PreludeName)});
    for (const auto &[Flag, Path] : Parsed.Options.PathFlags) {
      const bool IsSearched = Flag == "-include" || Flag == "-imacros";
      add(Args, {Flag, IsSearched && !sourceFiles()->exists(absolute(Path))
                           ? Path
                           : absolute(Path)});
    }
  }

  void keepClangFlags() {
    using namespace clang::tooling;
    Args = {Parsed.Compiler};
    for (ArrayRef<std::string> Rest = Parsed.Args; !Rest.empty();
         Rest = Rest.drop_front()) {
      const StringRef Arg = Rest.front();
      if (Rest.size() > 1 &&
          is_contained({"-x", "--cuda-gpu-arch", "--offload-arch"}, Arg))
        Rest = Rest.drop_front();
      else if (!is_contained({"--cuda-gpu-arch", "--offload-arch",
                              "--cuda-path", "--cuda-host-only",
                              "--cuda-device-only", "-c", "--"},
                             Arg.split('=').first) &&
               (Arg.starts_with("-") || absolute(Arg) != File))
        Args.push_back(Arg.str());
    }
    Args = combineAdjusters(
        combineAdjusters(getClangStripOutputAdjuster(),
                         getClangStripDependencyFileAdjuster()),
        getStripPluginsAdjuster())(Args, File);
    // Clang knows no family-specific architecture, and not the newest.
    const std::string Newest = LLVM_VERSION_MAJOR >= 21 ? "121" : "90";
    std::string Known =
        StringRef(Arch.empty() ? Archs.front() : Arch).rtrim('f').str();
    if (archNumber(Known) > archNumber(Newest))
      Known = Newest;
    add(Args,
        {Arch.empty() ? "--cuda-host-only" : "--cuda-device-only",
         "--cuda-gpu-arch=sm_" + Known, "--cuda-path=" + Kit.Root, "-nocudalib",
         "--no-cuda-version-check", "-Xclang",
         "-target-sdk-version=" + utostr(Kit.Major) + "." + utostr(Kit.Minor)});
    for (const std::string &Folder : foldersIn("CPATH"))
      Args.push_back("-I" + absolute(Folder));
    for (const std::string &Folder : Kit.IncludeFolders)
      addSystemFolder(Folder);
    add(Args, {"-idirafter", ownFile("share/cuda-tidy/include/fallbacks")});
  }

  const CompileCommand &Command;
  ParsedCommand Parsed;
  Toolkit Kit;
  Arguments Archs;
  std::string File;
  std::string Resources;
  /// Empty in the host pass.
  std::string Arch;
  std::optional<HostLibrary> Host;
  bool IsCuda = true;
  Arguments Args;
};

Expected<Toolkit> toolkitOf(const CompileCommand &Command,
                            const ParsedCommand &Parsed,
                            const TranslateOptions &Options) {
  const std::string &Own = Parsed.Options.CudaPath;
  // A database may name the toolkit of the machine that wrote it.
  if (Options.CudaPath.empty() && !Own.empty() &&
      sys::fs::exists(absolutePath(Own, Command.Directory)))
    return findToolkit(absolutePath(Own, Command.Directory), "");
  return findToolkit(Options.CudaPath, Parsed.IsClang ? "" : Parsed.Compiler);
}

} // namespace

Expected<CompileCommand> translate(const CompileCommand &Command,
                                   const TranslateOptions &Options) {
  if (is_contained(Command.CommandLine, Marker))
    return Command;
  Expected<ParsedCommand> Parsed = parseCommand(Command);
  if (!Parsed)
    return Parsed.takeError();
  Expected<Toolkit> Kit = toolkitOf(Command, *Parsed, Options);
  if (!Kit)
    return Kit.takeError();
  return Translator(Command, std::move(*Parsed), std::move(*Kit), Options)
      .run();
}

Expected<CompileCommand> translateHost(const CompileCommand &Command,
                                       const TranslateOptions &Options) {
  Expected<Arguments> Args = hostArguments(Command);
  if (!Args)
    return Args.takeError();
  // nvcc's reader knows a host compiler's flags, as nvcc forwards them.
  ParsedCommand Parsed;
  const std::string &Compiler =
      Command.CommandLine[compilerPosition(Command.CommandLine)];
  const bool IsNvcc = path::filename(Compiler) == "nvcc";
  if (!IsNvcc)
    transform(*Args, Args->begin(), quoteForNvcc);
  if (Error Failed = parseNvccOptions(*Args).moveInto(Parsed.Options))
    return Failed;
  if (!IsNvcc)
    Parsed.Options.HostCompiler = Compiler;
  Expected<Toolkit> Kit = toolkitOf(Command, Parsed, Options);
  if (!Kit)
    return Kit.takeError();
  return Translator(Command, std::move(Parsed), std::move(*Kit), Options)
      .runOnHost();
}

std::string absentToolkit(const CompileCommand &Command,
                          const TranslateOptions &Options) {
  const auto Parsed = expectedToOptional(parseCommand(Command));
  if (!Parsed || !Options.CudaPath.empty())
    return "";
  const std::string &Own = Parsed->Options.CudaPath;
  std::string Named = Own.empty() ? "" : absolutePath(Own, Command.Directory);
  if (Named.empty() && StringRef(Parsed->Compiler).ends_with("/nvcc"))
    Named = Parsed->Compiler;
  return sys::fs::exists(Named) ? "" : Named;
}

Expected<std::vector<Pass>> passesOf(const CompileCommand &Command,
                                     const TranslateOptions &Options) {
  Expected<ParsedCommand> Parsed = parseCommand(Command);
  if (!Parsed)
    return Parsed.takeError();
  Expected<Toolkit> Kit = toolkitOf(Command, *Parsed, Options);
  if (!Kit)
    return Kit.takeError();
  std::vector<Pass> Passes;
  for (const std::string &Arch : architectures(Parsed->Options, *Kit))
    Passes.push_back({Pass::Device, Arch});
  Passes.push_back({Pass::Host, ""});
  return Passes;
}

} // namespace cudatidy
