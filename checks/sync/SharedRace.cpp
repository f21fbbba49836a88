#include "exec/Benign.h"
#include "pipelines/ProtocolRaces.h"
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

  /// No barrier helps threads that meet in one statement, at one address.
  static std::string messageOf(const Violation &Race) {
    const Event &First = *Race.First.At, &Second = *Race.Second.At;
    const std::string Element =
        "an element of " + nameOfMemory(Second.Value, "shared memory");
    if (!Race.SpansIterations &&
        (isUpdate(First, Second) || isUpdate(Second, First)))
      return "several threads update " + Element +
             " with a plain read and write, so updates are lost; use an atomic";
    if (!Race.SpansIterations && &First == &Second)
      return "several threads write " + Element +
             "; give each thread an index of its own, or let only one write";
    return ("this " + verb(Second) + " " + Element + " that another thread " +
            verb(First) + ", with no barrier between them")
        .str();
  }

  void report(const MissingBarrier &Found, BarrierPlacer &Barriers) {
    const ShownViolation &Race = *Found.Race;
    const Event &First = *Race.First.At, &Second = *Race.Second.At;
    const StringRef When =
        Race.SpansIterations ? ", in the previous iteration" : "";
    auto [Where, In] = placeToMend(Second);
    const auto [Earlier, EarlierIn] = placeToMend(First);
    // Two kernels may each lack a barrier before one helper. The second finding
    // goes to the call of it.
    const std::pair Cause(&writtenForm(*functionOf(Race.Kernel->Function)),
                          Earlier);
    for (; In->Caller && !siteWithin(First, In); In = In->Caller) {
      const auto Other = Causes.try_emplace(Where, Cause).first->second;
      if (Other.first == Cause.first || Other.second == Cause.second)
        break;
      Where = stmtOf(In->Call)->getBeginLoc();
    }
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
      if (!warn(Where, messageOf(Race) + unless(Race)))
        return;
      note(Second.Behind ? unit().symbols().locate(Second.Behind) : Where,
           threadName(Race.Shown.threadOf(Race.Second)) + " " + verb(Second) +
               " it here");
      noteCalls(In);
      noteAccess(*this, First,
                 threadName(Race.Shown.threadOf(Race.First)) + " " +
                     verb(First) + " it here" + When);
    }
    if (EarlierIn != In)
      noteCalls(EarlierIn);
    llvm::DenseSet<SourceLocation> Named = {Where, Earlier};
    for (const ShownViolation *Other : Found.Others)
      if (const SourceLocation Also = placeToMend(*Other->Second.At).first;
          Named.insert(Also).second)
        note(Also, Race.Condition.empty()
                       ? "this access lacks the same barrier"
                       : "threads meet here under the same condition");
    const Fix Barrier = isSilenced(Where) ? Fix() : Barriers.separate(Race);
    noteExecution(*this, Race, "the two threads meet", Where,
                  /*OffersAssertion=*/Barrier.empty());
    if (Race.isWithinWarp())
      note(Where, "they are lanes of one warp, so this " + OftenWorks +
                      "; but since Volta they need not run in step, and "
                      "__syncwarp() is enough to order them");
    if (!Barrier.empty())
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
          Sources.getExpansionLoc(placeToMend(*Who.At).first);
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
               ((!Race->Condition.empty() &&
                 Race->Condition == Old.Race->Condition) ||
                IsLinked(Old.Race) || llvm::any_of(Old.Others, IsLinked) ||
                (separates(Old.Race->Second.At, *Old.Race) &&
                 separates(Old.Race->Second.At, *Race))) &&
               isSilenced(placeToMend(*Old.Race->Second.At).first) ==
                   isSilenced(placeToMend(*Race->Second.At).first);
      });
      if (Same == Kept.end())
        Kept.push_back({Race});
      else
        Same->Others.push_back(Race);
    }
    return Kept;
  }

  /// For each place of a finding: its kernel, and the earlier access.
  llvm::DenseMap<SourceLocation,
                 std::pair<const FunctionDecl *, SourceLocation>>
      Causes;

  void examine(Program &Unit) override {
    Causes.clear();
    std::vector<const ShownViolation *> Plain;
    // Runs with other sizes show the same events racing in other ways.
    llvm::DenseSet<const Event *> Explained;
    for (const ShownViolation *Race :
         violationsOf(Question::SharedRaces, Violation::SharedRace, Unit))
      if (!Race->isOfProtocol()) {
        Plain.push_back(Race);
      } else if (!Explained.contains(Race->First.At) &&
                 !Explained.contains(Race->Second.At)) {
        Explained.insert(Race->First.At);
        Explained.insert(Race->Second.At);
        reportProtocolRace(*this, *Race);
      }
    std::map<const Trace *, BarrierPlacer> Barriers;
    for (const MissingBarrier &Each : groupByBarrier(Plain))
      report(Each,
             Barriers.try_emplace(Each.Race->Kernel, *Each.Race->Kernel, Unit)
                 .first->second);
  }
};

} // namespace

DEFINE_CHECK(SharedRace)

} // namespace cudatidy
