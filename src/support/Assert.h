// Assertions that do not depend on NDEBUG, which must stay as LLVM was built.
#ifndef CUDA_TIDY_SUPPORT_ASSERT_H
#define CUDA_TIDY_SUPPORT_ASSERT_H

#include "llvm/Support/ErrorHandling.h"

#if CUDA_TIDY_ASSERTIONS
#define CUDA_TIDY_ASSERT(Condition)                                            \
  ((Condition) ? (void)0                                                       \
               : llvm::llvm_unreachable_internal("failed: " #Condition,        \
                                                 __FILE__, __LINE__))
#else
#define CUDA_TIDY_ASSERT(Condition) (void)0
#endif

#endif
