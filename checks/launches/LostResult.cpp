#include "Evidence.h"
#include "analysis/LostWork.h"

namespace cudatidy {
namespace {

class LostResult : public Check {
public:
  using Check::Check;

private:
  void report(const ShortGrid &Found, Program &Unit) {
    const Event &Started = *Found.Of.Context.Started;
    const Symbol *Site =
        Started.Site->IsStored ? Found.Of.Test->Site : Started.Site;
    if (!warn(beginOf(Site),
              "the grid is too small for '" + inputName(*Found.Of.Limit) +
                  "' items, and the kernel does not loop, so the last ones are "
                  "left out; round the grid up from their count"))
      return;
    Unit.linkage().askAbout(Started);
    note(Started.Site, "with " + Twine(Found.Items) +
                           " items, the grid covers " + Twine(Found.Covered));
    note(Found.Of.Test->Site, "each thread takes its one item here");
  }

  void report(const DroppedShare &Found) {
    const auto [Where, In] = placeOf(*Found.HandedOn);
    if (!warn(Where, "the reduction ends here with partial results that reach "
                     "no output" +
                         (Found.Condition.empty()
                              ? ""
                              : " (unless " + Found.Condition + ")")))
      return;
    noteCalls(In);
    noteExecution(*this, Found.Shown,
                  "what " + threadName(Found.Thread) + " loads is lost", Where);
    noteAccess(*this, *Found.Load, "it is loaded here");
    noteAccess(*this, *Found.Store,
               "the result of other threads is stored here");
    if (!Found.Condition.empty())
      note(Where,
           "this happens unless " + Found.Condition + ", " + NothingChecks);
  }

  void examine(Program &Unit) override {
    for (const Trace *Kernel : Unit.kernelTraces()) {
      for (const ShortGrid &Found : findShortGrids(*Kernel, Unit))
        report(Found, Unit);
      if (const std::optional<DroppedShare> Found =
              findDroppedShare(*Kernel, Unit))
        report(*Found);
    }
  }
};

} // namespace

DEFINE_CHECK(LostResult)

} // namespace cudatidy
