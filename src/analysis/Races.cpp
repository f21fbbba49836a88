#include "analysis/Conflicts.h"

#include "simulate/Sampling.h"
#include "tracer/Program.h"
#include "values/Origin.h"
#include "values/Uniformity.h"
#include "llvm/ADT/bit.h"

#include <bitset>

namespace cudatidy {

/// Whether a loop may be waiting for another thread to set a flag.
static bool polls(const Trace &Of) {
  bool Result = false;
  for (const Event &E : Of.Events)
    if (E.Kind == Event::LoopBegin)
      for (const Guard *Stays : E.Repeats->Stays)
        forEachTerm(Stays->Condition, [&](const Term *T) {
          Result |= T->is(Op::Load) || T->is(Op::Varying) || T->is(Op::Unknown);
          return !Result;
        });
  return Result;
}

namespace {

/// A dynamic race detector, fed by the simulation.
class RaceDetector {
public:
  RaceDetector(const Trace &Of, Sizes Order, Uniformity &Facts,
               std::vector<Conflict> &Found)
      : Of(Of), Facts(Facts), Run(Of, setup(Order)), Found(Found) {}

  /// Adds to what was found. Returns false if the budget ran out.
  bool run() {
    TileSyncs.resize(Run.threads());
    const bool IsComplete = Run.run(
        [Polls = polls(Of)](const Event &E) {
          if (E.Operation.Kind == Collective::Fence)
            return Polls;
          return E.isAccess() ? pointsToShared(E.Value)
                              : E.Kind == Event::OpaqueCall ||
                                    (E.Kind == Event::Sync &&
                                     E.Operation.Kind != Collective::Creation);
        },
        [&](const Event &E, const Column &Reached) {
          ++Time;
          if (E.isAccess())
            access(E, Reached);
          else
            synchronise(E, Reached);
        });
    for (const auto &[Race, Threads, At] : Candidates) {
      // Each may just own the element, in a smaller block that lacks the other.
      const bool IsAccident = At >= 0 && Owners.contains({At, Threads[0]}) &&
                              Owners.contains({At, Threads[1]});
      const Event *Second = Race.Second;
      if (!IsAccident &&
          std::max(Race.FirstThread[0], Race.SecondThread[0]) < RowLimit &&
          llvm::none_of(Found,
                        [&](const Conflict &C) { return C.Second == Second; }))
        Found.push_back(Race);
    }
    return IsComplete;
  }

  /// Whether other arguments might lead to an access that was not made.
  bool hasUntriedAccess() const {
    return llvm::any_of(Of.Events, [&](const Event &E) {
      if (!E.isAccess() || Tried.contains(&E) || !pointsToShared(E.Value))
        return false;
      const Guard *G = E.Path;
      while (G && !G->Condition->mentions(Term::Inputs | Term::Memory))
        G = G->Outer;
      return G != nullptr;
    });
  }

private:
  using Conditions = SmallVector<const Term *, 2>;
  struct Touch {
    const Event *By = nullptr;
    unsigned Thread = 0, Time = 0;
    /// The bytes of the word, as bits.
    uint8_t Bytes = 0;
    bool IsCertain = false;
    int64_t Stored = 0;
    /// If only conditions of the whole block make it uncertain: those.
    const Conditions *Doubts = nullptr;
  };
  struct Word {
    Touch Write;
    /// The first and the latest of each kind, so that one is another thread's.
    std::array<Touch, 2> Reads, Atomics;
    /// The threads, modulo 128, that wrote the value that is there.
    std::bitset<128> Writers;
  };

  struct Candidate {
    Conflict Race;
    std::array<unsigned, 2> Threads;
    /// The word, if the block may lack one of the threads; else negative.
    int64_t At;
  };
  /// Asynchronous writes that may not have landed, by word.
  using Copies = std::vector<std::pair<int64_t, Touch>>;

  Simulation::Setup setup(Sizes Order) {
    Simulation::Setup Settings = witnessSetup(Of, Order);
    Settings.Budget = 400000;
    Settings.OnCut = [this](const Loop &L) { forgetIterations(L); };
    return Settings;
  }

  /// After a loop's first iterations, what they touched says nothing about
  /// what its last one leaves unordered, unless all iterations are alike.
  void forgetIterations(const Loop &L) {
    const auto Changes = [&](const Event &E) {
      bool Result = E.isAccess() && E.Value->Loops & L.bit();
      for (const Guard *G = E.Path; G && G->Repeats != &L; G = G->Outer)
        Result |= G->Condition->Loops & L.bit() && G->Condition != L.Test;
      return Result;
    };
    const ArrayRef<Event> Body = Of.eventsOf(L);
    bool Orders = false;
    for (const Event &E : Body) {
      if (E.Kind != Event::Sync && E.Kind != Event::OpaqueCall)
        continue;
      const Scope Threads = E.Operation.Threads;
      if (E.Operation.isAboutCopies()) {
        InFlight = {{}};
        continue;
      }
      // Whatever the later iterations do within a tile, other tiles race on.
      if (Threads != DynamicScope && Threads < BlockScope) {
        orderTiles(Threads, Column{{Cell()}});
        continue;
      }
      Orders = true;
      if (Changes(E))
        return orderAll();
    }
    if (!Orders)
      return;
    for (auto &[Address, State] : Memory)
      for (Touch *Old : {&State.Write, State.Reads.data(), &State.Reads[1],
                         State.Atomics.data(), &State.Atomics[1]})
        if (Old->By && Old->By >= Body.begin() && Old->By < Body.end() &&
            Changes(*Old->By))
          *Old = {};
  }

