#include "search/Shapes.h"

#include "llvm/ADT/SetVector.h"

namespace cudatidy {

/// The cluster shapes to try, the likeliest first.
static SmallVector<Triple> clustersOf(const LaunchSpace &Space) {
  if (!Space.UsesCluster || Space.Context.Cluster != Triple{})
    return {{1, 1, 1}};
  SmallVector<Triple> Shapes;
  for (const unsigned Size : {2, 1, 4, 8, 16, 3, 6})
    for (unsigned Rows = 1; Size % Rows == 0; Rows *= 2)
      Shapes.push_back({Size / Rows, Rows, 1});
  return Shapes;
}

/// The block sizes to try, in order: the launch bound, the assumed block, each
/// barrier's count, and the usual sizes with and without a producer warp.
static SmallVector<Triple> blocksOf(const LaunchSpace &Space,
                                    const Triple &Assumed) {
  const Trace &Of = Space.Of;
  if (!Space.isBlockGuessed() || Assumed[1] * Assumed[2] > 1)
    return {Assumed};
  llvm::SmallSetVector<int64_t, 16> Sizes;
  if (Of.Shape.Limit < BlockShape().Limit)
    Sizes.insert(Of.Shape.Limit);
  Sizes.insert(Assumed[0]);
  for (const Event &E : Of.Events)
    if (const int64_t Count = E.Takes && E.Takes->Count
                                  ? E.Takes->Count->constant().value_or(0)
                                  : 0;
        Count > 0 && Count % WarpScope == 0)
      Sizes.insert(Count);
  for (const unsigned Size :
       {128, 160, 256, 288, 384, 64, 96, 192, 512, 544, 640, 1024, 32})
    Sizes.insert(Size);
  SmallVector<Triple> Blocks;
  for (const int64_t Size : Sizes)
    if (Size <= Of.Shape.Limit)
      Blocks.push_back({static_cast<unsigned>(Size), 1, 1});
  return Blocks;
}

static const Violation *miscountOf(const TrialRun &Made) {
  const auto Found =
      llvm::find_if(Made.Result->Violations,
                    [](const Violation &Each) { return Each.isMiscount(); });
  return Found == Made.Result->Violations.end() ? nullptr : &*Found;
}

FittedShape fitShape(const LaunchSpace &Space, const Recipe &Usual,
                     llvm::function_ref<TrialRun(const Recipe &)> Try) {
  constexpr int64_t MaxSteps = 12000000;
  int64_t Steps = 0;
  std::optional<FittedShape> Likeliest;
  TrialRun First;
  const auto TryShape = [&](const Recipe &Wanted) {
    TrialRun Made = Try(Wanted);
    Steps += Made.Result ? Made.Result->Steps : 0;
    return Made;
  };
  for (const Triple &Block : blocksOf(Space, Usual.Block))
    for (const Triple &Cluster : clustersOf(Space)) {
      if (Steps > MaxSteps)
        return {Likeliest ? Likeliest->Wanted : Usual,
                /*IsInDoubt=*/!Likeliest || Likeliest->IsInDoubt ||
                    Block == Likeliest->Wanted.Block};
      Recipe Next = Usual;
      std::tie(Next.Block, Next.Cluster) = std::pair(Block, Cluster);
      TrialRun Made = TryShape(Next);
      // A run that has lost track of the barriers does not show that their
      // counts add up.
      if (!Made.isValid() || Made.Result->LacksBlock ||
          (Likeliest && Made.Result->Lost & FromUnknownOrder))
        continue;
      const Violation *Miscount = miscountOf(Made);
      // A small block may avoid the miscount only because it lacks the warps at
      // fault, so it must reach every step that the first shape did.
      if (!Miscount && (!Likeliest || Block == Likeliest->Wanted.Block ||
                        llvm::all_of(Space.Of.Events, [&](const Event &E) {
                          return !E.Takes || !First.ran(&E) || Made.ran(&E);
                        })))
        return {Next};
      if (!Likeliest)
        std::tie(Likeliest, First) = std::pair(FittedShape{Next}, Made);
      else if (Miscount && Block == Likeliest->Wanted.Block)
        Likeliest->IsInDoubt |= Miscount->Kind != miscountOf(First)->Kind;
    }
  return Likeliest.value_or(FittedShape{Usual});
}

} // namespace cudatidy
