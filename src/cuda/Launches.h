// The ways to start a kernel, and to ask whether that worked.
#ifndef CUDA_TIDY_CUDA_LAUNCHES_H
#define CUDA_TIDY_CUDA_LAUNCHES_H

#include "cuda/Clang.h"

#include <cstdint>
#include <optional>

namespace cudatidy {

enum class LaunchKind : uint8_t {
  /// kernel<<<grid, block>>>(arguments...)
  Chevrons,
  /// cudaLaunchKernel(kernel, grid, block, pointers to the arguments)
  Runtime,
  /// cudaLaunchCooperativeKernel, with the same parameters.
  Cooperative,
  /// cudaLaunchKernelEx(configuration, kernel, arguments...)
  Extended,
  /// cudaLaunchKernelExC(configuration, kernel, pointers to the arguments)
  ExtendedC,
  /// cudaGraphAddKernelNode(node, graph, dependencies, count, parameters)
  Graph,
  /// cuLaunchKernel(kernel, three grid sizes, three block sizes, shared bytes,
  /// stream, pointers to the arguments)
  Driver,
  /// cuLaunchCooperativeKernel, with the same parameters.
  DriverCooperative,
};

std::optional<LaunchKind> launchKind(const CallExpr &Call);

/// Whether the function returns the status of the last launch or, going by the
/// name of one whose body is elsewhere, acts on it.
bool readsLaunchStatus(const FunctionDecl &Function);

} // namespace cudatidy

#endif
