// The state of the machine. It is private to this folder.
#ifndef CUDA_TIDY_EXEC_INTERPRETER_H
#define CUDA_TIDY_EXEC_INTERPRETER_H

#include "exec/Protocols.h"
#include "exec/RaceDetector.h"

#include <list>
#include <memory>

namespace cudatidy {

class Interpreter {
public:
  Interpreter(const Plan &Code, const LaunchSetup &Launch, BoxLayout &Boxes);
  RunResult run();

private:
  struct OpenLoop {
    const PlanLoop *Of;
    LaneMask Inside;
    /// The iteration around it.
    unsigned Outer;
    /// The current iteration, and the one at which it is next shortened.
    uint64_t Count, Limit;
    /// What has decided which lanes are inside.
    Taints Taint = 0;
    /// How many stores had changed a flag when the iteration began.
    uint64_t Signals = 0;
    uint8_t Jumps = 0;
    /// Whether the iteration stands for those that were left out.
    bool IsMuted = false;
  };

  /// Lanes of a warp that run in step. Where some must wait for others, they
  /// part.
  struct Actor {
    enum States : uint8_t {
      Ready,
      AtBarrier,
      AtWarpOperation,
      AtStep,
      /// It lets the other warps start their copies before it touches shared
      /// memory.
      Deferred,
      Yielded,
      Spinning,
      Done
    };

    unsigned Warp;
    LaneMask Lanes;
    States State = Ready;
    unsigned Next = 0, Iteration = IterationTree::Root;
    SmallVector<OpenLoop, 4> Loops = {};
    std::vector<LaneValues> Registers = {};
    /// When each register was computed, and when the loop at each depth last
    /// began an iteration.
    std::vector<uint32_t> Computed = {};
    std::array<uint32_t, 33> Changed = {1};
    uint32_t Time = 1, Relatched = 0;
    unsigned Muted = 0;
    /// The lanes that have taken the step at which it stands, and the round of
    /// the barrier that it is in.
    LaneMask Stepped = 0;
    /// When it began that step. Its lanes arrive at their several mbarriers at
    /// once.
    uint32_t SteppedAt = 0;
    /// The iterations that it has run of loops that count arrivals.
    uint64_t Turns = 0;
    /// The blocks that a multicast has reached so far.
    uint32_t Reached = 0;
    std::optional<unsigned> Round = std::nullopt;
    bool Defers = true;

    void advance(unsigned Depth) {
      std::fill(Changed.begin() + Depth, Changed.end(), ++Time);
    }
  };

  /// Lanes that have gone past the instructions from Begin to End.
  struct Absence {
    unsigned Begin, End, Iteration;
    LaneMask Lanes;
    /// Null if the machine has cut their loop short.
    const Guard *Cause;
    Taints Taint;
  };

  struct Warp {
    std::list<Actor> Actors;
    /// The lanes that it has, and those that have not ended.
    LaneMask Lanes = 0, Running = 0;
    /// Those whose input data has broken an assertion.
    LaneMask HasBadData = 0;
    /// As in a WarpVisit.
    Taints BlockOrderTaint = 0, GridOrderTaint = 0;
    uint64_t Meeting = 0;
    std::vector<Absence> Absences;
    /// For each queue, the visits of its copies by group. The last group is
    /// open.
    std::array<std::deque<SmallVector<std::pair<unsigned, LaneMask>, 4>>, 4>
        Copies;
    /// Its last wait for other threads, and how many of those it has made.
    unsigned Waits = 0;
    /// How often each lane has arrived at its cluster's barrier.
    std::array<unsigned, LaneCount> ClusterRounds = {};
  };

  /// An element of a local aggregate, and the aggregate that it was put into.
  struct Member {
    int64_t Rest, Key, Value;
    uint64_t Hash;
    uint16_t Origin;
  };

  // Schedule.cpp
  bool isRunning() const {
    return Out.Steps <= Launch.Steps && Out.Ending == RunResult::Finished &&
           !HasStopped;
  }
  llvm::MutableArrayRef<Warp> warpsOf(unsigned Block) {
    return llvm::MutableArrayRef(Warps).slice(size_t{Block} * WarpsOfBlock,
                                              WarpsOfBlock);
  }
  const Instruction &next(const Actor &Who) const {
    return Code.Code[Who.Next];
  }
  Party partyOf(const Actor &Who, unsigned Lane) const;
  bool runBlock(unsigned Block);
  void resume(Actor &Who);
  bool retryStep(Actor &Who);
  void step(Actor &Who);
  void finish(Actor &Who);
  void part(Actor &Who, LaneMask Staying);
  bool breakDeadlock();
  void report(const Violation &Found);
  void conclude();

