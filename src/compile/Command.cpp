#include "compile/Command.h"
#include "compile/Files.h"
#include "support/Errors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

enum class Driver : uint8_t {
  Nvcc,
  /// Kokkos's nvcc_wrapper, or a C++ compiler with nvcc's flags, which a launch
  /// rule of the build sends to that wrapper. It adds `-x cu` by itself.
  Wrapper,
  /// nvc++ of NVIDIA's HPC SDK.
  Hpc,
  Clang,
  Other,
};

bool isNvccOnlyFlag(StringRef Flag) {
  if (!Flag.consume_front("--") && !Flag.consume_front("-"))
    return false;
  const auto [Name, Value] = Flag.split('=');
  // Apple's Clang has an -arch too.
  return is_contained({"extended-lambda", "expt-extended-lambda",
                       "expt-relaxed-constexpr", "gencode", "generate-code",
                       "gpu-architecture", "relocatable-device-code", "rdc",
                       "Xcudafe", "Xptxas"},
                      Name) ||
         (Name == "arch" &&
          (Value.starts_with("sm_") || Value.starts_with("compute_")));
}

/// Line starts with the compiler.
Driver driverOf(ArrayRef<std::string> Line) {
  const StringRef Name = path::filename(Line.front());
  if (Name.contains("nvcc_wrapper"))
    return Driver::Wrapper;
  if (Name.contains("nvcc"))
    return Driver::Nvcc;
  if (Name == "nvc++" || Name == "pgc++")
    return Driver::Hpc;
  if (any_of(Line, isNvccOnlyFlag))
    return Driver::Wrapper;
  return Name.contains("clang") ? Driver::Clang : Driver::Other;
}

std::vector<std::string> flagsIn(StringRef Variable) {
  return splitEnvironmentFlags(sys::Process::GetEnv(Variable).value_or(""));
}

Expected<std::vector<std::string>> expand(ArrayRef<std::string> Args,
                                          const CompileCommand &Command) {
  return expandOptionsFiles(Args, [&](StringRef File) {
    return readText(absolutePath(File, Command.Directory));
  });
}

} // namespace

size_t compilerPosition(ArrayRef<std::string> Line) {
  const auto IsLauncher = [](StringRef Word) {
    return is_contained(
               {"ccache", "sccache", "distcc", "icecc", "buildcache", "env"},
               path::stem(Word)) ||
           (Word.contains('=') && !Word.split('=').first.contains('/'));
  };
  size_t Position = 0;
  while (Position + 1 < Line.size() && IsLauncher(Line[Position]))
    ++Position;
  return Position;
}

Expected<std::vector<std::string>>
hostArguments(const CompileCommand &Command) {
  const ArrayRef<std::string> Line = Command.CommandLine;
  return expand(Line.drop_front(compilerPosition(Line) + 1), Command);
}

Expected<ParsedCommand> parseCommand(const CompileCommand &Command) {
  const ArrayRef<std::string> Line =
      ArrayRef(Command.CommandLine)
          .drop_front(compilerPosition(Command.CommandLine));
  if (Line.empty())
    return failure("the compile command is empty; write the database again");
  const Driver Kind = driverOf(Line);
  ParsedCommand Parsed;
  Parsed.Compiler = path::has_parent_path(Line.front())
                        ? absolutePath(Line.front(), Command.Directory)
                        : Line.front();
  Parsed.IsClang = Kind == Driver::Clang;

  const bool RunsNvcc = Kind == Driver::Nvcc || Kind == Driver::Wrapper;
  std::vector<std::string> Args;
  if (RunsNvcc)
    Args = flagsIn("NVCC_PREPEND_FLAGS");
  const bool IsPlain = Kind == Driver::Wrapper || Kind == Driver::Hpc;
  for (const std::string &Arg : Line.drop_front())
    Args.push_back(IsPlain ? quoteForNvcc(Arg) : Arg);
  if (RunsNvcc)
    append_range(Args, flagsIn("NVCC_APPEND_FLAGS"));
  if (Error Failed = expand(Args, Command).moveInto(Parsed.Args))
    return Failed;
  if (Error Failed = (Parsed.IsClang ? parseClangOptions(Parsed.Args)
                                     : parseNvccOptions(Parsed.Args))
                         .moveInto(Parsed.Options))
    return Failed;
  return Parsed;
}

bool hasCudaExtension(StringRef File) {
  return File.ends_with_insensitive(".cu") ||
         File.ends_with_insensitive(".cuh");
}

bool hasCppExtension(StringRef File) {
  return is_contained({".cpp", ".cc", ".cxx", ".c++", ".C"},
                      path::extension(File));
}

bool isHostSource(StringRef File) {
  return hasCppExtension(File) || path::extension(File) == ".c";
}

bool isCudaCommand(const CompileCommand &Command) {
  const ArrayRef<std::string> Line =
      ArrayRef(Command.CommandLine)
          .drop_front(compilerPosition(Command.CommandLine));
  if (Line.empty() || path::filename(Line.front()).starts_with("hip"))
    return false;
  const Driver Kind = driverOf(Line);
  if (hasCppExtension(Command.Filename) &&
      ((Kind == Driver::Wrapper && !is_contained(Line, "--host-only")) ||
       (Kind == Driver::Hpc && is_contained(Line, "-cuda"))))
    return true;
  // Only these commands can be CUDA, and the others need not be valid nvcc.
  if (!hasCudaExtension(Command.Filename) && Kind != Driver::Nvcc &&
      !is_contained(Line, "cuda") && !is_contained(Line, "-xcuda") &&
      !is_contained(Line, "cu"))
    return false;
  Expected<ParsedCommand> Parsed = parseCommand(Command);
  if (!Parsed) {
    consumeError(Parsed.takeError()); // translate() reports it.
    return true;
  }
  const std::string &Language = Parsed->Options.Language;
  return Language.empty() ? hasCudaExtension(Command.Filename)
                          : Language == "cu" || Language == "cuda";
}

} // namespace cudatidy
