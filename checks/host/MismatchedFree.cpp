#include "host/HostCheck.h"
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
  return Memory == HostMemory::Unknown ||
         releaseOf(Release) == releaseOf(Memory) ||
         (isPageable(Release) && isPageable(Memory));
}

class MismatchedFree : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  bool examinesPlainFiles() const override { return true; }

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

  void examine(const HostState &State, Program &Unit) override {
    llvm::DenseMap<const Term *, const Event *> Released;
    const auto Use = [&](const Event &E, const Term *Pointer, bool Releases) {
      const Event *Old = Released.lookup(
          Releases ? Pointer : originOf(Pointer, State.Pool).Base);
      if (!Old || !State.canFollow(*Old, E) ||
          (isPageable(Old->Asks->Memory) && !streamOf(E)))
        return;
      if (warnAt(E, Old,
                 Releases ? "this releases memory a second time"
                          : "this uses memory that has been released"))
        note(whereItIs(*Old),
             Old < &E ? "it is released here"
                      : "it is released here, in the previous iteration");
      Released.erase(Old->Asks->To);
    };
    State.replay([&](const Event &E) {
      for (const PointerUse &Each : State.usesOf(E))
        Use(E, Each.Pointer, /*Releases=*/false);
      // What a function in another file does with it is not known yet.
      if (const auto *Call = dyn_cast<CallExpr>(stmtOf(E.Site));
          Call && Call->getDirectCallee() &&
          (E.Kind == Event::OpaqueRead || E.Kind == Event::OpaqueWrite) &&
          Released.contains(baseOf(E.Value)))
        Unit.linkage().askForBodyOf(*Call->getDirectCallee());
      if (E.Asks && E.Asks->Kind == HostCall::Allocate)
        Released.erase(E.Asks->To);
      if (!E.Asks || E.Asks->Kind != HostCall::Release)
        return;
      const Term *Pointer = E.Asks->To;
      const Event *Made = State.allocationOf(Pointer);
      if (warnOfMismatch(E, Made,
                         Made ? Made->Asks->Memory : State.memoryOf(Pointer)))
        noteOrigin(Pointer, State);
      Use(E, Pointer, /*Releases=*/true);
      // Another stream may go on using what one frees in its order.
      if (!E.Asks->IsAsync &&
          (Pointer->is(Op::Allocation) || Pointer->parameter()))
        Released[Pointer] = &E;
    });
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
