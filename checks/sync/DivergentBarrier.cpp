#include "Witness.h"

namespace cudatidy {
namespace {

class DivergentBarrier : public Check {
public:
  DivergentBarrier(StringRef Name, tidy::ClangTidyContext *Context)
      : Check(Name, Context) {
    for (const StringRef Option : NameOptions)
      option(Option, StringRef());
  }

private:
  void examine(Program &Unit) override {
    for (const Trace *Code : Unit.deviceTraces(Outline::Collectives))
      for (const Event &E : Code->Events)
        if (E.Operation.waitsForBlock())
          for (const Split &Cause :
               splitsBefore(E, E.Operation.Threads, Unit.uniformity(*Code)))
            // A barrier of the grid counts blocks, and so waits for those that
            // have returned.
            if (!Cause.isExit() ||
                (E.Operation.Threads == GridScope &&
                 leavesBlocks(Cause, Unit.uniformity(*Code))))
              report(E, Cause);
  }

  static bool leavesBlocks(const Split &Cause, Uniformity &Facts) {
    return Facts.of(Cause.At->Condition, BlockScope).isUniform();
  }

  void report(const Event &Barrier, const Split &Cause) {
    const Stmt &Site = siteUnder(Barrier, Cause);
    if (warn(Site.getBeginLoc(),
             "only some threads of the " +
                 scopeName(Barrier.Operation.Threads) +
                 (&Site == Barrier.Site ? " reach this barrier"
                                        : " reach the barrier in this call") +
                 ", which can hang or give wrong results; move it to where all "
                 "of them arrive"))
      noteBarrierBehind(*this, Barrier, Cause);
  }
};

} // namespace

DEFINE_CHECK(DivergentBarrier)

} // namespace cudatidy
