#include "analysis/host/FreshMemory.h"

#include "analysis/host/Captures.h"
#include "values/Binding.h"
#include "values/Origin.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {

static bool mentions(const Term *Value, const Term *Memory) {
  return anyTerm(Value, [&](const Term *T) { return T == Memory; });
}

/// Whether a base is an allocation, a tensor's storage, a variable, a constant
/// or a parameter.
static bool isPlainBase(const Term *Base) {
  Base = Base->is(Op::Storage) ? Base->A : Base;
  return Base->is(Op::Allocation) || Base->is(Op::Variable) ||
         Base->is(Op::Const) || Base->parameter();
}

static bool mayWrite(const Event &E) {
  return E.Kind == Event::Write || E.Kind == Event::Atomic ||
         E.Kind == Event::OpaqueWrite || E.Kind == Event::Protocol;
}

namespace {

/// Finds a launch's first access to one allocation.
class FirstAccess {
public:
  FirstAccess(const Event &Started, const Trace &Kernel, const Term *Base,
              llvm::function_ref<const Term *(const Term *)> Now, Terms &Pool)
      : Context(ownContext(Started)), Given(Context, Pool), Kernel(Kernel),
        Base(Base), Now(Now), Pool(Pool) {}

  /// Nothing unless some thread surely reads what no thread has written.
  std::optional<std::pair<const Event *, FreshRead::Kinds>> find() {
    SmallVector<const Event *> Reads, Writes;
    for (const Event &E : Kernel.Events) {
      // Give up if the kernel stores the pointer, which then escapes.
      if (E.Kind == Event::Write && E.Type.Kind == NumberType::Pointer &&
          mentions(bound(E.Stored), Base))
        return std::nullopt;
      if (!E.Value || (!E.isAccess() && !mayWrite(E)) ||
          !mentions(bound(baseOf(E.Value)), Base) || isRuledOut(E))
        continue;
      const bool IsExact = baseOf(bound(baseOf(E.Value))) == Base;
      const bool Loads =
          E.Kind == Event::Read ||
          (E.Kind == Event::Atomic && E.Does != Event::OnlyWrites &&
           (E.Does != Event::Replaces || polls(E)));
      if (Loads && IsExact)
        Reads.push_back(&E);
      else if (mayWrite(E) && !loadsFrom(baseOf(E.Value)))
        Writes.push_back(&E);
    }
    for (const Event *Read : Reads) {
      const bool Polls = polls(*Read);
      if (!isReached(*Read) || llvm::any_of(Writes, [&](const Event *Write) {
            return Polls ? mayClear(*Write, *Read)
                         : Write < Read || Write->Value != Read->Value;
          }))
        continue;
      return std::pair(Read, Polls ? FreshRead::Polls
                             : Read->Kind == Event::Atomic || !Writes.empty()
                                 ? FreshRead::Updates
                                 : FreshRead::Reads);
    }
    return std::nullopt;
  }

private:
  const Term *bound(const Term *Value) { return Now(Given(Value)); }

  /// Whether a pointer is loaded from this allocation.
  bool loadsFrom(const Term *Pointer) {
    return Pointer->is(Op::Load) && baseOf(bound(Pointer->A)) == Base;
  }

  /// Whether a write may initialise a flag before it is polled. One that only
  /// raises the flag does not.
  bool mayClear(const Event &Write, const Event &Poll) const {
    return &Write < &Poll &&
           (Write.Kind == Event::OpaqueWrite || Write.Stored->isConst(0) ||
            llvm::any_of(
                ArrayRef(&Write, &Poll),
                [](const Event &E) { return E.Operation.waits(); }));
  }

  bool isRuledOut(const Event &E) {
    return llvm::any_of(guardsOf(E.Path), [&](const Guard *G) {
      return bound(G->Condition)->isConst(0);
    });
  }

  /// Whether some thread surely reaches a read. A guard on its index or its
  /// data is assumed to pass, and a loop to run. But `if (accumulate)` or
  /// `if (step > 0)` depends on the caller or the iteration.
  bool isReached(const Event &Read) {
    return llvm::all_of(guardsOf(Read.Path), [&](const Guard *G) {
      const Term *Test = bound(inFirstIteration(G->Condition, Pool));
      if (Test->is(Op::Const) || G->Kind == Guard::Assertion)
        return !Test->isConst(0);
      const Guard *In = iterationOf(G);
      return (In && In->Cause == G->Cause) ||
             llvm::all_of(conjunctsOf(Test, Pool), [](const Term *Each) {
               return Each->mentions(Term::Thread | Term::Block);
             });
    });
  }

  const LaunchContext Context;
  InHostTerms Given;
  const Trace &Kernel;
  const Term *const Base;
  const llvm::function_ref<const Term *(const Term *)> Now;
  Terms &Pool;
};

/// Tracks each allocation up to its first use, which alone decides whether it
/// is read uninitialised.
class FreshCheck {
public:
  FreshCheck(const HostState &State, Program &Unit)
      : State(State), Unit(Unit), Order(State.timeline()) {}

  std::vector<FreshRead> run() {
    const Captures Graphs(State);
    for (const Moment &Now : Order.moments()) {
      if (Now.is(HostCall::Allocate))
        allocate(Now);
      else if (Now.is(HostCall::LaunchGraph))
        launchGraph(Now, Graphs);
      else if (!Graphs.captureOf(Now))
        take(Now);
    }
    return std::move(Found);
  }

private:
  struct Memory {
    const Moment *Made;
    /// Whether its pointer is in a field, a global or an array on the heap.
    bool IsStored;
  };

