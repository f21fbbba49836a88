// Two accesses race if they touch one byte, one of them writes, they are made
// by different threads, neither happens before the other, and Benign.h has
// nothing to say for them.
//
// Each word has lists of the accesses that a later one could still race with.
// The detector errs only towards silence: it sees the order of one run, in
// which a lock may order two accesses that another order would not.
#ifndef CUDA_TIDY_EXEC_RACEDETECTOR_H
#define CUDA_TIDY_EXEC_RACEDETECTOR_H

#include "exec/Iterations.h"
#include "exec/Memory.h"
#include "exec/Ordering.h"

namespace cudatidy {

/// One warp at one instruction.
struct WarpVisit {
  const Instruction *At;
  unsigned Warp, Iteration, Interval;
  uint32_t Time;
  Taints AddressTaint, PathTaint;
  /// What may order it within its block, and beyond, unknown to the machine.
  Taints BlockOrderTaint, GridOrderTaint;
  /// Unless it is 0, it tells which barrier of a group of unknown size the warp
  /// has last passed.
  uint64_t Meeting = 0;

  // Of a copy or a wgmma. Its Time is InFlight until its thread has waited for
  // its group.
  /// The mbarrier, counted from 1, with whose Phase it ends.
  unsigned Line = 0;
  uint32_t Phase = 0;
  Step::Queues Queue = Step::NoQueue;
  bool Writes = false, UsesProxy = false;
  /// The last wait for a group that its thread has made since, and whether a
  /// commit came before that.
  const Event *Waited = nullptr;
  bool WasCommitted = false;
};

/// A bit for each byte of the word at an address, from there up to End.
inline uint8_t bytesOfWord(int64_t At, int64_t End) {
  return ((1U << std::min<int64_t>(End - At, 4)) - 1) << (At & 3) & 15;
}

class ShadowMemory {
public:
  /// Says what a race with a copy that may still run lacks.
  std::function<void(Violation &, const WarpVisit &Copy)> Explain;

  ShadowMemory(const Plan &Code, const HappensBefore &Order,
               const IterationTree &Iterations, unsigned WarpsOfBlock)
      : Code(Code), Order(Order), Iterations(Iterations),
        WarpsOfBlock(WarpsOfBlock) {}

  /// The accesses that follow belong to this visit. Returns its number.
  unsigned begin(const WarpVisit &Next);
  WarpVisit &visit(unsigned Number) { return Visits[Number]; }

  /// One lane's access to some Bytes of a word.
  struct WordAccess {
    MemoryWord &Word;
    uint8_t Bytes;
    unsigned Lane;
    bool IsShared;
    /// Whether it is a store that leaves the memory as it was.
    bool IsSilent = false;
  };
  /// How a stored value compares with the one that it replaces.
  struct Change {
    bool IsSame = false;
    /// Of both values.
    Taints Taint = 0;
    /// Whether it may differ although its operands do not.
    bool IsArbitrary = false;
  };
  /// Each returns whether the access races.
  bool read(const WordAccess &New);
  bool update(const WordAccess &New);
  bool write(const WordAccess &New, Change Stored, bool IsRecorded = true);

  std::vector<Violation> Found;
  int64_t Steps = 0;

private:
  struct Entry {
    uint32_t Visit, Next;
    LaneMask Lanes;
    uint8_t Bytes;
    bool IsSilent;
  };

  LaneMask unordered(const Entry &Old, const WordAccess &New) const;
  void checkProxy(const Entry &Old, const WordAccess &New);
  LaneMask writersIn(const MemoryWord &Word, unsigned Warp);
  bool compareAll(uint32_t Head, const WordAccess &New);
  void record(uint32_t &Head, const WordAccess &New);
  bool report(Violation::Kinds Kind, const Entry &Old, LaneMask Lanes,
              const WordAccess &New, Taints More = 0,
              Violation::Lacks Missing = Violation::Barrier);
  bool conflict(const Entry &Old, LaneMask Lanes, const WordAccess &New,
                Taints More = 0);

  const Plan &Code;
  const HappensBefore &Order;
  const IterationTree &Iterations;
  const unsigned WarpsOfBlock;
  std::vector<WarpVisit> Visits;
  /// The first ends every list.
  std::vector<Entry> Entries = {{}};
  uint32_t FirstFree = 0;
  llvm::DenseSet<std::tuple<const Instruction *, const Instruction *, unsigned>>
      Reported;
};

} // namespace cudatidy

#endif
