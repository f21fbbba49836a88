// What one access of a warp costs, as Nsight Compute counts it.
#ifndef CUDA_TIDY_CUDA_TRAFFIC_H
#define CUDA_TIDY_CUDA_TRAFFIC_H

#include <array>
#include <cstdint>

namespace cudatidy {

constexpr unsigned SectorBytes = 32;

/// One instruction of a warp.
struct Request {
  enum Kinds : uint8_t { Load, Store, Matrix };

  Kinds Kind;
  /// What each lane moves: 1, 2, 4, 8 or 16.
  unsigned Bytes;
  uint32_t Lanes;
  std::array<int64_t, 32> Addresses;
};

/// The passes through shared memory's 32 banks.
unsigned wavefrontsOf(const Request &Made);

/// Those of a whole warp without a conflict.
inline unsigned leastWavefronts(unsigned Bytes) { return (Bytes + 3) / 4; }

/// The sectors of global memory that it touches.
unsigned sectorsOf(const Request &Made);

/// The same if its bytes lay side by side.
unsigned leastSectors(const Request &Made);

} // namespace cudatidy

#endif
