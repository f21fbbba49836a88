#include "Evidence.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace cudatidy {
namespace {

class DivergentWarpSync : public Check {
public:
  using Check::Check;

private:
  void examine(Program &Unit) override {
    for (const Trace *Code : Unit.runnableTraces(Outline::Collectives))
      for (const Event &E : Code->Events)
        checkWidth(E);
    std::vector<const ShownViolation *> All =
        violationsOf(Question::Barriers,
                     {Violation::SkippedBarrier, Violation::AbsentLane,
                      Violation::CallerNotInMask, Violation::AbsentSource},
                     Unit);
    llvm::erase_if(All, [](const ShownViolation *Each) {
      const Collective &Operation = Each->First.At->Operation;
      return !Operation.waits() || Operation.waitsForBlock();
    });
    reportByCause(All);
  }

  void checkWidth(const Event &E) {
    if (E.Operation.isShuffle() && E.Operation.HasMask && E.Width != 0 &&
        (E.Width < 0 || E.Width > int{WarpScope} ||
         !llvm::isPowerOf2_64(E.Width)) &&
        warn(beginOf(E.Site), "a shuffle's width must be a power of two "
                              "up to 32, or its result is undefined"))
      noteCalls(E.In);
  }

  static const Party &culpritOf(const Violation &Fault) {
    return Fault.Kind == Violation::CallerNotInMask ? Fault.First
                                                    : Fault.Second;
  }

  static std::string messageOf(const Violation &Fault) {
    const Collective &Operation = Fault.First.At->Operation;
    const std::string Lane =
        "lane " + std::to_string(culpritOf(Fault).Thread % WarpScope);
    if (Fault.Kind == Violation::CallerNotInMask)
      return Lane + " calls this with a mask that leaves it out, which is "
                    "undefined; name every calling lane";
    if (Fault.Kind == Violation::AbsentSource)
      return Fault.Cause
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
  static const Stmt &siteOf(const ShownViolation &Fault) {
    const Event &E = *Fault.First.At;
    // `__ballot_sync(~0U, 1)` means to ask which lanes are there, so the fault
    // is its own, and not its caller's.
    const bool AsksWhoCalls = E.Operation.Tally == Collective::Ballot &&
                              E.Operand && E.Operand->is(Op::Const);
    return Fault.Cause && !AsksWhoCalls ? siteUnder(E, *Fault.Cause)
                                        : *stmtOf(E.Site);
  }

  /// The faults of one branch or return are one finding.
  void reportByCause(ArrayRef<const ShownViolation *> Faults) {
    llvm::MapVector<std::pair<const void *, unsigned>,
                    SmallVector<const ShownViolation *>>
        ByCause;
    for (const ShownViolation *Fault : Faults)
      if (!isSilenced(beginOf(Fault->First.At->Site)) &&
          !isSilenced(siteOf(*Fault).getBeginLoc()))
        ByCause[{Fault->Cause ? static_cast<const void *>(Fault->Cause) : Fault,
                 Fault->Kind}]
            .push_back(Fault);
      else // The command counts what a comment hides.
        report(*Fault);
    for (const auto &[Cause, Group] : ByCause) {
      llvm::SmallSetVector<const Stmt *, 4> Sites;
      for (const ShownViolation *Each : Group)
        Sites.insert(&siteOf(*Each));
      if (report(*Group.front()))
        for (const Stmt *Other : llvm::drop_begin(Sites))
          note(Other->getBeginLoc(), "the same lanes are missing here");
    }
  }

  bool report(const ShownViolation &Fault) {
    const Event &E = *Fault.First.At;
    const Stmt &Site = siteOf(Fault);
    if ((&Site != stmtOf(E.Site) && isSilenced(beginOf(E.Site))) ||
        !warn(Site.getBeginLoc(), messageOf(Fault) + unless(Fault)))
      return false;
    if (&Site != stmtOf(E.Site) || (E.Behind && Fault.Cause)) {
      noteCollectiveBehind(*this, Fault);
    } else {
      noteCalls(E.In);
      if (Fault.Cause)
        noteSplit(*this, Fault);
    }
    Party Last = Fault.First;
    Last.Thread = Fault.Shown.Setup.threads() - 1;
    const std::string Thread = Fault.Shown.nameOf(culpritOf(Fault));
    noteExecution(*this, Fault,
                  Fault.Kind == Violation::CallerNotInMask
                      ? Thread + " is not in the mask"
                  : Fault.Cause
                      ? Thread + " skips it"
                      : "the last warp ends at " + Fault.Shown.nameOf(Last),
                  Site.getBeginLoc());
    return true;
  }
};

} // namespace

DEFINE_CHECK(DivergentWarpSync)

} // namespace cudatidy
