#include "Witness.h"
#include "analysis/GlobalRaces.h"

namespace cudatidy {
namespace {

class GlobalRace : public Check {
public:
  using Check::Check;

private:
  static std::string nameOf(const GlobalConflict::Party &Own,
                            const GlobalConflict &Race) {
    return threadName(Own.Thread) + (Race.First.Block == Race.Second.Block
                                         ? ""
                                         : " of " + blockName(Own.Block));
  }

  static std::string messageOf(const GlobalConflict &Race) {
    const Event &First = *Race.First.Access, &Second = *Race.Second.Access;
    const std::string Element =
        "an element of " + nameOfMemory(Second.Value, "global memory");
    switch (Race.Kind) {
    case GlobalConflict::LostUpdate:
      return "several threads update " + Element +
             " with a plain read and write, so updates are lost; use an atomic";
    case GlobalConflict::TestBeforeAtomic:
      return "this reads " + Element +
             " plainly while other threads update it with an atomic, which " +
             OftenWorks.str() +
             " but is a data race; read it through a volatile pointer or "
             "cuda::atomic_ref";
    case GlobalConflict::NarrowScope:
      return "this is atomic only within its block, but other blocks update "
             "the same element; drop '_block'";
    case GlobalConflict::BrokenHandoff:
      return Race.Handoff.Is == Order::NoBarrier
                 ? "this tells other threads that " + Element +
                       " is ready before all threads of the block are done "
                       "with it; put a barrier before it"
             : Race.Handoff.Is == Order::NoFence
                 ? "this tells other threads that " + Element +
                       " is ready, but no fence of their scope comes between; "
                       "put __threadfence() before it"
                 : "this takes a lock, but no fence of its scope follows, so " +
                       Element + " may be stale; put __threadfence() after it";
    case GlobalConflict::Unordered:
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

  static const Event &reportedAt(const GlobalConflict &Race) {
    return Race.Kind == GlobalConflict::BrokenHandoff ? *Race.Handoff.At
           : Race.Kind == GlobalConflict::TestBeforeAtomic
               ? *Race.First.Access
               : *Race.Second.Access;
  }

  void report(const GlobalConflict &Race) {
    const auto [Where, In] = placeOf(reportedAt(Race));
    if (!warn(Where, messageOf(Race)))
      return;
    noteCalls(In);
    for (const GlobalConflict::Party *Own : {&Race.Second, &Race.First})
      note(placeOf(*Own->Access).first,
           nameOf(*Own, Race) + " " + verb(*Own->Access) + " it here");
    noteExecution(*this, Race.Shown,
                  Race.IsByData
                      ? "the two threads meet if they load the same index"
                      : "the two threads meet",
                  Where);
    if (Race.IsWithinWarp && Race.Kind == GlobalConflict::Unordered)
      note(Where, "they are lanes of one warp, so this " + OftenWorks +
                      "; but since Volta they need not run in step");
  }

  void examine(Program &Unit) override {
    // Which threads meet seldom depends on a template's arguments.
    constexpr unsigned MaxInstances = 4;
    llvm::DenseMap<const FunctionDecl *, unsigned> Instances;
    for (const Trace *Kernel : Unit.kernelTraces()) {
      if (++Instances[&writtenForm(*functionOf(Kernel->Function))] >
          MaxInstances)
        continue;
      const std::vector<GlobalConflict> All = findGlobalRaces(*Kernel, Unit);
      // An access gets the most telling of its conflicts.
      llvm::SmallPtrSet<const Event *, 8> Told;
      for (const auto Kind :
           {GlobalConflict::NarrowScope, GlobalConflict::BrokenHandoff,
            GlobalConflict::LostUpdate, GlobalConflict::TestBeforeAtomic,
            GlobalConflict::Unordered})
        for (const bool IsWithinWarp : {false, true})
          for (const GlobalConflict &Race : All)
            if (Race.Kind == Kind && Race.IsWithinWarp == IsWithinWarp &&
                !(Kind == GlobalConflict::Unordered &&
                  Told.contains(Race.First.Access)) &&
                Told.insert(Race.Second.Access).second)
              report(Race);
    }
  }
};

} // namespace

DEFINE_CHECK(GlobalRace)

} // namespace cudatidy
