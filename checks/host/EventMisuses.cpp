#include "analysis/host/Events.h"
#include "host/HostCheck.h"
#include "host/Names.h"

namespace cudatidy {
namespace {

class EventMisuses : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  static std::string messageOf(const EventMisuse &Found,
                               const HostState &State) {
    const std::string Name = nameOfEvent(*Found.At->At);
    switch (Found.Kind) {
    case EventMisuse::RecordedOver:
      return "this records " + Name +
             " again before the wait for it, which so misses the earlier "
             "record in " +
             nameOfStream(*Found.Lost, State) +
             "; wait after each record, or give each stream an event";
    case EventMisuse::NeverRecorded:
      return Found.At->is(HostCall::Elapsed)
                 ? "this fails, as " + Name + " has not been recorded"
                 : "this waits for nothing, as " + Name +
                       " has not been recorded; record it first";
    case EventMisuse::OtherDevice:
      return "this fails, as " + Name + " belongs to device " +
             std::to_string(Found.Events) + " and " +
             nameOfStream(*Found.At, State) + " to device " +
             std::to_string(Found.Streams);
    case EventMisuse::NotReady:
      return "this fails with cudaErrorNotReady while " + Name +
             " is still queued; call cudaEventSynchronize first";
    case EventMisuse::NoTiming:
      return "this fails, as " + Name + " has cudaEventDisableTiming";
    }
    llvm_unreachable("all kinds are listed");
  }

  void examine(const HostState &State, Program &Unit) override {
    for (const EventMisuse &Each : findEventMisuses(State, Unit))
      if (warnAt(*Each.At->At, Each.Other, messageOf(Each, State))) {
        if (Each.Lost && Each.Lost->At != Each.At->At)
          note(Each.Lost->At->Site, "the earlier record is here");
        note(Each.Other->Site, Each.Lost ? "the wait is here"
                               : Each.Kind == EventMisuse::NotReady
                                   ? "it is recorded here"
                                   : "it is created here");
      }
  }
};

} // namespace

DEFINE_CHECK(EventMisuses)

} // namespace cudatidy
