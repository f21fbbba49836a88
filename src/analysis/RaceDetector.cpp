#include "analysis/RaceDetector.h"

#include "analysis/Scatter.h"
#include "simulate/Shadow.h"
#include "values/Origin.h"
#include "values/Uniformity.h"

namespace cudatidy {

/// Whether a loop may be waiting for another thread to set a flag.
static bool polls(const Trace &Of) {
  return llvm::any_of(Of.Events, [](const Event &E) {
    return E.Kind == Event::LoopBegin &&
           E.Repeats->endDependsOn([](const Term *T) {
             return T->is(Op::Load) || T->is(Op::Varying) || T->is(Op::Unknown);
           });
  });
}

/// Such as `i < count`, in a loop over the part of an array that is filled.
static bool isUpperBound(const Guard &G) {
  const Term *Test = G.Repeats ? G.Repeats->Test : G.Condition;
  return Test && Test->is(Op::Lt) && Test->A->mentions(Term::Thread) &&
         !Test->A->mentions(Term::Memory | Term::Unknowns);
}

static unsigned narrowestAccess(const Trace &Of) {
  int64_t Bytes = 8;
  for (const Event &E : Of.Events)
    if (E.isAccess() && E.Bytes > 0 && pointsToShared(E.Value))
      Bytes = std::min(Bytes, E.Bytes & -E.Bytes);
  return Bytes;
}

namespace {

class RaceDetector {
public:
  RaceDetector(const Trace &Of, Scenario &Next, Machine::Setup Settings,
               Uniformity &Facts)
      : Of(Of), Next(Next), Facts(Facts),
        Block(Of, watched(std::move(Settings))),
        Memory(Block.threads(), narrowestAccess(Of)) {}

  std::vector<Conflict> run(const std::vector<bool> &IsSuspect,
                            std::vector<bool> &IsUnreached) {
    const Machine::Ending How = Block.run(
        [&, Polls = polls(Of)](const Event &E) {
          if (E.isAccess())
            return IsSuspect[&E - Of.Events.data()];
          return E.Operation.Kind == Collective::Fence
                     ? Polls
                     : E.Kind == Event::OpaqueCall ||
                           E.Operation.ordersMemory();
        },
        [&](const Event &E, const ThreadSet &Present) {
          IsUnreached[&E - Of.Events.data()] = false;
          if (E.isAccess())
            access(E, Present);
          else
            synchronise(E, Present);
        });
    if (How == Machine::FailedAssertion)
      return {};
    for (Conflict &Each : Found)
      Each.Shown = {Next.launch(), Next.describe({Each.Second, Each.First})};
    return std::move(Found);
  }

private:
  /// An access whose index is data, and which may therefore be to any element.
  struct Scatter {
    Touch By;
    int64_t First, Stride, Elements;
  };
  /// Asynchronous writes that may not have landed, with their addresses.
  using Copies = std::vector<std::pair<int64_t, Touch>>;

  Machine::Setup watched(Machine::Setup Settings) {
    Settings.OnSkip = [this](const Loop &L) { skipIterations(L); };
    return Settings;
  }

  /// The iterations that are left out may order anything that they could.
  void skipIterations(const Loop &L) {
    for (const Event &E : Of.eventsOf(L)) {
      if (E.Operation.isAboutCopies())
        InFlight = {{}};
      else if (E.Operation.ordersMemory() &&
               E.Operation.Threads != DynamicScope &&
               E.Operation.Threads < BlockScope)
        Memory.orderTiles(E.Operation.Threads, Block.everyThread());
      else if (E.Kind == Event::OpaqueCall || E.Operation.ordersMemory())
        orderAll();
    }
  }

  void orderAll() {
    Memory.orderAll();
    Scatters.clear();
    LastPrimitive = nullptr;
    FirstOfInterval = Found.size();
  }

