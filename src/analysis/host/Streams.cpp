#include "analysis/host/Streams.h"

#include "analysis/host/Captures.h"
#include "analysis/host/Queues.h"
#include "values/Origin.h"

namespace cudatidy {

bool overlap(const PointerUse &First, const PointerUse &Second, Terms &Pool) {
  if (First.IsPartial || Second.IsPartial || (!First.Writes && !Second.Writes))
    return false;
  const Origin Old = originOf(First.Pointer, Pool),
               New = originOf(Second.Pointer, Pool);
  LinearForm Distance;
  Distance.add(New.Offset);
  Distance.add(Old.Offset, -1);
  if (Old.Base != New.Base || !Distance.isConstant())
    return false;
  // A size that comes from the inputs covers at least a few elements.
  constexpr int64_t Few = 16;
  const Term *Bytes = Distance.Constant < 0 ? Second.Bytes : First.Bytes;
  return std::abs(Distance.Constant) <
         (Bytes ? Bytes->constant().value_or(Few) : Few);
}

namespace {

class StreamOrder {
public:
  StreamOrder(const HostState &State, Program &Unit)
      : State(State), Unit(Unit), Graphs(State),
        Running(State, Queues::MayBeOne) {}

  std::vector<StreamHazard> run() {
    for (const Moment &Now : State.timeline().moments()) {
      // Captured work keeps its order, and can race only within its graph.
      if (const Capture *In = Graphs.captureOf(Now))
        take(Now,
             Captured.try_emplace(In, State, Queues::MayBeOne).first->second);
      else if (Now.is(HostCall::LaunchGraph))
        launch(Now);
      else
        take(Now, Running);
    }
    return std::move(Found);
  }

private:
  using Item = Queues::Item;

  /// An allocation or a release in a stream counts as a write of all of it.
  SmallVector<PointerUse, 2> usesAt(const Moment &Now) const {
    if (!Now.is(HostCall::Allocate) && !Now.is(HostCall::Release))
      return State.usesAt(Now);
    return {{State.timeline().valueAt(Now->Asks->To, Now), true, false, nullptr,
             State.Pool.constant(INT64_MAX)}};
  }

  void take(const Moment &Now, Queues &Into) {
    // In a loop, each iteration allocates different memory.
    if (Now.is(HostCall::Allocate) && !Now->Asks->IsOwned)
      forget(Now->Asks->To, Into);
    const Term *Stream = streamAt(Now, State);
    if (Stream && (Now->Start || Now->Asks->Kind <= HostCall::Work))
      return enqueue(Now, Stream, Into);
    if (!Now->Start && (!Now->Asks || Now.is(HostCall::Release)))
      for (const PointerUse &Use : usesAt(Now))
        touchOnHost(Now, Use, Into);
    Into.order(Now);
  }

  void forget(const Term *Memory, Queues &From) {
    llvm::erase_if(From.Items, [&](const Item &Old) {
      return llvm::any_of(Uses.at(Old.By), [&](const PointerUse &Use) {
        return baseOf(Use.Pointer) == Memory;
      });
    });
  }

  void
  forEachUse(const Moment &Now, const PointerUse &Own, const Queues &In,
             llvm::function_ref<void(const Item &, const PointerUse &)> Visit) {
    const Term *Base = baseOf(Own.Pointer);
    for (const Item &Old : In.Items)
      for (const PointerUse &Use : Uses.at(Old.By))
        // A call may give another pointer in each iteration.
        if (baseOf(Use.Pointer) == Base &&
            !(Use.Pointer->mentions(Term::Unknowns) &&
              areInOtherIterations(*Old.By, Now)))
          Visit(Old, Use);
  }

  /// Returns whether one execution can have both moments.
  bool report(const StreamHazard &New, const Item &Old) {
    if (!State.timeline().canFollow(*New.First, *New.Second))
      return false;
    if (Old.Doubt) {
      noteDoubt(*Old.Doubt, State, Unit);
      return true;
    }
    const bool BlamesFirst = New.Kind == StreamHazard::Omitted &&
                             isOmitted(streamOf(*New.First->At));
    if (Reported.insert({New.Kind, (BlamesFirst ? New.First : New.Second)->At})
            .second)
      Found.push_back(New);
    return true;
  }

