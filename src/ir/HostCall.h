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
    /// A library, or a kernel that another file launches, writes To or reads
    /// From in Stream. Bytes is how far, if that is known.
    Run,
    /// A library works in Stream. The call's opaque accesses follow.
    Work,
    /// The host waits for Stream, or for the event Handle; with neither, for
    /// all streams.
    Wait,
    /// It may wait for anything, and order any streams.
    Unknown,

    // A summary has none of the following.
    Unpin,
    /// To is the new stream or event, which is stored at Handle.
    CreateStream,
    CreateEvent,
    /// The event Handle is recorded in Stream, or Stream waits for it.
    Record,
    Enqueue,
    /// The time of the event Handle is read.
    Elapsed,
    /// Flags is the mode in which Stream is captured.
    BeginCapture,
    /// To is the graph that Stream has captured.
    EndCapture,
    /// The graph Handle is launched in Stream.
    LaunchGraph,
    /// To is how many blocks of the kernel Handle fit, with Flags threads each.
    Occupancy,
    /// Flags is the device's number, if the call gives one.
    ChooseDevice,
    /// Code that is not followed gets to the allocation To.
    Expose,
    /// To is the data of the PyTorch tensor Handle, in Memory.
    TensorData,
    /// The code asks how the tensor Handle is laid out, or makes it dense.
    TensorLayout,

    // These only give values, and leave no event.
    /// What is stored at Handle stands for From.
    Alias,
    /// From has the properties of the new pool of memory.
    CreatePool,
    /// A library's handle is made, or is given Stream.
    CreateHandle,
    BindStream,
    Inert,
  };

  Kinds Kind;
  HostMemory Memory = HostMemory::Unknown;
  /// Whether it is the form of a call that takes a stream.
  bool IsAsync = false;
  /// Whether a Run may use only a part of the memory.
  bool IsPartial = false;
  /// Whether an allocation is a container's, and not a call of the runtime.
  bool IsOwned = false;
  /// Whether nothing has written the memory of an allocation.
  bool IsFresh = false;
  /// Whether Stream is that of a library's handle, which other code has set up.
  bool HasUnseenStream = false;
  const Term *To = nullptr, *From = nullptr, *Bytes = nullptr;
  const Term *Stream = nullptr, *Handle = nullptr, *Flags = nullptr;
  /// What the call returns, which is 0 on success.
  const Term *Status = nullptr;
  /// The expressions that give those terms.
  const Symbol *ToText = nullptr, *FromText = nullptr, *BytesText = nullptr,
               *StreamText = nullptr, *HandleText = nullptr;
};

/// The tag of the term for a stream that nobody wrote. Its symbol is the
/// default argument, the call that has no parameter for one, the one that has
/// made a library's handle, or the one that asks PyTorch for its default.
constexpr int64_t OmittedStream = -1;

inline bool isOmitted(const Term *Stream) {
  return Stream->is(Op::Apply) && Stream->tag() == OmittedStream &&
         Stream->symbol();
}

} // namespace cudatidy

#endif
