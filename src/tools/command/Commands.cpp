#include "tools/command/Commands.h"
#include "Checks.h"
#include "compile/Database.h"
#include "compile/Files.h"
#include "compile/Installation.h"
#include "report/CheckDocs.h"
#include "support/Errors.h"
#include "tools/command/Conclusion.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace cudatidy {
namespace {

Error writeIfMissing(StringRef Name, StringRef Text) {
  if (sys::fs::exists(Name) || sys::fs::is_symlink_file(Name)) {
    outs() << "kept " << Name << "\n";
    return Error::success();
  }
  if (Error Failed = writeFile(Name, Text))
    return Failed;
  outs() << "wrote " << Name << "\n";
  return Error::success();
}

/// The configuration of the first path that is named, or of this folder.
Expected<const Config *> configOf(const Options &Wanted, Configs &Settings) {
  return Settings.forFolder(
      absolutePath(Wanted.Paths.empty() ? "." : Wanted.Paths.front()));
}

} // namespace

Error dumpConfig(const Options &Wanted) {
  Configs Settings(Wanted.Configuration);
  Expected<const Config *> Here = configOf(Wanted, Settings);
  if (!Here)
    return Here.takeError();
  outs() << (*Here)->dump();
  return Error::success();
}

Error printAnalysis(const Options &Wanted) {
  Configs Settings(Wanted.Configuration);
  Expected<std::vector<Unit>> Units =
      Project(Wanted.Sources, Settings).select(Wanted.Paths);
  if (!Units)
    return Units.takeError();
  bool IsFound = false;
  const std::string Here = "  " + realPath(".") + "/";
  for (const Analysed &Pass : analyseUnits(*Units, Wanted.Running)) {
    if (const std::string Cause = Pass.Failure + Pass.Made.ParseError;
        !Cause.empty() && Pass.Made.Dump.empty())
      say("warning",
          "could not fully analyse " + Pass.Of.Command.Filename + ": " + Cause);
    // As in findings, a path below the current folder is shown from there.
    for (StringRef Rest = Pass.Made.Dump; !Rest.empty();) {
      const auto [Before, After] = Rest.split(Here);
      outs() << Before << (After.empty() ? "" : "  ");
      Rest = After;
    }
    IsFound |= !Pass.Made.Dump.empty();
  }
  if (IsFound)
    return Error::success();
  return Wanted.Configuration.ExplainsCosts
             ? failure("no analysed file has a kernel, or an instance of one")
             : failure("no analysed file defines '" +
                       Wanted.Configuration.Dumped + "'; check its spelling");
}

Error listChecks(const Options &Wanted) {
  Configs Settings(Wanted.Configuration);
  Expected<const Config *> Here = configOf(Wanted, Settings);
  if (!Here)
    return Here.takeError();
  const std::vector<std::string> &Enabled = (*Here)->Enabled;
  size_t Width = 0;
  for (const CheckInfo &Check : allChecks())
    Width = std::max(Width, Check.Name.size());
  for (const CheckInfo &Check : allChecks())
    outs() << left_justify(Check.Name, Width)
           << (is_contained(Enabled, Check.Name) ? "  on   " : "  off  ")
           << left_justify(className(Check.Class), 8) << Check.Summary << "\n";
  for (const StringRef Name : Enabled)
    if (!Name.starts_with("cuda-"))
      outs() << left_justify(Name, Width) << "  on\n";
  return Error::success();
}

Error explain(StringRef Check) {
  const StringRef Page = explainCheck(
      Check.starts_with("cuda-") ? Check.str() : "cuda-" + Check.str());
  if (Page.empty())
    return failure("unknown check '" + Check +
                   "'; see cuda-tidy --list-checks");
  outs() << Page;
  return Error::success();
}

Error printPluginPath() {
  const std::string Plugin = ownFile("lib/cuda-tidy/CudaTidyPlugin.so");
  if (!sys::fs::exists(Plugin))
    return failure("this installation has no plugin; build cuda-tidy from "
                   "source, with the "
                   "LLVM of your clang-tidy");
  outs() << Plugin << "\n";
  return Error::success();
}

Error initProject() {
  std::string Tidy =
      "# `cuda-tidy --list-checks` shows the checks. clang-tidy's own can go "
      "here too.\nInheritParentConfig: true\nChecks: >\n  cuda-*";
  for (const CheckInfo &Check : allChecks())
    if (!Check.OnByDefault)
      Tidy += ",\n  -" + Check.Name.str();
  if (Error Failed = writeIfMissing(
          ".clang-tidy",
          Tidy + "\nCheckOptions:\n  cuda-index-overflow.AnySize: false\n"))
    return Failed;
  // clangd looks in build/ and nowhere else.
  const std::string Here = absolutePath(".");
  const std::string Database = findDatabase(Here).value_or("");
  StringRef Folder = Database;
  if (!Folder.consume_front(Here + "/") ||
      !Folder.consume_back(std::string("/") + DatabaseName) ||
      Folder == "build")
    return Error::success();
  return writeIfMissing(".clangd", "CompileFlags:\n  CompilationDatabase: " +
                                       Folder.str() + "\n");
}

Error exportCommands(const Options &Wanted) {
  Configs Settings(Wanted.Configuration);
  Project Sources(Wanted.Sources, Settings);
  Expected<std::vector<Unit>> Units = Sources.select(Wanted.Paths);
  if (!Units)
    return Units.takeError();
  const std::string Path = joinPath(Wanted.ExportCommands, DatabaseName);
  if (realPath(Path) == realPath(Sources.databasePath()))
    return failure("'" + Path +
                   "' is the build's own database; export to another folder");
  std::vector<CompileCommand> Commands;
  for (const Unit &Each : *Units)
    if (Error Failed = translate(Each.Command, Wanted.Sources.Translation)
                           .moveInto(Commands.emplace_back()))
      return Failed;
  if (Wanted.Paths.empty())
    append_range(Commands, Sources.otherEntries());
  if (const std::error_code Failed =
          sys::fs::create_directories(Wanted.ExportCommands))
    return createFileError(Wanted.ExportCommands, Failed);
  return writeFile(Path, formatDatabase(Commands));
}

} // namespace cudatidy
