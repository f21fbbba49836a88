// clang-tidy's context, with the diagnostics engine that it needs.
#ifndef CUDA_TIDY_PROJECT_TIDYCONTEXT_H
#define CUDA_TIDY_PROJECT_TIDYCONTEXT_H

#include "clang-tidy/ClangTidyDiagnosticConsumer.h"
#include "support/LlvmCompat.h"

namespace cudatidy {

struct TidyContext {
  explicit TidyContext(const clang::tidy::ClangTidyOptions &Options)
      : Context(std::make_unique<clang::tidy::DefaultOptionsProvider>(
            clang::tidy::ClangTidyGlobalOptions(), Options)),
        Consumer(Context, nullptr, /*RemoveIncompatibleErrors=*/false),
        Engine(attachDiagnosticsEngine<clang::DiagnosticsEngine,
                                       clang::DiagnosticIDs,
                                       clang::DiagnosticOptions>(Context,
                                                                 Consumer)) {}

  clang::tidy::ClangTidyContext Context;
  clang::tidy::ClangTidyDiagnosticConsumer Consumer;
  std::unique_ptr<clang::DiagnosticsEngine> Engine;
};

} // namespace cudatidy

#endif
