// Chooses the blocks, clusters and sizes with which a protocol is played.
#include "analysis/Protocols.h"

#include "cuda/Spaces.h"
#include "simulate/Recorder.h"
#include "source/Gaps.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SetVector.h"

namespace cudatidy {

std::string ProtocolFaults::nameOf(ThreadId Who) const {
  return threadName(positionIn(Block, Who.Thread)) +
         (HasCluster ? " of block " + std::to_string(Who.Block) : "");
}

/// Whether a kernel may reach the memory of another block.
static bool usesCluster(const Trace &Of) {
  bool Result = false;
  llvm::DenseSet<const Term *> Seen;
  const auto Scan = [&](const Term *Root) {
    forEachTerm(Root, [&](const Term *T) {
      Result |= T->is(Op::Offset) && T->stride() == int64_t{1} << RankShift;
      return !Result && T->mentions(Term::SharedMemory) &&
             Seen.insert(T).second;
    });
  };
  for (const Event &E : Of.Events) {
    Scan(E.Takes ? E.Takes->Object : E.isAccess() ? E.Value : nullptr);
    Result |= E.Takes && E.Takes->Blocks;
  }
  return Result;
}

/// The likeliest first.
static SmallVector<Triple> clustersOf(const Trace &Of,
                                      const LaunchContext &Context) {
  const Launch *Start = Context.Started ? Context.Started->Start : nullptr;
  Triple Given;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Given[Axis] =
        std::clamp<int64_t>(Start && Start->Cluster[Axis]
                                ? Start->Cluster[Axis]->constant().value_or(0)
                                : clusterSize(*functionOf(Of.Function))[Axis],
                            0, 16);
  const unsigned Blocks = Given[0] * Given[1] * Given[2];
  if (!usesCluster(Of))
    return {{1, 1, 1}};
  if (Blocks > 1 && Blocks <= 16)
    return {Given};
  if (Start && !Start->HasAttributes)
    return {{1, 1, 1}};
  SmallVector<Triple> Shapes;
  for (const unsigned Size : {2, 1, 4, 8, 16, 3, 6})
    for (unsigned Rows = 1; Size % Rows == 0; Rows *= 2)
      Shapes.push_back({Size / Rows, Rows, 1});
  return Shapes;
}

/// For a block that no launch gives: its bound, what its indices suggest, and
/// the usual numbers of warps beside a producer.
static SmallVector<Triple> blocksOf(const Trace &Of) {
  const Triple Assumed = assumeLaunch(Of).Block;
  if (Assumed[1] * Assumed[2] > 1)
    return {Assumed};
  llvm::SmallSetVector<unsigned, 16> Sizes;
  if (const unsigned Bound = launchBound(*functionOf(Of.Function)))
    Sizes.insert(Bound);
  Sizes.insert(Assumed[0]);
  for (const Event &E : Of.Events)
    if (E.Takes && E.Takes->Count && E.Takes->Count->is(Op::Const) &&
        E.Takes->Count->value() >= WarpScope &&
        E.Takes->Count->value() % WarpScope == 0)
      Sizes.insert(E.Takes->Count->value());
  for (const unsigned Size :
       {128, 160, 256, 288, 384, 64, 96, 192, 512, 544, 640, 1024, 32})
    Sizes.insert(Size);
  SmallVector<Triple> Blocks;
  for (const unsigned Size : Sizes)
    if (Size <= Of.Shape.Limit)
      Blocks.push_back({Size, 1, 1});
  return Blocks;
}

namespace {

/// What the scenarios of one block and cluster show.
struct Trial {
  std::vector<ProtocolFaults> Faults;
  llvm::DenseSet<const Event *> Taken;
  bool IsLaunched = false, Ran = false, HasOwnBlock = false;
  /// Of the last scenario.
  bool Ended = false, IsInDoubt = false;

  /// A loop that is too long hides nothing if all steps were seen before that.
  bool isWhole(const Trace &Of) const {
    return !IsLaunched || Ended || miscounts() ||
           (Ran && !IsInDoubt && llvm::all_of(Of.Events, [&](const Event &E) {
              return !E.Takes || Taken.contains(&E);
            }));
  }

