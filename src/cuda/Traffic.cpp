#include "cuda/Traffic.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

namespace cudatidy {

/// The units of a size that some lanes touch, each once.
static llvm::SmallVector<uint64_t, 32> unitsOf(const Request &Made,
                                               uint32_t Lanes, unsigned Size) {
  llvm::SmallVector<uint64_t, 32> Units;
  for (unsigned Lane = 0; Lane < 32; ++Lane)
    for (unsigned At = 0; (Lanes >> Lane & 1) && At < Made.Bytes; At += Size)
      Units.push_back((static_cast<uint64_t>(Made.Addresses[Lane]) + At) /
                      Size);
  llvm::sort(Units);
  Units.erase(llvm::unique(Units), Units.end());
  return Units;
}

/// Whether each lane wants what its neighbour wants, at a distance of 1 or
/// of 2.
static bool comesInPairs(const Request &Made) {
  return llvm::any_of(std::array{1U, 2U}, [&](unsigned Distance) {
    for (unsigned Lane = 0; Lane < 32; ++Lane)
      if ((Made.Lanes >> Lane & Made.Lanes >> (Lane ^ Distance) & 1) &&
          Made.Addresses[Lane] != Made.Addresses[Lane ^ Distance])
        return false;
    return true;
  });
}

/// Lanes are served in groups that move 128 bytes, or twice as many lanes if
/// they load in pairs. A group takes a pass for each word of its busiest bank.
unsigned wavefrontsOf(const Request &Made) {
  unsigned Group = 32 / leastWavefronts(Made.Bytes);
  if (Group < 32 && Made.Kind == Request::Load && comesInPairs(Made))
    Group *= 2;
  unsigned Total = 0;
  for (unsigned First = 0; First < 32; First += Group) {
    std::array<unsigned, 32> Banks = {};
    for (const uint64_t Word :
         unitsOf(Made, Made.Lanes & (~0U >> (32 - Group) << First), 4))
      ++Banks[Word % 32];
    Total += *llvm::max_element(Banks);
  }
  return Total;
}

unsigned sectorsOf(const Request &Made) {
  return unitsOf(Made, Made.Lanes, SectorBytes).size();
}

unsigned leastSectors(const Request &Made) {
  return llvm::divideCeil(
      unitsOf(Made, Made.Lanes, Made.Bytes).size() * Made.Bytes, SectorBytes);
}

} // namespace cudatidy
