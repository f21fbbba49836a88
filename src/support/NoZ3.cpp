// Takes the place of LLVM's Z3 binding in a static link. Only an option of the
// static analyzer reaches it, and it would need the very Z3 that LLVM was built
// with.
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/SMTAPI.h"

llvm::SMTSolverRef llvm::CreateZ3Solver() {
  report_fatal_error("cuda-tidy lacks the static analyzer's Z3 backend",
                     /*gen_crash_diag=*/false);
}

// The same object file of LLVM holds these, which the analyzer also refers to.
void llvm::SMTSort::dump() const { print(errs()); }
void llvm::SMTExpr::dump() const { print(errs()); }
void llvm::SMTSolver::dump() const { print(errs()); }
void llvm::SMTSolverStatistics::dump() const { print(errs()); }
