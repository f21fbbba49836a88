#include "analysis/host/Captures.h"

#include "analysis/host/Queues.h"
#include "values/Origin.h"

namespace cudatidy {

static bool queuesWork(const Moment &Now) { return streamOf(*Now.At); }

static bool mayHave(ArrayRef<const Term *> All, const Term *Handle,
                    const Handles &Named) {
  return llvm::any_of(All, [&](const Term *Each) {
    return Named.compare(Each, Handle) != Handles::Different;
  });
}

Captures::Captures(const HostState &State) : State(State) {
  SmallVector<Capture *, 1> Open;
  for (const Moment &Now : State.timeline().moments()) {
    if (Now.is(HostCall::BeginCapture)) {
      Open.push_back(&All.emplace_back(Capture{&Now}));
      Open.back()->Streams.push_back(streamAt(Now, State));
      continue;
    }
    for (Capture *Each : Open)
      take(Now, *Each);
    llvm::erase_if(Open, [](const Capture *Each) { return Each->End; });
  }
}

void Captures::take(const Moment &Now, Capture &Open) {
  const Term *Stream = streamAt(Now, State);
  if (!Stream || Now.is(HostCall::Wait))
    return;
  const Term *Event =
      Now->Asks ? State.timeline().valueAt(Now->Asks->Handle, Now) : nullptr;
  // The legacy stream cannot be captured.
  if (State.Named.isLegacy(Stream) && !Now.is(HostCall::EndCapture))
    return;
  if (Now.is(HostCall::Enqueue) && mayHave(Open.Events, Event, State.Named))
    Open.Streams.push_back(Stream);
  if (!mayHave(Open.Streams, Stream, State.Named))
    return;
  Owners[&Now] = &Open;
  if (Now.is(HostCall::EndCapture))
    Open.End = &Now;
  else if (Now.is(HostCall::Record))
    Open.Events.push_back(Event);
  else if (queuesWork(Now))
    Open.Work.push_back(&Now);
}

const Capture *Captures::launchedBy(const Moment &Launch) const {
  const Term *Graph = State.timeline().valueAt(Launch->Asks->Handle, Launch);
  for (const Capture &Each : llvm::reverse(All))
    if (Each.End && Each.End < &Launch && (*Each.End)->Asks->To == Graph)
      return &Each;
  return nullptr;
}

namespace {

class CaptureCheck {
public:
  CaptureCheck(const Capture &Own, const Captures &Graphs,
               const HostState &State, Program &Unit,
               std::vector<CaptureFault> &Found)
      : Own(Own), Graphs(Graphs), State(State), Unit(Unit), Found(Found),
        Order(State.timeline()), Inside(State, Queues::MayBeOne) {}

  void run() {
    if (State.Named.isLegacy(Own.Streams.front()))
      return Found.push_back(
          {CaptureFault::OfLegacyStream, Own.Begin, Own.Begin});
    const Term *Mode = (*Own.Begin)->Asks->Flags;
    // cudaStreamCaptureModeRelaxed is 2.
    IsStrict = Mode && Mode->constant().value_or(2) != 2;
    const Moment *Last = Own.End ? Own.End : Order.moments().end();
    for (const Moment &Now : ArrayRef(Own.Begin + 1, Last)) {
      // Without a visible end, an unknown call may end the capture.
      if (Now.isUnknown() && !Own.End)
        return;
      take(Now);
    }
    if (Own.End)
      checkJoins();
    checkResults();
  }

private:
  void add(CaptureFault::Kinds Kind, const Moment &At,
           const Moment *Other = nullptr, const Term *Pointer = nullptr) {
    if (Order.canFollow(*Own.Begin, At))
      Found.push_back({Kind, Own.Begin, &At, Other, Pointer});
  }

  bool has(ArrayRef<const Term *> All, const Term *Handle) const {
    return Handle && llvm::any_of(All, [&](const Term *Each) {
             return State.Named.compare(Each, Handle) == Handles::Same;
           });
  }

  bool isForbidden(const Moment &Now) const {
    const HostCall &Call = *Now->Asks;
    const Term *Stream = streamAt(Now, State);
    switch (Call.Kind) {
    case HostCall::Allocate:
    case HostCall::Release:
      return IsStrict && !Call.IsOwned && !isPageable(Call.Memory) &&
             !(Call.IsAsync && (!Stream || Graphs.captureOf(Now)));
    case HostCall::Pin:
      return IsStrict;
    case HostCall::LaunchGraph:
      return has(Own.Streams, Stream);
    case HostCall::Wait:
      // A wait from another file's summary may not happen.
      return !Now->Behind && (IsStrict || (!Stream && !Call.Handle) ||
                              has(Own.Streams, Stream) ||
                              has(Own.Events, Order.valueAt(Call.Handle, Now)));
    default:
      return false;
    }
  }

