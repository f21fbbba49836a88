// The machine runs a kernel's trace for one launch, and says what goes wrong.
//
// Warps take turns, 32 lanes at a time, and so do blocks. Integers wrap, real
// numbers are IEEE numbers, and a load gives what was stored. Where it has to
// approximate, the value says so: see TaintSource.
#ifndef CUDA_TIDY_EXEC_MACHINE_H
#define CUDA_TIDY_EXEC_MACHINE_H

#include "exec/Lanes.h"
#include "exec/Plan.h"

#include <functional>

namespace cudatidy {

/// What the cells of input memory hold.
enum class DataStyle : uint8_t {
  /// Integers rise with their address, as offsets do, and no two are equal.
  Ascending,
  /// Each thread reads one of a few numbers, so that many are equal. With a
  /// seed they are beyond the block's size.
  Scattered,
  /// All integers are 0 but for one.
  Sparse,
  /// All integers are one of those that the kernel compares data with.
  Constant,
  /// As Ascending, but what all threads read is far larger than the block.
  Large,
  /// Integers have random bits, and real numbers any sign and size.
  Random,
  /// Each integer names the element before its own, as the parents of a chain
  /// do.
  Preceding,
};

/// Memory that the host hands to the kernel.
struct HostBuffer {
  /// Negative if it is not known.
  int64_t Bytes = -1;
  /// The expression that allocates it.
  const Symbol *Allocation = nullptr;

  bool operator==(const HostBuffer &Other) const {
    return Bytes == Other.Bytes && Allocation == Other.Allocation;
  }
};

struct InputValue {
  enum Kinds : uint8_t {
    Number,
    /// Value is the offset into a Buffer.
    Pointer,
    /// The machine chooses it, as it does a cell of input memory.
    Data,
  };

  Kinds Kind = Data;
  int64_t Value = 0;
  unsigned Buffer = 0;
};

/// The value of each cell of input memory that is first read by the address
/// term At.
struct InputCell {
  const Term *At;
  int64_t Value;
};

/// One warp at a read, a write or an atomic.
struct WarpAccess {
  const Event &Of;
  unsigned Block, Warp;
  LaneMask Lanes;
  const LaneValues &Addresses;
  Taints PathTaint;
  /// For each loop around it, the outermost first: the number of its iteration.
  ArrayRef<std::pair<const Loop *, uint64_t>> Iterations;
};

/// A cell of input memory, when it gets its value.
struct DrawnCell {
  int64_t Address;
  NumberType Type;
  unsigned Bytes;
  uint64_t Bits;
  /// What names its memory; null if nothing does.
  const Symbol *Object;
};

/// A launch, and all else that decides a run.
struct LaunchSetup {
  Triple Grid = {1, 1, 1}, Block = {LaneCount, 1, 1}, Cluster = {1, 1, 1};
  /// If so, a run ends once it shows that the cluster is too small.
  bool IsClusterGuessed = false;
  /// The blocks that run.
  std::vector<Triple> Blocks = {{}};
  std::optional<int64_t> SharedBytes;
  /// One for each of the plan's inputs.
  std::vector<InputValue> Inputs;
  std::vector<HostBuffer> Buffers;
  /// One for each of the plan's ItemBounds.
  std::vector<int64_t> Limits;
  DataStyle Data = DataStyle::Ascending;
  unsigned Seed = 0;
  /// Whether the last block and the last warp go first.
  bool IsReversed = false;
  /// These are as they are in any style.
  std::vector<InputCell> Cells;
  /// Whether the blocks that do not run have taken their tickets before.
  bool OthersHaveRun = false;
  /// The paths whose guards every thread is taken to pass: an approximation.
  std::vector<Slot> Forced;
  /// After this many iterations, a loop goes on with its last ones.
  unsigned Iterations = 4096;
  /// A step is about one operation of one warp.
  int64_t Steps = 1000000;
  std::function<void(const WarpAccess &)> OnAccess = nullptr;
  std::function<void(const DrawnCell &)> OnCell = nullptr;
  /// If set, the run follows what the threads with these ranks load from global
  /// memory: see RunResult::Reached.
  std::function<bool(unsigned Rank)> IsFollowed = nullptr;

