// Sizes and offsets that host code computes or stores in 32 bits, on their way
// to the GPU.
#ifndef CUDA_TIDY_ANALYSIS_HOST_HOSTOVERFLOWS_H
#define CUDA_TIDY_ANALYSIS_HOST_HOSTOVERFLOWS_H

#include "tracer/Program.h"

namespace cudatidy {

struct HostOverflow {
  enum Kinds : uint8_t {
    /// `cudaMalloc(&p, nx * ny * nz * sizeof(float))`
    Size,
    /// `kernel<<<...>>>(all + slice * rows * columns)`
    Slice,
    /// `batch.offset[i] = rows * columns`, into 64 bits.
    Entry,
    /// `batch.length[i] = length`, from 64 bits.
    CutEntry,
  };

  Kinds Kind;
  /// Where the value is widened, added or truncated; and the call that uses it.
  const Event *At, *Use;
  /// The 32-bit product in it; null for a CutEntry.
  const Event *Product;
  /// The result of wideTwinOf() for that product.
  const Symbol *Twin;
};

/// In a trace of the host's state.
std::vector<HostOverflow> findHostOverflows(const Trace &Host, Program &Unit);

} // namespace cudatidy

#endif
