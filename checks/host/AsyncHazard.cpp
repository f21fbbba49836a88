#include "analysis/host/Streams.h"
#include "host/HostCheck.h"
#include "host/Names.h"

namespace cudatidy {
namespace {

class AsyncHazard : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  static std::string messageOf(const StreamHazard &Found,
                               const HostState &State) {
    const Moment &First = *Found.First, &Second = *Found.Second;
    const std::string Does =
        (Second.is(HostCall::Release) ? "frees "
         : Found.SecondUse.Writes     ? "writes "
                                      : "reads ") +
        nameOfBuffer(Found.SecondUse.Pointer, Second, State);
    std::string Other = nameOfStream(First, State);
    if (Found.Kind == StreamHazard::TwoStreams &&
        Other == nameOfStream(Second, State))
      Other = "the stream of an earlier iteration";
    const std::string While = " while " + Other + " may still " +
                              (First.is(HostCall::Allocate) ? "allocate"
                               : Found.FirstUse.Writes      ? "write"
                                                            : "read") +
                              " it; ";
    if (Found.Kind == StreamHazard::Host)
      return "the host " + Does + While + "wait for that stream first";
    return "this " + Does + " in " + nameOfStream(Second, State) + While +
           "make this stream wait for an event of that one";
  }

  void examine(const HostState &State, Program &Unit) override {
    for (const StreamHazard &Each : findStreamHazards(State, Unit)) {
      const Moment &First = *Each.First, &Second = *Each.Second;
      if (Each.Kind == StreamHazard::Omitted ||
          !warnAt(*Second.At, First.At, messageOf(Each, State)))
        continue;
      note(whereItIs(*First.At),
           areInOtherIterations(First, Second)
               ? "that work is queued here, in an earlier iteration"
           : First.is(HostCall::Copy) && !First->Asks->IsAsync
               ? "this copy may return before its data has arrived"
               : "that work is queued here");
      if (State.isAwaited(First))
        note(First->Site,
             "this " + OftenWorks + ", as only its last part is late");
      if (Second.is(HostCall::Release) && !Second->Asks->IsAsync &&
          !isPageable(Second->Asks->Memory))
        note(Second->Site,
             "this " + OftenWorks + ", as the runtime may wait by itself");
    }
  }
};

} // namespace

DEFINE_CHECK(AsyncHazard)

} // namespace cudatidy
