// What the front ends need to know about the checks.
#ifndef CUDA_TIDY_CHECKS_CHECKS_H
#define CUDA_TIDY_CHECKS_CHECKS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace clang::tidy {
class ClangTidyCheckFactories;
} // namespace clang::tidy

namespace cudatidy {

struct CheckInfo {
  llvm::StringRef Name;
  bool OnByDefault;
  /// One sentence, for --list-checks and SARIF.
  llvm::StringRef Summary;
};

/// Every check, sorted by name.
llvm::ArrayRef<CheckInfo> allChecks();

void registerChecks(clang::tidy::ClangTidyCheckFactories &Factories);

/// Tells the checks that their fixes will be proved against the other files of
/// the project, which the plugin and the editor cannot do.
void expectProofOfFixes();

} // namespace cudatidy

#endif
