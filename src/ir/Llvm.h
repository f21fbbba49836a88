// The containers of LLVM that are written without their namespace.
#ifndef CUDA_TIDY_IR_LLVM_H
#define CUDA_TIDY_IR_LLVM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace cudatidy {
using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::SmallVectorImpl;
using llvm::StringRef;
} // namespace cudatidy

#endif
