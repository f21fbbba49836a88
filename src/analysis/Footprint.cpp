#include "analysis/Footprint.h"

#include "simulate/Machine.h"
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
  // For each side, how far its accesses and its writes have reached.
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

Overlap findOverlap(const Trace &Of, const PointerPair &Case, Terms &Pool) {
  constexpr unsigned MaxBlocks = 64;
  const bool IsKernel = Of.Function->is(Symbol::Kernel);
  const auto Size = [&](Register First, unsigned Axis, int64_t Otherwise) {
    const auto Found =
        Case.Calls.front().find(Pool.special(onAxis(First, Axis)));
    return static_cast<unsigned>(std::clamp<int64_t>(
        Found == Case.Calls.front().end() ? Otherwise : Found->second, 1,
        1024));
  };
  Machine::Setup Settings;
  unsigned Room = 1024;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Settings.Block[Axis] =
        std::min(Size(Register::BlockDimX, Axis, Axis == 0 ? 32 : 1), Room);
    Room /= Settings.Block[Axis];
  }
  Settings.MaxThreads =
      Case.IsShared && Of.Function->is(Symbol::DeviceCode) ? 1024 : 1;
  Settings.Iterations = 4096;
  const unsigned Blocks = IsKernel ? Size(Register::GridDimX, 0, 1) : 1;
  bool IsComplete = Blocks <= MaxBlocks, DependsOnData = false;
  Settings.OnSkip = [&](const Loop &) { IsComplete = false; };
  Settings.Budget /= std::min(Blocks, MaxBlocks);
  llvm::DenseMap<const Event *, unsigned> Sides;
  for (unsigned Side = 0; Side < 2; ++Side)
    for (const Event *E : Case.Accesses[Side])
      Sides[E] = Side;
  std::vector<Stretch> Spans;
  std::array<bool, 2> IsUsed = {false, false};
  for (size_t Turn = 0; Turn < std::min(Blocks, MaxBlocks) * Case.Calls.size();
       ++Turn) {
    const unsigned Block = Turn / Case.Calls.size();
    const auto &Sizes = Case.Calls[Turn % Case.Calls.size()];
    Settings.Input = [&](const Term &T) -> std::optional<Machine::Number> {
      if (const auto Found = Sizes.find(&T); Found != Sizes.end())
        return {{Found->second, false}};
      if (!T.is(Op::Special))
        return std::nullopt;
      const auto Which = T.reg();
      return {{Which == Register::BlockX ? Block
               : Which == Register::BlockDimX
                   ? Settings.Block[0]
                   : Which > Register::BlockDimX && Which <= Register::GridDimZ,
               false}};
    };
    Machine Run(Of, Settings);
    const auto Visit = [&](const Event &E, const ThreadSet &Present) {
      IsComplete &= E.isAccess();
      if (!E.isAccess())
        return;
      const unsigned Side = Sides.lookup(&E);
      const int64_t Base = Run.values(Case.Pointers[Side])[0];
      const Column &Addresses = Run.values(E.Value);
      const bool IsSure = Run.flagsOfPath(E.Path) == 0;
      IsUsed[Side] = true;
      DependsOnData |= Addresses.Flags != 0;
      IsComplete &= IsSure;
      if (Addresses.Flags == 0 && (IsSure || !E.Value->Loops))
        Present.forEach([&](unsigned Thread) {
          const int64_t Begin = (Addresses[Thread] % (int64_t{1} << 60)) -
                                Base + (Side * Case.Distance);
          Spans.push_back({Begin, Begin + E.Bytes, Side, writes(E)});
        });
    };
    IsComplete &= Run.run([&](const Event &E) { return Sides.contains(&E); },
                          Visit) == Machine::Finished;
  }
  if (overlap(Spans))
    return Overlap::Found;
  if (DependsOnData)
    return Overlap::DataDependent;
  if (!IsComplete)
    return Overlap::Incomplete;
  return IsUsed[0] && IsUsed[1] ? Overlap::Disjoint : Overlap::Unused;
}

} // namespace cudatidy
