#include "search/Shapes.h"

#include "llvm/ADT/SetVector.h"

namespace cudatidy {

/// The likeliest first.
static SmallVector<Triple> clustersOf(const LaunchSpace &Space) {
  if (!Space.UsesCluster || Space.Context.Cluster != Triple{})
    return {{1, 1, 1}};
  SmallVector<Triple> Shapes;
  for (const unsigned Size : {2, 1, 4, 8, 16, 3, 6})
    for (unsigned Rows = 1; Size % Rows == 0; Rows *= 2)
      Shapes.push_back({Size / Rows, Rows, 1});
  return Shapes;
}

/// The launch bound, what the indices suggest, a barrier's count, and the usual
/// numbers of warps beside a producer.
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

Recipe fitShape(const LaunchSpace &Space, const Recipe &Usual,
                llvm::function_ref<TrialRun(const Recipe &)> Try) {
  constexpr unsigned MaxTrials = 48;
  std::optional<Recipe> Likeliest;
  TrialRun First;
  unsigned Trials = 0;
  Recipe Next = Usual;
  for (const Triple &Block : blocksOf(Space, Usual.Block))
    for (const Triple &Cluster : clustersOf(Space)) {
      std::tie(Next.Block, Next.Cluster) = std::pair(Block, Cluster);
      const TrialRun Made = ++Trials <= MaxTrials ? Try(Next) : TrialRun();
      if (!Made.counts() || Made.Result->LacksBlock)
        continue;
      // A block may be too small to have the faulty role.
      if (llvm::none_of(
              Made.Result->Violations,
              [](const Violation &Each) { return Each.isMiscount(); }) &&
          (!Likeliest || Block == Likeliest->Block ||
           llvm::all_of(Space.Of.Events, [&](const Event &E) {
             return !E.Takes || !First.ran(&E) || Made.ran(&E);
           })))
        return Next;
      if (!Likeliest)
        std::tie(Likeliest, First) = std::pair(Next, Made);
    }
  return Likeliest.value_or(Usual);
}

} // namespace cudatidy
