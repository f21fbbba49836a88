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

/// The number of functions whose analysis ran out of budget on this thread
/// since the last call.
unsigned takeExhaustedBudgets();

} // namespace cudatidy

#endif
