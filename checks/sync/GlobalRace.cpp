#include "Evidence.h"
#include "exec/Benign.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

class GlobalRace : public Check {
public:
  using Check::Check;

private:
  /// From the most telling to the least.
  enum Cause : uint8_t {
    /// Atomics of two blocks, of which one is atomic only within its own.
    NarrowScope,
    /// The threads try to order it by a flag or a lock.
    BrokenHandoff,
    /// Each thread reads, and writes back what it makes of that.
    LostUpdate,
    /// A plain read decides whether an atomic is made.
    TestBeforeAtomic,
    Unordered,
  };

  static Cause causeOf(const Violation &Race) {
    const Event &First = *Race.First.At, &Second = *Race.Second.At;
    if (First.Kind == Event::Atomic && Second.Kind == Event::Atomic)
      return NarrowScope;
    if (Race.Missing != Violation::Barrier)
      return BrokenHandoff;
    if (isUpdate(First, Second) || isUpdate(Second, First))
      return First.Kind == Event::Atomic || Second.Kind == Event::Atomic
                 ? TestBeforeAtomic
                 : LostUpdate;
    return Unordered;
  }

  static std::string messageOf(const Violation &Race) {
    const Event &First = *Race.First.At, &Second = *Race.Second.At;
    const std::string Element =
        "an element of " + nameOfMemory(Second.Value, "global memory");
    switch (causeOf(Race)) {
    case LostUpdate:
      return "several threads update " + Element +
             " with a plain read and write, so updates are lost; use an atomic";
    case TestBeforeAtomic:
      return "this reads " + Element +
             " plainly while other threads update it with an atomic, which " +
             OftenWorks.str() +
             " but is a data race; read it through a volatile pointer or "
             "cuda::atomic_ref";
    case NarrowScope:
      return reportedAt(Race).Operation.Threads == ClusterScope
                 ? "this is atomic only within its cluster, but other clusters "
                   "update the same element; give it the scope of the device"
                 : "this is atomic only within its block, but other blocks "
                   "update "
                   "the same element; drop '_block'";
    case BrokenHandoff:
      return Race.Missing == Violation::BarrierBeforeSignal
                 ? "this tells other threads that " + Element +
                       " is ready before all threads of the block are done "
                       "with it; put a barrier before it"
             : Race.Missing == Violation::FenceBeforeSignal
                 ? "this tells other threads that " + Element +
                       " is ready, but no fence of their scope comes between; "
                       "put __threadfence() before it"
                 : "this takes a lock, but no fence of its scope follows, so " +
                       Element + " may be stale; put __threadfence() after it";
    case Unordered:
      if (&First == &Second && First.Kind == Event::Write)
        return "several threads write " + Element +
               "; give each thread an index of its own, or let only one write";
      return ("this " + verb(Second) + " " + Element + " that " +
              (Race.First.Block == Race.Second.Block
                   ? "another thread " + verb(First) +
                         ", with no barrier between them"
                   : "a thread of another block " + verb(First) +
                         ", and nothing orders the two blocks"))
          .str();
    }
    llvm_unreachable("all kinds are listed");
  }

  static const Event &reportedAt(const Violation &Race) {
    const auto [Earlier, Later] = std::minmax(Race.First.At, Race.Second.At);
    switch (causeOf(Race)) {
    case NarrowScope:
      return *(Race.Second.At->Operation.Threads <=
                       Race.First.At->Operation.Threads
                   ? Race.Second.At
                   : Race.First.At);
    case BrokenHandoff:
      return *Race.Use;
    case LostUpdate:
      return *Later;
    case TestBeforeAtomic:
      return *Earlier;
    case Unordered:
      return *Race.Second.At;
    }
    llvm_unreachable("all causes are listed");
  }

  bool report(const ShownViolation &Race) {
    const auto [Where, In] = placeToMend(reportedAt(Race));
    if (!warn(Where, messageOf(Race) + unless(Race)))
      return false;
    noteCalls(In);
    for (const Party *Own : {&Race.Second, &Race.First})
      noteAccess(
          *this, *Own->At,
          threadName(Race.Shown.threadOf(*Own)) +
              (Race.First.Block == Race.Second.Block
                   ? ""
                   : " of " + blockName(Race.Shown.Setup.Blocks[Own->Block])) +
              " " + verb(*Own->At) + " it here");
    noteExecution(*this, Race, "the two threads meet", Where);
    if (Race.isWithinWarp() && causeOf(Race) == Unordered)
      note(Where, "they are lanes of one warp, so this " + OftenWorks +
                      "; but since Volta they need not run in step");
    return true;
  }

  void examine(Program &Unit) override {
    const std::vector<const ShownViolation *> All =
        violationsOf(Question::GlobalRaces, Violation::GlobalRace, Unit);
    // An access gets the most telling of its races.
    llvm::DenseSet<const Event *> Told;
    llvm::DenseSet<SourceLocation> Noted;
    std::tuple<const Trace *, const Term *, const Guard *, Cause, bool> Last;
    for (const bool IsConditional : {false, true})
      for (const Cause Kind : {NarrowScope, BrokenHandoff, LostUpdate,
                               TestBeforeAtomic, Unordered})
        for (const ShownViolation *Race : All) {
          const auto [Earlier, Later] =
              std::minmax(Race->First.At, Race->Second.At);
          if (causeOf(*Race) != Kind ||
              Race->Condition.empty() == IsConditional ||
              (Kind == Unordered && Told.contains(Earlier)))
            continue;
          if (!Told.insert(Later).second ||
              Noted.contains(placeToMend(*Race->Second.At).first))
            continue;
          // Threads mostly meet at several elements of a buffer for one reason.
          const auto Meeting =
              std::tuple(Race->Kernel, baseOf(Later->Value), Later->Path, Kind,
                         Race->First.Block == Race->Second.Block);
          if (Kind == Unordered && Last == Meeting &&
              !isSilenced(placeToMend(*Race->Second.At).first))
            note(*Noted.insert(placeToMend(*Race->Second.At).first).first,
                 "threads meet here in the same way");
          else if (report(*Race))
            Last = isSilenced(placeToMend(reportedAt(*Race)).first)
                       ? decltype(Last)()
                       : Meeting;
        }
  }
};

} // namespace

DEFINE_CHECK(GlobalRace)

} // namespace cudatidy