  // Evaluate.cpp
  const LaneValues &valueOf(Actor &Who, Slot Which) {
    const PlanRegister &Own = Code.Registers[Which];
    if (const uint32_t When = Who.Computed[Which];
        Own.Kind != PlanRegister::Latched &&
        (When < Who.Changed[Own.Depth] ||
         (Own.IsRelatched && When < Who.Relatched)))
      compute(Who, Which);
    return Who.Registers[Which];
  }
  /// The lanes that get there, and what that rests on.
  std::pair<LaneMask, Taints> reached(Actor &Who, Slot Path);
  void latch(Actor &Who, Slot Which, const LaneValues &New, LaneMask Lanes);
  void compute(Actor &Who, Slot Which);
  void computePath(Actor &Who, Slot Which, LaneValues &Into);
  void computeInput(const PlanRegister &Own, LaneValues &Into);
  void computeSpecial(const Actor &Who, Register Which, LaneValues &Into) const;
  void computeLogic(Actor &Who, const PlanRegister &Own, LaneValues &Into);
  void computeApplied(Actor &Who, const PlanRegister &Own, LaneValues &Into);
  void computeUnknown(Actor &Who, const PlanRegister &Own, LaneValues &Into);
  void computeLoad(Actor &Who, const PlanRegister &Own, LaneValues &Into);
  void drawFrom(NumberType Type, uint64_t Source, LaneValues &Hashes);

  // Aggregates.cpp
  const Member *memberAt(int64_t Aggregate) const;
  uint64_t hashOf(int64_t Value) const;
  uint16_t originIn(int64_t Aggregate) const;
  std::optional<int64_t> extract(int64_t Aggregate, ArrayRef<int64_t> Keys,
                                 uint16_t &Origin) const;
  int64_t insert(int64_t Aggregate, ArrayRef<int64_t> Keys, int64_t Value,
                 uint16_t Origin);
  void computeAggregate(Actor &Who, const PlanRegister &Own, LaneValues &Into);

  // Loops.cpp
  void beginLoop(Actor &Who);
  void endIteration(Actor &Who);
  void beginIteration(Actor &Who);
  bool assign(Actor &Who, Slot PlanLoop::Variable::*Which);
  void leave(Actor &Who, LaneMask Lanes, const Guard *Cause, Taints Taint);
  void cutLoop(Actor &Who, Taints Why);
  void endLoop(Actor &Who);
  void addSteps(Actor &Who, uint64_t Iterations);
  std::optional<uint64_t> iterationsLeft(Actor &Who);
  void jump(Actor &Who, uint64_t Iterations);
  void shorten(Actor &Who);

  // Accesses.cpp
  struct Access;
  void access(Actor &Who, LaneMask Lanes, Taints PathTaint);
  const LaneValues &addressesOf(Actor &Who, Slot Which, LaneMask Lanes,
                                LaneValues &Into);
  unsigned beginVisit(Actor &Who, Taints AddressTaint, Taints PathTaint);
  LaneMask checkAddresses(Access &Now);
  void checkItems(Access &Now);
  bool watch(Access &Now, unsigned Lane, ShadowMemory::Change Stored = {});
  uint64_t fetch(Access &Now, unsigned Lane, const Piece &Part,
                 LaneValues &Into);
  void follow(Access &Now, LaneValues &Loaded);
  void read(Access &Now);
  void write(Access &Now);
  void update(Access &Now);
  void hide(Actor &Who, LaneMask Lanes);
  uint16_t originOf(const Violation &Undefined);
  void use(const LaneValues &Value, LaneMask Lanes, const Event &By,
           Taints Taint);

  // Collectives.cpp
  void synchronise(Actor &Who, LaneMask Lanes, Taints PathTaint);
  void noteAbsent(Actor &Who, Slot Path, LaneMask Lanes, unsigned End);
  const Absence *absenceOf(unsigned Warp, LaneMask Lanes,
                           const Actor &From) const;
  void useStorage(Actor &Who, bool Begins);
  LaneMask namedBy(Actor &Who, unsigned Lane);
  bool tryWarpOperation(Actor &Who, bool IsForced);
  void shuffle(Actor &Who, ArrayRef<Actor *> All);
  void tally(ArrayRef<Actor *> All);
  SmallVector<unsigned> warpsAround(const Actor &Who) const;
  bool tryBarrier(Actor &Who, bool IsForced);
  bool checkAttendance(ArrayRef<Actor *> Present, ArrayRef<unsigned> Expected);
  void release(ArrayRef<Actor *> Present, ArrayRef<unsigned> Expected);