  void orderTiles(Scope Threads, const Column &Reached) {
    ++Time;
    for (unsigned I = 0; I < Run.threads(); ++I)
      if (!Reached[I].isFalse())
        TileSyncs[I][llvm::bit_width(Threads) - 1] = Time;
  }

  void orderAll() {
    Memory.clear();
    LastPrimitive = nullptr;
  }

  void followCopies(const Event &E, const Column &Reached) {
    if (!llvm::all_of(Reached.Cells,
                      [](const Cell &C) { return C.isTrue(); })) {
      InFlight = {{}};
      return;
    }
    if (E.Operation.Kind == Collective::CopyCommit || E.Size < 0)
      InFlight.emplace_back();
    if (E.Operation.Kind == Collective::CopyCommit)
      return;
    const size_t Kept = E.Operation.Kind == Collective::OldestCopyWait
                            ? std::max<size_t>(InFlight.size() - 1, 1)
                            : std::max<int64_t>(E.Size, 0) + 1;
    // A copy may land just before the wait for it, so it is written again.
    for (; InFlight.size() > Kept; InFlight.pop_front())
      for (auto &[At, Write] : InFlight.front()) {
        Write.Time = Time;
        Word &State = Memory[At];
        if (State.Write.By != Write.By)
          State.Writers.reset();
        State.Writers.set(Write.Thread % 128);
        State.Write = Write;
      }
  }

  void synchronise(const Event &E, const Column &Reached) {
    const Scope Threads = E.Operation.Threads;
    // This may be a wait of another kind.
    if (Threads == DynamicScope)
      InFlight = {{}};
    if (E.Operation.isAboutCopies()) {
      followCopies(E, Reached);
    } else if (E.Operation.UsesStorage && E.Value) {
      const Cell Storage = Run.values(E.Value)[0];
      if (LastPrimitive && Storage.Known && Storage.Value == LastStorage &&
          Reached[0].isTrue() && Of.Shape.Limit > WarpScope)
        report({LastPrimitive, 0}, {&E, Run.threads() - 1});
      orderAll();
      LastPrimitive = Storage.Known && Reached[0].isTrue() ? &E : nullptr;
      LastStorage = Storage.Value;
    } else if (Threads == DynamicScope || Threads >= BlockScope) {
      orderAll();
    } else {
      orderTiles(Threads, Reached);
    }
  }

  bool areOrdered(const Touch &Old, unsigned Thread) const {
    for (unsigned Level = 1; Level < Levels; ++Level)
      if (Run.rank(Old.Thread) >> Level == Run.rank(Thread) >> Level &&
          std::min(TileSyncs[Old.Thread][Level], TileSyncs[Thread][Level]) >
              Old.Time)
        return true;
    return false;
  }

  /// Whether an access surely happens if the other one does.
  static bool goesWith(const Touch &Access, const Touch &Other) {
    const auto IsPassed = [&](const Term *Condition) {
      const auto Tests = [&](const Guard *G) {
        return G->Condition == Condition;
      };
      for (const Guard *G = Other.By->Path; G; G = G->Outer)
        if (Tests(G) || (G->Repeats && llvm::any_of(G->Repeats->Stays, Tests)))
          return true;
      return false;
    };
    return Access.IsCertain ||
           (Access.Doubts && llvm::all_of(*Access.Doubts, IsPassed));
  }

  bool collide(const Touch &Old, const Touch &New) const {
    return Old.By && Old.Thread != New.Thread && Old.Bytes & New.Bytes &&
           !areOrdered(Old, New.Thread) &&
           (goesWith(Old, New) || goesWith(New, Old));
  }

  const Conditions *blockDoubts(const Event &E, const Column &Reached) {
    if (llvm::all_of(Reached.Cells, [](const Cell &C) { return C.Known; }))
      return nullptr;
    Conditions Open = Run.doubts(E.Path);
    const bool AreUniform =
        !Open.empty() && llvm::all_of(Open, [&](const Term *T) {
          return Facts.of(T, BlockScope).Kind == Variation::Same;
        });
    return AreUniform ? &Doubts.emplace_back(std::move(Open)) : nullptr;
  }

  void report(const Touch &Old, const Touch &New, int64_t At = -1) {
    const Conflict Race{Old.By, New.By, Run.thread(Old.Thread),
                        Run.thread(New.Thread)};
    const bool IsDoubtful =
        mayNotBothExist(Of.Shape, Race.FirstThread, Race.SecondThread);
    if (Reported.insert({New.By, IsDoubtful}).second)
      Candidates.push_back(
          {Race, {Old.Thread, New.Thread}, IsDoubtful ? At : -1});
  }

