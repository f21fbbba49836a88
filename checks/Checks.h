// What the front ends need to know about the checks.
#ifndef CUDA_TIDY_CHECKS_CHECKS_H
#define CUDA_TIDY_CHECKS_CHECKS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace clang::tidy {
class ClangTidyCheckFactories;
} // namespace clang::tidy

namespace cudatidy {

/// From the worst to the mildest.
enum class FindingClass : uint8_t {
  /// Wrong results or a hang.
  Fault,
  /// Undefined, but it often works.
  Hazard,
  Advice,
};

/// "fault", "hazard" or "advice".
llvm::StringRef className(FindingClass Class);

// clang-tidy hands on nothing of a finding but its texts. So a check lowers the
// class of one by saying one of these, in the warning or in a note.
constexpr llvm::StringLiteral OftenWorks = "often works",
                              NothingChecks = "which nothing checks",
                              NothingLaunches = "where nothing launches it",
                              IsAdvised = "NVIDIA advises";

/// The class of a finding with these texts. Those of clang-tidy's own checks
/// are hazards.
FindingClass classOf(llvm::StringRef Check,
                     llvm::ArrayRef<llvm::StringRef> Texts);

struct CheckInfo {
  llvm::StringRef Name;
  bool OnByDefault;
  /// Of its worst findings.
  FindingClass Class;
  /// One sentence, for --list-checks and SARIF.
  llvm::StringRef Summary;
  llvm::StringRef FixTitle;
};

/// Every check, sorted by name.
llvm::ArrayRef<CheckInfo> allChecks();

void registerChecks(clang::tidy::ClangTidyCheckFactories &Factories);

/// Tells the checks that their fixes will be proved against the other files of
/// the project, which the plugin and the editor cannot do.
void expectProofOfFixes();

} // namespace cudatidy

#endif
