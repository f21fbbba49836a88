// The differences between the supported versions of LLVM.
#ifndef CUDA_TIDY_SUPPORT_LLVMCOMPAT_H
#define CUDA_TIDY_SUPPORT_LLVMCOMPAT_H

#include "llvm/Config/llvm-config.h"
#include <memory>
#include <string>
#include <vector>

/// The header that declares ClangTidyModuleRegistry.
#if LLVM_VERSION_MAJOR >= 22
#define CUDA_TIDY_MODULE_REGISTRY_HEADER "clang-tidy/ClangTidyModule.h"
#else
#define CUDA_TIDY_MODULE_REGISTRY_HEADER "clang-tidy/ClangTidyModuleRegistry.h"
#endif

namespace cudatidy {

/// Makes the DiagnosticsEngine of a ClangTidyContext. The types are parameters,
/// so that this header needs none of Clang's.
template <class Engine, class Ids, class Options, class Context, class Consumer>
std::unique_ptr<Engine> attachDiagnosticsEngine(Context &Tidy,
                                                Consumer &Client) {
#if LLVM_VERSION_MAJOR >= 21
  auto Settings = std::make_unique<Options>();
  auto Made = std::make_unique<Engine>(new Ids, *Settings, &Client, false);
  Tidy.setDiagnosticsEngine(std::move(Settings), Made.get());
#else
  auto Made = std::make_unique<Engine>(new Ids, new Options, &Client, false);
  Tidy.setDiagnosticsEngine(Made.get());
#endif
  return Made;
}

/// The options of a DiagnosticsEngine, as the constructor of another takes
/// them.
template <class Engine> decltype(auto) optionsOf(Engine &Diagnostics) {
#if LLVM_VERSION_MAJOR >= 21
  return Diagnostics.getDiagnosticOptions();
#else
  return &Diagnostics.getDiagnosticOptions();
#endif
}

/// The RemovedArgs of a ClangTidyOptions.
template <class Options>
std::vector<std::string> removedArguments(const Options &Tidy) {
#if LLVM_VERSION_MAJOR >= 22
  return Tidy.RemovedArgs.value_or(std::vector<std::string>());
#else
  return (void)Tidy, std::vector<std::string>();
#endif
}

/// The text of a GCCAsmStmt.
template <class Statement> std::string asmString(const Statement &Asm) {
#if LLVM_VERSION_MAJOR >= 21
  return Asm.getAsmString();
#else
  return Asm.getAsmString()->getString().str();
#endif
}

} // namespace cudatidy

#endif