  void followCopies(const Event &E, const ThreadSet &Present) {
    if (!(Present == Block.everyThread()) || !isSure(E)) {
      InFlight = {{}};
      return;
    }
    if (E.Operation.Kind == Collective::CopyCommit || E.GroupsLeft < 0)
      InFlight.emplace_back();
    if (E.Operation.Kind == Collective::CopyCommit)
      return;
    const size_t Kept = E.Operation.Kind == Collective::OldestCopyWait
                            ? std::max<size_t>(InFlight.size() - 1, 1)
                            : std::max<int64_t>(E.GroupsLeft, 0) + 1;
    // A copy may land just before the wait for it, so it is written again.
    for (; InFlight.size() > Kept; InFlight.pop_front())
      for (const auto &[At, Write] : InFlight.front())
        Memory.add(At, sizeOf(*Write.By),
                   Memory.touchBy(*Write.By, Write.Thread, Write.Stored),
                   [](const Touch &, const Touch &) {});
  }

  /// Reports a CUB primitive that reuses the last one's storage with no barrier
  /// between them. BlockMergeSort begins with its own, and a primitive of warps
  /// keeps each warp to its own part of the storage.
  void usePrimitive(const Event &E, const ThreadSet &Present) {
    const Column &Storage = Block.values(E.Value);
    const bool IsKnown = Storage.isNumber() && isSure(E);
    const Scope Threads = E.Operation.Threads;
    if (LastPrimitive && IsKnown && Storage[0] == LastStorage &&
        E.Operation.Kind != Collective::Barrier) {
      const bool CrossesWarps =
          std::max(Threads, LastPrimitive->Operation.Threads) > WarpScope;
      if (CrossesWarps ? Block.threads() > WarpScope
                       : !HasWarpSyncedSince && Block.threads() >= WarpScope)
        add(Memory.touchBy(*LastPrimitive, 0),
            Memory.touchBy(E,
                           (CrossesWarps ? Block.threads() : WarpScope) - 1));
    }
    HasWarpSyncedSince = false;
    if (Threads > WarpScope)
      orderAll();
    else
      Memory.orderTiles(Threads, Present);
    LastPrimitive = IsKnown ? &E : nullptr;
    LastStorage = Storage[0];
  }

  void synchronise(const Event &E, const ThreadSet &Present) {
    const Scope Threads = E.Operation.Kind == Collective::Fence
                              ? DynamicScope
                              : E.Operation.Threads;
    if (E.Operation.isAboutCopies()) {
      followCopies(E, Present);
    } else if (E.Operation.UsesStorage && E.Value) {
      usePrimitive(E, Present);
    } else if (Threads == DynamicScope) {
      InFlight = {{}}; // This may be a wait of another kind.
      if (Present == Block.everyThread())
        orderAll();
      else
        Memory.handshake(Present);
      LastPrimitive = nullptr;
    } else if (Threads >= BlockScope) {
      orderAll();
    } else {
      Memory.orderTiles(Threads, Present);
      HasWarpSyncedSince |= Threads == WarpScope;
    }
  }

  /// The guards of an event whose outcome the scenario does not settle. Null
  /// among them stands for those that each thread may pass or fail by itself.
  ArrayRef<const Guard *> doubtsOf(const Event &E) const {
    const auto Known = Doubts.find(&E);
    return Known == Doubts.end() ? ArrayRef<const Guard *>()
                                 : ArrayRef(Known->second);
  }

  void noteDoubts(const Event &E) {
    constexpr unsigned Unsettled = Column::Unknown | Column::Data;
    if (!(Block.flagsOfPath(E.Path) & Unsettled))
      return;
    SmallVector<const Guard *, 2> &All = Doubts[&E];
    for (const Guard *G = E.Path; G; G = G->Outer) {
      if (G->Kind == Guard::Assertion || !(Block.flagsOf(*G) & Unsettled))
        continue;
      if (!isUpperBound(*G))
        Tests[&E].insert(G);
      const bool IsCommon =
          llvm::all_of(G->Repeats ? ArrayRef(G->Repeats->Stays) : ArrayRef(G),
                       [&](const Guard *Test) {
                         return Facts.of(Test->Condition, BlockScope).Kind ==
                                Variation::Same;
                       });
      if (const Guard *Doubt = IsCommon ? G : nullptr;
          !llvm::is_contained(All, Doubt))
        All.push_back(Doubt);
    }
  }

  bool isSure(const Event &E) {
    return !(Block.flagsOfPath(E.Path) & (Column::Unknown | Column::Data));
  }