  // Steps.cpp
  struct Taken;
  void takeStep(Actor &Who, LaneMask Lanes, Taints PathTaint);
  bool perform(Taken Now);
  bool usePipeline(Taken Now);
  bool gather(const Taken &Now);
  bool useClusterBarrier(const Taken &Now);
  void loseTrack(Taints Why);

  // Mbarriers.cpp
  bool useMbarrier(const Taken &Now);
  bool follows(const Taken &Now, ArrayRef<Arrival> Earlier) const;
  bool isAhead(const Taken &Now, const Mbarrier &Own) const;
  void addBytes(const Taken &Now, Mbarrier &Own);
  void arrive(const Taken &Now, Mbarrier &Own);
  bool wait(const Taken &Now, Mbarrier &Own);
  void endPhase(Mbarrier &Own);
  bool landPhase();

  // Copies.cpp
  void enqueue(Actor &Who, Step::Queues Queue, unsigned Visit, LaneMask Lanes);
  void commit(Actor &Who, Step::Queues Queue);
  void drain(Actor &Who, Step::Queues Queue, LaneMask Lanes,
             std::optional<int64_t> Left);
  void landAll(Actor &Who, LaneMask Lanes);
  int64_t boxAt(const Term *Address, int64_t Value, int64_t Least);
  void copy(const Taken &Now, const Mbarrier *Ends);
  void noteRemote(Actor &Who, unsigned Lane, int64_t Address, unsigned Visit);
  void explain(Violation &Race, const WarpVisit &Copy);
  void checkExits();

  // Hangs.cpp
  void miscount(const Taken &Now, Violation::Kinds Kind, int64_t Expected,
                int64_t Got, const Event *Source);
  bool unblockSteps();
  bool wouldArrive(Actor &Who, int64_t Object, bool IsNamed);
  std::optional<Violation> causeOfWait(Actor &Who);
  bool hasDataSkippedSteps() const;
  void reportHang();

  const Plan &Code;
  const LaunchSetup &Launch;
  BoxLayout &Boxes;
  const unsigned WarpsOfBlock;
  RunResult Out;
  std::vector<Warp> Warps;
  std::vector<bool> HasStarted;
  /// A number for each function whose results are drawn.
  llvm::DenseMap<const Symbol *, unsigned> Functions;
  DeviceMemory Memory;
  HappensBefore Order;
  IterationTree Iterations;
  ShadowMemory Shadow;
  std::vector<Member> Members;
  /// The reads that have given undefined values.
  std::vector<Violation> Origins;
  /// How many stores have changed a flag.
  uint64_t Signals = 0;
  /// How far the warps of a block jump in a loop that synchronises.
  llvm::DenseMap<std::pair<unsigned, unsigned>, uint64_t> Jumps;
  /// The blocks and intervals that a divergent barrier has ended.
  llvm::DenseSet<std::pair<unsigned, unsigned>> Disordered;
  llvm::DenseSet<std::tuple<const Event *, const Event *, unsigned>> Reported;
  /// The objects that each instruction has stored to.
  std::vector<MemoryObject *> Targets;
  std::map<int64_t, Mbarrier> Mbarriers;
  std::map<int64_t, Pipeline> Pipelines;
  /// By a block and the number of its barrier; a warpgroup has those from 16
  /// on.
  std::map<std::pair<unsigned, int64_t>, Gathering> Gatherings;
  /// By a cluster's first block, what each round of its barrier has released.
  std::map<std::pair<unsigned, unsigned>, HappensBefore::VectorClock>
      ClusterRounds;
  /// The barrier that each actor at a step waits for.
  llvm::DenseMap<const Actor *, int64_t> Awaited;
  /// The last touch of each block's memory by each instruction and warp of
  /// another.
  std::map<std::tuple<unsigned, unsigned, unsigned>,
           std::pair<unsigned, unsigned>>
      Remote;
  /// Whether a thread that is ahead of an mbarrier must act all the same.
  bool MustAct = false;
  bool HasStopped = false, HasCountFromData = false;
  /// The registers of actors that have ended.
  std::vector<std::vector<LaneValues>> Spare;
};

/// Lanes that take a step with the same operands.
struct Interpreter::Taken {
  Actor &Who;
  const Event &By;
  LaneMask Lanes;
  Taints Taint;
  Step::Kinds Kind;
  Step::Queues Queue;
  int64_t Object = 0, To = 0, From = 0;
  std::optional<int64_t> Count = std::nullopt, Bytes = std::nullopt;
  int64_t Role = Step::Producer | Step::Consumer;
  /// The least distance between the sources of its warp's copies.
  std::optional<int64_t> Pitch = std::nullopt;

  int64_t threads() const { return llvm::popcount(Lanes); }
};

} // namespace cudatidy

#endif
