#include "pipelines/Breaches.h"

namespace cudatidy {

/// What to do about a copy or a wgmma that may still run.
static std::string remedyFor(Breach::Lacks Missing, Step::Queues Queue) {
  switch (Missing) {
  case Breach::Commit:
    return "the wait covers only committed groups, so commit it first";
  case Breach::DeeperWait:
    return "the wait lets its group go on, so wait for more groups";
  case Breach::BarrierAfterWait:
    return "only other threads wait for it, so put a barrier after their wait";
  case Breach::RightParity:
    return "the wait is for a phase that has ended before, so flip its parity";
  default:
    return Queue ? "wait for its group first" : "wait on its mbarrier first";
  }
}

static std::string nameOf(const Step &Copy) {
  return Copy.Queue == Step::Matrix ? "a matrix product"
         : Copy.Queue == Step::Bulk ? "a bulk store"
         : Copy.CountsBytes         ? "a bulk copy"
                                    : "an asynchronous copy";
}

static StringRef verb(ByteSpan::Uses Use) {
  return Use == ByteSpan::Reads    ? "reads"
         : Use == ByteSpan::Writes ? "writes"
                                   : "updates";
}

/// For `storage.tiles[stage]`, name the field: the stages of a pipeline mostly
/// lie in one large object.
static std::string nameOfStage(const Event &Touch, ByteSpan::Uses Use,
                               StringRef Otherwise) {
  const Term *Address = !Touch.Takes             ? Touch.Value
                        : Use == ByteSpan::Reads ? Touch.Takes->From
                                                 : Touch.Takes->To;
  for (const Term *At = Address; At->isDerived(); At = At->A)
    if (const std::string Name = At->is(Op::Field) ? At->symbol()->name() : "";
        !Name.empty() && Name.back() != '_' &&
        At->symbol()->Holds == Symbol::Other && At != Address)
      return quoted(*At->symbol());
  return nameOfMemory(Address, Otherwise);
}

static std::string messageOf(const Breach &Found) {
  if (Found.Missing == Breach::BarrierAfterInit)
    return "this uses an mbarrier that another thread may not have initialised "
           "yet; put a barrier after the initialisation";
  if (Found.Missing == Breach::ClusterBarrier)
    return "this uses the shared memory of a block that may have exited; end "
           "with a barrier of the cluster";
  const Event &First = *Found.First, &Second = *Found.Second;
  const std::string Memory =
      nameOfStage(Second, Found.SecondUse,
                  nameOfStage(First, Found.FirstUse, "shared memory"));
  const std::string Does = "this " + verb(Found.SecondUse).str() + " " + Memory;
  if (Found.Missing == Breach::ProxyFence)
    return Does +
           " through the asynchronous proxy, which may not see what a plain "
           "store wrote; put fence.proxy.async after the store";
  const std::string Other =
      First.Takes ? nameOf(*First.Takes) : "another thread";
  const std::string While = Does + " while " + Other + " may still " +
                            verb(Found.FirstUse).drop_back().str() + " it; ";
  // The reader's own wait is right here: it is the writer that runs ahead.
  const bool Refills =
      Second.Takes && Second.Takes->To &&
      (!First.Takes || Found.Missing == Breach::BarrierAfterWait ||
       (!First.Takes->Queue && Found.FirstUse == ByteSpan::Writes));
  if (Refills)
    return While +
           "wait until the stage is released, and release it only when done";
  return While + (First.Takes ? remedyFor(Found.Missing, First.Takes->Queue)
                              : "put a barrier between them");
}

void reportBreach(Check &Out, const Breach &Found, const ProtocolFaults &In) {
  const Event &At = Found.Second ? *Found.Second : *Found.First;
  const auto [Where, Frame] = placeIn(*In.Kernel, At);
  if (!Out.warn(Where, messageOf(Found)))
    return;
  const bool IsInit = Found.Missing == Breach::BarrierAfterInit;
  if (Found.Second)
    Out.note(Where, In.nameOf(Found.SecondThread) + " " +
                        (IsInit ? "uses" : verb(Found.SecondUse)) + " it here");
  Out.noteCalls(Frame);
  if (Found.Second)
    Out.note(placeIn(*In.Kernel, *Found.First).first,
             In.nameOf(Found.FirstThread) + " " +
                 (IsInit ? "initialises"
                  : Found.First->Takes
                      ? "starts to " + verb(Found.FirstUse).drop_back().str()
                      : verb(Found.FirstUse).str()) +
                 " it here");
  if (Found.Waited)
    Out.note(placeIn(*In.Kernel, *Found.Waited).first, "the wait is here");
  noteExecution(Out, In.Shown,
                Found.Second
                    ? "nothing orders the two"
                    : "block " + std::to_string(Found.SecondThread.Block) +
                          " does not wait for " + In.nameOf(Found.FirstThread),
                Where);
  if (Found.Missing == Breach::ProxyFence)
    Out.note(Where,
             "this " + OftenWorks + ", as the store is mostly done by then");
  else if (IsInit && Found.FirstThread.isInWarpOf(Found.SecondThread) &&
           In.Block[0] * In.Block[1] * In.Block[2] <= WarpScope)
    Out.note(Where, "they are lanes of one warp, so this " + OftenWorks);
}

} // namespace cudatidy
