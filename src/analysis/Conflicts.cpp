#include "analysis/Conflicts.h"

#include "analysis/Origin.h"
#include "analysis/Program.h"
#include "llvm/ADT/bit.h"

#include <bitset>

namespace cudatidy {

static bool isBlockBarrier(const Event &E) {
  return E.Kind == Event::Sync && E.Operation.Threads >= BlockScope &&
         E.Operation.Kind != Collective::Creation;
}

static ArrayRef<Event> eventsOf(const Trace &Of, const Loop &L) {
  return ArrayRef(Of.Events).slice(L.Begin + 1, L.End - L.Begin - 1);
}

/// Picks threads that any launch of the kernel surely has, and values for its
/// sizes that are large and far apart, so that bounds checks pass and separate
/// regions stay separate.
static Simulation::Setup witnessSetup(const Trace &Of) {
  unsigned Axes = 1;
  llvm::DenseSet<const Term *> Seen;
  bool HasBarrier = false, HasWarpSync = false;
  for (const Event &E : Of.Events) {
    HasBarrier |= isBlockBarrier(E);
    HasWarpSync |= E.Kind == Event::Sync && E.Operation.Threads <= WarpScope;
    for (const Term *Root : {E.Value, E.Path ? E.Path->Condition : nullptr})
      forEachTerm(Root, [&](const Term *T) {
        if (T->is(Op::Special) && T->N < 3)
          Axes = std::max<unsigned>(Axes, T->N + 1);
        return T->mentions(Term::Thread) && Seen.insert(T).second;
      });
  }
  const BlockShape &Shape = Of.Shape;
  const unsigned Row = std::min(
      Axes > 1 || (HasWarpSync && !HasBarrier) ? 32U : 64U, Shape.Limit);
  const ThreadIndex Guess = {Row,
                             Axes > 1 ? std::min(Shape.Limit / Row, 4U) : 1U,
                             Axes > 2 && Shape.Limit >= 8 * Row ? 2U : 1U};
  Simulation::Setup Settings;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Settings.BlockSize[Axis] =
        Shape.Size[Axis] ? Shape.Size[Axis] : Guess[Axis];
  for (const auto [Rank, Thread] :
       llvm::enumerate(firstThreads(Settings.BlockSize, 1024))) {
    // Rows of a tiled kernel may be as short as eight.
    const bool IsSure = Shape.Size[0] || Axes == 1 || Thread[0] < 8;
    if (IsSure && (Rank < 64 || Rank % WarpScope < 2 || !Shape.Size[0]))
      Settings.Threads.push_back(Thread);
  }
  Settings.Sample = [Size = Settings.BlockSize, Count = int64_t{0}](
                        const Term &T) mutable -> std::optional<int64_t> {
    if (T.is(Op::Special)) {
      const int64_t Axis = T.N - static_cast<int>(Register::BlockDimX);
      return Axis >= 0 && Axis < 3 ? Size[Axis] : Axis >= 3 && Axis < 6;
    }
    const QualType Type = inputType(T);
    return !Type.isNull() && Type->isBooleanType() ? 1
                                                   : 2048 + (++Count * 2048);
  };
  Settings.Iterations = [&Of](const Loop &L) -> unsigned {
    const ArrayRef<Event> Body = eventsOf(Of, L);
    const bool IsOuter = llvm::any_of(
        Body, [](const Event &E) { return E.Kind == Event::LoopBegin; });
    // A tree reduction shows its pattern only in its later steps.
    if (llvm::any_of(Body,
                     [](const Event &E) { return E.Kind == Event::Sync; }))
      return IsOuter || Body.size() > 40 ? 3 : 12;
    return IsOuter ? 2 : L.Depth == 0 ? 8 : 4;
  };
  return Settings;
}

static bool pointsToShared(const Term *Address, unsigned Depth = 0) {
  const Term *Base = baseOf(Address);
  if (Base->is(Op::Select))
    return Depth < 4 && pointsToShared(Base->B, Depth + 1) &&
           pointsToShared(Base->C, Depth + 1);
  return Base->is(Op::Variable) && Base->mentions(Term::SharedMemory);
}

namespace {

/// A dynamic race detector, fed by the simulation.
class RaceDetector {
public:
  explicit RaceDetector(const Trace &Of) : Of(Of), Run(Of, setup()) {}

