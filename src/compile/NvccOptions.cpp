#include "compile/NvccOptions.h"
#include "support/Errors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"
#include <cstdint>

using namespace llvm;

namespace cudatidy {
namespace {

enum class Takes : uint8_t { Flag, Value, List };

enum class Effect : uint8_t {
  None,
  AddArchitecture,
  Architecture,
  CudaPath,
  Debug,
  DefaultStream,
  Define,
  ExtendedLambda,
  GenerateCode,
  HostCompiler,
  HostFlags,
  Include,
  Language,
  NoExceptions,
  OptionsFile,
  PreInclude,
  RelaxedConstexpr,
  Relocatable,
  Restrict,
  Standard,
  SystemInclude,
  TemplateDepth,
  Undefine,
  WholeProgram,
};

struct Option {
  StringRef Long;
  StringRef Short;
  Takes Argument;
  Effect Does;
};

constexpr Option Options[] = {
#define OPTION(LONG, SHORT, TAKES, EFFECT)                                     \
  {LONG, SHORT, Takes::TAKES, Effect::EFFECT},
#include "compile/NvccOptions.def"
#undef OPTION
};

const Option *findOption(StringRef Name) {
  static const StringMap<const Option *> ByName = [] {
    StringMap<const Option *> Map;
    for (const Option &Each : Options) {
      Map[("--" + Each.Long).str()] = &Each;
      Map[("-" + Each.Short).str()] = &Each;
    }
    return Map;
  }();
  return ByName.lookup(Name);
}

/// One option with its value, or an argument that is none of nvcc's.
struct Argument {
  const Option *Known = nullptr;
  StringRef Value;
};

/// Removes the first option and its value from Args.
Expected<Argument> takeArgument(ArrayRef<std::string> &Args) {
  const StringRef Text = Args.front();
  Args = Args.drop_front();
  const auto [Name, Attached] = Text.split('=');
  if (const Option *Known = findOption(Name)) {
    if (Known->Argument == Takes::Flag || Name.size() != Text.size())
      return Argument{Known, Attached};
    // A host compiler's -Werror and -O have no value.
    if ((Name == "-Werror" || Name == "-O") &&
        (Args.empty() || StringRef(Args.front()).starts_with("-")))
      return Argument{nullptr, Text};
    if (Args.empty())
      return failure("the compiler option '" + Text +
                     "' has no value; add one after it");
    const StringRef Next = Args.front();
    Args = Args.drop_front();
    return Argument{Known, Next};
  }
  for (const StringRef Prefix : {"-D", "-U", "-I", "-x"})
    if (Text.starts_with(Prefix))
      return Argument{findOption(Prefix), Text.drop_front(Prefix.size())};
  return Argument{nullptr, Text};
}

/// Paths lose their quotes. Macros and flags keep them, and lose one level of
/// backslashes.
enum class ListOf : uint8_t { Paths, Text };

/// Splits at commas, but for those that are quoted or escaped.
std::vector<std::string> splitList(StringRef List, ListOf Kind) {
  std::vector<std::string> Items(1);
  bool Quoted = false;
  int Depth = 0;
  for (size_t I = 0; I < List.size(); ++I) {
    const char C = List[I];
    if (C == '\\' && I + 1 < List.size() &&
        (Kind == ListOf::Text || List[I + 1] == ',')) {
      Items.back() += List[++I];
    } else if (C == ',' && !Quoted && Depth <= 0) {
      Items.emplace_back();
    } else {
      Quoted ^= C == '"';
      if (!Quoted && (C == '(' || C == ')'))
        Depth += C == '(' ? 1 : -1;
      if (C != '"' || Kind == ListOf::Text)
        Items.back() += C;
    }
  }
  erase(Items, "");
  return Items;
}

std::vector<std::string> splitWords(StringRef Text) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Text, Saver, Words);
  return {Words.begin(), Words.end()};
}

/// nvcc runs the preprocessor through a shell, with each macro in double
/// quotes. That removes a second level of backslashes.
std::string afterShell(StringRef Macro) {
  std::string Text;
  for (size_t I = 0; I < Macro.size(); ++I) {
    if (Macro[I] == '\\' && I + 1 < Macro.size() &&
        StringRef("\\$`").contains(Macro[I + 1]))
      ++I;
    Text += Macro[I];
  }
  return Text;
}

