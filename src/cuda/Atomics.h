// What an atomic operation does, in each of its spellings.
#ifndef CUDA_TIDY_CUDA_ATOMICS_H
#define CUDA_TIDY_CUDA_ATOMICS_H

#include "cuda/Clang.h"
#include "cuda/Ptx.h"
#include "ir/Trace.h"

namespace cudatidy {

struct AtomicForm {
  Event::Atomics Does;
  Scope Threads = GridScope;
  bool Acquires = false, Releases = false;
  /// The position of the argument that gives its memory order.
  std::optional<unsigned> Order = {};
  /// Whether a compare-and-swap updates its expected value and says if it
  /// succeeded, as C++'s does.
  bool IsOfCpp = false;
  /// Whether it gives the new value, as `++counter` does.
  bool GivesNew = false;

  /// Takes one of C++'s memory orders.
  void setOrder(int64_t MemoryOrder);
  /// Takes a cuda::thread_scope.
  void setScope(int64_t ThreadScope);
};

/// Of `atomicAdd` and its kin, and of the `__nv_atomic_` built-ins.
std::optional<AtomicForm> atomicFormOf(const FunctionDecl &Function);
/// Of a method of cuda::atomic or cuda::atomic_ref, called on such an Object.
std::optional<AtomicForm> atomicFormOf(const CXXMethodDecl &Method,
                                       QualType Object);
/// Of `atom`, `red`, and a load or store that has a scope.
std::optional<AtomicForm> atomicFormOf(const PtxInstruction &Own);

/// T for a cuda::atomic<T> or a cuda::atomic_ref<T>; else null.
QualType atomicValueType(QualType Type);
bool isAtomicRef(QualType Type);

} // namespace cudatidy

#endif
