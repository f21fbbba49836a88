#include "Evidence.h"
#include "analysis/host/EarlyUses.h"

namespace cudatidy {
namespace {

class DependentLaunch : public Check {
public:
  using Check::Check;

private:
  void report(const EarlyUse &Found) {
    const auto [Where, In] = placeOf(*Found.Access);
    const std::string Which =
        Found.Producer ? std::string(" while the kernel before it may still ") +
                             (Found.ProducerWrites ? "write" : "read") + " it"
                       : ", which the kernel before it may still write";
    if (!warn(Where, "this " + verb(*Found.Access) + " " +
                         nameOfMemory(Found.Access->Value, "memory") + Which +
                         (Found.Wait ? "; let this thread call "
                                       "cudaGridDependencySynchronize() first"
                                     : "; the kernel never calls "
                                       "cudaGridDependencySynchronize()")))
      return;
    noteCalls(In);
    if (Found.Wait)
      note(Found.Wait->Site, "the wait is here");
    if (Found.Producer && Found.Producer != Found.Started)
      note(Found.Producer->Site, "the producer is launched here");
    note(Found.Started->Site,
         "this launch lets the kernel begin before the one ahead of it ends");
  }

  void examine(Program &Unit) override {
    // Code for an older GPU leaves the wait out, and no launch overlaps there.
    constexpr unsigned FirstWithOverlap = 900;
    if (const unsigned Target = architecture();
        Target && Target < FirstWithOverlap)
      return;
    for (const HostState &State : HostState::all(Unit))
      for (const EarlyUse &Each : findEarlyUses(State, Unit))
        report(Each);
  }
};

} // namespace

DEFINE_CHECK(DependentLaunch)

} // namespace cudatidy
