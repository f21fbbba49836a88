// What well-known functions and classes do, told from their declarations.
#ifndef CUDA_TIDY_CUDA_LIBRARY_H
#define CUDA_TIDY_CUDA_LIBRARY_H

#include "cuda/Clang.h"

#include <cstdint>

namespace cudatidy {

enum class Behaviour : uint8_t {
  Unknown,
  /// Returns its first argument or its object, perhaps under another type:
  /// std::move, thrust::raw_pointer_cast, a view of a tensor.
  Identity,
  /// Returns a pointer to the storage of its object or only argument.
  Storage,
  /// A container's operator[].
  Subscript,
  Swap,
  Min,
  Max,
  Multiply,
  /// The upper half of a product of 32 bits.
  MultiplyHigh,
  DivideUp,
  /// The call operator of std::plus, std::less and their kin.
  Functor,
  /// One of cuda::ptx::get_sreg_*, named after its register.
  ReadRegister,
  CountOnes,
  /// The result depends on nothing but the arguments.
  Pure,
  /// Reads through its first argument.
  Load,
  /// The same through the read-only cache, as __ldg does.
  NonCoherentLoad,
  /// Reads a texture.
  Fetch,
  /// Writes its second argument through its first.
  Store,
  /// `+=` and its kin, on a number class.
  Update,
  Atomic,
  /// Copies to its first argument, from the second, as many bytes as the third.
  Copy,
  /// Sets bytes, as memset does.
  Fill,
  /// Draws from a state of cuRAND's, or seeds it.
  Random,
  PermuteBytes,
  /// Starts a copy.
  AsyncCopy,
  /// A warp moves a tile between a WMMA fragment and memory.
  MatrixLoad,
  MatrixStore,
  MatrixProduct,
  /// Returns its argument as a number, for inline PTX.
  SharedAddress,
  /// Returns something else in each thread, as clock() does.
  Varying,
  ActiveMask,
  /// cg::invoke_one.
  InvokeOne,
  CopyToSymbol,
  /// Stores the driver's handle of a kernel through its first argument.
  KernelHandle,
  /// Returns a new allocation in ordinary host memory.
  HostAllocation,
  /// Its argument is true.
  Assume,
  /// Ends the kernel or the program.
  Abort,
};

Behaviour behaviourOf(const FunctionDecl &Function);

/// Whether a copy of an object refers to the storage of the original, as a
/// tensor's does and a vector's does not.
bool copySharesStorage(const CXXRecordDecl &Class);

/// A pointer to a state of cuRAND's that one thread has to itself.
bool isRandomState(QualType Type);

/// __half and its kin.
bool isNumberClass(const CXXRecordDecl &Class);

/// Thrust's pointer classes, which we treat as the pointers that they wrap.
bool isFancyPointer(QualType Type);

/// A thrust::device_vector.
bool isThrustVector(QualType Type);

/// T for a thrust::device_reference<T>, which we treat as an address; else
/// Type.
QualType referredType(QualType Type);

} // namespace cudatidy

#endif
