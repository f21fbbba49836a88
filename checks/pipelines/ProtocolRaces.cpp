#include "pipelines/ProtocolRaces.h"

namespace cudatidy {

/// What to do about a copy or a wgmma that may still run.
static std::string remedyFor(Violation::Lacks Missing, bool IsQueued) {
  switch (Missing) {
  case Violation::Commit:
    return "the wait covers only committed groups, so commit it first";
  case Violation::DeeperWait:
    return "the wait lets its group go on, so wait for more groups";
  case Violation::BarrierAfterWait:
    return "only other threads wait for it, so put a barrier after their wait";
  case Violation::RightParity:
    return "the wait is for a phase that has ended before, so flip its parity";
  default:
    return IsQueued ? "wait for its group first" : "wait on its mbarrier first";
  }
}

static std::string nameOf(const Event &Copy) {
  const Step *Own = Copy.Takes;
  return Own && Own->Queue == Step::Matrix ? "a matrix product"
         : Own && Own->Queue == Step::Bulk ? "a bulk store"
         : Own && Own->CountsBytes         ? "a bulk copy"
                                           : "an asynchronous copy";
}

static StringRef verb(const Party &Who) {
  return !Who.At->Takes ? verb(*Who.At) : Who.Writes ? "writes" : "reads";
}

/// For `storage.tiles[stage]`, name the field: the stages of a pipeline mostly
/// lie in one large object.
static std::string nameOfStage(const Party &Who, StringRef Otherwise) {
  const Event &Touch = *Who.At;
  const Term *Address = !Touch.Takes ? Touch.Value
                        : Who.Writes ? Touch.Takes->To
                                     : Touch.Takes->From;
  for (const Term *At = Address; At->isDerived(); At = At->A)
    if (const std::string Name = At->is(Op::Field) ? At->symbol()->name() : "";
        !Name.empty() && Name.back() != '_' &&
        At->symbol()->Holds == Symbol::Other && At != Address)
      return quoted(*At->symbol());
  return nameOfMemory(Address, Otherwise);
}

static std::string messageOf(const Violation &Found) {
  if (Found.Missing == Violation::BarrierAfterInit)
    return "this uses an mbarrier that another thread may not have initialised "
           "yet; put a barrier after the initialisation";
  if (Found.Missing == Violation::ClusterBarrier)
    return "this uses the shared memory of a block that may have exited; end "
           "with a barrier of the cluster";
  const Event &First = *Found.First.At, &Second = *Found.Second.At;
  const std::string Does =
      "this " + verb(Found.Second).str() + " " +
      nameOfStage(Found.Second, nameOfStage(Found.First, "shared memory"));
  if (Found.Missing == Violation::ProxyFence)
    return Does +
           " through the asynchronous proxy, which may not see what a plain "
           "store wrote; put fence.proxy.async after the store";
  const bool IsCopy = isAsync(First),
             IsQueued = First.Takes ? First.Takes->Queue : IsCopy;
  const std::string While =
      Does + " while " + (IsCopy ? nameOf(First) : "another thread") +
      " may still " + verb(Found.First).drop_back().str() + " it; ";
  // The reader's own wait is right here: it is the writer that runs ahead.
  if (isAsync(Second) && Found.Second.Writes &&
      (!IsCopy || Found.Missing == Violation::BarrierAfterWait ||
       (!IsQueued && Found.First.Writes)))
    return While +
           "wait until the stage is released, and release it only when done";
  return While + (IsCopy ? remedyFor(Found.Missing, IsQueued)
                  : Found.First.Block != Found.Second.Block
                      ? "put a barrier of the cluster between them"
                      : "put a barrier between them");
}

void reportProtocolRace(Check &Out, const ShownViolation &Found) {
  const Witness &Shown = Found.Shown;
  const auto PlaceOf = [&](const Event *Some) {
    return placeIn(*Found.Kernel, *Some);
  };
  const auto [Where, Frame] = PlaceOf(Found.Second.At);
  if (!Out.warn(Where, messageOf(Found)))
    return;
  const bool IsInit = Found.Missing == Violation::BarrierAfterInit,
             IsExit = Found.Missing == Violation::ClusterBarrier;
  if (!IsExit)
    Out.note(Where, Shown.nameOf(Found.Second) + " " +
                        (IsInit ? "uses" : verb(Found.Second)) + " it here");
  Out.noteCalls(Frame);
  if (!IsExit)
    Out.note(PlaceOf(Found.First.At).first,
             Shown.nameOf(Found.First) + " " +
                 (IsInit ? "initialises"
                  : isAsync(*Found.First.At)
                      ? "starts to " + verb(Found.First).drop_back().str()
                      : verb(Found.First).str()) +
                 " it here");
  if (Found.Use)
    Out.note(PlaceOf(Found.Use).first, "the wait is here");
  noteExecution(Out, Found,
                IsExit ? blockName(Shown.Setup.Blocks[Found.Second.Block]) +
                             " does not wait for " + Shown.nameOf(Found.First)
                       : "nothing orders the two",
                Where);
  if (Found.Missing == Violation::ProxyFence)
    Out.note(Where,
             "this " + OftenWorks + ", as the store is mostly done by then");
  else if (Found.isWithinWarp() && (IsInit ? Shown.Setup.threads() <= WarpScope
                                           : !isAsync(*Found.First.At)))
    Out.note(Where, "they are lanes of one warp, so this " + OftenWorks);
}

} // namespace cudatidy
