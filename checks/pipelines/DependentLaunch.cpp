#include "Evidence.h"
#include "analysis/host/EarlyUses.h"

namespace cudatidy {
namespace {

class DependentLaunch : public Check {
public:
  using Check::Check;

private:
  /// A launch, or the call of the helper that is handed its kernel.
  static const Symbol *siteOf(const Event &Started) {
    const Symbol *Site = Started.Site;
    for (const Frame *In = Started.In;
         In->Caller &&
         llvm::any_of(In->Arguments,
                      [](const Term *Each) { return Each->is(Op::Function); });
         In = In->Caller)
      Site = In->Call;
    return Site;
  }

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
      note(siteOf(*Found.Producer), "the producer is launched here");
    note(siteOf(*Found.Started),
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
