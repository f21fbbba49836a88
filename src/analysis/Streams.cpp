#include "analysis/Streams.h"

#include "values/Binding.h"
#include "values/Origin.h"

namespace cudatidy {

static bool isDefault(const Term *Stream) {
  return Stream->isConst(0) || isOmitted(Stream);
}

/// Null if it is not known.
static const Term *bytesOf(const Event &E, Terms &Pool) {
  return E.Asks         ? E.Asks->Bytes
         : E.isAccess() ? Pool.constant(E.Bytes)
                        : nullptr;
}

namespace {

class StreamOrder {
public:
  explicit StreamOrder(const HostState &State) : State(State) {}

  std::vector<StreamHazard> run() {
    State.replay([&](const Event &E) {
      if (const Term *Stream = streamOf(E))
        enqueue(E, Stream);
      else if (E.Asks)
        call(E);
      else if (E.Kind == Event::OpaqueCall || E.Start || E.IsVolatile)
        Running.clear();
      else
        for (const PointerUse &Use : State.usesOf(E))
          touchOnHost(E, Use);
    });
    return std::move(Found);
  }

private:
  struct Work {
    const Event *By;
    /// The streams whose next work comes after it, and the events that do.
    SmallVector<const Term *, 2> Streams, Events;
  };

  bool isNonBlocking(const Term *Stream) const {
    const HostCall *Made = Created.lookup(Stream);
    return Made && Made->Flags && Made->Flags->isConst(1);
  }

  /// Two handles that we did not see created may be one, and the default stream
  /// waits for all that are not made otherwise.
  bool mayKeepOrder(const Term *A, const Term *B) const {
    if (isDefault(A) || isDefault(B))
      return !isNonBlocking(A) && !isNonBlocking(B);
    return A == B || !Created.contains(A) || !Created.contains(B);
  }

  bool isAfter(const Term *Stream, const Work &Old) const {
    return llvm::any_of(Old.Streams, [&](const Term *Each) {
      return mayKeepOrder(Each, Stream);
    });
  }

  /// Whether waiting for an event waits for some work. Two handles may be one
  /// event, unless both are known to come from variables of their own.
  static bool covers(const Term *Event, const Work &Old) {
    return llvm::any_of(Old.Events, [&](const Term *Each) {
      return Each == Event || !Each->is(Op::Unknown) || !Event->is(Op::Unknown);
    });
  }

  bool overlap(const Event &First, const PointerUse &A, const Event &Second,
               const PointerUse &B) const {
    Terms &Pool = State.Pool;
    if (A.IsPartial || B.IsPartial || (!A.Writes && !B.Writes) ||
        baseOf(A.Pointer) != baseOf(B.Pointer))
      return false;
    // The next iteration may use another part.
    const bool IsSameIteration = &First < &Second;
    if (!IsSameIteration && A.Pointer->Loops)
      return false;
    const auto OffsetOf = [&](const Term *Pointer) {
      return originOf(
          A.Pointer->Loops ? Pointer : inFirstIteration(Pointer, Pool), Pool);
    };
    const Origin Old = OffsetOf(A.Pointer), New = OffsetOf(B.Pointer);
    LinearForm Distance;
    Distance.add(New.Offset);
    Distance.add(Old.Offset, -1);
    if (Old.Base != New.Base || !Distance.isConstant())
      return false;
    // A kernel, or a count from the inputs, covers at least a few elements.
    constexpr int64_t Few = 16;
    const Term *Bytes = bytesOf(Distance.Constant < 0 ? Second : First, Pool);
    return std::abs(Distance.Constant) <
           (Bytes ? Bytes->constant().value_or(Few) : Few);
  }

  void
  forEachUse(const Term *Pointer,
             llvm::function_ref<void(const Work &, const PointerUse &)> Visit) {
    for (const Work &Old : Running)
      for (const PointerUse &Use : State.usesOf(*Old.By))
        if (baseOf(Use.Pointer) == baseOf(Pointer))
          Visit(Old, Use);
  }

  void report(const StreamHazard &New) {
    if (State.canFollow(*New.First, *New.Second) &&
        Reported
            .insert({New.Kind, New.Kind == StreamHazard::Omitted &&
                                       isOmitted(streamOf(*New.First))
                                   ? New.First
                                   : New.Second})
            .second)
      Found.push_back(New);
  }

