// The host's functions that allocate, copy, or order streams.
#ifndef CUDA_TIDY_CUDA_RUNTIME_H
#define CUDA_TIDY_CUDA_RUNTIME_H

#include "cuda/Clang.h"
#include "ir/HostCall.h"

namespace cudatidy {

struct RuntimeForm {
  HostCall::Kinds Kind;
  /// A letter for each parameter: `t`o, `f`rom, `b`ytes, `h`andle, fla`g`s, or
  /// `-`. A stream is known by its type.
  StringRef Parameters = "";
  HostMemory Memory = HostMemory::Unknown;
};

std::optional<RuntimeForm> runtimeFormOf(const FunctionDecl &Callee);

/// Whether a library's function that has no form may wait for the GPU.
bool mayWaitForDevice(const FunctionDecl &Callee);

/// Whether the analysis of the host's state has a use for a call.
bool concernsRuntime(const FunctionDecl &Callee);

/// Whether it is a std::vector with the standard allocator.
bool isPageableContainer(const CXXRecordDecl *Class);

bool isStream(QualType Type);
bool isTensor(const CXXRecordDecl *Class);

/// PyTorch's IntArrayRef.
bool isSizeList(QualType Type);

/// Whether it is one of Thrust's algorithms, on device memory and in the
/// default stream.
bool runsInDefaultStream(const CallExpr &Call);

/// Such as cudaError_t or cublasStatus_t.
bool isStatus(QualType Type);

} // namespace cudatidy

#endif