  /// Whether an access surely happens if the other one does.
  bool goesWith(const Event &Access, const Event &Other) const {
    return llvm::all_of(doubtsOf(Access), [&](const Guard *Doubt) {
      for (const Guard *G = Other.Path; G && Doubt; G = G->Outer)
        if (G == Doubt || (!G->Repeats && G->Condition == Doubt->Condition))
          return true;
      return false;
    });
  }

  /// The same for a read that also stays below a count, which data can make as
  /// large as the array.
  bool readsWhatIsFilled(const Event &Access, const Event &Fill) const {
    size_t Shared = 0;
    const auto Own = Tests.lookup(&Access);
    for (const Guard *G = Fill.Path; G; G = G->Outer)
      Shared += Own.contains(G);
    return Access.Kind == Event::Read && Shared == Own.size();
  }

  bool canBothHappen(const Event &A, const Event &B) const {
    // Two writes such as `if (flags[i]) s[j] = x` are taken not to meet: the
    // data usually lets only one thread through.
    if (A.Kind == Event::Write && B.Kind == Event::Write)
      return goesWith(A, B) && goesWith(B, A);
    return goesWith(A, B) || goesWith(B, A);
  }

  void report(const Touch &Old, const Touch &New) {
    // Two threads that meet at `s[threadIdx.x % 32] = x` may only show that the
    // assumed block is larger than the real one.
    if (!Next.hasOwnBlock() && Old.By == New.By &&
        New.By->Value->mentions(Term::Thread) && !isCount(*New.By))
      return;
    if (canBothHappen(*Old.By, *New.By))
      add(Old, New);
  }

  void add(const Touch &Old, const Touch &New) {
    const bool IsWithinWarp = Old.Thread / WarpScope == New.Thread / WarpScope;
    if (const auto Known = Reported.find(New.By); Known != Reported.end()) {
      Found[Known->second].IsWithinWarp &= IsWithinWarp;
      return;
    }
    // One barrier between the first pair would also order the later accesses.
    for (size_t I = FirstOfInterval; I < Found.size() && New.By->isAccess();
         ++I)
      if (Found[I].First == Old.By || Found[I].Second->Site == New.By->Site ||
          (Old.By < Found[I].Second && Found[I].First < Found[I].Second &&
           Found[I].Second < New.By)) {
        Reported[New.By] = I;
        Found[I].Others.push_back(New.By);
        Found[I].IsWithinWarp &= IsWithinWarp;
        return;
      }
    Reported[New.By] = Found.size();
    Found.push_back({Old.By,
                     New.By,
                     Block.indexOf(Old.Thread),
                     Block.indexOf(New.Thread),
                     {},
                     IsWithinWarp});
  }

  static unsigned sizeOf(const Event &Access) {
    return std::clamp<int64_t>(Access.Bytes, 0, 32);
  }

  /// Leaves out the threads that index outside an array, which is another
  /// fault.
  ThreadSet insideArrays(const Term *Address, ThreadSet Present) {
    for (; Address->isDerived(); Address = Address->A) {
      if (!Address->is(Op::Element))
        continue;
      const Column &Index = Block.values(Address->B);
      const uint64_t Bound = Address->C && Address->C->value() > 1
                                 ? Address->C->value()
                                 : INT32_MAX;
      for (unsigned Thread = 0; Thread < Block.threads(); ++Thread)
        Present.Warps[Thread / 32] &=
            ~(uint32_t{static_cast<uint64_t>(Index[Thread]) >= Bound}
              << (Thread % 32));
    }
    return Present;
  }

  /// In `s[index[i]] = x`, the indices may well be a permutation. So such an
  /// access collides only in a count, `s[index[i]]++`, or if other threads
  /// touch the array from its start: all of it, or an element each.
  void scatter(const Event &E, const ThreadSet &Present) {
    const Term &Element = *E.Value;
    if (!Element.is(Op::Element))
      return;
    const auto [Known, IsNew] = IsData.try_emplace(&E);
    if (IsNew)
      Known->second = isPureData(Element.B);
    if (!Known->second)
      return;
    const Column &Array = Block.values(Element.A);
    SmallVector<Touch, 2> Ends;
    Present.forEach([&](unsigned Thread) {
      Ends.truncate(std::min<size_t>(Ends.size(), 1));
      Ends.push_back(Memory.touchBy(E, Thread));
    });
    if (Array.Flags > Column::Sized || !Array.isUniform() || Ends.size() < 2)
      return;
    if (isCount(E) && isSure(E) && !Block.values(Element.B).isUniform())
      add(Ends[0], Ends[1]);
    LinearForm Index;
    Index.add(Element.B);
    const int64_t Start = std::max<int64_t>(Index.Constant, 0);
    for (const Touch &Each : Ends)
      if (Element.C && Start < Element.C->value() &&
          llvm::none_of(
              Scatters,
              [&](const Scatter &Old) {
                return Old.By.By == &E && Old.By.Thread == Each.Thread;
              }))
        Scatters.push_back(
            {Each, Array[0] + (Start * Element.stride()), Element.stride(),
             std::min<int64_t>(Element.C->value() - Start, Block.threads())});
  }

