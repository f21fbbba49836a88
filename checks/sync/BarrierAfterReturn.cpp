#include "Evidence.h"

namespace cudatidy {
namespace {

class BarrierAfterReturn : public Check {
public:
  using Check::Check;

private:
  void examine(Program &Unit) override {
    for (const ShownViolation *Found :
         violationsOf(Question::Barriers, Violation::BarrierAfterReturn, Unit))
      if (Found->First.At->Operation.waitsForBlock() &&
          warn(siteUnder(*Found->First.At, *Found->Cause).getBeginLoc(),
               "some threads return before this barrier, which is not portable "
               "and leaves "
               "their shared slots unwritten; keep them running and guard "
               "their work instead"))
        noteDivergence(*this, *Found);
  }
};

} // namespace

DEFINE_CHECK(BarrierAfterReturn)

} // namespace cudatidy
