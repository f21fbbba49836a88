#include "analysis/host/Events.h"

#include "analysis/host/Queues.h"
#include "values/Origin.h"

namespace cudatidy {

namespace {

class EventCheck {
public:
  EventCheck(const HostState &State, Program &Unit)
      : State(State), Unit(Unit), Order(State.timeline()),
        Surely(State, Queues::AreTwo), Perhaps(State, Queues::MayBeOne) {}

  std::vector<EventMisuse> run() {
    for (const Moment &Now : Order.moments()) {
      const Term *Event =
          Now->Asks ? Order.valueAt(Now->Asks->Handle, Now) : nullptr;
      if (Now.is(HostCall::Record))
        record(Now, Event);
      else if (Event && (Now.is(HostCall::Enqueue) || Now.is(HostCall::Wait) ||
                         Now.is(HostCall::Elapsed)))
        use(Now, Event);
      else
        noteOther(Now);
      advance(Now, Surely);
      advance(Now, Perhaps);
    }
    return std::move(Found);
  }

private:
  struct Marks {
    const Term *Event;
    const Moment *Last;
    bool IsUsed = false;
    /// The earlier records that nothing has used, each with the one that
    /// replaced it.
    SmallVector<std::pair<const Moment *, const Moment *>, 1> Lost = {};
  };

  /// Applies a moment to the queues, whose items are the records of events.
  void advance(const Moment &Now, Queues &All) const {
    const Term *Stream = streamAt(Now, State);
    if (Now.is(HostCall::Record))
      All.queue(Stream, &Now);
    if (!streamOf(*Now.At))
      return All.order(Now);
    All.queue(Stream);
    if (State.isAwaited(Now))
      All.waitFor(Stream);
  }

  static const Queues::Item *itemOf(const Moment *Record, const Queues &All) {
    const auto Own = llvm::find_if(
        All.Items, [&](const Queues::Item &Each) { return Each.By == Record; });
    return Own == All.Items.end() ? nullptr : &*Own;
  }

  void noteOther(const Moment &Now) {
    if (Now.is(HostCall::ChooseDevice) || Now->Kind == Event::OpaqueCall)
      Chosen = Now->Asks && Now->Asks->Flags ? &Now : nullptr;
    if (Now.is(HostCall::CreateEvent) || Now.is(HostCall::CreateStream))
      Created[Now.At] = {&Now, deviceAt(Now) ? Chosen : nullptr};
    if (Now.is(HostCall::CreateEvent))
      llvm::erase_if(Recorded, [&](const Marks &Each) {
        return Each.Event == Now->Asks->To;
      });
    // Code that is not followed may record an event that escapes to it.
    if (Now.is(HostCall::Expose))
      Exposed.insert(Now->Asks->To);
    if (Now->Kind == Event::Write && Now->Stored)
      Stored.insert(Now->Stored);
    if (Now->Kind == Event::OpaqueCall)
      for (const auto &[Made, How] : Created)
        if (Stored.contains(Made->Asks->To) ||
            !isPrivateBase(baseOf(Made->Asks->Handle)))
          Exposed.insert(Made->Asks->To);
  }

  /// The current device; null if it is not known.
  const Term *deviceAt(const Moment &Now) const {
    return Chosen && Order.implies(Now, *Chosen)
               ? Order.valueAt((*Chosen)->Asks->Flags, *Chosen)
               : nullptr;
  }

  /// The device of a stream or an event. It is the handle's subscript after
  /// `cudaSetDevice(i); cudaEventCreate(&events[i])`.
  const Term *deviceOf(const Term *Handle) const {
    const Event *Made = State.Named.creationOf(Handle);
    const Moment *On = Created.lookup(Made).second;
    if (!On)
      return nullptr;
    const Term *Device = (*On)->Asks->Flags, *Place = Made->Asks->Handle;
    if (!Device->Loops || Handle->is(Op::Allocation))
      return Order.valueAt(Device, *On);
    return (Place->is(Op::Element) || Place->is(Op::Offset)) &&
                   Place->B == Device
               ? State.Named.indexOf(Handle)
               : nullptr;
  }

  void checkDevice(const Moment &Now, const Term *Event, const Term *Stream) {
    const Term *Own = deviceOf(Event), *Theirs = Stream->is(Op::Const)
                                                     ? deviceAt(Now)
                                                     : deviceOf(Stream);
    if (Own && Theirs && Own->is(Op::Const) && Theirs->is(Op::Const) &&
        Own != Theirs)
      Found.push_back({EventMisuse::OtherDevice, &Now,
                       State.Named.creationOf(Event), nullptr, Own->value(),
                       Theirs->value()});
  }