Expected<std::string> architectureIn(StringRef Name) {
  const StringRef Arch = Name.trim("\"'");
  if (is_contained({"native", "all", "all-major"}, Arch))
    return Arch.str();
  const auto [Kind, Version] = Arch.split('_');
  const StringRef Digits = Version.take_while(isDigit);
  if (!is_contained({"sm", "compute", "lto"}, Kind) || Digits.size() < 2 ||
      Digits.size() > 3 ||
      !is_contained({"", "a", "f"}, Version.drop_front(Digits.size())))
    return failure("'" + Name +
                   "' is not a GPU architecture; write one such as sm_90");
  return Version.str();
}

class Expander {
public:
  explicit Expander(FileReader Read) : Read(Read) {}

  Error expand(ArrayRef<std::string> Args) {
    while (!Args.empty()) {
      const ArrayRef<std::string> Before = Args;
      Expected<Argument> Next = takeArgument(Args);
      if (!Next)
        return Next.takeError();
      std::vector<std::string> Files;
      if (Next->Known && Next->Known->Does == Effect::OptionsFile)
        Files = splitList(Next->Value, ListOf::Paths);
      else if (!Next->Known && Next->Value.consume_front("@"))
        Files = {Next->Value.str()};
      else
        append_range(Result, Before.drop_back(Args.size()));
      for (const std::string &File : Files)
        if (Error Failed = expandFile(File))
          return Failed;
    }
    return Error::success();
  }

  std::vector<std::string> take() { return std::move(Result); }

private:
  Error expandFile(const std::string &File) {
    if (is_contained(Open, File))
      return failure("the options file '" + File +
                     "' includes itself; remove that option from it");
    Expected<std::string> Text = Read(File);
    if (!Text)
      return failure(toString(Text.takeError()) +
                     " (an options file of the compile command; configure the "
                     "build again to write it)");
    Bytes += Text->size();
    if (Open.size() >= MaxOptionsFileDepth || ++Count > MaxOptionsFiles ||
        Bytes > MaxOptionsBytes)
      return failure("the options file '" + File + "' is past the limit of " +
                     Twine(MaxOptionsFileDepth) + " levels, " +
                     Twine(MaxOptionsFiles) + " files or " +
                     Twine(MaxOptionsBytes >> 20) +
                     " MB for a command; merge or shorten them");
    Open.push_back(File);
    Error Failed = expand(splitWords(*Text));
    Open.pop_back();
    return Failed;
  }

  FileReader Read;
  std::vector<std::string> Result;
  std::vector<std::string> Open;
  unsigned Count = 0;
  size_t Bytes = 0;
};

/// Whether a host compiler's flag changes the language or predefined macros,
/// and means the same to Clang.
bool isLanguageFlag(StringRef Flag) {
  for (const StringRef Prefix :
       {"-march=", "-mavx", "-msse", "-mssse3", "-mfma", "-mf16c", "-mbmi",
        "-mpopcnt", "-stdlib=", "-ftemplate-depth=", "-fconstexpr-depth=",
        "--gcc-toolchain=", "--gcc-install-dir=", "--no-system-header-prefix="})
    if (Flag.starts_with(Prefix))
      return !Flag.starts_with("-mavx256-");
  if (!Flag.consume_front("-fno-") && !Flag.consume_front("-f"))
    return false;
  return is_contained({"exceptions", "rtti", "signed-char", "unsigned-char",
                       "short-enums", "short-wchar", "char8_t", "ms-extensions",
                       "operator-names", "aligned-new"},
                      Flag);
}