  void allocate(const Moment &Now) {
    const HostCall &Call = *Now->Asks;
    if (Call.IsFresh && !isPageable(Call.Memory) &&
        Call.Memory != HostMemory::Pinned)
      Fresh[Call.To] = {&Now,
                        Call.Handle && !isPrivateBase(baseOf(Call.Handle))};
  }

  void take(const Moment &Now) {
    if (Now->Start && !Fresh.empty())
      launch(Now);
    else if (!Fresh.empty())
      touch(Now);
  }

  /// Captured work runs when its graph is launched. An unknown graph may hold
  /// any of it, in any order.
  void launchGraph(const Moment &Now, const Captures &Graphs) {
    const Capture *Own = Graphs.launchedBy(Now);
    const size_t Before = Found.size();
    for (const Capture &Each : Graphs.all())
      for (const Moment *Work : Each.Work)
        if (Work < &Now && (!Own || Own == &Each))
          take(*Work);
    if (Own)
      return;
    Found.resize(Before);
    dropStored();
  }

  /// Stops tracking the allocations that a value mentions. A tensor is
  /// identified by the allocation that owns its storage.
  void drop(const Term *Value) {
    Fresh.remove_if([&](const auto &Each) {
      const Term *Base = Each.first;
      return mentions(Value, Base->is(Op::Storage) ? Base->A : Base);
    });
  }

  void dropStored() {
    Fresh.remove_if([](const auto &Each) { return Each.second.IsStored; });
  }

  void add(const Moment &Now, FreshRead New) {
    const auto *Own = Fresh.find(baseOf(New.Pointer));
    if (Own == Fresh.end() || !Order.canFollow(*Own->second.Made, Now))
      return;
    New.Allocation = Own->second.Made->At;
    Found.push_back(New);
  }

  void launch(const Moment &Now) {
    const Trace *Kernel = kernelOf(*Now.At, Unit);
    const auto ValueNow = [&](const Term *T) { return Order.valueAt(T, Now); };
    // A graph's node runs later, after nodes that may be added later.
    const bool Runs = Kernel && Now->Start->Kind != LaunchKind::Graph;
    for (const PointerUse &Use :
         Runs ? State.usesAt(Now) : SmallVector<PointerUse, 2>())
      if (const Term *Base = baseOf(Use.Pointer); Fresh.contains(Base))
        if (const auto Read =
                FirstAccess(*Now.At, *Kernel, Base, ValueNow, State.Pool)
                    .find())
          add(Now, {nullptr, Now.At, Use.Pointer, Read->first, Read->second});
    if (!Kernel || llvm::any_of(Kernel->Events, [](const Event &E) {
          return mayWrite(E) && E.Value && !pointsToShared(E.Value) &&
                 !isPlainBase(baseOf(E.Value));
        }))
      dropStored();
    if (!Now->Start->Kernel && Now->Start->Arguments.empty())
      Fresh.clear();
    for (const Term *Each : Now->Start->Arguments)
      drop(ValueNow(Each));
    dropWritten(Now);
  }

  void dropWritten(const Moment &Now) {
    for (const PointerUse &Use : State.usesAt(Now)) {
      drop(baseOf(Use.Pointer));
      if ((Use.Writes || Use.IsPartial) && !Now->isAccess() &&
          !isPlainBase(baseOf(Use.Pointer)))
        dropStored();
    }
  }

  void touch(const Moment &Now) {
    // A device-to-device copy only moves the bytes, which is no use of them.
    const auto GoesToHost = [&](const HostCall &Copy) {
      const HostMemory Side =
          Copy.To ? State.memoryOf(Copy.To) : HostMemory::Unknown;
      return (Copy.Flags && Copy.Flags->isConst(2)) || isPageable(Side) ||
             Side == HostMemory::Pinned;
    };
    if (((Now.is(HostCall::Copy) && GoesToHost(*Now->Asks)) ||
         Now.is(HostCall::Run)) &&
        Now->Asks->From && !Now->Behind)
      add(Now, {nullptr, Now.At, Order.valueAt(Now->Asks->From, Now), nullptr,
                Now.is(HostCall::Run) && Now->Asks->To ? FreshRead::Updates
                                                       : FreshRead::Reads});
    dropWritten(Now);
    if (Now.is(HostCall::Expose))
      drop(Now->Asks->To);
    if (Now->Kind == Event::OpaqueWrite)
      drop(Now->Value);
    if (Now->Kind == Event::OpaqueCall ||
        (Now->Kind == Event::OpaqueWrite && !isPlainBase(baseOf(Now->Value))))
      dropStored();
    if (Now->Kind == Event::Write && Now->Stored)
      for (auto &[Base, Each] : Fresh)
        Each.IsStored |=
            mentions(Now->Stored, Base->is(Op::Storage) ? Base->A : Base);
  }

  const HostState &State;
  Program &Unit;
  const Timeline &Order;
  llvm::MapVector<const Term *, Memory> Fresh;
  std::vector<FreshRead> Found;
};

} // namespace

std::vector<FreshRead> findFreshReads(const HostState &State, Program &Unit) {
  return FreshCheck(State, Unit).run();
}

} // namespace cudatidy