  void compareScatters(const Event &Latest) {
    for (const Scatter &Each : Scatters) {
      // The thread's own element is no conflict, so one of these may be
      // missing.
      constexpr int64_t Probes = 8;
      int64_t Hits = 0;
      Touch Other;
      for (int64_t I = 0; I < Probes; ++I) {
        bool IsHit = false;
        Memory.compare(
            Each.First + ((Each.Elements - 1) * I / (Probes - 1) * Each.Stride),
            sizeOf(*Each.By.By), Each.By, [&](const Touch &Old, const Touch &) {
              IsHit = true;
              Other = Old;
            });
        Hits += IsHit;
      }
      if (Hits >= Probes - 1 && (goesWith(*Other.By, *Each.By.By) ||
                                 readsWhatIsFilled(*Other.By, *Each.By.By)))
        Each.By.By == &Latest ? add(Other, Each.By) : add(Each.By, Other);
    }
  }

  void access(const Event &E, const ThreadSet &Present) {
    noteDoubts(E);
    const Column &Addresses = Block.values(E.Value);
    if (Addresses.has(Column::Data | Column::Unknown)) {
      scatter(E, Present);
    } else if (Addresses.isNumber()) {
      const Column *Stored =
          E.Kind == Event::Write ? &Block.values(E.Stored) : nullptr;
      const bool IsKnown = Stored && !Stored->has(Column::Unknown);
      insideArrays(E.Value, Present).forEach([&](unsigned Thread) {
        const int64_t At = Addresses[Thread] & ((int64_t{1} << 60) - 1);
        const Touch New = Memory.touchBy(
            E, Thread,
            IsKnown ? static_cast<uint32_t>(
                          llvm::DenseMapInfo<int64_t>::getHashValue(
                              (*Stored)[Thread] ^ ((*Stored)[Thread] >> 32))) *
                              2 +
                          1
                    : 0);
        Memory.add(At, sizeOf(E), New, [&](const Touch &Old, const Touch &Own) {
          report(Old, Own);
        });
        if (E.IsAsync)
          InFlight.back().emplace_back(At, New);
      });
    }
    compareScatters(E);
  }

  const Trace &Of;
  Scenario &Next;
  Uniformity &Facts;
  Machine Block;
  Shadow Memory;
  llvm::DenseMap<const Event *, SmallVector<const Guard *, 2>> Doubts;
  /// The unsettled guards of each event that are no upper bounds.
  llvm::DenseMap<const Event *, llvm::SmallPtrSet<const Guard *, 2>> Tests;
  std::vector<Scatter> Scatters;
  llvm::DenseMap<const Event *, bool> IsData;
  /// The committed groups, oldest first, and then the open one.
  std::deque<Copies> InFlight = {{}};
  const Event *LastPrimitive = nullptr;
  int64_t LastStorage = 0;
  /// Whether a barrier of the warp has followed LastPrimitive.
  bool HasWarpSyncedSince = false;
  std::vector<Conflict> Found;
  /// The first of Found since the last barrier.
  size_t FirstOfInterval = 0;
  llvm::DenseMap<const Event *, size_t> Reported;
};

} // namespace

std::vector<Conflict> detectRaces(const Trace &Of, Scenario &Next,
                                  Machine::Setup Settings, Uniformity &Facts,
                                  const std::vector<bool> &IsSuspect,
                                  std::vector<bool> &IsUnreached) {
  return RaceDetector(Of, Next, std::move(Settings), Facts)
      .run(IsSuspect, IsUnreached);
}

} // namespace cudatidy
