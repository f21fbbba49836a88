#include "analysis/host/Captures.h"
#include "host/HostCheck.h"
#include "host/Names.h"

namespace cudatidy {
namespace {

class GraphCapture : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  static std::string messageOf(const CaptureFault &Found,
                               const HostState &State) {
    const std::string Own = nameOfStream(*Found.Begin, State);
    switch (Found.Kind) {
    case CaptureFault::OfLegacyStream:
      return "the default stream cannot be captured; create a stream";
    case CaptureFault::Forbidden:
      return nameOfCall(*Found.At->At) + " is not permitted while " + Own +
             " is captured, so it fails and no graph is made; move it out of "
             "the capture";
    case CaptureFault::Escapes:
      return "this goes to " + nameOfStream(*Found.At, State) + " while " +
             Own +
             " is captured, so it is not in the graph; queue it in that stream";
    case CaptureFault::WaitsOutside:
      return nameOfEvent(*Found.At->At) +
             " is recorded outside the capture of " + Own +
             ", so this wait fails and no graph is made";
    case CaptureFault::Unjoined:
      return nameOfStream(*Found.Other, State) + " has not joined " + Own +
             " again, so no graph is made; make " + Own +
             " wait for an event after its work";
    case CaptureFault::ReadsEarly:
      return "this reads " + nameOfBuffer(Found.Pointer, *Found.At, State) +
             ", but the work that writes it has only been captured; launch the "
             "graph first";
    }
    llvm_unreachable("all kinds are listed");
  }

  void examine(const HostState &State, Program &Unit) override {
    for (const CaptureFault &Each : findCaptureFaults(State, Unit)) {
      if (!warnAt(*Each.At->At, Each.Begin->At, messageOf(Each, State)))
        continue;
      if (Each.Other)
        note(whereItIs(*Each.Other->At), Each.Kind == CaptureFault::WaitsOutside
                                             ? "it is recorded here"
                                             : "that work is queued here");
      if (Each.At != Each.Begin)
        note(Each.Begin->At->Site, "the capture begins here");
      if (!State.timeline().implies(*Each.Begin, *Each.At))
        note(Each.At->At->Site,
             "this " + OftenWorks + ", as not every capture gets here");
    }
  }
};

} // namespace

DEFINE_CHECK(GraphCapture)

} // namespace cudatidy
