// What common inline PTX does to shared memory and to other threads.
#ifndef CUDA_TIDY_CUDA_PTX_H
#define CUDA_TIDY_CUDA_PTX_H

#include "cuda/Collectives.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace cudatidy {

/// `%2`, `16` or `[%2+16]`.
struct PtxOperand {
  /// Counts an asm statement's outputs and then its inputs.
  std::optional<unsigned> Position;
  int64_t Constant = 0;
};

std::optional<PtxOperand> parsePtxOperand(StringRef Text);

struct PtxAccess {
  enum Kinds : uint8_t { Load, Store, AsyncCopy };

  Kinds Kind = Load;
  PtxOperand Address, Bytes;
  /// For a copy.
  PtxOperand Source;
  /// Only this many lanes of a warp supply an address.
  unsigned Lanes = 32;
};

/// The accesses that the text surely makes, and the copies that it may start.
SmallVector<PtxAccess, 1> sharedAccessesOfPtx(StringRef Text);

/// The collective that the text performs; of several, the one that orders most.
Collective collectiveOfPtx(StringRef Text);

} // namespace cudatidy

#endif
