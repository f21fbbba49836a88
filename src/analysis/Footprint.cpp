#include "analysis/Footprint.h"

#include "cuda/Spaces.h"
#include "simulate/Simulation.h"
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
struct Span {
  int64_t Begin, End;
  unsigned Side;
  bool Writes;
};
} // namespace

static bool overlap(std::vector<Span> &Spans) {
  llvm::sort(Spans,
             [](const Span &L, const Span &R) { return L.Begin < R.Begin; });
  // For each side, how far its accesses and its writes have reached.
  std::array<int64_t, 2> Touched = {INT64_MIN, INT64_MIN}, Written = Touched;
  for (const Span &S : Spans) {
    if ((S.Writes ? Touched : Written)[1 - S.Side] > S.Begin)
      return true;
    Touched[S.Side] = std::max(Touched[S.Side], S.End);
    if (S.Writes)
      Written[S.Side] = std::max(Written[S.Side], S.End);
  }
  return false;
}

Overlap findOverlap(const Trace &Of, const Scenario &Case, Terms &Pool) {
  constexpr unsigned MaxBlocks = 64;
  const bool IsKernel = isKernel(*Of.Function);
  const auto Size = [&](Register First, unsigned Axis, int64_t Otherwise) {
    const auto Found = Case.Sizes.find(Pool.special(onAxis(First, Axis)));
    return static_cast<unsigned>(std::clamp<int64_t>(
        Found == Case.Sizes.end() ? Otherwise : Found->second, 1, 1024));
  };
  Simulation::Setup Settings;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Settings.BlockSize[Axis] =
        Size(Register::BlockDimX, Axis, Axis == 0 ? 32 : 1);
  Settings.Threads =
      firstThreads(Settings.BlockSize,
                   Case.IsShared && runsOnDevice(*Of.Function) ? 1024 : 1);
  Settings.Iterations = [](const Loop &) { return 4096; };
  const unsigned Blocks = IsKernel ? Size(Register::GridDimX, 0, 1) : 1;
  bool IsComplete = Blocks <= MaxBlocks, DependsOnData = false;
  Settings.OnCut = [&](const Loop &) { IsComplete = false; };
  Settings.Budget /= std::min(Blocks, MaxBlocks);
  llvm::DenseMap<const Event *, unsigned> Sides;
  for (unsigned Side = 0; Side < 2; ++Side)
    for (const Event *E : Case.Accesses[Side])
      Sides[E] = Side;
  std::vector<Span> Spans;
  std::array<bool, 2> IsUsed = {false, false};
  for (unsigned Block = 0; Block < std::min(Blocks, MaxBlocks); ++Block) {
    Settings.Sample = [&](const Term &T) -> std::optional<int64_t> {
      if (const auto Found = Case.Sizes.find(&T); Found != Case.Sizes.end())
        return Found->second;
      if (!T.is(Op::Special))
        return std::nullopt;
      const auto Which = static_cast<Register>(T.N);
      return Which == Register::BlockX ? Block
             : Which == Register::BlockDimX
                 ? Settings.BlockSize[0]
                 : Which > Register::BlockDimX && Which <= Register::GridDimZ;
    };
    Simulation Run(Of, Settings);
    IsComplete &= Run.run(
        [&](const Event &E) { return Sides.contains(&E); },
        [&](const Event &E, const Column &Reached) {
          const unsigned Side = Sides.lookup(&E);
          const int64_t Base = Run.values(Case.Pointers[Side])[0].Value;
          const Column &Addresses = Run.values(E.Value);
          IsComplete &= E.isAccess();
          for (unsigned I = 0; I < Run.threads() && E.isAccess(); ++I) {
            if (Reached[I].isFalse())
              continue;
            IsUsed[Side] = true;
            DependsOnData |= !Addresses[I].Known;
            IsComplete &= Reached[I].Known;
            const int64_t Begin = (Addresses[I].Value % (int64_t{1} << 60)) -
                                  Base + (Side * Case.Distance);
            if (Addresses[I].Known && (Reached[I].Known || !E.Value->Loops))
              Spans.push_back({Begin, Begin + E.Size, Side, writes(E)});
          }
        });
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