  /// What a counter of tickets starts at.
  int64_t tickets() const {
    return OthersHaveRun ? (int64_t{Grid[0]} * Grid[1] * Grid[2]) -
                               static_cast<int64_t>(Blocks.size())
                         : 0;
  }
  unsigned threads() const { return Block[0] * Block[1] * Block[2]; }
};

/// The address at which the buffer or variable with this number begins.
constexpr unsigned ObjectShift = 40;
inline int64_t addressOfBuffer(unsigned Buffer) {
  return int64_t{Buffer + 1} << ObjectShift;
}

/// A thread at an event.
struct Party {
  const Event *At = nullptr;
  /// An index into LaunchSetup::Blocks, and a rank in that block.
  unsigned Block = 0, Thread = 0;
  /// For a copy in a race: whether that is about its target.
  bool Writes = false;
};

inline bool isAsync(const Event &E) { return E.IsAsync || E.Takes; }

/// Something that goes wrong in a run.
struct Violation {
  enum Kinds : uint8_t {
    /// First waits for Second's thread, which fails the guard Cause.
    SkippedBarrier,
    /// The same, but that thread has returned, which counts as arriving.
    BarrierAfterReturn,
    /// The same for a warp operation.
    AbsentLane,
    /// First's mask leaves it out.
    CallerNotInMask,
    /// First reads the lane of Second, which takes no part. The value gets to
    /// Use.
    AbsentSource,
    /// The barrier at First expects Size arrivals or bytes, as Use says, and
    /// has got Offset; -1 if that is unknown.
    TooFewArrivals,
    TooManyArrivals,
    WrongBytes,
    /// The same where those that would arrive wait themselves.
    WaitCycle,
    /// The same where two warps give one named barrier different counts.
    CountsDiffer,
    /// First comes before Second in the program.
    SharedRace,
    GlobalRace,
    /// Second reads what First, another thread, has written, and may not see
    /// it.
    StaleRead,
    /// First reads shared memory that nothing has written. The value gets to
    /// Use.
    UnwrittenRead,
    /// First is at an Offset outside an Object of some Size.
    Overrun,
    /// The same for the dynamic shared memory.
    DynamicOverrun,
    /// First is for the item Offset, past the limit of the ItemBound whose
    /// index
    /// is Size.
    PastCount,
    /// First's address is an Offset past an aligned one.
    Misaligned,
    /// It is not reported: First has loaded a value that the run follows.
    Followed,
  };
  /// What a race lacks.
  enum Lacks : uint8_t {
    Barrier,
    // The threads try to order it by a flag.
    BarrierBeforeSignal,
    FenceBeforeSignal,
    FenceAfterLock,
    /// Second is a bulk copy or a wgmma that reads what a plain store has
    /// written.
    ProxyFence,
    // First is a copy or a wgmma that may still run.
    Wait,
    Commit,
    /// The wait lets too many groups go on.
    DeeperWait,
    /// Other threads wait for it.
    BarrierAfterWait,
    /// The wait is for a phase that had ended before.
    RightParity,
    /// First initialises the mbarrier that Second uses.
    BarrierAfterInit,
    /// First touches the block of Second, which may have exited.
    ClusterBarrier,
  };

  Kinds Kind;
  Party First, Second = {};
  /// What it rests on, and what of that its addresses do.
  Taints Taint = 0, AddressTaint = 0;
  const Guard *Cause = nullptr;
  /// For a race: the signal, the lock or the wait that Missing is about.
  const Event *Use = nullptr;
  Lacks Missing = Barrier;
  const Symbol *Object = nullptr;
  int64_t Offset = 0, Size = 0;
  /// For a race: how many barriers its block had passed.
  unsigned Interval = 0;
  /// For a race: whether First is in an earlier iteration.
  bool SpansIterations = false;
  /// For a race: whether its store leaves the memory as it was.
  bool IsSilent = false;
  /// For an unwritten read: whether all of its array is unwritten.
  bool IsUntouched = false;

  /// For a hang: the first thread of each warp that waits.
  std::vector<Party> Waiting = {};

  bool isMiscount() const {
    return Kind >= TooFewArrivals && Kind <= CountsDiffer;
  }
  /// Whether it is a race that takes a step of a protocol to mend.
  bool isOfProtocol() const {
    return Missing >= ProxyFence || isAsync(*First.At) ||
           (Kind == SharedRace && First.Block != Second.Block) ||
           (Second.At && isAsync(*Second.At));
  }
  bool isRace() const { return Kind == SharedRace || Kind == GlobalRace; }
  bool isWithinWarp() const {
    return First.Block == Second.Block &&
           First.Thread / LaneCount == Second.Thread / LaneCount;
  }
};

struct RunResult {
  enum Endings : uint8_t { Finished, OutOfSteps, FailedAssertion };
  enum Sides : uint8_t { Passed = 1, Failed = 2, OnData = 4 };

  Endings Ending = Finished;
  /// One for each kind and pair of events.
  std::vector<Violation> Violations;
  /// For each register of a path: whether some thread passed its guard, whether
  /// one failed it, and whether data or an approximation had a say.
  std::vector<uint8_t> Guards;
  /// For each instruction: whether a thread ran it, and what its address, or
  /// the path to a collective, has rested on.
  std::vector<bool> Ran;
  std::vector<Taints> Taint;
  /// The loops that did not run in full, and those whose bodies ran twice.
  llvm::DenseSet<const Loop *> Shortened, Repeated;
  /// Why the machine has first stopped following barriers and copies, if it
  /// has. It sees no race in shared memory from there on.
  Taints Lost = 0;
  /// Whether an address or a multicast names a block that the cluster lacks.
  bool LacksBlock = false;
  /// Whether the result depends on values that the plan leaves out.
  bool NeedsAllValues = false;
  /// Whether a read or a shuffle has given an undefined value, whose uses the
  /// plan may leave out.
  bool HasUndefined = false;
  /// Whether data has decided an address or a condition.
  bool UsesData = false;
  /// The events at which a followed value has had an effect, and the last
  /// shuffle or store to shared memory that has handed one on.
  llvm::DenseSet<const Event *> Reached;
  const Event *HandedOn = nullptr;
  int64_t Steps = 0;
};

RunResult runMachine(const Plan &Code, const LaunchSetup &Launch);

} // namespace cudatidy

#endif
