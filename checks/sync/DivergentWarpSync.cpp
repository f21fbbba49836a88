#include "Witness.h"
#include "analysis/Lanes.h"

namespace cudatidy {
namespace {

class DivergentWarpSync : public Check {
public:
  using Check::Check;

private:
  static bool isWarpOperation(const Event &E) {
    return E.Operation.waits() && E.Operation.Threads != DynamicScope &&
           E.Operation.Threads < BlockScope;
  }

  /// The threads that must arrive, if a mask or a type names a whole tile.
  static std::optional<Scope> namedThreads(const Event &E) {
    if (!E.Operation.HasMask)
      return E.Operation.Threads;
    const uint32_t Mask = E.Value->constant().value_or(0);
    return Mask == UINT32_MAX ? std::optional(WarpScope) : std::nullopt;
  }

  /// Since Volta, the two arms of a branch may meet in the same operation.
  static bool hasPartner(const Trace &Code, const Event &E, const Guard &Arm,
                         Terms &Pool) {
    const Term *Opposite = Pool.negate(Arm.Condition);
    return llvm::any_of(Code.Events, [&](const Event &Other) {
      if (Other.Operation.Kind != E.Operation.Kind || Other.Value != E.Value)
        return false;
      const Guard *G = Other.Path;
      while (G && G->Condition != Opposite)
        G = G->Outer;
      return G && G->Cause == Arm.Cause && G->Kind == Guard::Branch;
    });
  }

  /// Whether lanes that have left matter to the operation. The lanes that leave
  /// at a bounds check are the last ones.
  static bool readsLaterLanes(const Event &E) {
    switch (E.Operation.Kind) {
    case Collective::Shuffle:
      return !E.Stored->isConst(0) &&
             !E.Stored->mentions(Term::Unknowns | Term::Memory | Term::Inputs);
    case Collective::ShuffleDown:
    case Collective::ShuffleXor:
    case Collective::Reduction:
      return true;
    default:
      return false;
    }
  }

  void examine(Program &Unit) override {
    for (const Trace *Code : Unit.deviceTraces(Outline::Collectives)) {
      // What the splits alone cannot settle is tried on concrete lanes.
      llvm::DenseSet<const Event *> Doubtful;
      llvm::DenseMap<const Event *, Split> Exits;
      for (const Event &E : Code->Events) {
        if (!isWarpOperation(E) || hasBadWidth(E))
          continue;
        const std::optional<Scope> Threads = namedThreads(E);
        if (!Threads &&
            !E.Value->mentions(Term::Unknowns | Term::Memory | Term::Inputs))
          Doubtful.insert(&E);
        if (!Threads || reportAbsent(E, *Code, *Threads, Unit) ||
            !readsLaterLanes(E) || E.Size <= 0)
          continue;
        for (const Split &Cause :
             splitsBefore(E, E.Size, Unit.uniformity(*Code)))
          if (Cause.othersFinish() &&
              !hasPartner(*Code, E, *Cause.At, Unit.terms())) {
            Exits.try_emplace(&E, Cause);
            Doubtful.insert(&E);
          }
      }
      const auto Reports = compareLanes(*Code, Doubtful);
      for (const Event &E : Code->Events)
        if (const auto Found = Reports.find(&E); Found != Reports.end())
          reportLanes(E, Found->second,
                      Exits.contains(&E) ? std::optional(Exits.at(&E))
                                         : std::nullopt);
    }
  }

  bool hasBadWidth(const Event &E) {
    if (!E.Operation.isShuffle() || !E.Operation.HasMask || E.Size == 0 ||
        (E.Size > 0 && E.Size <= WarpScope && llvm::isPowerOf2_64(E.Size)))
      return false;
    if (warn(E.Site->getBeginLoc(), "a shuffle's width must be a power of two "
                                    "up to 32, or its result is undefined"))
      noteCalls(E.In);
    return true;
  }

  /// In a dependency's helper, the project's branch is a fault of its call.
  static SourceLocation placeOf(const Event &E, const Guard &Cause) {
    return (isSystem(*Cause.In->Function) ? E.Site : projectSite(E).first)
        ->getBeginLoc();
  }

  bool reportAbsent(const Event &E, const Trace &Code, Scope Threads,
                    Program &Unit) {
    for (const Split &Cause : splitsBefore(E, Threads, Unit.uniformity(Code))) {
      if (Cause.othersFinish() || hasPartner(Code, E, *Cause.At, Unit.terms()))
        continue;
      if (warn(placeOf(E, *Cause.At),
               E.Operation.HasMask
                   ? "the mask names lanes that do not arrive here, which can "
                     "hang; let all lanes "
                     "call this, or take the mask from a ballot before the "
                     "branch"
                   : "only some threads of the " + scopeName(Threads) +
                         " arrive at this collective, which can hang; let all "
                         "of them call it"))
        explain(E, Cause, Threads);
      return true;
    }
    return false;
  }

  void reportLanes(const Event &E, const LaneReport &Lanes,
                   std::optional<Split> Exit) {
    const SourceLocation Where = E.Site->getBeginLoc();
    const std::string Lane = "lane " + std::to_string(Lanes.Lane);
    if (Lanes.Kind == LaneReport::CallerNotInMask) {
      if (warn(Where, Lane + " calls this with a mask that leaves it out, "
                             "which is undefined; name every calling lane"))
        noteCalls(E.In);
    } else if (Lanes.Kind == LaneReport::NamedLaneAbsent && Lanes.Failed) {
      if (warn(placeOf(E, *Lanes.Failed),
               "the mask names " + Lane +
                   ", which does not arrive here, so this can hang; "
                   "make the mask match the branch"))
        explain(E, {Lanes.Failed, nullptr}, WarpScope);
    } else if (Exit &&
               (!E.Operation.isShuffle() ||
                (Lanes.Kind != LaneReport::Fits && !isResultTested(E)))) {
      if (warn(placeOf(E, *Exit->At),
               "this reads lanes that have left, whose values are "
               "undefined; keep them running with a neutral value"))
        explain(E, *Exit, E.Size);
    }
  }

  void explain(const Event &E, const Split &Cause, Scope Threads) {
    noteCalls(E.In);
    noteSplit(*this, Cause, Threads);
  }
};

} // namespace

DEFINE_CHECK(DivergentWarpSync)

} // namespace cudatidy
