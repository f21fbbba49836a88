#include "search/Obligations.h"

#include "values/Origin.h"

namespace cudatidy {

bool isReachedByAll(const Guard *Path, Scope Threads, Uniformity &Facts) {
  return llvm::all_of(guardsOf(Path), [&](const Guard *G) {
    return G->Kind == Guard::Exit ||
           Facts.of(G->Condition, Threads).isUniform();
  });
}

namespace {

class ObligationFinder {
public:
  ObligationFinder(const Plan &Code, LaunchSpace &Space, Uniformity &Facts)
      : Space(Space), Facts(Facts) {
    for (const Event &E : Code.Of.Events) {
      if (E.isAccess() || E.Operation.UsesStorage)
        Modelled.insert(
            {E.Site, E.Operation.UsesStorage || pointsToShared(E.Value)});
      if (E.Takes || (E.Kind == Event::Write && E.IsAsync))
        Modelled.insert({E.Site, true});
      Out.WritesGlobal |= (E.Kind == Event::Write || E.Kind == Event::Atomic) &&
                          !E.Value->mentions(Term::SharedMemory);
      Out.CallsUnseenCode |= E.Kind == Event::OpaqueCall;
      // A child kernel's accesses are checked with that kernel.
      if (E.Kind == Event::Launched)
        Modelled.insert({E.Site, false});
      if (E.isAccess() && !E.Value->mentions(Term::SharedMemory))
        Out.HasUnsizedPointer = Out.HasUnsizedPointer || !hasSize(E.Value);
    }
    for (const Instruction &Each : Code.Code)
      add(*Each.Of, Each.Watched);
  }

  Obligations Out;

private:
  bool hasSize(const Term *Address) {
    return baseOf(Address)->is(Op::Variable) ||
           Space.Bound.extentAround(Address);
  }

  void addOptional(const Guard *Path) {
    for (; Path && Seen.insert(Path).second; Path = Path->Outer)
      if (Path->Kind <= Guard::Jump &&
          !Path->Condition->mentions(Term::Thread) && !Path->Condition->Loops)
        Out.Optional.push_back(Path);
  }

  void addCollective(const Event &E) {
    const Scope Threads = E.Operation.Threads;
    if (E.Operation.ordersMemory())
      addOptional(E.Path);
    if ((!E.Operation.waits() && !E.Operation.isCreation()) ||
        Threads == DynamicScope)
      return;
    Out.Synchronises = true;
    bool IsCleared = Threads >= BlockScope;
    for (const Guard *G : guardsOf(E.Path)) {
      const Variation Condition = Facts.of(G->Condition, Threads);
      IsCleared &= Condition.isUniform();
      if (Condition.differs())
        Out.Splits.push_back({&E, G, Threads});
    }
    // Uniformity does not clear a warp operation: a block may end in a partial
    // warp, whose shuffles read lanes that do not exist.
    if (!IsCleared)
      Out.All.push_back({&E, Question::Barriers});
  }

  void add(const Event &E, Watch How) {
    if (E.Kind == Event::Sync) {
      addCollective(E);
      if (E.Operation.UsesStorage)
        Out.All.push_back({&E, Question::SharedRaces});
      return;
    }
    if (E.Takes) {
      Out.Synchronises = true;
      if (E.Takes->countsArrivals())
        Out.All.push_back({&E, Question::Barriers});
      Out.All.push_back({&E, Question::SharedRaces});
      return;
    }
    if (How == Watch::No || !E.Value)
      return;
    const bool IsShared = E.Value->mentions(Term::SharedMemory) &&
                          !baseOf(E.Value)->is(Op::Load) &&
                          !isInput(*baseOf(E.Value));
    const Question Races =
        IsShared ? Question::SharedRaces : Question::GlobalRaces;
    if (E.Kind == Event::OpaqueWrite) {
      const Term *Base = baseOf(E.Value);
      const Symbol *Named = declarationOf(*Base);
      if (!Modelled.contains({E.Site, IsShared}) &&
          (Base->is(Op::Variable) ||
           (Named && Named->Holds == Symbol::Address)))
        Out.All.push_back({&E, Races});
      return;
    }
    if (How == Watch::Races || (IsShared && E.isAccess()))
      Out.All.push_back({&E, Races});
    if (E.Kind != Event::OpaqueRead && hasSize(E.Value))
      Out.All.push_back({&E, Question::Bounds});
    if (E.isAccess() && E.Alignment > 1)
      Out.All.push_back({&E, Question::Alignment});
    if (IsShared && E.Kind == Event::Write)
      addOptional(E.Path);
  }

  LaunchSpace &Space;
  Uniformity &Facts;
  /// The calls whose effects have events of their own, each with whether those
  /// are on shared memory.
  llvm::DenseSet<std::pair<const Symbol *, unsigned>> Modelled;
  llvm::DenseSet<const Guard *> Seen;
};

} // namespace

Obligations obligationsOf(const Plan &Code, LaunchSpace &Space,
                          Uniformity &Facts) {
  return ObligationFinder(Code, Space, Facts).Out;
}

} // namespace cudatidy
