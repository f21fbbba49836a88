// The project's CUDA files and their commands, and which of them to analyse.
#ifndef CUDA_TIDY_PROJECT_PROJECT_H
#define CUDA_TIDY_PROJECT_PROJECT_H

#include "link/Summary.h"
#include "project/Config.h"
#include "project/Includes.h"
#include "project/Python.h"
#include "project/Unit.h"
#include "report/Report.h"
#include <map>

namespace cudatidy {

struct ProjectOptions {
  /// What -p names, or empty.
  std::string Database;
  /// What follows `--`. It takes the place of a database.
  std::optional<std::vector<std::string>> Flags;
  std::vector<std::string> ExtraArgsBefore;
  std::vector<std::string> ExtraArgs;
  TranslateOptions Translation;
};

class Project {
public:
  Project(ProjectOptions Options, Configs &Settings)
      : Options(std::move(Options)), Settings(Settings) {}

  /// The units for these files and folders, or for none the whole project.
  llvm::Expected<std::vector<Unit>> select(llvm::ArrayRef<std::string> Paths);

  /// Keeps the units that may read one of the files, whose links are resolved.
  void keepAffected(std::vector<Unit> &Units,
                    llvm::ArrayRef<std::string> Files);

  /// The units beyond Analysed that have a say on these findings' fixes: they
  /// may read an edited file, or declare an edited function.
  llvm::Expected<std::vector<Unit>> witnesses(llvm::ArrayRef<Finding> Findings,
                                              llvm::ArrayRef<Unit> Analysed);

  /// Every unit, plain C++ too, that may read one of the Files or declare one
  /// of the Names.
  llvm::Expected<std::vector<Unit>> affected(const llvm::StringSet<> &Files,
                                             const llvm::StringSet<> &Names,
                                             llvm::ArrayRef<Unit> Analysed);

  // Rest.cpp
  /// The files of the project beyond the Known ones, for the link step: the
  /// CUDA ones as units that are not selected, and the C++ ones. After `--`,
  /// the project is the Paths.
  llvm::Error listRest(llvm::ArrayRef<std::string> Paths,
                       llvm::ArrayRef<Unit> Known, std::vector<Unit> &Cuda,
                       std::vector<CompileCommand> &Plain);
  /// Nothing, if its configuration is malformed or it has a unit already.
  std::optional<Unit> plainUnit(const CompileCommand &Command);
  BuildPlace placeOf(const CompileCommand &Command);
  /// As in an IncludeScanner.
  std::vector<IncludeScanner::Header> headersOf(const CompileCommand &Command,
                                                bool OnlyNew);

  llvm::StringRef text(llvm::StringRef File) { return Scanner.text(File); }

  /// Whether a file has an #include of a C, C++ or CUDA source.
  bool includesSource(llvm::StringRef File);

  /// Call it when files have been changed.
  llvm::Error forgetTexts() {
    Scanner = {};
    Reaches.clear();
    Sources.forgetTexts();
    return readEmbedded().takeError();
  }

  Origins &origins() { return Sources; }
  /// Whether a Python file with a new text has the embedded sources that it
  /// had, but for those that are Changed.
  llvm::Expected<bool> embeds(llvm::StringRef File, llvm::StringRef Text,
                              const llvm::StringMap<std::string> &Changed);
  /// The sources in Python files that could not be worked out, and the files
  /// that could not be read.
  llvm::ArrayRef<Gap> pythonGaps() const { return PythonGaps; }
  llvm::ArrayRef<Failure> pythonFailures() const { return PythonFailures; }

  /// The unit that analyses a file with no entry by itself.
  llvm::Expected<Unit> standalone(llvm::StringRef File);

  const Reach &reachOf(const CompileCommand &Command);

  /// The command of one file, as select() would find it, with the
  /// configuration's flags.
  llvm::Expected<CompileCommand> commandOf(llvm::StringRef File);

  /// A command with the configuration's flags.
  llvm::Expected<CompileCommand> configured(CompileCommand Command);

  /// Empty if there is no database.
  llvm::StringRef databasePath() const { return DatabasePath; }

  /// The entries of the database that are not CUDA.
  llvm::ArrayRef<CompileCommand> otherEntries() const { return Others; }

private:
  llvm::Error load(llvm::ArrayRef<std::string> Paths);
  llvm::ArrayRef<CompileCommand> sources() const {
    return Entries.empty() ? Discovered : Entries;
  }
  /// The command itself, if it cannot be translated.
  CompileCommand translated(const CompileCommand &Command) const;
  llvm::Error addHeadersOf(llvm::ArrayRef<std::string> Files, bool HasEntries,
                           std::vector<Unit> &Units);
  llvm::Expected<Unit> unitOf(CompileCommand Command, bool IsQuiet = false);
  /// What tells two commands apart, which their output files do not.
  std::string identityOf(const CompileCommand &Command) const;
  llvm::Error addFolder(llvm::StringRef Folder, std::vector<Unit> &Units);
  llvm::Error addFile(llvm::StringRef File, std::vector<Unit> &Units);
  llvm::Error addHeader(llvm::StringRef Header, std::vector<Unit> &Units);
  llvm::Error add(const CompileCommand &Command, std::vector<Unit> &Units);

  // Embedded.cpp
  llvm::Expected<std::vector<PythonFile>> readEmbedded();
  llvm::Error addPython(std::vector<Unit> &Units);
  std::vector<std::string> flagsFromSetup(llvm::StringRef File);

  // Guesses.cpp
  llvm::Expected<CompileCommand> commandFor(llvm::StringRef File);
  bool needsNvcc(const CompileCommand &Command);
  llvm::ArrayRef<std::string> filesOfCheckout();
  bool isPart(llvm::StringRef File);
  llvm::Error discover();
  std::string adviceOnDatabase() const;

  ProjectOptions Options;
  Configs &Settings;
  /// The checkout of the files that are linted, or their folder.
  std::string Root;
  std::string DatabasePath;
  /// Those that are CUDA, and each one's file with links resolved.
  std::vector<CompileCommand> Entries;
  std::multimap<std::string, size_t> EntriesByFile;
  std::vector<CompileCommand> Others;
  /// Without a database: commands for the .cu and the C++ files of the
  /// checkout.
  std::vector<CompileCommand> Discovered, DiscoveredOthers;
  bool HasDiscovered = false;
  std::optional<std::vector<std::string>> Checkout;
  /// Its .cu files that another includes, with links resolved.
  std::optional<llvm::StringSet<>> Parts;
  /// For each header, whether only nvcc takes it.
  llvm::StringMap<bool> WithCuda;
  /// What -p names if that is a compile_flags.txt.
  std::string FlagsFile;
  llvm::StringSet<> AbsentToolkits, SaidOfTorch;
  llvm::StringSet<> Added, AddedPlain;
  /// By the file's name in the database.
  std::optional<llvm::StringMap<std::vector<std::string>>> Targets;
  /// Those that are linted, with links resolved.
  std::vector<std::string> PythonFiles;
  std::vector<Gap> PythonGaps;
  std::vector<Failure> PythonFailures;
  /// Those of the checkout, each with the file that builds it.
  std::optional<std::vector<std::pair<std::string, PythonExtension>>>
      Extensions;
  Origins Sources;
  IncludeScanner Scanner;
  llvm::StringMap<Reach> Reaches;
};

/// Keeps the Index-th of Count parts, counted from 1. Every machine that has
/// the same units makes the same parts.
void keepShard(std::vector<Unit> &Units, unsigned Index, unsigned Count);

} // namespace cudatidy

#endif
