// The host's functions that allocate, copy, or order streams. Runtime.def has a
// row for each.
#ifndef CUDA_TIDY_MODELS_RUNTIME_H
#define CUDA_TIDY_MODELS_RUNTIME_H

#include "cuda/Clang.h"
#include "ir/HostCall.h"

#include <vector>

namespace cudatidy {

struct RuntimeForm {
  HostCall::Kinds Kind;
  /// A letter for each parameter: `t`o, `f`rom, `b`ytes, `h`andle, fla`g`s,
  /// `p`ool, `r`esult, an `o`ffset in the target or `O` in the source, or `-`.
  /// A last digit is the direction of a copy. A stream is known by its type.
  StringRef Parameters = "";
  HostMemory Memory = HostMemory::Unknown;
  bool IsAsync = false;
};

std::optional<RuntimeForm> runtimeFormOf(const FunctionDecl &Callee);

/// Whether it is such as cudaMalloc.
bool allocatesForDevice(const FunctionDecl &Callee);

/// Whether the analysis of the host's state has a use for a call.
bool concernsRuntime(const FunctionDecl &Callee);

/// The names of the calls that concern it, but for those that only take a
/// stream.
std::vector<std::string> runtimeNames();

bool isStream(QualType Type);

/// Such as cudaError_t or cublasStatus_t.
bool isStatus(QualType Type);

} // namespace cudatidy

#endif
