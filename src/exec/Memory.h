// The machine's memory, by the byte.
#ifndef CUDA_TIDY_EXEC_MEMORY_H
#define CUDA_TIDY_EXEC_MEMORY_H

#include "exec/Machine.h"

#include <deque>
#include <map>

namespace cudatidy {

/// Four bytes.
struct MemoryWord {
  uint32_t Bits = 0;
  /// A bit for each byte that has a value.
  uint8_t Written = 0;
  Taints Taint = 0;
  /// If it holds an undefined value: as in LaneValues, plus one.
  uint16_t Origin = 0;
  /// The heads of the race detector's lists.
  uint32_t Writes = 0, Reads = 0, Atomics = 0;
  /// Its object's Skips when all its bytes were last written.
  uint32_t Skips = 0;
};

struct MemoryObject {
  enum Spaces : uint8_t { None, Private, Shared, Dynamic, Global };

  Spaces Space = None;
  /// Negative if it is not known.
  int64_t Bytes = -1;
  const Symbol *Named = nullptr;
  std::string Contents = {};
  /// Why it may hold more than the run has stored in it.
  Taints Hidden = 0;
  /// How often iterations that store to it have been left out.
  uint32_t Skips = 0;
  /// What has decided where the kernel stores to it.
  Taints StoreTaint = 0;
  bool IsTouched = false;
  /// In shared memory: its block, its variable, and where it lies in the
  /// block's window.
  unsigned Block = 0;
  const Term *Base = nullptr;
  int64_t Start = 0;

  bool isShared() const { return Space == Shared || Space == Dynamic; }
};

class DeviceMemory {
public:
  DeviceMemory(const LaunchSetup &Launch, const Plan &Code);

  /// Of a Variable, or of anything else that stands for an object of its own.
  /// As a block sees it. One in shared memory also has the rank of the block
  /// and its offset in the window, since code masks and shifts those.
  int64_t addressOf(const Term &Base, unsigned Block);

  /// The object, and the offset in it, of an address that a block has computed.
  /// All others take such an address. It is 0 if the cluster lacks the block
  /// that it names.
  int64_t resolve(int64_t Address, unsigned Block, bool MayBeShared);

  /// The index of the block with a rank in the cluster of another.
  std::optional<unsigned> peerOf(unsigned Block, int64_t Rank) const;
  unsigned rankOf(unsigned Block) const;
  /// One with no space for an address that leads nowhere.
  MemoryObject &objectAt(int64_t Address) {
    const uint64_t Index =
        (Address + (uint64_t{1} << (ObjectShift - 1))) >> ObjectShift;
    return *Objects[Index < Objects.size() ? Index : 0];
  }
  static int64_t offsetOf(int64_t Address) {
    return IntType{ObjectShift, true}.wrap(Address);
  }
  MemoryWord &wordAt(int64_t Address) {
    const uint64_t Key = static_cast<uint64_t>(Address) >> 6;
    RecentPage &Own = Recent[(Key * 0x9E3779B97F4A7C15) >> 56];
    if (Own.Key != Key)
      Own = {Key, pageAt(Key)};
    return (*Own.Words)[Address >> 2 & 15];
  }

  /// Up to 8 bytes. The taints go to Into, and the Lane is undefined there if
  /// the bytes are. Empty if nothing has written them.
  std::optional<uint64_t> read(int64_t Address, unsigned Bytes,
                               LaneValues &Into, unsigned Lane);
  /// Returns whether that leaves them as they were. Origin is as in MemoryWord.
  bool write(int64_t Address, unsigned Bytes, uint64_t Bits, Taints Taint,
             uint16_t Origin);

  /// Gives a cell of global memory the value that it had at the launch.
  /// IsCommon says whether all threads read the same cell. Flags and counters
  /// start at a Count.
  void initialise(int64_t Address, NumberType Type, unsigned Bytes,
                  bool IsCommon, std::optional<int64_t> Count);
  /// Input data. Those of one Source with different indices are different
  /// cells.
  int64_t draw(NumberType Type, uint64_t Source, uint64_t Index, bool IsCommon);

private:
  using Page = std::array<MemoryWord, 16>;

  static constexpr int64_t WindowBytes = 1 << 18, DynamicStart = 1024;

  int64_t addressOf(uint64_t Key, MemoryObject New);
  int64_t sharedAddressOf(const Term &Base, unsigned Block);
  int64_t drawInteger(uint64_t Source, uint64_t Index, bool IsCommon) const;
  Page *pageAt(uint64_t Key);

  const LaunchSetup &Launch;
  const Plan &Code;
  std::vector<std::unique_ptr<MemoryObject>> Objects;
  llvm::DenseMap<std::pair<uint64_t, unsigned>, unsigned> Numbers;
  /// Dynamic memory begins near the start of the window, and the other
  /// variables lie at its end.
  std::map<int64_t, const Term *> Window;
  llvm::DenseMap<const Term *, int64_t> Starts;
  int64_t Lowest = WindowBytes;
  llvm::DenseMap<uint64_t, Page *> Pages;
  llvm::BumpPtrAllocator Arena;
  struct RecentPage {
    uint64_t Key = ~uint64_t{0};
    Page *Words = nullptr;
  };
  /// By a hash of the key. A warp that walks down a column needs 32.
  std::array<RecentPage, 256> Recent;
};

} // namespace cudatidy

#endif