class Parser {
public:
  Expected<NvccOptions> parse(ArrayRef<std::string> Args) {
    while (!Args.empty()) {
      // CMake gives Clang a precompiled header's source as `-Xclang -include
      // -Xclang FILE`.
      if (Args.size() > 2 && Args[0] == "-include" && Args[1] == "-Xclang") {
        append_range(Forwarded, std::array{Args[0], Args[2]});
        Args = Args.drop_front(3);
        continue;
      }
      Expected<Argument> Next = takeArgument(Args);
      if (!Next)
        return Next.takeError();
      if (!Next->Known) {
        Forwarded.push_back(Next->Value.str());
        continue;
      }
      const Effect Does = Next->Known->Does;
      std::vector<std::string> Values = {Next->Value.str()};
      if (Next->Known->Argument == Takes::List)
        Values = splitList(Next->Value,
                           Does == Effect::Define || Does == Effect::HostFlags
                               ? ListOf::Text
                               : ListOf::Paths);
      for (const std::string &Value : Values)
        if (Error Failed = apply(Does, Value))
          return Failed;
    }
    if (IsPerThread)
      define("CUDA_API_PER_THREAD_DEFAULT_STREAM=1");
    if (!Architecture.empty())
      Result.Architectures.push_back(Architecture);

    // The host compiler's flags come before nvcc's own, wherever they stand.
    const NvccOptions Own = Result;
    Result.Macros.clear();
    Result.Includes.clear();
    Result.SystemIncludes.clear();
    Result.PathFlags.clear();
    append_range(HostFlags, Forwarded);
    for (ArrayRef<std::string> Rest = HostFlags; !Rest.empty();)
      takeHostFlag(Rest);
    append_range(Result.Macros, Own.Macros);
    append_range(Result.Includes, Own.Includes);
    append_range(Result.SystemIncludes, Own.SystemIncludes);
    append_range(Result.PathFlags, Own.PathFlags);
    return std::move(Result);
  }

private:
  Error addArchitecture(StringRef Name) {
    return architectureIn(Name).moveInto(Result.Architectures.emplace_back());
  }

  void define(const Twine &Macro) {
    Result.Macros.push_back(("-D" + Macro).str());
  }

  Error apply(Effect Does, const std::string &Value) {
    switch (Does) {
    case Effect::None:
    case Effect::OptionsFile:
      break;
    case Effect::Architecture:
      return architectureIn(Value).moveInto(Architecture);
    case Effect::AddArchitecture:
      return addArchitecture(Value);
    case Effect::GenerateCode:
      return addArchitecture(
          StringRef(Value).split("arch=").second.split(',').first);
    case Effect::CudaPath:
      Result.CudaPath = Value;
      break;
    case Effect::Debug:
      define("__CUDACC_DEBUG__");
      break;
    case Effect::DefaultStream:
      IsPerThread = Value == "per-thread";
      break;
    case Effect::Define:
      define(afterShell(Value));
      break;
    case Effect::ExtendedLambda:
      define("__CUDACC_EXTENDED_LAMBDA__");
      break;
    case Effect::HostCompiler:
      Result.HostCompiler = Value;
      break;
    case Effect::HostFlags:
      append_range(HostFlags, splitWords(Value));
      break;
    case Effect::Include:
      Result.Includes.push_back(Value);
      break;
    case Effect::Language:
      Result.Language = Value;
      break;
    case Effect::NoExceptions:
      Result.LanguageFlags.emplace_back("-fno-exceptions");
      break;
    case Effect::PreInclude:
      Result.PathFlags.emplace_back("-include", Value);
      break;
    case Effect::RelaxedConstexpr:
      define("__CUDACC_RELAXED_CONSTEXPR__");
      break;
    case Effect::Relocatable:
      Result.Relocatable = Value != "false";
      break;
    case Effect::Restrict:
      define("__CUDA_TIDY_RESTRICT__");
      break;
    case Effect::Standard:
      Result.Standard = Value;
      break;
    case Effect::SystemInclude:
      Result.SystemIncludes.push_back(Value);
      break;
    case Effect::TemplateDepth:
      Result.LanguageFlags.push_back("-ftemplate-depth=" + Value);
      break;
    case Effect::Undefine:
      Result.Macros.push_back("-U" + Value);
      break;
    case Effect::WholeProgram:
      define("__CUDACC_EWP__");
      break;
    }
    return Error::success();
  }

