#include "pipelines/Breaches.h"
#include "sync/BarrierPlacer.h"

namespace cudatidy {
namespace {

class SharedRace : public Check {
public:
  using Check::Check;

private:
  void report(const Conflict &Race, BarrierPlacer &Barriers) {
    const Event &First = *Race.First, &Second = *Race.Second;
    const StringRef When =
        Race.Second < Race.First ||
                (Race.Second == Race.First && !Second.isAccess())
            ? ", in the previous iteration"
            : "";
    const auto [Where, In] = placeOf(Second);
    const auto [Earlier, EarlierIn] = placeOf(First);
    // A race within one call of a dependency is not the project's to mend.
    if (isSystem(*functionOf(Second.In->Function)) && Where == Earlier &&
        When.empty())
      return;
    if (!Second.isAccess()) {
      if (!warn(Where, "CUB's temporary storage is used again while other "
                       "threads may still be "
                       "using it; put a barrier between the two uses"))
        return;
      noteCalls(In);
      note(Earlier, "it was last used here" + When);
    } else {
      if (!warn(Where, "this " + verb(Second) + " an element of " +
                           nameOfMemory(Second.Value, "shared memory") +
                           " that another thread " + verb(First) +
                           ", with no barrier between them"))
        return;
      note(Where,
           threadName(Race.SecondThread) + " " + verb(Second) + " it here");
      noteCalls(In);
      note(Earlier, threadName(Race.FirstThread) + " " + verb(First) +
                        " it here" + When);
    }
    if (EarlierIn != In)
      noteCalls(EarlierIn);
    llvm::DenseSet<SourceLocation> Named = {Where, Earlier};
    for (const Event *Other : Race.Others)
      if (const SourceLocation Also = placeOf(*Other).first;
          Named.insert(Also).second)
        note(Also, "this access lacks the same barrier");
    noteExecution(*this, Race.Shown, "the two threads meet", Where);
    if (Race.IsWithinWarp)
      note(Where, "they are lanes of one warp, so this " + OftenWorks +
                      "; but since Volta they need not run in step, and "
                      "__syncwarp() is enough to order them");
    if (const Fix Barrier = isSilenced(Where) ? Fix() : Barriers.separate(Race);
        !Barrier.empty())
      note(Barrier.front().RemoveRange.getBegin(),
           "all threads would reach a barrier here", Barrier);
  }

  /// In `s[i] += s[i + 1]`, the read and the write race for one reason. So
  /// does a chain of accesses by lanes that are taken to run in step.
  std::vector<Conflict> oneForEachLine(const std::vector<Conflict> &All,
                                       const SourceManager &Sources) {
    const auto LineOf = [&](const Event *Access) {
      const SourceLocation Where =
          Sources.getExpansionLoc(placeOf(*Access).first);
      return std::pair(Sources.getFileID(Where),
                       Sources.getExpansionLineNumber(Where));
    };
    std::vector<Conflict> Kept;
    for (const Conflict &Race : All) {
      const auto Same = llvm::find_if(Kept, [&](const Conflict &Old) {
        const auto IsLinked = [&](const Event *Access) {
          return LineOf(Access) == LineOf(Race.Second) ||
                 (Race.IsWithinWarp && Old.IsWithinWarp &&
                  LineOf(Access) == LineOf(Race.First));
        };
        return IsLinked(Old.Second) || (Race.IsWithinWarp && Old.IsWithinWarp &&
                                        llvm::any_of(Old.Others, IsLinked));
      });
      // A comment hides only the finding on its own line.
      if (Same == Kept.end() || isSilenced(placeOf(*Same->Second).first) !=
                                    isSilenced(placeOf(*Race.Second).first)) {
        Kept.push_back(Race);
        continue;
      }
      Same->IsWithinWarp &= Race.IsWithinWarp;
      Same->Others.push_back(Race.Second);
      llvm::append_range(Same->Others, Race.Others);
    }
    return Kept;
  }

  void examine(Program &Unit) override {
    // First the scheduler's races of asynchronous copies, as it can tell which
    // step is missing. Its races of plain accesses come last, since report()
    // can offer a barrier for those.
    const auto ReportBreaches = [&](bool OfCopies) {
      llvm::DenseSet<const Symbol *> Kernels;
      for (const ProtocolFaults &Faults : findProtocolFaults(Unit))
        for (const Breach &Each : Faults.Played.Breaches)
          if (OfCopies ==
              (Each.First->Takes || !Each.Second || Each.Second->Takes)) {
            reportBreach(*this, Each, Faults);
            Kernels.insert(Faults.Kernel->Function);
          }
      return Kernels;
    };
    const llvm::DenseSet<const Symbol *> Faulty =
        ReportBreaches(/*OfCopies=*/true);
    for (const Trace *Code :
         Unit.runnableTraces(Outline::SharedMemory | Outline::Collectives)) {
      BarrierPlacer Barriers(*Code, Unit);
      for (const Conflict &Race : oneForEachLine(
               findSharedRaces(*Code, Unit), Unit.context().getSourceManager()))
        if (!Faulty.contains(Code->Function) ||
            !(Race.First->IsAsync || Race.Second->IsAsync))
          report(Race, Barriers);
    }
    ReportBreaches(/*OfCopies=*/false);
  }
};

} // namespace

DEFINE_CHECK(SharedRace)

} // namespace cudatidy
