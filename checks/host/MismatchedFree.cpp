#include "host/HostCheck.h"
#include "host/Names.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

/// Empty for memory that is not released by a call.
StringRef releaseOf(HostMemory Memory) {
  switch (Memory) {
  case HostMemory::Device:
  case HostMemory::Managed:
    return "cudaFree";
  case HostMemory::Pinned:
    return "cudaFreeHost";
  case HostMemory::Malloc:
    return "free";
  case HostMemory::New:
    return "delete";
  case HostMemory::NewArray:
    return "delete[]";
  default:
    return "";
  }
}

/// A mix of malloc and new is left to other checks.
bool suits(HostMemory Release, HostMemory Memory) {
  return Memory == HostMemory::Unknown || Release == HostMemory::Unknown ||
         releaseOf(Release) == releaseOf(Memory) ||
         (isPageable(Release) && isPageable(Memory));
}

class MismatchedFree : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  bool warnOfMismatch(const Event &Release, const Event *Made,
                      HostMemory Memory) {
    return !suits(Release.Asks->Memory, Memory) &&
           warnAt(Release, Made,
                  "this releases " + describe(Memory) + " with " +
                      releaseOf(Release.Asks->Memory) +
                      (releaseOf(Memory).empty()
                           ? ", which did not allocate it"
                           : "; use " + releaseOf(Memory).str()));
  }

  void checkAllocator(const Event &Release, const Term *Pointer,
                      const HostState &State) {
    const Event *Made = State.allocationOf(Pointer);
    const HostMemory Memory =
        Made ? Made->Asks->Memory : State.allocatorOf(Pointer);
    const HostMemory Way = Release.Asks->Memory;
    const auto IsRegistered = [&](const Event &E) {
      return E.Asks && E.Asks->Kind == HostCall::Pin && E.Asks->To == Pointer &&
             State.timeline().canFollow({&E}, {&Release});
    };
    if (Pointer->is(Op::Undefined) && !isPageable(Way))
      warnAt(Release, &Release,
             "this releases " +
                 nameOfBuffer(Pointer, {&Release}, State, "a pointer") +
                 ", which has never been set");
    else if (Memory == HostMemory::Unknown && !isPageable(Way) &&
             llvm::any_of(ArrayRef(State.Of.Events.data(), &Release),
                          IsRegistered))
      warnAt(Release, &Release,
             "this releases memory that was only registered with " +
                 releaseOf(Way) +
                 "; use cudaHostUnregister, and then its own allocator");
    else if (warnOfMismatch(Release, Made, Memory))
      noteOrigin(Pointer, State);
  }

  void examine(const HostState &State, Program &Unit) override {
    const Timeline &Order = State.timeline();
    llvm::DenseMap<const Term *, const Moment *> Released;
    const auto Use = [&](const Moment &Now, const Term *Pointer,
                         bool Releases) {
      const Term *Base =
          Releases ? Pointer : originOf(Pointer, State.Pool).Base;
      const Moment *Old = Released.lookup(Base);
      if (!Old || !Order.canFollow(*Old, Now) ||
          (isPageable((*Old)->Asks->Memory) && !streamOf(*Now.At)))
        return;
      const std::string Name = nameOfBuffer(Pointer, Now, State);
      if (warnAt(*Now.At, Old->At,
                 Releases ? "this releases " + Name + " a second time"
                          : "this uses " + Name + " after its release"))
        note(whereItIs(*Old->At),
             areInOtherIterations(*Old, Now)
                 ? "it is released here, in an earlier iteration"
                 : "it is released here");
      Released.erase(Base);
    };
    for (const Moment &Now : Order.moments()) {
      for (const PointerUse &Each : State.usesAt(Now))
        Use(Now, Each.Pointer, /*Releases=*/false);
      // What a function in another file does with it is not known yet.
      if (const auto *Call = dyn_cast<CallExpr>(stmtOf(Now->Site));
          Call && Call->getDirectCallee() &&
          (Now->Kind == Event::OpaqueRead || Now->Kind == Event::OpaqueWrite) &&
          Released.contains(baseOf(Now->Value)))
        Unit.linkage().askForBodyOf(*Call->getDirectCallee());
      if (Now.is(HostCall::Allocate))
        Released.erase(Now->Asks->To);
      if (!Now.is(HostCall::Release))
        continue;
      checkAllocator(*Now.At, Now->Asks->To, State);
      const Term *Pointer = Order.valueAt(Now->Asks->To, Now);
      // A checking macro may repeat a failed call for its message, in vain.
      if (const Moment *Old = Released.lookup(Pointer);
          Old && llvm::any_of(guardsOf(Now->Path), [&](const Guard *G) {
            return Order.showsFailure(*G, *Old->At);
          }))
        continue;
      Use(Now, Pointer, /*Releases=*/true);
      // One term stands for what a loop allocates in all its iterations.
      if (Pointer->parameter() ||
          (Pointer->is(Op::Allocation) && Pointer == Now->Asks->To))
        Released[Pointer] = &Now;
    }
    noteFields(State);
  }

  void noteFields(const HostState &State) {
    for (const Event &E : State.Of.Events) {
      const bool Allocates = E.Asks && E.Asks->Kind == HostCall::Allocate;
      const Term *Place = Allocates                ? E.Asks->Handle
                          : E.Kind == Event::Write ? E.Value
                                                   : nullptr;
      if (Place && Place->is(Op::Field) && (Allocates || !E.Stored->isConst(0)))
        Stores[Place->symbol()].push_back(
            Allocates ? &E : State.allocationOf(E.Stored));
      const Term *Freed =
          E.Asks && E.Asks->Kind == HostCall::Release ? E.Asks->To : nullptr;
      if (Freed && !E.Behind && Freed->is(Op::Load) && Freed->A->is(Op::Field))
        Releases.emplace_back(Freed->A->symbol(), &E);
    }
  }

  /// One method allocates a field and another releases it. All must be in
  /// sight.
  void examine(Program &Unit) override {
    HostCheck::examine(Unit);
    for (const auto &[Field, Release] : Releases) {
      const auto *Class =
          dyn_cast<CXXRecordDecl>(declOf(Field)->getDeclContext());
      const SmallVector<const Event *, 2> All = Stores.lookup(Field);
      if (!Class || All.empty() ||
          llvm::any_of(Class->methods(),
                       [](const CXXMethodDecl *Each) {
                         return Each->isUserProvided() && !Each->isConst() &&
                                !Each->isPureVirtual() &&
                                !writtenForm(*Each).isDefined();
                       }) ||
          llvm::any_of(All, [Own = Release->Asks->Memory](const Event *Made) {
            return !Made || suits(Own, Made->Asks->Memory);
          }))
        continue;
      if (warnOfMismatch(*Release, All.front(), All.front()->Asks->Memory))
        note(All.front()->Site, quoted(*Field) + " gets its memory here");
    }
    Stores.clear();
    Releases.clear();
  }

  /// For each field, the allocations that it gets; null for any other value.
  llvm::DenseMap<const Symbol *, SmallVector<const Event *, 2>> Stores;
  std::vector<std::pair<const Symbol *, const Event *>> Releases;
};

} // namespace

DEFINE_CHECK(MismatchedFree)

} // namespace cudatidy