  /// Removes the first host flag from Flags, and keeps it if it bears on
  /// parsing.
  void takeHostFlag(ArrayRef<std::string> &Flags) {
    StringRef Flag = Flags.front();
    Flags = Flags.drop_front();
    if (Flag.consume_front("-Wp,")) {
      const std::vector<std::string> Passed = splitList(Flag, ListOf::Paths);
      for (ArrayRef<std::string> Rest = Passed; !Rest.empty();)
        takeHostFlag(Rest);
      return;
    }
    // nvc++ spells architectures as in -gpu=cc80,cc90,managed.
    if (Flag.consume_front("-gpu=")) {
      for (StringRef Each : split(Flag, ','))
        if (Each.consume_front("cc") && !Each.empty() && isDigit(Each.front()))
          Result.Architectures.push_back(Each.str());
      return;
    }
    for (const StringRef Name :
         {"-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include",
          "-imacros", "--sysroot"}) {
      if (Flag.starts_with("-include-pch") || !Flag.consume_front(Name))
        continue;
      Flag.consume_front("=");
      if (Flag.empty() && !Flags.empty()) {
        Flag = Flags.front();
        Flags = Flags.drop_front();
      }
      if (Flag.empty())
        return;
      if (Name == "-D" || Name == "-U")
        Result.Macros.push_back((Name + Flag).str());
      else if (Name == "-I")
        Result.Includes.push_back(Flag.str());
      else if (Name == "-isystem")
        Result.SystemIncludes.push_back(Flag.str());
      else
        Result.PathFlags.emplace_back(Name, Flag);
      return;
    }
    if (Flag == "-fopenmp" || Flag.starts_with("-fopenmp="))
      define("_OPENMP=201511"); // nvcc passes over the pragmas.
    else if (Flag == "-pthread")
      define("_REENTRANT");
    else if (Flag.consume_front("-std="))
      Result.Standard = Flag.str();
    else if (isLanguageFlag(Flag))
      Result.LanguageFlags.push_back(Flag.str());
  }

  NvccOptions Result;
  /// Those of -Xcompiler, and those that nvcc does not know.
  std::vector<std::string> HostFlags, Forwarded;
  /// Of several -arch options the last counts.
  std::string Architecture;
  bool IsPerThread = false;
};

} // namespace

Expected<std::vector<std::string>>
expandOptionsFiles(ArrayRef<std::string> Args, FileReader Read) {
  Expander Files(Read);
  if (Error Failed = Files.expand(Args))
    return Failed;
  return Files.take();
}

Expected<NvccOptions> parseNvccOptions(ArrayRef<std::string> Args) {
  return Parser().parse(Args);
}

Expected<NvccOptions> parseClangOptions(ArrayRef<std::string> Args) {
  std::vector<std::string> Known;
  for (; !Args.empty(); Args = Args.drop_front()) {
    const StringRef Arg = Args.front();
    const bool HasNext = Args.size() > 1;
    if (HasNext &&
        is_contained({"-x", "--cuda-gpu-arch", "--offload-arch"}, Arg)) {
      append_range(Known, Args.take_front(2));
      Args = Args.drop_front();
    } else if (HasNext && (Arg.starts_with("-X") || Arg == "-mllvm")) {
      Args = Args.drop_front(); // Another tool's flag follows.
    } else if (Arg.starts_with("-x") ||
               is_contained(
                   {"--cuda-gpu-arch", "--offload-arch", "--cuda-path"},
                   Arg.split('=').first)) {
      Known.push_back(Arg.str());
    }
  }
  return parseNvccOptions(Known);
}

std::vector<std::string> splitEnvironmentFlags(StringRef Flags) {
  std::vector<std::string> Words(1);
  bool Quoted = false;
  char Previous = 0;
  for (const char C : Flags) {
    Quoted ^= C == '"' && Previous != '\\';
    if (isSpace(C) && !Quoted)
      Words.emplace_back();
    else
      Words.back() += C;
    Previous = C;
  }
  erase(Words, "");
  return Words;
}

std::string quoteForNvcc(StringRef Arg) {
  if (!Arg.starts_with("-D"))
    return Arg.str();
  std::string Quoted;
  for (const char C : Arg) {
    Quoted += C == '\\' ? R"(\\\)" : C == ',' || C == '"' ? R"(\)" : "";
    Quoted += C;
  }
  return Quoted;
}

} // namespace cudatidy
