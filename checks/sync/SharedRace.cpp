#include "pipelines/Breaches.h"
#include "sync/BarrierPlacer.h"

namespace cudatidy {
namespace {

class SharedRace : public Check {
public:
  using Check::Check;

private:
  /// A race, and the later accesses that the same missing barrier leaves
  /// unordered.
  struct MissingBarrier {
    const ShownViolation *Race;
    SmallVector<const ShownViolation *, 2> Others = {};
  };

  void report(const MissingBarrier &Found, BarrierPlacer &Barriers) {
    const ShownViolation &Race = *Found.Race;
    const Event &First = *Race.First.At, &Second = *Race.Second.At;
    const StringRef When =
        Race.SpansIterations ? ", in the previous iteration" : "";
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
      note(Where, threadName(Race.Shown.threadOf(Race.Second)) + " " +
                      verb(Second) + " it here");
      noteCalls(In);
      note(Earlier, threadName(Race.Shown.threadOf(Race.First)) + " " +
                        verb(First) + " it here" + When);
    }
    if (EarlierIn != In)
      noteCalls(EarlierIn);
    llvm::DenseSet<SourceLocation> Named = {Where, Earlier};
    for (const ShownViolation *Other : Found.Others)
      if (const SourceLocation Also = placeOf(*Other->Second.At).first;
          Named.insert(Also).second)
        note(Also, "this access lacks the same barrier");
    noteExecution(*this, Race, "the two threads meet", Where);
    if (Race.isWithinWarp())
      note(Where, "they are lanes of one warp, so this " + OftenWorks +
                      "; but since Volta they need not run in step, and "
                      "__syncwarp() is enough to order them");
    if (const Fix Barrier = isSilenced(Where) ? Fix() : Barriers.separate(Race);
        !Barrier.empty())
      note(Barrier.front().RemoveRange.getBegin(),
           "all threads would reach a barrier here", Barrier);
  }

  /// Whether a barrier just before an event comes between the accesses of a
  /// race.
  static bool separates(const Event *Next, const Violation &Race) {
    const Event *First = Race.First.At, *Second = Race.Second.At;
    if (First < Second)
      return First < Next && Next <= Second;
    const Loop *Around = loopAround(*First, *Second);
    return Race.SpansIterations && Around &&
           Around == loopAround(*Next, *Next) &&
           (Next <= Second || First < Next);
  }

  /// One for each barrier that a kernel lacks. In `s[i] += s[i + 1]`, the read
  /// and the write race for one reason. So does a chain of accesses by lanes
  /// that are taken to run in step.
  std::vector<MissingBarrier>
  groupByBarrier(ArrayRef<const ShownViolation *> All) {
    const SourceManager &Sources = unit().context().getSourceManager();
    const auto LineOf = [&](const Party &Who) {
      const SourceLocation Where =
          Sources.getExpansionLoc(placeOf(*Who.At).first);
      return std::pair(Sources.getFileID(Where),
                       Sources.getExpansionLineNumber(Where));
    };
    std::vector<MissingBarrier> Kept;
    for (const ShownViolation *Race : All) {
      const auto Same = llvm::find_if(Kept, [&](const MissingBarrier &Old) {
        const bool InStep = Race->isWithinWarp() && Old.Race->isWithinWarp();
        const auto IsLinked = [&](const ShownViolation *Each) {
          return LineOf(Each->Second) == LineOf(Race->Second) ||
                 (InStep && LineOf(Each->Second) == LineOf(Race->First));
        };
        // A comment hides only the finding on its own line.
        return Old.Race->Kernel == Race->Kernel &&
               (IsLinked(Old.Race) || llvm::any_of(Old.Others, IsLinked) ||
                (separates(Old.Race->Second.At, *Old.Race) &&
                 separates(Old.Race->Second.At, *Race))) &&
               isSilenced(placeOf(*Old.Race->Second.At).first) ==
                   isSilenced(placeOf(*Race->Second.At).first);
      });
      if (Same == Kept.end())
        Kept.push_back({Race});
      else
        Same->Others.push_back(Race);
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
    std::map<const Trace *, BarrierPlacer> Barriers;
    for (const MissingBarrier &Each : groupByBarrier(
             violationsOf(Question::SharedRaces, Violation::SharedRace, Unit)))
      if (const ShownViolation &Race = *Each.Race;
          !Faulty.contains(Race.Kernel->Function) ||
          !(Race.First.At->IsAsync || Race.Second.At->IsAsync))
        report(Each, Barriers.try_emplace(Race.Kernel, *Race.Kernel, Unit)
                         .first->second);
    ReportBreaches(/*OfCopies=*/false);
  }
};

} // namespace

DEFINE_CHECK(SharedRace)

} // namespace cudatidy
