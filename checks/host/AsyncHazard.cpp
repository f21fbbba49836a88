#include "analysis/Streams.h"
#include "host/HostCheck.h"

namespace cudatidy {
namespace {

class AsyncHazard : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  bool examinesPlainFiles() const override { return true; }

  void examine(const HostState &State, Program &) override {
    for (const StreamHazard &Each : findStreamHazards(State)) {
      if (Each.Kind == StreamHazard::Omitted)
        continue;
      const bool Frees = Each.Kind == StreamHazard::Host && Each.Second->Asks;
      const StringRef Does = Frees                   ? "frees "
                             : Each.SecondUse.Writes ? "writes "
                                                     : "reads ";
      const StringRef Did = Each.FirstUse.Writes ? "write" : "read";
      const std::string Message =
          Each.Kind == StreamHazard::Host
              ? ("the host " + Does +
                 describe(State.memoryOf(Each.SecondUse.Pointer)) +
                 " while a stream may still " + Did +
                 " it; wait for that stream first")
                    .str()
              : ("this " + Does + "memory that another stream may still " +
                 Did + "; make this stream wait for an event of that one")
                    .str();
      if (!warnAt(*Each.Second, Each.First, Message))
        continue;
      note(whereItIs(*Each.First),
           Each.First < Each.Second
               ? "that work is queued here"
               : "that work is queued here, in the previous iteration");
      if (Frees && !isPageable(Each.Second->Asks->Memory))
        note(Each.Second->Site,
             "this " + OftenWorks + ", as the runtime may wait by itself");
    }
  }
};

} // namespace

DEFINE_CHECK(AsyncHazard)

} // namespace cudatidy
