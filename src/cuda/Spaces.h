// Where code runs and where variables live. The qualifiers are real attributes
// in Clang's own CUDA mode, and annotations in a translated nvcc command.
#ifndef CUDA_TIDY_CUDA_SPACES_H
#define CUDA_TIDY_CUDA_SPACES_H

#include "cuda/Clang.h"
#include "ir/Symbol.h"

#include <array>
#include <optional>

namespace cudatidy {

/// Where the prelude declares __syncthreads.
constexpr StringRef BuiltinNamespace = "__cuda_tidy_builtins";

bool isKernel(const FunctionDecl &Function);

/// A kernel, a function marked __device__, or a lambda inside one of those.
bool runsOnDevice(const FunctionDecl &Function);

/// Runs on the device and is not marked __host__ as well.
bool runsOnlyOnDevice(const FunctionDecl &Function);

MemorySpace memorySpace(const VarDecl &Variable);

bool isManaged(const VarDecl &Variable);
bool isConstant(const VarDecl &Variable);

/// A restrict pointer or reference, however it is spelt.
bool isRestrict(QualType Type);

/// Whether a variable is restrict by its type or by nvcc's `--restrict`, which
/// makes every pointer parameter of a kernel so.
bool promisesRestrict(const ValueDecl &Variable);

/// The first argument of __launch_bounds__, or 0.
unsigned launchBound(const FunctionDecl &Kernel);

/// The block that __block_size__ gives a kernel, whatever its launch says.
std::optional<std::array<int64_t, 3>> fixedBlock(const FunctionDecl &Kernel);

/// That of __cluster_dims__ or __block_size__; 1 on the axes that they lack.
std::array<int64_t, 3> clusterSize(const FunctionDecl &Kernel);

/// Declared in a system header or by the compiler. Nothing is reported or
/// edited there.
bool isSystem(const Decl &Declaration);

/// System code that is known by its name, if at all, and not by its body: the
/// toolkit's, and all host code. A dependency's device code is not.
bool isLibrary(const Decl &Declaration);

/// Whether it is a library's device code in plain C++, which is followed like
/// the project's: span, mdspan, array, complex, optional, pair, iterators and
/// algorithms.
bool isValueLibrary(const FunctionDecl &Function);

/// The plain identifier of a declaration; empty for operators and the like.
StringRef nameOf(const NamedDecl &Declaration);

/// The outermost namespace around a declaration; empty for the global one.
StringRef outermostNamespace(const Decl &Declaration);

} // namespace cudatidy

#endif
