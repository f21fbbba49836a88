// The differences between the supported versions of LLVM.
#ifndef CUDA_TIDY_SUPPORT_LLVMCOMPAT_H
#define CUDA_TIDY_SUPPORT_LLVMCOMPAT_H

#include "llvm/Config/llvm-config.h"

/// The header that declares ClangTidyModuleRegistry.
#if LLVM_VERSION_MAJOR >= 22
#define CUDA_TIDY_MODULE_REGISTRY_HEADER "clang-tidy/ClangTidyModule.h"
#else
#define CUDA_TIDY_MODULE_REGISTRY_HEADER "clang-tidy/ClangTidyModuleRegistry.h"
#endif

#endif