  std::vector<Conflict> find() {
    TileSyncs.resize(Run.threads());
    const bool IsComplete = Run.run(
        [](const Event &E) {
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
    if (!IsComplete)
      Program::noteExhausted();
    return std::move(Found);
  }

private:
  struct Touch {
    const Event *By = nullptr;
    unsigned Thread = 0, Time = 0;
    /// The bytes of the word, as bits.
    uint8_t Bytes = 0;
    bool IsCertain = false;
    int64_t Stored = 0;
  };
  struct Word {
    Touch Write;
    /// The first and the latest of each kind, so that one is another thread's.
    std::array<Touch, 2> Reads, Atomics;
    /// The threads, modulo 128, that wrote the value that is there.
    std::bitset<128> Writers;
  };

  Simulation::Setup setup() {
    Simulation::Setup Settings = witnessSetup(Of);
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
    const ArrayRef<Event> Body = eventsOf(Of, L);
    bool Orders = false;
    for (const Event &E : Body) {
      if (E.Kind != Event::Sync && E.Kind != Event::OpaqueCall)
        continue;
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

  void orderAll() {
    Memory.clear();
    LastPrimitive = nullptr;
  }

  void synchronise(const Event &E, const Column &Reached) {
    const Scope Threads = E.Operation.Threads;
    if (E.Operation.UsesStorage && E.Value) {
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
      for (unsigned I = 0; I < Run.threads(); ++I)
        if (!Reached[I].isFalse())
          TileSyncs[I][llvm::bit_width(Threads) - 1] = Time;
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

  bool collide(const Touch &Old, const Touch &New) const {
    return Old.By && Old.Thread != New.Thread && Old.Bytes & New.Bytes &&
           (Old.IsCertain || New.IsCertain) &&

           !areOrdered(Old, New.Thread);
  }

  void report(const Touch &Old, const Touch &New) {
    if (Reported.insert(New.By).second)
      Found.push_back(
          {Old.By, New.By, Run.thread(Old.Thread), Run.thread(New.Thread)});
  }

  void touch(Word &State, const Touch &New) {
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
      report(Old, New);
    for (const auto *Others : {&State.Reads, &State.Atomics})
      for (const Touch &Other : *Others)
        if (Other.By && Other.By->Kind != Kind && collide(Other, New))
          report(Other, New);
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
    const Column &Addresses = Run.values(E.Value);
    const Column *Stored =
        E.Kind == Event::Write ? &Run.values(E.Stored) : nullptr;
    for (unsigned I = 0; I < Run.threads(); ++I) {
      if (Reached[I].isFalse() || !Addresses[I].Known || Addresses[I].Value < 0)
        continue;
      const int64_t Begin = Addresses[I].Value % (int64_t{1} << 60);
      const int64_t End = Begin + std::min<int64_t>(E.Size, 32);
      for (int64_t At = Begin / 4 * 4; At < End; At += 4) {
        const unsigned Low = std::max(Begin, At) - At,
                       High = std::min(End, At + 4) - At;
        touch(Memory[At],
              {&E, I, Time, static_cast<uint8_t>((1U << High) - (1U << Low)),
               Reached[I].Known, Stored ? (*Stored)[I].Value : 0});
      }
    }
  }

  static constexpr unsigned Levels = 11;

  const Trace &Of;
  Simulation Run;
  llvm::DenseMap<int64_t, Word> Memory;
  /// For each thread, when it last synchronised with its tile of 2^N threads.
  std::vector<std::array<unsigned, Levels>> TileSyncs;
  const Event *LastPrimitive = nullptr;
  int64_t LastStorage = 0;
  unsigned Time = 0;
  llvm::DenseSet<const Event *> Reported;
  std::vector<Conflict> Found;
};

} // namespace

std::vector<Conflict> findSharedRaces(const Trace &Of) {
  const bool Writes = llvm::any_of(Of.Events, [](const Event &E) {
    return E.Operation.UsesStorage ||
           (E.isAccess() && E.Kind != Event::Read && pointsToShared(E.Value));
  });
  return Writes ? RaceDetector(Of).find() : std::vector<Conflict>();
}

std::optional<Conflict> findHandover(const Trace &Of, const Term *Pointer) {
  const auto IsBarrier = [](const Event &E) {
    return E.Kind == Event::Sync && E.Operation.Kind == Collective::Barrier;
  };
  const auto Has = [&](Event::Kinds Kind) {
    return llvm::any_of(Of.Events, [&](const Event &E) {
      return E.Kind == Kind && baseOf(E.Value) == Pointer;
    });
  };
  if (!Has(Event::Write) || !Has(Event::Read) ||
      llvm::none_of(Of.Events, IsBarrier))
    return std::nullopt;
  struct Written {
    const Event *By;
    unsigned Thread, Phase;
    bool IsCertain;
  };
  llvm::DenseMap<int64_t, Written> Memory;
  unsigned Phase = 0;
  std::optional<Conflict> Result;
  Simulation Run(Of, witnessSetup(Of));
  Run.run(
      [&](const Event &E) {
        return IsBarrier(E) ||
               (E.Kind <= Event::Write && baseOf(E.Value) == Pointer);
      },
      [&](const Event &E, const Column &Reached) {
        Phase += IsBarrier(E);
        for (unsigned I = 0; !IsBarrier(E) && !Result && I < Run.threads();
             ++I) {
          const Cell Address = Run.values(E.Value)[I];
          if (!Address.Known || Reached[I].isFalse())
            continue;
          const int64_t Key = Address.Value % (int64_t{1} << 60);
          if (E.Kind == Event::Write)
            Memory[Key] = {&E, I, Phase, Reached[I].Known};
          else if (const auto Old = Memory.find(Key);
                   Old != Memory.end() && Old->second.Thread != I &&
                   Old->second.Phase < Phase &&
                   (Reached[I].Known || Old->second.IsCertain))
            Result = {Old->second.By, &E, Run.thread(Old->second.Thread),
                      Run.thread(I)};
        }
      });
  return Result;
}

} // namespace cudatidy
