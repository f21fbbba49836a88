#include "Witness.h"
#include "analysis/Lanes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace cudatidy {
namespace {

class DivergentWarpSync : public Check {
public:
  using Check::Check;

private:
  void examine(Program &Unit) override {
    for (const Trace *Code : Unit.runnableTraces(Outline::Collectives)) {
      for (const Event &E :
           llvm::make_filter_range(Code->Events, isWarpOperation))
        checkWidth(E);
      reportByCause(findLaneFaults(*Code, Unit));
    }
  }

  void checkWidth(const Event &E) {
    if (E.Operation.isShuffle() && E.Operation.HasMask && E.Width != 0 &&
        (E.Width < 0 || E.Width > int{WarpScope} ||
         !llvm::isPowerOf2_64(E.Width)) &&
        warn(beginOf(E.Site), "a shuffle's width must be a power of two "
                              "up to 32, or its result is undefined"))
      noteCalls(E.In);
  }

  static std::string messageOf(const LaneFault &Fault) {
    const Collective &Operation = Fault.At->Operation;
    const std::string Lane = "lane " + std::to_string(Fault.Lane);
    if (Fault.Kind == LaneFault::CallerNotInMask)
      return Lane + " calls this with a mask that leaves it out, which is "
                    "undefined; name every calling lane";
    if (Fault.Kind == LaneFault::SourceLaneAbsent)
      return Fault.Cause.At
                 ? "this reads lanes that take no part, whose values are "
                   "undefined; keep them running with a neutral value"
                 : "this reads lanes that the block does not have, whose "
                   "values are undefined; launch whole warps";
    if (!Operation.HasMask)
      return "only some threads of the " + scopeName(Operation.Threads) +
             " arrive at this collective, which can hang; let all of them call "
             "it";
    return "the mask names " + Lane +
           ", which does not arrive here, so this can hang; let all "
           "lanes call this, or take the mask from a ballot before the branch";
  }

  /// A helper that is called by too few lanes is right, and its caller is
  /// wrong.
  static const Stmt &siteOf(const LaneFault &Fault) {
    const Event &E = *Fault.At;
    // `__ballot_sync(~0U, 1)` means to ask which lanes are there, so the fault
    // is its own, and not its caller's.
    const bool AsksWhoCalls = E.Operation.Tally == Collective::Ballot &&
                              E.Result && E.Result->A->is(Op::Const);
    return Fault.Cause.At && !AsksWhoCalls ? siteUnder(E, Fault.Cause)
                                           : *stmtOf(E.Site);
  }

  /// The faults of one branch or return are one finding.
  void reportByCause(ArrayRef<LaneFault> Faults) {
    llvm::MapVector<std::pair<const void *, unsigned>,
                    SmallVector<const LaneFault *>>
        ByCause;
    for (const LaneFault &Fault : Faults)
      if (!isSilenced(beginOf(Fault.At->Site)) &&
          !isSilenced(siteOf(Fault).getBeginLoc()))
        ByCause[{Fault.Cause.At ? static_cast<const void *>(Fault.Cause.At)
                                : &Fault,
                 Fault.Kind}]
            .push_back(&Fault);
      else // The command counts what a comment hides.
        report(Fault);
    for (const auto &[Cause, Group] : ByCause) {
      llvm::SmallSetVector<const Stmt *, 4> Sites;
      for (const LaneFault *Each : Group)
        Sites.insert(&siteOf(*Each));
      if (report(*Group.front()))
        for (const Stmt *Other : llvm::drop_begin(Sites))
          note(Other->getBeginLoc(), "the same lanes are missing here");
    }
  }

  bool report(const LaneFault &Fault) {
    const Event &E = *Fault.At;
    const Stmt &Site = siteOf(Fault);
    if ((&Site != stmtOf(E.Site) && isSilenced(beginOf(E.Site))) ||
        !warn(Site.getBeginLoc(), messageOf(Fault)))
      return false;
    if (&Site != stmtOf(E.Site) || (E.Behind && Fault.Cause.At)) {
      noteCollectiveBehind(*this, E, Fault.Cause);
    } else {
      noteCalls(E.In);
      if (Fault.Cause.At)
        noteSplit(*this, Fault.Cause, std::min(E.Operation.Threads, WarpScope));
    }
    noteExecution(*this, Fault.Shown,
                  Fault.Kind == LaneFault::CallerNotInMask
                      ? Fault.Thread + " is not in the mask"
                  : Fault.Cause.At ? Fault.Thread + " skips it"
                                   : "the last warp ends at " + Fault.Thread,
                  Site.getBeginLoc());
    return true;
  }
};

} // namespace

DEFINE_CHECK(DivergentWarpSync)

} // namespace cudatidy
