// Remembers who last touched each byte of memory, and says when two touches
// conflict: they are by two threads, one writes, and nothing orders them.

#ifndef CUDA_TIDY_SIMULATE_SHADOW_H
#define CUDA_TIDY_SIMULATE_SHADOW_H

#include "ir/Trace.h"
#include "simulate/Column.h"

namespace cudatidy {

struct Touch {
  const Event *By = nullptr;
  /// A hash of what a write stores; 0 if that is unknown.
  uint32_t Stored = 0;
  unsigned Time = 0;
  /// The last handshake that the thread took part in.
  unsigned Handshake = 0;
  uint16_t Thread = 0;
  /// The bytes of the word, as bits.
  uint8_t Bytes = 0;
};

class Shadow {
public:
  /// No access should be narrower than a word, which has up to 8 bytes.
  Shadow(unsigned Threads, unsigned WordBytes)
      : Clocks(Threads), WordBytes(WordBytes) {}

  /// A barrier of the block.
  void orderAll();
  /// A barrier in each aligned tile of a size, for the threads that are
  /// present.
  void orderTiles(Scope Size, const ThreadSet &Present);
  /// A synchronisation with partners that are not known. Two touches can
  /// conflict afterwards only if the threads' last handshake was the same one.
  void handshake(const ThreadSet &Present);

  /// A touch that a thread makes now.
  Touch touchBy(const Event &By, unsigned Thread, uint32_t Stored = 0) const {
    return {&By,
            Stored,
            Time,
            Clocks[Thread].Handshake,
            static_cast<uint16_t>(Thread),
            0};
  }

  using Reporter = llvm::function_ref<void(const Touch &Old, const Touch &New)>;
  /// Reports the touches of these bytes that conflict with New.
  void compare(int64_t Address, unsigned Size, Touch New,
               Reporter Report) const;
  /// The same, and records New.
  void add(int64_t Address, unsigned Size, Touch New, Reporter Report);

private:
  struct Word {
    Touch Write;
    /// The first and the latest of each kind, so that one is another thread's.
    std::array<Touch, 2> Reads, Atomics;
    /// The lanes and the warps of the threads that wrote the value that is
    /// there.
    uint32_t WriterLanes = 0, WriterWarps = 0;
  };
  struct Clock {
    /// When the thread last met its tile of 2^N threads.
    std::array<unsigned, 11> Tiles = {};
    unsigned Handshake = 0;
  };

  bool conflict(const Touch &A, const Touch &B) const;
  void compare(const Word &State, const Touch &New, Reporter Report) const;

  llvm::DenseMap<int64_t, unsigned> Indices;
  std::vector<Word> Words;
  std::vector<Clock> Clocks;
  unsigned WordBytes;
  unsigned Time = 0;
  /// The N of the tiles that have met, as bits.
  unsigned Levels = 0;
};

} // namespace cudatidy

#endif
