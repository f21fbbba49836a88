// Turns Clang's and clang-tidy's diagnostics into findings.
#ifndef CUDA_TIDY_PARSE_DIAGNOSTICS_H
#define CUDA_TIDY_PARSE_DIAGNOSTICS_H

#include "parse/Result.h"
#include "clang/Basic/Diagnostic.h"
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

/// Takes the compiler's own diagnostics, of which only errors matter.
class ParseErrors : public clang::DiagnosticConsumer {
public:
  explicit ParseErrors(DiagnosticConverter &Converter) : Converter(Converter) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level Level,
                        const clang::Diagnostic &Info) override;

  /// For each error: its place, then those of the instantiations behind it.
  llvm::ArrayRef<std::vector<Place>> places() const { return Places; }
  llvm::ArrayRef<std::string> texts() const { return Texts; }

  /// Whether there are errors, and a shortcut may have caused them. None can
  /// cause a header to be missing.
  bool mayBeOfShortcuts() const {
    return getNumErrors() != 0 && !BeginsWithMissingHeader;
  }
  /// Whether another parse with the same shortcuts would get further.
  bool hasRepairs() const { return !Repairs.empty(); }

  /// Adds the first errors to the findings, and sets the cause.
  void report(Result &Made);

private:
  DiagnosticConverter &Converter;
  std::vector<std::vector<Place>> Places;
  std::vector<std::string> Texts;
  std::vector<Repair> Repairs;
  std::vector<Finding> Shown;
  std::string Cure;
  bool InError = false;
  bool IsShown = false;
  /// Errors after a missing header mostly follow from it.
  bool HasMissingHeader = false;
  bool BeginsWithMissingHeader = false;
  bool MayBeForNvrtc = false;
};

} // namespace cudatidy

#endif
