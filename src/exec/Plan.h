// A trace, compiled for the machine: the events to run, and a register for each
// term that they depend on.
#ifndef CUDA_TIDY_EXEC_PLAN_H
#define CUDA_TIDY_EXEC_PLAN_H

#include "ir/Trace.h"
#include "llvm/ADT/MapVector.h"

#include <vector>

namespace cudatidy {

/// The index of a register.
using Slot = unsigned;
constexpr Slot NoSlot = ~0U;

struct PlanRegister {
  enum Kinds : uint8_t {
    /// From its operands, when it is needed.
    Computed,
    /// By the scenario. A is its index among the inputs.
    Given,
    /// Set by a read, a collective or a loop.
    Latched,
    /// The lanes that pass the guard, whose condition is B, of those in A.
    Path,
  };

  Kinds Kind;
  /// With how many loops around it it changes.
  uint8_t Depth = 0;
  /// Whether it depends on a term that several reads yield.
  bool IsRelatched = false;
  NumberType Type = {};
  const Term *Of = nullptr;
  const Guard *Test = nullptr;
  Slot A = NoSlot, B = NoSlot, C = NoSlot;
  /// Of a field; for an aggregate, its first entry in Plan::Subscripts.
  int64_t Offset = 0;
  /// How many entries it has there; negative if it is read as another type.
  int Steps = 0;
};

/// A scalar in what an access moves.
struct Piece {
  Slot Value;
  int64_t Offset, Bytes;
  NumberType Type;
};

/// How closely an event is run.
enum class Watch : uint8_t {
  /// Only if a value that it yields is needed.
  No,
  /// Its address must be in bounds and aligned.
  Address,
  /// It must not race either.
  Races,
};

/// An access whose buffer is believed to end at a Limit of the host's, which
/// the kernel's Number must stay below.
struct ItemBound {
  const Event *At;
  const Term *Number, *Limit;
  /// The count behind that, and how many of those items a block has.
  const Term *Count, *PerBlock;
  /// The test that guards another access, or null.
  const Guard *Sibling;
  /// Whether the grid is rounded up from the count.
  bool IsOfGrid;

  bool operator<(const ItemBound &Other) const {
    return std::tie(At, Number, Limit) <
           std::tie(Other.At, Other.Number, Other.Limit);
  }
};

struct Instruction {
  const Event *Of;
  Watch Watched = Watch::No;
  Slot Path = NoSlot;
  /// Those of the event's Value, Stored, Operand and Result.
  Slot Value = NoSlot, Stored = NoSlot, Operand = NoSlot, Result = NoSlot;
  /// What a read latches, or a write stores.
  SmallVector<Piece, 1> Pieces = {};
  /// The array field that the address subscripts, and where that begins.
  const Symbol *Field = nullptr;
  Slot FieldStart = NoSlot;
  /// The subscript of the address, if it is an `int`.
  Slot IntSubscript = NoSlot;
  /// For each of its ItemBounds: its index, and the register of its number.
  SmallVector<std::pair<unsigned, Slot>, 0> Items = {};
  /// Those of a step's operands, in the order of Step::operands().
  std::array<Slot, 7> Operands = {};
  /// Of a poll: whether a loop repeats it until it succeeds.
  bool IsRepeated = false;
  /// Tells which inputs a step's bytes are made from. Counts from different
  /// inputs may be equal for a reason that is not seen.
  size_t Sources = 0;
  /// For the ends of a loop: its index in Plan::Loops.
  unsigned Repeats = 0;
  /// Whether it is on a flag: memory that threads wait on.
  bool IsOnFlag = false;
  /// Whether its value decides what its thread does next.
  bool Waits = false;
  /// Whether it counts the blocks that have come, as `atomicInc(&count,
  /// gridDim.x)` does.
  bool TakesTicket = false;
  /// Whether it reads a maximum that an atomic behind it raises, which so
  /// starts at 0.
  bool ReadsMaximum = false;
  /// Whether something that may order it for other threads can follow.
  bool MayBeReleased = false;
  /// Whether the compiler may give a read an earlier value: it goes through a
  /// restrict pointer, or through the read-only cache.
  bool MayBeStale = false;
};

struct PlanLoop {
  struct Variable {
    Slot Now, Initial, Next;
    /// For a counter: what each iteration adds, times the Stride.
    Slot Step = NoSlot;
    int64_t Stride = 1;
    /// Whether its next value depends on no other variable, and on no read.
    bool IsClosed = false;
  };

  const Loop *Of;
  /// The lanes that are in the current iteration.
  Slot Inside;
  /// Its instructions.
  unsigned Begin = 0, End = 0;
  SmallVector<Variable, 2> Variables = {};
  /// Each AfterLoop term, and its value in an iteration.
  SmallVector<std::pair<Slot, Slot>, 2> Results = {};
  SmallVector<std::pair<const Guard *, Slot>, 2> Stays = {};
  /// Whether its test compares counters alone, so that its end can be computed.
  bool IsCounted = false;
  bool Synchronises = false, SynchronisesSometimes = false;
  /// Whether it uses barriers that count, so that no iteration can be left out.
  bool CountsArrivals = false;
  /// Whether a loop inside it waits at such barriers, and does more than poll.
  bool HasInnerPipeline = false;
  /// Whether its end depends on a flag.
  bool Polls = false;
};

struct Plan : std::enable_shared_from_this<Plan> {
  /// Unless it has all values, it computes a stored one only if the kernel may
  /// read that back into an address or a condition.
  Plan(const Trace &Of, ArrayRef<Watch> Watched, bool HasAllValues,
       ArrayRef<ItemBound> Items = {});

  const Trace &Of;
  const bool HasAllValues;
  const std::vector<Watch> Watched;
  const std::vector<ItemBound> Items;
  std::vector<PlanRegister> Registers;
  std::vector<Instruction> Code;
  std::vector<PlanLoop> Loops;
  /// The registers whose values a scenario gives.
  std::vector<Slot> Inputs;
  /// The way into an aggregate: each step is a field, or else a subscript.
  std::vector<std::pair<const Symbol *, Slot>> Subscripts;
  /// The numbers that data is compared with.
  std::vector<int64_t> Constants;
  /// The greatest number that an assertion says data is a multiple of.
  int64_t Granule = 1;
  llvm::MapVector<const Guard *, Slot> Paths;
  bool HasNarrowAtomics = false, HasTickets = false, HasSteps = false,
       HasBarrierSteps = false, UsesCluster = false;
};

/// Calls Visit on each base that an address can have.
void forEachBase(const Term *Address,
                 llvm::function_ref<void(const Term *)> Visit);

} // namespace cudatidy

#endif