  /// Checks a host access against queued work. Only pinned and managed memory
  /// is at risk: a copy is done with pageable memory when it returns.
  void touchOnHost(const Moment &Now, const PointerUse &Own, Queues &In) {
    const auto IsShared = [&](const Event &When) {
      const HostMemory Memory = State.memoryAt(Own.Pointer, When);
      return Memory == HostMemory::Pinned || Memory == HostMemory::Managed;
    };
    if (!IsShared(*Now.At))
      return;
    const Moment *Cause = nullptr;
    forEachUse(Now, Own, In, [&](const Item &Old, const PointerUse &Use) {
      if (IsShared(*Old.By->At) &&
          (Now->Asks || overlap(Use, Own, State.Pool)) &&
          report({StreamHazard::Host, Old.By, &Now, Use, Own}, Old))
        Cause = Old.By;
    });
    // One wait would fix the later accesses too, so report only the first.
    llvm::erase_if(In.Items, [&](const Item &Old) {
      return Cause && Old.By->At == Cause->At;
    });
  }

  /// Whether only one of two pieces of work names a stream, and that stream may
  /// not synchronise with the default one.
  bool lacksStream(const Moment &First, const Moment &Second) const {
    const Term *Old = streamOf(*First.At), *New = streamOf(*Second.At);
    if (!Old || !New || isOmitted(Old) == isOmitted(New))
      return false;
    const Moment &Other = isOmitted(Old) ? Second : First;
    const Term *Given = streamAt(Other, State);
    if (Other->Asks && Other->Asks->HasUnseenStream)
      return false;
    // A plain cudaMemcpy is meant to be synchronous, so its stream is not
    // missing.
    return !State.Named.isBlocking(Given) &&
           !(First.is(HostCall::Copy) && !First->Asks->IsAsync &&
             State.Named.isNonBlocking(Given));
  }

  void compare(const Moment &Now, const Term *Stream, const Queues &In) {
    for (const PointerUse &Own :
         Uses.try_emplace(&Now, usesAt(Now)).first->second)
      forEachUse(Now, Own, In, [&](const Item &Old, const PointerUse &Use) {
        if (!Old.IsJoined && lacksStream(*Old.By, Now) &&
            !Staged.contains(Old.By))
          report({StreamHazard::Omitted, Old.By, &Now, Use, Own}, Old);
        else if (!In.isAfter(Stream, Old) && overlap(Use, Own, State.Pool))
          report({StreamHazard::TwoStreams, Old.By, &Now, Use, Own}, Old);
      });
  }

  /// cudaMemcpy returns once it has staged pageable memory. What is larger than
  /// 64 KiB is then still on its way to the device.
  bool isOnlyStaged(const Moment &Now) const {
    const HostCall &Call = *Now->Asks;
    return Now.is(HostCall::Copy) && !Call.IsAsync && Call.From && Call.To &&
           Call.Bytes && Call.Bytes->constant().value_or(INT64_MAX) > 65536 &&
           isPageable(State.memoryAt(Call.From, *Now.At)) &&
           State.memoryOf(Call.To) == HostMemory::Device;
  }

  void enqueue(const Moment &Now, const Term *Stream, Queues &Into) {
    compare(Now, Stream, Into);
    const bool IsAwaited = &Into == &Running && State.isAwaited(Now);
    Into.queue(Stream, IsAwaited || Uses.at(&Now).empty() ? nullptr : &Now);
    if (!IsAwaited)
      return;
    Into.waitFor(Stream);
    if (isOnlyStaged(Now)) {
      Staged.insert(&Now);
      llvm::erase_if(Uses[&Now],
                     [](const PointerUse &Use) { return !Use.Writes; });
      Into.queue(Stream, &Now);
    }
  }

  void launch(const Moment &Now) {
    const Term *Stream = streamAt(Now, State);
    const Capture *Graph = Graphs.launchedBy(Now);
    Running.queue(Stream);
    // An unknown graph may wait for events.
    if (!Graph) {
      for (Item &Old : Running.Items)
        Old.Doubt = Old.Doubt ? Old.Doubt : Now.At;
      return;
    }
    SmallVector<PointerUse, 2> All;
    for (const Moment *Each : Graph->Work)
      llvm::append_range(All, State.usesAt(*Each));
    Uses[&Now] = All;
    compare(Now, Stream, Running);
    Running.queue(Stream, &Now);
  }

  const HostState &State;
  Program &Unit;
  const Captures Graphs;
  Queues Running;
  std::map<const Capture *, Queues> Captured;
  /// The memory that each piece of work uses.
  std::map<const Moment *, SmallVector<PointerUse, 2>> Uses;
  llvm::DenseSet<const Moment *> Staged;
  std::vector<StreamHazard> Found;
  llvm::DenseSet<std::pair<unsigned, const Event *>> Reported;
};

} // namespace

std::vector<StreamHazard> findStreamHazards(const HostState &State,
                                            Program &Unit) {
  return StreamOrder(State, Unit).run();
}

} // namespace cudatidy
