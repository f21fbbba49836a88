// PyTorch's types, and where its tensors live.
#ifndef CUDA_TIDY_MODELS_TORCH_H
#define CUDA_TIDY_MODELS_TORCH_H

#include "cuda/Clang.h"
#include "ir/HostCall.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace cudatidy {

bool isOfTorch(const FunctionDecl &Callee);

bool isTensor(const CXXRecordDecl *Class);

/// PyTorch's IntArrayRef.
bool isSizeList(QualType Type);

/// Whether a function of PyTorch's only tells of a tensor's sizes, type or
/// device, and so neither touches its elements nor waits.
bool onlyDescribes(const FunctionDecl &Callee);

/// Where a call such as `torch::empty(sizes, options)` puts its tensor. IsFixed
/// tells whether a local variable keeps its first value.
HostMemory memoryOfNewTensor(const CallExpr &Call,
                             llvm::function_ref<bool(const VarDecl &)> IsFixed);

} // namespace cudatidy

#endif
