#include "analysis/Footprint.h"

#include "exec/Machine.h"
#include "exec/Memory.h"
#include "values/Origin.h"

namespace cudatidy {

static bool goesThrough(const Term *Address, const Term *Pointer,
                        unsigned Depth = 0) {
  const Term *Base = baseOf(Address);
  return Base == Pointer || (Base->is(Op::Select) && Depth < 4 &&
                             (goesThrough(Base->B, Pointer, Depth + 1) ||
                              goesThrough(Base->C, Pointer, Depth + 1)));
}

std::vector<const Event *> accessesThrough(const Trace &Of,
                                           const Term *Pointer) {
  std::vector<const Event *> Result;
  for (const Event &E : Of.Events)
    if (E.Kind <= Event::OpaqueWrite && goesThrough(E.Value, Pointer))
      Result.push_back(&E);
  return Result;
}

namespace {
struct Stretch {
  int64_t Begin, End;
  unsigned Side;
  bool Writes;
};
} // namespace

static bool overlap(std::vector<Stretch> &Spans) {
  llvm::sort(Spans, [](const Stretch &L, const Stretch &R) {
    return L.Begin < R.Begin;
  });
  // For each side, the furthest end of its accesses and of its writes so far.
  std::array<int64_t, 2> Touched = {INT64_MIN, INT64_MIN}, Written = Touched;
  for (const Stretch &S : Spans) {
    if ((S.Writes ? Touched : Written)[1 - S.Side] > S.Begin)
      return true;
    Touched[S.Side] = std::max(Touched[S.Side], S.End);
    if (S.Writes)
      Written[S.Side] = std::max(Written[S.Side], S.End);
  }
  return false;
}

/// The launch of a kernel, or the threads that call a function.
static LaunchSetup setupFor(const Plan &Code, const PointerPair &Case,
                            const llvm::DenseMap<const Term *, int64_t> &Sizes,
                            Terms &Pool) {
  constexpr unsigned MaxBlocks = 64;
  const auto Size = [&](Register First, unsigned Axis, int64_t Otherwise) {
    const auto Known = Sizes.find(Pool.special(onAxis(First, Axis)));
    return static_cast<unsigned>(std::clamp<int64_t>(
        Known == Sizes.end() ? Otherwise : Known->second, 1, 1024));
  };
  LaunchSetup Launch;
  unsigned Room =
      Case.IsShared && Code.Of.Function->is(Symbol::DeviceCode) ? 1024 : 1;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Launch.Block[Axis] =
        std::min(Size(Register::BlockDimX, Axis, Axis == 0 ? 32 : 1), Room);
    Room /= Launch.Block[Axis];
  }
  Launch.Grid[0] = Size(Register::GridDimX, 0, 1);
  for (unsigned Block = 1; Code.Of.Function->is(Symbol::Kernel) &&
                           Block < std::min(Launch.Grid[0], MaxBlocks);
       ++Block)
    Launch.Blocks.push_back({Block, 0, 0});
  // The two pointers share the first buffer.
  Launch.Buffers.emplace_back();
  for (const Slot Each : Code.Inputs) {
    const PlanRegister &Input = Code.Registers[Each];
    InputValue &Given = Launch.Inputs.emplace_back();
    if (llvm::is_contained(Case.Pointers, Input.Of))
      Given = {InputValue::Pointer,
               Input.Of == Case.Pointers[1] ? Case.Distance : 0};
    else if (const auto Known = Sizes.find(Input.Of); Known != Sizes.end())
      Given = {InputValue::Number, Known->second};
  }
  return Launch;
}

Overlap findOverlap(const Trace &Of, const PointerPair &Case, Terms &Pool) {
  const bool IsKernel = Of.Function->is(Symbol::Kernel);
  bool IsComplete = true, DependsOnData = false, Races = false;
  llvm::DenseMap<const Event *, unsigned> Sides;
  std::vector<Watch> Watched;
  for (unsigned Side = 0; Side < 2; ++Side)
    for (const Event *E : Case.Accesses[Side]) {
      Sides[E] = Side;
      IsComplete &= E->isAccess();
    }
  Watched.reserve(Of.Events.size());
  for (const Event &E : Of.Events)
    Watched.push_back(E.isAccess() && Sides.contains(&E)
                          ? IsKernel ? Watch::Races : Watch::Address
                      : IsKernel && (E.Operation.ordersMemory() || E.Takes ||
                                     E.Kind == Event::OpaqueCall)
                          ? Watch::Address
                          : Watch::No);
  const Plan Code(Of, Watched, /*HasAllValues=*/IsKernel);

  std::vector<Stretch> Spans;
  std::array<bool, 2> IsUsed = {false, false};
  for (const auto &Sizes : Case.Calls) {
    LaunchSetup Launch = setupFor(Code, Case, Sizes, Pool);
    Launch.OnAccess = [&](const WarpAccess &Made) {
      const auto Side = Sides.find(&Made.Of);
      if (Side == Sides.end())
        return;
      IsUsed[Side->second] = true;
      const bool IsKnown =
          !Made.Addresses.Taint && llvm::any_of(Code.Inputs, [&](Slot Each) {
            return Code.Registers[Each].Of == Case.Pointers[Side->second];
          });
      DependsOnData |= !IsKnown;
      IsComplete &= !Made.PathTaint;
      if (IsKnown && (!Made.PathTaint || !Made.Of.Value->Loops))
        forEachLane(Made.Lanes, [&](unsigned Lane) {
          Spans.push_back({Made.Addresses[Lane],
                           Made.Addresses[Lane] + Made.Of.Bytes, Side->second,
                           writes(Made.Of)});
        });
    };
    const RunResult Run = runMachine(Code, Launch);
    IsComplete &= Run.Ending == RunResult::Finished && Run.Shortened.empty() &&
                  (!IsKernel || Launch.Blocks.size() == Launch.Grid[0]);
    Races |= llvm::any_of(Run.Violations, [&](const Violation &Each) {
      return Each.isRace() && !Each.Taint && !Each.IsSilent &&
             Sides.lookup(Each.First.At) != Sides.lookup(Each.Second.At);
    });
  }
  if (overlap(Spans))
    return Races ? Overlap::Racing : Overlap::Found;
  if (DependsOnData)
    return Overlap::DataDependent;
  if (!IsComplete)
    return Overlap::Incomplete;
  return IsUsed[0] && IsUsed[1] ? Overlap::Disjoint : Overlap::Unused;
}

} // namespace cudatidy