  void take(const Moment &Now) {
    const Term *Stream = streamAt(Now, State);
    const bool IsCaptured = Graphs.captureOf(Now) == &Own;
    if (Now.is(HostCall::Unknown) && Now->Asks->Status && !Stream)
      IsStrict = false; // cudaThreadExchangeStreamCaptureMode
    if (queuesWork(Now) && !IsCaptured && Stream->is(Op::Const) &&
        (State.Named.isLegacy(Stream) || isOmitted(streamOf(*Now.At))))
      add(CaptureFault::Escapes, Now);
    else if (Now->Asks && isForbidden(Now))
      add(CaptureFault::Forbidden, Now);
    if (Now.is(HostCall::Enqueue) && has(Own.Streams, Stream) &&
        !(Now->Asks->Flags && !Now->Asks->Flags->isConst(0)))
      checkEvent(Now);
    if (IsCaptured && queuesWork(Now))
      Inside.queue(Stream, &Now);
    else if (IsCaptured || Now.isUnknown())
      Inside.order(Now);
  }

  void checkEvent(const Moment &Wait) {
    const Term *Event = Order.valueAt(Wait->Asks->Handle, Wait);
    for (const Moment &Old :
         llvm::reverse(ArrayRef(Order.moments().begin(), &Wait))) {
      const Handles::Relation Is =
          Old.is(HostCall::Record)
              ? State.Named.compare(Order.valueAt(Old->Asks->Handle, Old),
                                    Event)
              : Handles::Different;
      if (Is == Handles::Same && !Graphs.captureOf(Old) &&
          Order.canFollow(Old, Wait))
        add(CaptureFault::WaitsOutside, Wait, &Old);
      if (Is != Handles::Different || Old.isUnknown())
        return;
    }
  }

  void checkJoins() {
    for (const Queues::Item &Each : Inside.Items)
      if (!Inside.isAfter(Own.Streams.front(), Each) ||
          (!Each.IsJoined &&
           State.Named.compare(Each.Streams.front(), Own.Streams.front()) ==
               Handles::Different)) {
        if (!Order.canFollow(*Each.By, *Own.End))
          continue;
        if (Each.Doubt)
          return noteDoubt(*Each.Doubt, State, Unit);
        return add(CaptureFault::Unjoined, *Own.End, Each.By);
      }
  }

  /// The pointer that the host reads or copies back at a moment; else null.
  const Term *readAt(const Moment &Now) const {
    const bool IsRead =
        Now->Kind == Event::Read ||
        (Now.is(HostCall::Copy) && Now->Asks->Flags &&
         Now->Asks->Flags->isConst(2) && !Graphs.captureOf(Now));
    return IsRead ? Order.valueAt(Now->Asks ? Now->Asks->From : Now->Value, Now)
                  : nullptr;
  }

  /// Finds host reads of a captured kernel's output before the graph has run.
  /// Memory that uncaptured work writes too is exempt, as the read may be meant
  /// for that result.
  void checkResults() {
    llvm::DenseMap<const Term *, const Moment *> Results;
    llvm::DenseSet<const Term *> Others;
    const bool IsLaunched =
        llvm::any_of(Order.moments(), [&](const Moment &Each) {
          return Each.is(HostCall::LaunchGraph) ||
                 (Each.is(HostCall::Expose) && Own.End &&
                  Each->Asks->To == (*Own.End)->Asks->To);
        });
    for (const Moment &Now : Order.moments()) {
      if (&Now > Own.Begin &&
          (Now.is(HostCall::LaunchGraph) || Now->Kind == Event::OpaqueCall ||
           Now.is(HostCall::BeginCapture)))
        return;
      if (const Term *Read = readAt(Now))
        if (const Moment *By = Results.lookup(baseOf(Read));
            By && !Others.contains(baseOf(Read)) && Order.canFollow(*By, Now) &&
            Order.implies(*By, *Own.Begin))
          return add(CaptureFault::ReadsEarly, Now, By, Read);
      const bool IsCaptured = Graphs.captureOf(Now) == &Own;
      for (const PointerUse &Use : State.usesAt(Now))
        if (Use.Writes && IsCaptured && has(Own.Streams, streamAt(Now, State)))
          Results.try_emplace(baseOf(Use.Pointer), &Now);
        else if (Use.Writes && (IsLaunched || Now->Start))
          Others.insert(baseOf(Use.Pointer));
    }
  }

  const Capture &Own;
  const Captures &Graphs;
  const HostState &State;
  Program &Unit;
  std::vector<CaptureFault> &Found;
  const Timeline &Order;
  Queues Inside;
  /// Whether the capture's mode forbids potentially unsafe calls, such as
  /// cudaMalloc.
  bool IsStrict = false;
};

} // namespace

std::vector<CaptureFault> findCaptureFaults(const HostState &State,
                                            Program &Unit) {
  std::vector<CaptureFault> Found;
  const Captures Graphs(State);
  for (const Capture &Each : Graphs.all())
    CaptureCheck(Each, Graphs, State, Unit, Found).run();
  return Found;
}

} // namespace cudatidy
