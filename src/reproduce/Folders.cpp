#include "reproduce/Folders.h"
#include "compile/Files.h"
#include "report/Identity.h"
#include "report/Report.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include <filesystem>

using namespace llvm;

namespace cudatidy {
namespace {

constexpr std::pair<const char *, const char *> Harness[] = {
#include "Harness.inc"
};

constexpr StringLiteral Script = R"(#!/bin/sh
# Builds reproducer.cu with the flags in scenario.json, and runs it on the GPU.
exec python3 -B "$(dirname "$0")/harness/run.py" "$@"
)";

/// A backslash at its end would swallow the next line.
std::string comment(const Twine &Text) {
  return "// " + StringRef(printable(Text.str())).rtrim("\\ /?").str() + "\n";
}

class Reproducer {
public:
  Reproducer(const Finding &Found, const CompileCommand &Command,
             const NvccOptions &Options, StringRef Folder, StringRef Root)
      : Found(Found), Command(Command), Options(Options), Folder(Folder),
        Root(Root) {}

  std::string source() const {
    std::string Text =
        comment(pathOf(Found.Warning.Where.File) + ":" +
                Twine(Found.Warning.Where.Line) + " [" + Found.Check + "]") +
        comment(Found.Warning.Text) + "#include \"harness/harness.cuh\"\n";
    // On nvcc's command line, a shell would expand them.
    for (const StringRef Macro : Options.Macros) {
      const auto [Name, Value] = Macro.drop_front(2).split('=');
      if (Name.starts_with("__CUDACC") || Name.starts_with("__NVCC"))
        continue;
      Text +=
          Macro.starts_with("-U")
              ? ("#undef " + Name + "\n").str()
              : ("#define " + Name + " " +
                 (Macro.contains('=') ? Value.split('\n').first : "1") + "\n")
                    .str();
    }
    SmallVector<std::string> Files;
    for (const auto &[Flag, File] : Options.PathFlags)
      if (Flag == "-include")
        Files.push_back(sys::fs::exists(absolutePath(File, Command.Directory))
                            ? pathOf(File)
                            : File);
    Files.push_back(sys::fs::exists(Found.Unit)
                        ? pathOf(Found.Unit)
                        : sys::path::filename(Found.Unit).str());
    std::string Setup = Found.Setup;
    for (const std::string &File : Files)
      if (StringRef(File).find_first_of("\"\n\r") == StringRef::npos)
        Text += "#include \"" + File + "\"\n";
      else
        Setup =
            "  repro::cannotRun(\"no #include can name the source's path\");\n";
    return Text + "\nvoid repro::scenario() {\n" + Setup + "}\n";
  }

  std::string description() const {
    json::Array Includes, SystemIncludes;
    for (const std::string &Each : Options.Includes)
      Includes.push_back(toUtf8(pathOf(Each)));
    for (const std::string &Each : Options.SystemIncludes)
      SystemIncludes.push_back(toUtf8(pathOf(Each)));
    json::Value Whole = scenarioOf(Found);
    (*Whole.getAsObject())["build"] =
        json::Object{{"includes", std::move(Includes)},
                     {"system_includes", std::move(SystemIncludes)},
                     {"standard", Options.Standard},
                     {"architectures", Options.Architectures},
                     {"relocatable", Options.Relocatable}};
    return formatv("{0:2}\n", Whole);
  }

private:
  std::string pathOf(StringRef File) const {
    const std::string Real = realPath(File, Command.Directory);
    return isUnder(Real, Root) && isUnder(Folder, Root)
               ? std::filesystem::path(Real)
                     .lexically_relative(Folder.str())
                     .string()
               : Real;
  }

  const Finding &Found;
  const CompileCommand &Command;
  const NvccOptions &Options;
  const StringRef Folder, Root;
};

} // namespace

std::string folderNameOf(const Finding &Found) {
  const Location &Where = Found.Warning.Where;
  std::string Name = sys::path::filename(Where.File).ltrim(".-").str();
  for (char &C : Name)
    C = isAlnum(C) || C == '.' || C == '-' ? C : '_';
  return formatv("{0}-{1}-{2}-{3}", Name, Where.Line, Where.Column,
                 StringRef(Found.Check).split('-').second);
}

Error writeReproducer(const Finding &Found, const CompileCommand &Command,
                      StringRef Folder, StringRef Root, StringRef Embedded) {
  Expected<ParsedCommand> Parsed = parseCommand(Command);
  if (!Parsed)
    return Parsed.takeError();
  if (const std::error_code Failed =
          sys::fs::create_directories(Folder + "/harness"))
    return createFileError(Folder, Failed);
  const std::string Real = realPath(Folder);
  const Reproducer Made(Found, Command, Parsed->Options, Real, Root);
  SmallVector<std::pair<std::string, std::string>> Files = {
      {"reproducer.cu", Made.source()},
      {"scenario.json", Made.description()},
      {"run.sh", Script.str()}};
  if (!Embedded.empty())
    Files.emplace_back(sys::path::filename(Found.Unit), Embedded);
  for (const auto &[Name, Text] : Harness)
    Files.emplace_back("harness/" + std::string(Name), Text);
  for (const auto &[Name, Text] : Files)
    if (Error Failed = writeFile(Real + "/" + Name, Text))
      return Failed;
  return errorCodeToError(sys::fs::setPermissions(
      Real + "/run.sh",
      sys::fs::all_read | sys::fs::all_exe | sys::fs::owner_write));
}

} // namespace cudatidy