  /// A copy of pageable memory is done with that on return.
  void touchOnHost(const Event &E, const PointerUse &Own) {
    const HostMemory Memory = State.memoryOf(Own.Pointer);
    if (Memory != HostMemory::Pinned && Memory != HostMemory::Managed)
      return;
    const Event *Cause = nullptr;
    forEachUse(Own.Pointer, [&](const Work &Old, const PointerUse &Use) {
      if (E.Asks || overlap(*Old.By, Use, E, Own)) {
        report({StreamHazard::Host, Old.By, &E, Use, Own});
        Cause = State.canFollow(*Old.By, E) ? Old.By : Cause;
      }
    });
    // One wait would mend the later accesses too.
    llvm::erase_if(Running, [&](const Work &Old) { return Old.By == Cause; });
  }

  void enqueue(const Event &E, const Term *Stream) {
    for (const PointerUse &Own : State.usesOf(E))
      forEachUse(Own.Pointer, [&](const Work &Old, const PointerUse &Use) {
        const Term *Other = Old.Streams.front();
        const Term *Given = isOmitted(Stream) ? Other : Stream;
        if (isOmitted(Stream) != isOmitted(Other) && !Given->is(Op::Const) &&
            (!Created.contains(Given) || isNonBlocking(Given)) &&
            Old.Streams.size() == 1)
          report({StreamHazard::Omitted, Old.By, &E, Use, Own});
        else if (!isAfter(Stream, Old) && overlap(*Old.By, Use, E, Own))
          report({StreamHazard::TwoStreams, Old.By, &E, Use, Own});
      });
    // The default stream hands its order on to the other blocking ones.
    for (Work &Old : Running)
      if (Created.contains(Old.Streams.front()) && isAfter(Stream, Old) &&
          !llvm::is_contained(Old.Streams, Stream))
        Old.Streams.push_back(Stream);
    if (E.Asks && E.Asks->Kind == HostCall::Copy &&
        (!E.Asks->IsAsync ||
         (E.Asks->To && isPageable(State.memoryOf(E.Asks->To))))) {
      llvm::erase_if(Running,
                     [&](const Work &Old) { return isAfter(Stream, Old); });
      return;
    }
    Running.push_back({&E, {Stream}, {}});
  }

  void call(const Event &E) {
    const HostCall &Own = *E.Asks;
    switch (Own.Kind) {
    case HostCall::CreateStream:
      Created[Own.Stream] = &Own;
      return;
    case HostCall::Record:
    case HostCall::Enqueue:
      for (Work &Old : Running)
        if (Own.Kind == HostCall::Record && isAfter(Own.Stream, Old))
          Old.Events.push_back(Own.Handle);
        else if (Own.Kind == HostCall::Enqueue && covers(Own.Handle, Old))
          Old.Streams.push_back(Own.Stream);
      return;
    case HostCall::Wait:
      return llvm::erase_if(Running, [&](const Work &Old) {
        return Own.Stream ? isAfter(Own.Stream, Old)
                          : !Own.Handle || covers(Own.Handle, Old);
      });
    case HostCall::Release:
      if (Own.IsAsync)
        return;
      touchOnHost(E, {Own.To, true, false, nullptr});
      // In practice, the runtime's releases wait for the whole device.
      if (!isPageable(Own.Memory))
        Running.clear();
      return;
    case HostCall::Allocate:
      // In a loop, this is other memory than the last time.
      if (Own.Memory != HostMemory::Automatic)
        llvm::erase_if(Running, [&](const Work &Old) {
          return llvm::any_of(State.usesOf(*Old.By),
                              [&](const PointerUse &Use) {
                                return baseOf(Use.Pointer) == Own.To;
                              });
        });
      return;
    default:
      return;
    }
  }

  const HostState &State;
  llvm::DenseMap<const Term *, const HostCall *> Created;
  std::vector<Work> Running;
  std::vector<StreamHazard> Found;
  llvm::DenseSet<std::pair<unsigned, const Event *>> Reported;
};

} // namespace

std::vector<StreamHazard> findStreamHazards(const HostState &State) {
  return StreamOrder(State).run();
}

} // namespace cudatidy
