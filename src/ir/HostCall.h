// What a call in host code does to memory and to streams.
#ifndef CUDA_TIDY_IR_HOSTCALL_H
#define CUDA_TIDY_IR_HOSTCALL_H

#include "ir/Term.h"

namespace cudatidy {

/// Where a pointer leads, and who made that memory.
enum class HostMemory : uint8_t {
  Unknown,
  Device,
  Pinned,
  Managed,
  /// A __device__ or __constant__ variable, as the host names it.
  DeviceSymbol,
  // Pageable memory.
  Malloc,
  New,
  NewArray,
  /// A variable, or the storage of a std::vector.
  Automatic,
};

inline bool isPageable(HostMemory Memory) {
  return Memory >= HostMemory::Malloc;
}

/// Whether the kind of a copy, such as cudaMemcpyHostToDevice, is wrong for the
/// memory on one of its sides.
inline bool contradicts(int64_t Kind, bool IsSource, HostMemory Memory) {
  // cudaMemcpyHostToHost is 0; 1 adds "to the device", and 2 "from" it.
  return Kind >= 0 && Kind < 4 &&
         (Memory == HostMemory::DeviceSymbol ||
          ((Kind >> IsSource & 1) != 0 ? isPageable(Memory)
                                       : Memory == HostMemory::Device));
}

struct HostCall {
  enum Kinds : uint8_t {
    /// To is new Memory. Handle is where that pointer is stored, if anywhere.
    Allocate,
    /// To is released in the way that suits Memory.
    Release,
    /// cudaHostRegister.
    Pin,
    /// Flags is the direction, if the call gives one.
    Copy,
    Fill,
    /// A kernel that another file launches in Stream writes To, or reads From.
    Run,
    /// A library works in Stream. The call's opaque accesses follow.
    Work,
    /// Flags is 0 for a stream that the default one waits for.
    CreateStream,
    /// The event Handle is recorded in Stream, or Stream waits for it.
    Record,
    Enqueue,
    /// The host waits for Stream, or for the event Handle; with neither, it may
    /// wait for anything.
    Wait,
    /// To is the data of the PyTorch tensor Handle.
    TensorData,
    /// The code asks how the tensor Handle is laid out, or makes it dense.
    TensorLayout,
    ChooseDevice,
  };

  Kinds Kind;
  HostMemory Memory = HostMemory::Unknown;
  /// Whether it returns before its work is done.
  bool IsAsync = false;
  /// Whether a Run may use only a part of the memory.
  bool IsPartial = false;
  const Term *To = nullptr, *From = nullptr, *Bytes = nullptr;
  const Term *Stream = nullptr, *Handle = nullptr, *Flags = nullptr;
  /// The expressions that give To, From, Bytes and Stream.
  const Symbol *ToText = nullptr, *FromText = nullptr, *BytesText = nullptr,
               *StreamText = nullptr;
};

/// The tag of the term for a stream that nobody wrote. Its symbol is the
/// default argument, or the call that has no parameter for one.
constexpr int64_t OmittedStream = -1;

inline bool isOmitted(const Term *Stream) {
  return Stream->is(Op::Apply) && Stream->tag() == OmittedStream &&
         Stream->symbol();
}

} // namespace cudatidy

#endif
