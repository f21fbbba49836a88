// Registers the cuda-* checks with whichever clang-tidy engine is in the
// process: stock clang-tidy's, the command's or clangd's.
#include "Checks.h"
#include "support/LlvmCompat.h"
#include CUDA_TIDY_MODULE_REGISTRY_HEADER

using namespace clang::tidy;

namespace {

class CudaModule : public ClangTidyModule {
public:
  void addCheckFactories(ClangTidyCheckFactories &Factories) override {
    cudatidy::registerChecks(Factories);
  }
};

} // namespace

static ClangTidyModuleRegistry::Add<CudaModule>
    Registration("cuda-module", "Adds checks for CUDA code.");
