// The command line.
#ifndef CUDA_TIDY_TOOLS_COMMAND_OPTIONS_H
#define CUDA_TIDY_TOOLS_COMMAND_OPTIONS_H

#include "project/Project.h"
#include "report/Report.h"
#include "run/Runner.h"

namespace cudatidy {

enum ExitCode : uint8_t { Clean = 0, HasFindings = 1, CouldNotAnalyse = 2 };

struct Options {
  std::vector<std::string> Paths;
  ProjectOptions Sources;
  ConfigFlags Configuration;
  RunOptions Running;

  /// The file that the standard input stands for, or empty.
  std::string StdinName;
  std::string ChangedSince;
  unsigned Shard = 1;
  unsigned Shards = 1;
  bool AllowParseErrors = false;
  bool Strict = false;
  std::vector<clang::tidy::FileFilter> LineFilter;

  OutputFormat Format = OutputFormat::Text;
  /// The mildest classes that are printed, and that make the exit code 1.
  FindingClass Shown = FindingClass::Advice, Failing = FindingClass::Advice;
  bool UseColor = false;
  bool Quiet = false;
  bool Verbose = false;
  bool ShowsKernels = false;
  std::string Baseline;
  std::string NewBaseline;

  bool Fix = false;
  bool FixNotes = false;
  bool Diff = false;
  std::string ExportFixes;
  /// The folder for reproducers, or empty.
  std::string Reproduce;

  /// Each of these is done in place of linting.
  bool ListChecks = false;
  bool DumpConfig = false;
  bool PrintPluginPath = false;
  bool Init = false;
  std::string Explain;
  std::string ExportCommands;

  bool wantsFixes() const { return Fix || Diff || !ExportFixes.empty(); }
};

/// Ends the process after --help, --version or an unknown option.
llvm::Expected<Options> parseOptions(llvm::ArrayRef<const char *> Args);

} // namespace cudatidy

#endif
