// Sets of threads, the registers that say where a thread is, and the operations
// that threads do together.
#ifndef CUDA_TIDY_IR_THREADS_H
#define CUDA_TIDY_IR_THREADS_H

#include "ir/Llvm.h"

#include <cstdint>
#include <string>

namespace cudatidy {

/// A set of threads: an aligned tile of that many threads of a block, or one of
/// the three wider sets below. A greater scope contains the smaller ones.
using Scope = unsigned;
/// Threads that are only known at run time, as in a coalesced group.
constexpr Scope DynamicScope = 0;
constexpr Scope WarpScope = 32;
constexpr Scope BlockScope = 2048;
constexpr Scope ClusterScope = 4096;
constexpr Scope GridScope = 8192;

/// "block", "warp", "tile of 8" and so on.
std::string scopeName(Scope Threads);

/// The special registers that say where a thread is.
enum class Register : uint8_t {
  ThreadX,
  ThreadY,
  ThreadZ,
  BlockX,
  BlockY,
  BlockZ,
  BlockDimX,
  BlockDimY,
  BlockDimZ,
  GridDimX,
  GridDimY,
  GridDimZ,
  /// The number of a thread in its block, counted over all three axes.
  Rank,
  /// The number of a block in its cluster.
  ClusterRank,
  /// The size of a cluster.
  ClusterDimX,
  ClusterDimY,
  ClusterDimZ,
};

inline Register onAxis(Register First, unsigned Axis) {
  return static_cast<Register>(static_cast<unsigned>(First) + Axis);
}

StringRef registerName(Register Which);

struct Collective {
  enum Kinds : uint8_t {
    None,
    /// All threads must arrive, and their memory accesses are ordered.
    Barrier,
    /// All threads must arrive. Orders nothing, as far as callers may assume.
    Primitive,
    /// Combines a value over the threads; ignores those that have exited.
    Vote,
    /// Combines a value over the threads by reading each other's registers.
    Reduction,
    Shuffle,
    ShuffleUp,
    ShuffleDown,
    ShuffleXor,
    /// Makes a group handle without waiting.
    Creation,
    /// Makes a group handle and waits for all threads of the scope.
    WaitingCreation,
    /// Orders memory in a way that has no steps, among threads that we cannot
    /// name.
    Handshake,
    /// Orders a thread's own accesses for a scope, which helps only a thread
    /// that waits for it.
    Fence,
    /// Waits for the kernel that this one depends on.
    DependencyWait,
  };

  Kinds Kind = None;
  Scope Threads = DynamicScope;
  /// Whether the first argument is a mask of lanes.
  bool HasMask = false;
  /// Whether all the threads get the same result.
  bool SameResult = false;
  /// Whether the object of the call holds CUB temporary storage.
  bool UsesStorage = false;
  /// How a vote or a barrier combines the threads' operands.
  enum Tallies : uint8_t {
    NoTally,
    Any,
    All,
    Ballot,
    Count,
    Match,
    Sum,
    Least,
    Greatest,
  } Tally = NoTally;
  /// Whether every thread must take part, so that none may have exited.
  bool NeedsAll = false;
  /// Whether threads may meet from different instructions, as at
  /// `barrier.sync`.
  bool IsUnaligned = false;

  explicit operator bool() const { return Kind != None; }
  bool isShuffle() const { return Kind >= Shuffle && Kind <= ShuffleXor; }
  bool isCreation() const {
    return Kind == Creation || Kind == WaitingCreation;
  }
  /// Whether threads wait for each other in an operation on an existing group.
  bool waits() const { return Kind >= Barrier && Kind <= ShuffleXor; }
  /// The same for a block, or for more.
  bool waitsForBlock() const { return waits() && Threads >= BlockScope; }
  /// Whether it orders accesses, or may. Shuffles and votes do not.
  bool ordersMemory() const {
    return Kind == Barrier || Kind == Primitive || Kind == WaitingCreation ||
           Kind == Handshake || (waits() && Threads > WarpScope);
  }
};

} // namespace cudatidy

#endif