  void record(const Moment &Now, const Term *Event) {
    const Term *Stream = streamAt(Now, State);
    checkDevice(Now, Event, Stream);
    Marks *Own = llvm::find_if(Recorded, [&](const Marks &Each) {
      return State.Named.compare(Each.Event, Event) == Handles::Same;
    });
    if (Own == Recorded.end())
      return Recorded.push_back({Event, &Now});
    // A call, or Iteration::Rest, may give a different event each time.
    const bool IsOne =
        !Event->Loops &&
        (State.Named.creationOf(Event) || !Event->mentions(Term::Unknowns) ||
         !areInOtherIterations(*Own->Last, Now));
    const Queues::Item *Old = itemOf(Own->Last, Surely);
    if (Own->IsUsed) {
      Own->Lost.clear();
    } else if (IsOne && Old && Order.canFollow(*Own->Last, Now)) {
      Own->Lost.emplace_back(Own->Last, &Now);
    }
    Own->Last = &Now;
    Own->IsUsed = false;
  }

  /// Whether a wait may be meant for a record in an earlier iteration or call,
  /// as in a helper that waits for an event and then records it.
  bool isForNextRound(const Moment &Wait, const Term *Event,
                      const Frame *Maker) const {
    for (const Moment &Later : ArrayRef(&Wait, Order.moments().end()))
      if (Later.is(HostCall::Record) &&
          State.Named.compare(Order.valueAt(Later->Asks->Handle, Later),
                              Event) != Handles::Different &&
          (Wait.In || Wait->In != Maker))
        return true;
    return Wait->In != Maker && !llvm::is_contained(Wait->In->Arguments, Event);
  }

  void checkTime(const Moment &Now, const Event *Made, const Marks *Own) {
    // cudaEventDisableTiming is 2.
    if (Made && Made->Asks->Flags &&
        (Made->Asks->Flags->constant().value_or(0) & 2))
      return Found.push_back({EventMisuse::NoTiming, &Now, Made});
    const Queues::Item *Open = Own ? itemOf(Own->Last, Perhaps) : nullptr;
    if (!Open || !Order.canFollow(*Own->Last, Now))
      return;
    if (Open->Doubt)
      noteDoubt(*Open->Doubt, State, Unit);
    else
      Found.push_back({EventMisuse::NotReady, &Now, Own->Last->At});
  }

  void checkLost(const Moment &Now, const Marks &Own) {
    for (const auto &[Record, Next] : Own.Lost) {
      const Queues::Item *Lost = itemOf(Record, Surely);
      if (!Lost || Surely.covers(Own.Event, *Lost) ||
          !Order.canFollow(*Next, Now) ||
          (Now.is(HostCall::Enqueue) &&
           Surely.isAfter(streamAt(Now, State), *Lost)))
        continue;
      if (Lost->Doubt)
        return noteDoubt(*Lost->Doubt, State, Unit);
      return Found.push_back({EventMisuse::RecordedOver, Next, Now.At, Record});
    }
  }

  void use(const Moment &Now, const Term *Event) {
    const cudatidy::Event *Made = State.Named.creationOf(Event);
    const Marks *Own = nullptr;
    bool MayBeRecorded = false, WasUsed = false;
    for (Marks &Each : Recorded) {
      const Handles::Relation Is = State.Named.compare(Each.Event, Event);
      Own = Is == Handles::Same ? &Each : Own;
      WasUsed |= Is == Handles::Same && Each.IsUsed;
      MayBeRecorded |= Is != Handles::Different;
      Each.IsUsed |= Is != Handles::Different;
    }
    if (Made && Created.contains(Made) && !MayBeRecorded &&
        !Exposed.contains(Made->Asks->To) &&
        (Now.is(HostCall::Elapsed) || !isForNextRound(Now, Event, Made->In)) &&
        Order.canFollow(*Created.lookup(Made).first, Now))
      Found.push_back({EventMisuse::NeverRecorded, &Now, Made});
    else if (Now.is(HostCall::Elapsed))
      checkTime(Now, Made, Own);
    else if (Own && !WasUsed)
      checkLost(Now, *Own);
  }

  const HostState &State;
  Program &Unit;
  const Timeline &Order;
  Queues Surely, Perhaps;
  SmallVector<Marks> Recorded;
  /// The call that chose the current device; null if it is not known.
  const Moment *Chosen = nullptr;
  /// For each call that creates a handle: its last occurrence, and Chosen at
  /// that time.
  llvm::DenseMap<const Event *, std::pair<const Moment *, const Moment *>>
      Created;
  llvm::DenseSet<const Term *> Exposed, Stored;
  std::vector<EventMisuse> Found;
};

} // namespace

std::vector<EventMisuse> findEventMisuses(const HostState &State,
                                          Program &Unit) {
  if (llvm::none_of(State.Of.Events, [](const Event &E) {
        return E.Asks && E.Asks->Kind >= HostCall::CreateEvent &&
               E.Asks->Kind <= HostCall::Elapsed;
      }))
    return {};
  return EventCheck(State, Unit).run();
}

} // namespace cudatidy