  void touch(int64_t At, const Touch &New) {
    Word &State = Memory[At];
    const Event::Kinds Kind = New.By->Kind;
    const Touch &Old = State.Write;
    // A thread may rely on a value that it wrote itself.
    bool IsHarmless = State.Writers[New.Thread % 128] &&
                      Kind != Event::Atomic && Old.By != New.By;
    // Two plain writes race only if they surely happen and may differ. That two
    // indices meet may be an accident of a guessed block size.
    if (Kind == Event::Write)
      IsHarmless |= !Old.IsCertain || !New.IsCertain ||
                    Old.Stored == New.Stored ||
                    (!Of.Shape.isKnown() && Old.By == New.By &&
                     New.By->Value->mentions(Term::Thread));
    if (!IsHarmless && collide(Old, New))
      report(Old, New, At);
    for (const auto *Others : {&State.Reads, &State.Atomics})
      for (const Touch &Other : *Others)
        if (Other.By && Other.By->Kind != Kind && collide(Other, New))
          report(Other, New, At);
    if (Kind != Event::Write) {
      std::array<Touch, 2> &Same =
          Kind == Event::Read ? State.Reads : State.Atomics;
      Same[Same[0].By && Same[0].Thread != New.Thread] = New;
      return;
    }
    if (Old.By != New.By || Old.Stored != New.Stored)
      State.Writers.reset();
    State.Writers.set(New.Thread % 128);
    State.Write = New;
  }

  void access(const Event &E, const Column &Reached) {
    Tried.insert(&E);
    const bool MakesOwner = E.Kind == Event::Write && !Of.Shape.isKnown() &&
                            E.Value->mentions(Term::Thread) &&
                            !isForSeveralWarps(E.Value);
    const Conditions *Open = blockDoubts(E, Reached);
    const Column &Addresses = Run.values(E.Value);
    const Column *Stored =
        E.Kind == Event::Write ? &Run.values(E.Stored) : nullptr;
    for (unsigned I = 0; I < Run.threads(); ++I) {
      // A guessed thread that surely overruns an array is one too many.
      if (!Addresses[I].Known && !Of.Shape.Size[0] && Reached[I].isTrue() &&
          Run.thread(I)[0] > 0 && Run.thread(I)[0] == Run.rank(I) &&
          Run.isPastEnd(E.Value, I))
        RowLimit = std::min(RowLimit, Run.thread(I)[0]);
      if (Reached[I].isFalse() || !Addresses[I].Known || Addresses[I].Value < 0)
        continue;
      const int64_t Begin = Addresses[I].Value % (int64_t{1} << 60);
      const int64_t End = Begin + std::min<int64_t>(E.Size, 32);
      for (int64_t At = Begin / 4 * 4; At < End; At += 4) {
        const unsigned Low = std::max(Begin, At) - At,
                       High = std::min(End, At + 4) - At;
        const Touch New{&E,
                        I,
                        Time,
                        static_cast<uint8_t>((1U << High) - (1U << Low)),
                        Reached[I].Known,
                        Stored ? (*Stored)[I].Value : 0,
                        Open};
        touch(At, New);
        if (MakesOwner)
          Owners.insert({At, I});
        if (E.IsAsync)
          InFlight.back().emplace_back(At, New);
      }
    }
  }

  static constexpr unsigned Levels = 11;

  const Trace &Of;
  Uniformity &Facts;
  Simulation Run;
  std::deque<Conditions> Doubts;
  llvm::DenseMap<int64_t, Word> Memory;
  /// The committed groups, oldest first, and then the open one.
  std::deque<Copies> InFlight = {{}};
  /// For each thread, when it last synchronised with its tile of 2^N threads.
  std::vector<std::array<unsigned, Levels>> TileSyncs;
  const Event *LastPrimitive = nullptr;
  int64_t LastStorage = 0;
  unsigned Time = 0;
  /// No row of the block is longer.
  unsigned RowLimit = 1024;
  /// The words that each thread has written at an index of its own.
  llvm::DenseSet<std::pair<int64_t, unsigned>> Owners;
  llvm::DenseSet<const Event *> Tried;
  llvm::DenseSet<std::pair<const Event *, unsigned>> Reported;
  std::vector<Candidate> Candidates;
  std::vector<Conflict> &Found;
};

} // namespace

std::vector<Conflict> findSharedRaces(const Trace &Of, Uniformity &Facts) {
  const bool Writes = llvm::any_of(Of.Events, [](const Event &E) {
    return E.Operation.UsesStorage ||
           (E.isAccess() && E.Kind != Event::Read && pointsToShared(E.Value));
  });
  std::vector<Conflict> Found;
  if (!Writes)
    return Found;
  RaceDetector First(Of, Sizes::Rising, Facts, Found);
  if (First.run() && First.hasUntriedAccess())
    RaceDetector(Of, Sizes::Falling, Facts, Found).run();
  return Found;
}

} // namespace cudatidy
