#include "Witness.h"

namespace cudatidy {
namespace {

class BarrierAfterReturn : public Check {
public:
  using Check::Check;

private:
  void examine(Program &Unit) override {
    const auto ScopeOf = [](const Event &E) {
      return E.Operation.waitsForBlock() ? BlockScope : DynamicScope;
    };
    const auto Counts = [](const Event &, const Split &Cause) {
      return Cause.isExit();
    };
    for (const Trace *Code : Unit.runnableTraces(Outline::Collectives))
      for (const Divergence &Found :
           findDivergence(*Code, Unit, ScopeOf, Counts))
        if (warn(siteUnder(*Found.At, Found.Cause).getBeginLoc(),
                 "some threads return before this barrier, which is not "
                 "portable and leaves "
                 "their shared slots unwritten; keep them running and guard "
                 "their work instead"))
          noteDivergence(*this, Found);
  }
};

} // namespace

DEFINE_CHECK(BarrierAfterReturn)

} // namespace cudatidy