  bool miscounts() const {
    return !Faults.empty() && Faults.back().Played.Stopped;
  }
};

} // namespace

/// Large sizes show how stages are used again. They shrink until the kernel is
/// seen to its end, and no further: code may well need a few tiles.
static Trial tryShape(const Trace &Of, const LaunchContext &Context,
                      const Triple &Block, const Triple &Cluster,
                      Program &Unit) {
  Trial Result;
  Search Scenarios(Of, Unit);
  Scenarios.assumeBlock(Block);
  bool IsTooSmall = false;
  for (const unsigned Size : {49152, 3072, 384, 48, 6}) {
    // The blocks of a cluster all have work, or none has.
    if (Size % (Cluster[0] * Cluster[1] * Cluster[2]) != 0 && Result.Ran)
      break;
    Scenarios.attempt(
        Context, Sizes::Equal, Size, [](Staging &) {},
        [&](Staging &Next, Lockstep::Setup Settings) {
          const Recording Made = record(Of, std::move(Settings), Cluster);
          IsTooSmall = Made.LacksBlock;
          Result.IsLaunched = true;
          if (Made.IsImpossible || Made.LacksBlock)
            return;
          Performance Played = play(Made.Blocks);
          Result.Ran = true;
          Result.HasOwnBlock = Next.hasOwnBlock();
          Result.IsInDoubt = Made.IsInDoubt || Played.IsInDoubt;
          Result.Ended = !Made.IsShortened && !Result.IsInDoubt;
          llvm::set_union(Result.Taken, Made.Taken);
          const Event *About = Played.Stopped ? Played.Stopped->At
                               : Played.Breaches.empty()
                                   ? nullptr
                                   : Played.Breaches.front().First;
          if (!About)
            return;
          std::string Text = Next.describe({About});
          if (Made.Blocks.size() > 1)
            Text += ", in clusters of " + std::to_string(Made.Blocks.size());
          Result.Faults.push_back({&Of,
                                   std::move(Played),
                                   {Next.launch(), Text},
                                   Next.block(),
                                   Made.Blocks.size() > 1});
        });
    if (Result.Ended || Result.miscounts() || IsTooSmall)
      break;
  }
  Scenarios.finish();
  return Result;
}

/// Where the launch leaves the shape open, it is one in which the counts add
/// up, if there is one.
static Trial tryContext(const Trace &Of, const LaunchContext &Context,
                        Program &Unit) {
  constexpr unsigned MaxTrials = 40;
  const SmallVector<Triple> Clusters = clustersOf(Of, Context);
  Trial First;
  unsigned Trials = 0;
  for (const Triple &Block : blocksOf(Of)) {
    // A block may be too small to have the faulty role.
    const llvm::DenseSet<const Event *> Needed = First.Taken;
    for (const Triple &Cluster : Clusters) {
      Trial Next = tryShape(Of, Context, Block, Cluster, Unit);
      if (Next.Ran && !Next.miscounts() &&
          llvm::set_is_subset(Needed, Next.Taken))
        return Next;
      if (!First.Ran)
        First = std::move(Next);
      ++Trials;
    }
    if (First.HasOwnBlock || Trials >= MaxTrials)
      break;
  }
  return First;
}

ArrayRef<ProtocolFaults> findProtocolFaults(Program &Unit) {
  constexpr unsigned MaxContexts = 2;
  auto &All = Unit.kept<std::vector<ProtocolFaults>>();
  if (All)
    return *All;
  std::vector<ProtocolFaults> Found;
  for (const Trace *Kernel : Unit.deepTraces()) {
    const std::vector<LaunchContext> Contexts = contextsOf(*Kernel, Unit);
    for (const LaunchContext &Context :
         ArrayRef(Contexts).take_front(MaxContexts)) {
      const Trial Made = tryContext(*Kernel, Context, Unit);
      if (!Made.isWhole(*Kernel))
        noteGap(*Kernel->Function, Limit::Protocol);
      llvm::append_range(Found, Made.Faults);
    }
  }
  return All.emplace(std::move(Found));
}

} // namespace cudatidy
