// Writes findings in the output formats.
#ifndef CUDA_TIDY_REPORT_REPORT_H
#define CUDA_TIDY_REPORT_REPORT_H

#include "Checks.h"
#include "report/Finding.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class raw_ostream;
namespace json {
class Value;
} // namespace json
} // namespace llvm

namespace cudatidy {

enum class OutputFormat { Text, Line, Html, Json, Sarif, GitHub, GitLab };

/// A file that was not analysed, or not all of it.
struct Failure {
  /// Absolute.
  std::string File;
  std::string Cause;
};

struct Report {
  /// In the order of output, with their parse errors.
  llvm::ArrayRef<Finding> Findings;
  /// Text leaves these to the summary on stderr. The other formats hold them,
  /// so that no reader takes a file that was not analysed for a clean one.
  llvm::ArrayRef<Failure> Failures;
  /// Paths below this absolute folder are written relative to it. When empty,
  /// all are absolute.
  std::string Root;
  /// JSON and SARIF hold them; the summary names them for the other formats.
  llvm::ArrayRef<Gap> Gaps = {};
  /// JSON holds them.
  llvm::ArrayRef<KernelRow> Kernels = {};
};

/// A parse error counts as a fault.
FindingClass classOf(const Finding &F);

/// Null for a finding that no run shows.
llvm::json::Value scenarioOf(const Finding &F);

/// Text as a terminal or a CI log may be given it: each control character, and
/// each byte that is not UTF-8, in hexadecimal.
std::string printable(llvm::StringRef Text);

/// Such as "'scan' was analysed only in part: it has too many variables".
std::string describe(const Gap &Left);

/// The table of --kernels.
void writeKernels(const Report &R, llvm::raw_ostream &OS);

/// Text has colour when OS.colors_enabled(). SARIF reads the source files for
/// the lines and columns of fixes, so write the report before applying any.
void writeReport(const Report &R, OutputFormat Format, llvm::raw_ostream &OS);

/// The top of the Git checkout that holds the absolute Folder, or else Folder:
/// the Root that CI services expect.
std::string findReportRoot(llvm::StringRef Folder);

} // namespace cudatidy

#endif
