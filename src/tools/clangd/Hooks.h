// The functions at which cuda-tidy steps into clangd. clangd has no extension
// point and installs no headers, so the linker's --wrap sends its calls to
// cudatidy::NAME, and cudatidy::stock::NAME is the original.
//
// A mangled name spells out the parameters: if a release of clangd changes
// them, the link fails.
#ifndef CUDA_TIDY_TOOLS_CLANGD_HOOKS_H
#define CUDA_TIDY_TOOLS_CLANGD_HOOKS_H

#include "clang-tidy/ClangTidyOptions.h"
#include "clang/Tooling/CompilationDatabase.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <optional>

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes none.
#define CUDA_TIDY_HOOK(Declaration, Symbol)                                    \
  Declaration asm("__wrap_" Symbol);                                           \
  namespace stock {                                                            \
  Declaration asm("__real_" Symbol);                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace cudatidy {

using DatabasePtr = std::unique_ptr<clang::tooling::CompilationDatabase>;
using TidyProvider =
    llvm::function_ref<void(clang::tidy::ClangTidyOptions &, llvm::StringRef)>;

/// Gives a database commands for the files that it does not list.
CUDA_TIDY_HOOK(DatabasePtr inferMissingCommands(DatabasePtr Database),
               "_ZN5clang7tooling27inferMissingCompileCommandsESt10unique_"
               "ptrINS0_19CompilationDatabaseESt14default_deleteIS2_EE")

/// The last step before a command is used, which applies .clangd's flags.
CUDA_TIDY_HOOK(void mangleCommand(const void *Mangler,
                                  clang::tooling::CompileCommand &Command,
                                  llvm::StringRef File),
               "_ZNK5clang6clangd14CommandManglerclERNS_"
               "7tooling14CompileCommandEN4llvm9StringRefE")

/// Merges .clang-tidy, .clangd and clangd's defaults.
CUDA_TIDY_HOOK(clang::tidy::ClangTidyOptions tidyOptionsFor(
                   TidyProvider Provider, llvm::StringRef File),
               "_ZN5clang6clangd21getTidyOptionsForFileEN4llvm12function_"
               "refIFvRNS_4tidy16ClangTidyOptionsENS1_9StringRefEEEES6_")

/// clangd runs only the checks that it knows to be fast.
CUDA_TIDY_HOOK(std::optional<bool> isFastCheck(llvm::StringRef Check),
               "_ZN5clang6clangd15isFastTidyCheckEN4llvm9StringRefE")

} // namespace cudatidy

#endif
