#include "Witness.h"

namespace cudatidy {
namespace {

class BarrierAfterReturn : public Check {
public:
  using Check::Check;

private:
  void examine(Program &Unit) override {
    for (const Trace *Code : Unit.deviceTraces(Outline::Collectives))
      for (const Event &E : Code->Events)
        if (E.Operation.waitsForBlock())
          for (const Split &Cause :
               splitsBefore(E, BlockScope, Unit.uniformity(*Code)))
            if (Cause.isExit() &&
                warn(siteUnder(E, Cause).getBeginLoc(),
                     "some threads return before this barrier, which is not "
                     "portable and leaves "
                     "their shared slots unwritten; keep them running and "
                     "guard their work instead"))
              noteBarrierBehind(*this, E, Cause);
  }
};

} // namespace

DEFINE_CHECK(BarrierAfterReturn)

} // namespace cudatidy
