// Turns Clang's and clang-tidy's diagnostics into findings.
#ifndef CUDA_TIDY_PARSE_DIAGNOSTICS_H
#define CUDA_TIDY_PARSE_DIAGNOSTICS_H

#include "parse/Result.h"
#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/StringMap.h"

namespace clang::tidy {
struct ClangTidyError;
} // namespace clang::tidy
namespace clang::tooling {
struct DiagnosticMessage;
} // namespace clang::tooling

namespace cudatidy {

/// A location without its line.
struct Place {
  /// With links resolved, or empty.
  llvm::StringRef File;
  unsigned Offset = 0;
};

class DiagnosticConverter {
public:
  /// The real path of a file as Clang names it.
  const std::string &pathOf(llvm::StringRef Name);

  Place placeOf(clang::SourceLocation Where,
                const clang::SourceManager &Sources);
  Location locate(Place Where);
  Finding convert(const clang::tidy::ClangTidyError &Error);

private:
  Message convert(const clang::tooling::DiagnosticMessage &From);

  struct Lines {
    std::string Text;
    std::vector<size_t> Starts;
  };
  llvm::StringMap<std::string> Paths;
  llvm::StringMap<Lines> Texts;
};

} // namespace cudatidy

#endif
