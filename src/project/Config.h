// Reads .clang-tidy files, and decides which checks run.
#ifndef CUDA_TIDY_PROJECT_CONFIG_H
#define CUDA_TIDY_PROJECT_CONFIG_H

#include "clang-tidy/ClangTidyOptions.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Regex.h"

namespace cudatidy {

/// What the command line says about the configuration.
struct ConfigFlags {
  /// Either takes the place of the .clang-tidy files.
  std::string Text;
  std::string File;
  /// Merged over the configuration.
  clang::tidy::ClangTidyOptions Overrides;
  /// The function whose trace is printed, or empty.
  std::string Dumped;
  bool ExplainsCosts = false;
};

struct Config {
  /// They report in every header; showsHeader() filters afterwards.
  clang::tidy::ClangTidyOptions Options;
  /// Options as text, for the cache.
  std::string Text;
  /// Sorted.
  std::vector<std::string> Enabled;
  bool HasOnlyCudaChecks = true;
  bool ExplainsCosts = false;
  std::string Dumped;
  /// The filters as they were given, and compiled.
  std::optional<std::string> HeaderPattern, ExcludedPattern;
  std::optional<llvm::Regex> HeaderFilter;
  std::optional<llvm::Regex> ExcludedHeaders;

  bool showsHeader(llvm::StringRef Path) const;

  /// As a .clang-tidy file, with every option of the checks that are on.
  std::string dump() const;
};

class Configs {
public:
  explicit Configs(ConfigFlags Flags) : Flags(std::move(Flags)) {}

  /// The configuration for files in the absolute Folder. It is an error if a
  /// file is malformed, or names a check or an option value that is unknown.
  llvm::Expected<const Config *> forFolder(llvm::StringRef Folder);

private:
  ConfigFlags Flags;
  /// By the nearest .clang-tidy file.
  llvm::StringMap<Config> Known;
};

/// Adds the default checks and the globs of --checks to a configuration's. One
/// that enables no cuda-* check gets the default ones.
void selectChecks(clang::tidy::ClangTidyOptions &Options,
                  llvm::StringRef Requested);

} // namespace cudatidy

#endif
