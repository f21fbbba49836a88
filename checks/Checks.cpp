#include "Checks.h"

namespace cudatidy {

llvm::ArrayRef<CheckInfo> allChecks() { return {}; }

void registerChecks(clang::tidy::ClangTidyCheckFactories &) {}

unsigned takeExhaustedBudgets() { return 0; }

} // namespace cudatidy
