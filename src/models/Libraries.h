// What the host's calls of cuBLAS, cuFFT, cuDNN, Thrust and other libraries do
// with streams and memory.
#ifndef CUDA_TIDY_MODELS_LIBRARIES_H
#define CUDA_TIDY_MODELS_LIBRARIES_H

#include "cuda/Clang.h"
#include "ir/HostCall.h"

namespace cudatidy {

/// Whether its first parameter is a handle that holds a stream.
bool takesHandle(const FunctionDecl &Callee);

/// Whether a parameter of such a function is an array in device memory, as `A`
/// of a GEMM is.
bool isOperand(const ParmVarDecl &Parameter);

/// Whether such a function returns before its work is done.
bool returnsEarly(const FunctionDecl &Callee);

/// A matrix of a GEMM or a GEMV, by the names of the parameters. It is stored
/// by columns, and has rows and columns swapped if it is transposed.
struct MatrixForm {
  StringRef Rows, Columns, Pitch, Transposed, Type, Stride;
};
std::optional<MatrixForm> matrixFormOf(const ParmVarDecl &Parameter);

/// The size of a cudaDataType; 0 if it is not known.
int64_t bytesOfDataType(int64_t Type);

enum class ThrustCall : uint8_t {
  /// It is no algorithm, or one on the host.
  QueuesNothing,
  InDefaultStream,
  /// Its first argument comes from `par.on(stream)`.
  InGivenStream,
  /// Its iterators do not tell where it runs.
  Unknown,
};
/// For a function of Thrust's that is no method.
ThrustCall thrustCallOf(const CallExpr &Call);

/// Whether an algorithm's policy is `par_nosync`.
bool skipsWait(const CallExpr &Algorithm);

/// Whether a library's function that has no row may wait for the GPU.
bool mayWaitForDevice(const FunctionDecl &Callee);

/// Where the elements of a std::vector or of one of Thrust's vectors are.
HostMemory memoryOfContainer(const CXXRecordDecl *Class);

} // namespace cudatidy

#endif
