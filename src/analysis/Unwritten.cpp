#include "analysis/Unwritten.h"

#include "analysis/Bounds.h"
#include "analysis/Taint.h"
#include "launch/Dependence.h"
#include "values/Origin.h"
#include "clang/AST/Decl.h"

namespace cudatidy {
namespace {

/// A shared variable. All extern ones are one, and have null.
using Array = const Symbol *;

void forEachArray(const Term *Address, llvm::function_ref<void(Array)> Visit) {
  forEachTerm(Address, [&](const Term *T) {
    if (T->is(Op::Variable) && T->mentions(Term::SharedMemory))
      Visit(T->symbol()->IsExtern ? nullptr : T->symbol());
    return T->mentions(Term::SharedMemory) && !T->is(Op::Load);
  });
}

/// The arrays that are read, and whose every write is an event with an address.
llvm::SmallPtrSet<Array, 4> arraysInSight(const Trace &Of) {
  llvm::SmallPtrSet<Array, 4> Read, Hidden;
  bool CallsOut = false;
  for (const Event &E : Of.Events) {
    const auto Hide = [&](Array Each) { Hidden.insert(Each); };
    // With a named or split barrier, a write that stands later in the trace may
    // run before a read.
    if (E.Operation.Kind == Collective::Handshake &&
        E.Operation.Threads != WarpScope)
      return {};
    CallsOut |= E.Kind == Event::OpaqueCall;
    if (!E.isAccess()) {
      if (E.Kind <= Event::Sync)
        forEachArray(E.Value, Hide);
      continue;
    }
    forEachArray(E.Stored, Hide);
    const Term *Base = baseOf(E.Value);
    if (E.Kind != Event::Read && Base->mentions(Term::Unknowns))
      return {};
    if (Base->is(Op::Variable) && pointsToShared(Base) &&
        E.Kind != Event::Write)
      forEachArray(Base, [&](Array Each) { Read.insert(Each); });
    else if (!pointsToShared(Base))
      forEachArray(Base, Hide);
  }
  Read.remove_if([&](Array Each) {
    return Hidden.contains(Each) ||
           (CallsOut && (!Each || !variableOf(Each)->isLocalVarDecl()));
  });
  return Read;
}

/// One run.
class Watcher {
public:
  Watcher(const Trace &Of, Scenario &Next, Machine::Setup Settings,
          const llvm::SmallPtrSetImpl<Array> &Arrays, Dependences &Facts,
          const FreeValues &OfWrites, bool IsFirstBlock)
      : Next(Next), Facts(Facts), OfWrites(OfWrites),
        IsFirstBlock(IsFirstBlock), Of(Of),
        Block(Of, watched(std::move(Settings))), Flow(Of, Block) {
    for (const Array Each : Arrays)
      States[Each].Missing = Each ? sizeOf(*Each) : MaxBytes;
  }

  std::vector<UnwrittenRead> run() {
    const auto IsWanted = [](const Event &E) {
      return E.isAccess()
                 ? E.Kind != Event::Read || pointsToShared(E.Value)
                 : E.Operation.isShuffle() || E.Operation.waitsForBlock();
    };
    const auto Visit = [&](const Event &E, const ThreadSet &Present) {
      if (E.Operation.waitsForBlock())
        FirstOfInterval = Reads.size();
      else if (E.isAccess())
        pointsToShared(E.Value) ? access(E, Present) : use(E, Present);
      if (States.empty() && Reads.empty())
        Block.stop();
    };
    if (Block.run(IsWanted, Visit) == Machine::FailedAssertion)
      return {};
    std::vector<UnwrittenRead> Found;
    for (Origin &Each : Reads)
      if (Each.Read.Use && !Each.IsRace) {
        Each.Read.Shown = {Next.launch(), Next.describe(Each.Read.At)};
        Found.push_back(std::move(Each.Read));
      }
    return Found;
  }

private:
  static constexpr int64_t MaxBytes = 256 << 10;
  /// A byte holds one of these, or the mark of the value that it was given.
  static constexpr uint16_t Unwritten = 0, Sound = UINT16_MAX;

  struct State {
    std::vector<uint16_t> Bytes;
    /// For the bytes past those: the mark of an update at an unknown place.
    uint16_t Rest = Unwritten;
    /// How many bytes are not sound.
    int64_t Missing = 0;
    bool IsUntouched = true;
  };
  struct Origin {
    UnwrittenRead Read;
    Array In;
    /// Whether a write follows with no barrier between: that is another fault.
    bool IsRace = false;
  };

  Machine::Setup watched(Machine::Setup Settings) {
    Settings.OnSkip = [this](const Loop &L) {
      for (const Event &E : Of.eventsOf(L))
        if (E.Kind == Event::Write && E.Value->Loops & L.bit())
          giveUp(E);
    };
    Settings.OnAssign = [this](const Loop &L, bool IsFirst,
                               const ThreadSet &Inside) {
      Flow.assign(L, IsFirst, Inside);
    };
    return Settings;
  }

  void giveUp(const Event &Write) {
    forEachArray(Write.Value, [&](Array Each) {
      States.erase(Each);
      excuseReadsOf(Each);
    });
  }

  void excuseReadsOf(Array In) {
    for (Origin &Each : llvm::drop_begin(Reads, FirstOfInterval))
      Each.IsRace |= Each.In == In;
  }

  /// Whether these very threads get to an event, whatever else the host knows.
  bool isSure(const Event &E) {
    if (Block.flagsOfPath(E.Path) > Column::Sized)
      return false;
    for (const Guard *G = E.Path; G; G = G->Outer)
      if (const Dependence &Test = Facts.of(G->Condition);
          G->Kind != Guard::Assertion &&
          (Test.OnThread || !Test.Loops.empty()) &&
          !(Test.OnGrid && IsFirstBlock) &&
          !llvm::set_is_subset(Test.Arguments, OfWrites))
        return false;
    return true;
  }

  uint16_t markFor(const Event &E, Array In, bool IsUntouched,
                   unsigned Thread) {
    const auto *Old = llvm::find_if(
        Reads, [&](const Origin &Each) { return Each.Read.At == &E; });
    if (Old != Reads.end())
      return Old - Reads.begin() + 1;
    Reads.push_back(
        {{&E, nullptr, IsUntouched, Next.nameOf(Block.indexOf(Thread))}, In});
    return Reads.size();
  }

  /// The marks that a read or an atomic gets. Without Start, its place is
  /// unknown.
  Marks read(const Event &E, const ThreadSet &Present, Array In, State &Memory,
             std::optional<int64_t> Start) {
    Marks Result;
    if (!Memory.IsUntouched && (!Start || !isSure(E)))
      return Result;
    const Column &Address = Block.values(E.Value);
    Present.forEach([&](unsigned Thread) {
      const uint64_t At = Start ? Address[Thread] - *Start : MaxBytes - E.Bytes;
      const auto ByteAt = [&](uint64_t Offset) {
        return Offset < Memory.Bytes.size() && Memory.Bytes[Offset] != Unwritten
                   ? Memory.Bytes[Offset]
                   : Memory.Rest;
      };
      // An object may have a field that was never set, and is never used.
      if (ByteAt(At) == Sound || ByteAt(At + E.Bytes - 1) == Sound ||
          (Start &&
           At >= static_cast<uint64_t>(
                     In ? sizeOf(*In) : Next.sharedBytes().value_or(MaxBytes))))
        return;
      Result.resize(Block.threads());
      Result[Thread] = ByteAt(At) != Unwritten
                           ? ByteAt(At)
                           : markFor(E, In, Memory.IsUntouched, Thread);
    });
    return Result;
  }

  void write(const Event &E, const ThreadSet &Present, Array In, State &Memory,
             int64_t Start, const Marks &Stored) {
    const Column &Address = Block.values(E.Value);
    bool IsFirst = false;
    Present.forEach([&](unsigned Thread) {
      const uint64_t At = Address[Thread] - Start;
      const uint16_t New =
          Stored.empty() || !Stored[Thread] ? Sound : Stored[Thread];
      if (At >= MaxBytes || E.Bytes > MaxBytes ||
          (E.Kind == Event::Atomic && E.Does != Event::Replaces &&
           New == Sound))
        return;
      if (Memory.Bytes.size() < At + E.Bytes)
        Memory.Bytes.resize(At + E.Bytes);
      for (uint16_t &Byte : MutableArrayRef(Memory.Bytes).slice(At, E.Bytes)) {
        IsFirst |= Byte == Unwritten && New == Sound;
        Memory.Missing += int{Byte == Sound} - int{New == Sound};
        Byte = New;
      }
    });
    Memory.IsUntouched &= !IsFirst;
    if (IsFirst)
      excuseReadsOf(In);
    if (Memory.Missing == 0 && Reads.empty())
      States.erase(In);
  }

  void access(const Event &E, const ThreadSet &Present) {
    SmallVector<Array, 2> Arrays;
    forEachArray(E.Value, [&](Array Each) { Arrays.push_back(Each); });
    const auto Found = States.find(Arrays.front());
    if (Arrays.size() != 1 || Found == States.end()) {
      if (E.Kind == Event::Read)
        Flow.setRead(E.Value, {});
      else
        giveUp(E);
      return;
    }
    State &Memory = Found->second;
    std::optional<int64_t> Start;
    if (Block.values(E.Value).Flags == 0)
      Start = Block.values(baseOf(E.Value))[0];
    if (E.Kind == Event::Read)
      return Flow.setRead(E.Value, read(E, Present, Arrays[0], Memory, Start));
    const bool Combines = E.Kind == Event::Atomic && E.Does != Event::Replaces;
    const Marks Stored = Combines ? read(E, Present, Arrays[0], Memory, Start)
                                  : Flow.of(E.Stored);
    if (Start && Block.flagsOfPath(E.Path) <= Column::Sized)
      return write(E, Present, Arrays[0], Memory, *Start, Stored);
    // After `atomicAdd(&bins[x], 1)` on an array that nobody wrote, every
    // element is still garbage.
    const auto Mark = llvm::find_if(Stored, [](uint16_t M) { return M != 0; });
    if (Memory.IsUntouched && Mark != Stored.end())
      Memory.Rest = *Mark;
    else if (!Combines)
      giveUp(E);
  }

  void use(const Event &E, const ThreadSet &Present) {
    if (const Marks &Stored = Flow.of(E.Stored); !Stored.empty())
      Present.forEach([&, IsSure = isSure(E)](unsigned Thread) {
        if (Stored[Thread] == 0)
          return;
        UnwrittenRead &Read = Reads[Stored[Thread] - 1].Read;
        if (!Read.Use && (IsSure || Read.IsUntouched))
          Read.Use = &E;
      });
  }

  Scenario &Next;
  Dependences &Facts;
  /// The free values that decide which threads write.
  const FreeValues &OfWrites;
  const bool IsFirstBlock;
  const Trace &Of;
  Machine Block;
  Taint Flow;
  /// Of the arrays that may still have a byte that is not sound.
  llvm::DenseMap<Array, State> States;
  SmallVector<Origin> Reads;
  /// The first of those since the last barrier.
  size_t FirstOfInterval = 0;
};

void search(const Trace &Of, const llvm::SmallPtrSetImpl<Array> &Arrays,
            Search &Scenarios, const LaunchContext &Context, Terms &Pool,
            std::vector<UnwrittenRead> &Found) {
  constexpr size_t MaxSplits = 2;
  Dependences Facts(Context, Pool);
  FreeValues OfWrites;
  SmallVector<const Term *> Splits;
  for (const Event &E : Of.Events)
    if (E.Kind == Event::Write && pointsToShared(E.Value))
      for (const Guard *G = E.Path; G; G = G->Outer) {
        const Dependence &Test = Facts.of(G->Condition);
        llvm::set_union(OfWrites, Test.Arguments);
        if (G->Kind != Guard::Assertion && Test.OnThread && Test.OnGrid &&
            Test.isComputed() && !llvm::is_contained(Splits, G->Condition))
          Splits.push_back(G->Condition);
      }
  // What a full block leaves unwritten may be an accident of an assumed size.
  llvm::SmallPtrSet<const Event *, 4> InFullBlock;
  Scenarios.attempt(
      Context, Sizes::Round, 0, [](Scenario &) {},
      [&](Scenario &Next, Machine::Setup Settings) {
        for (UnwrittenRead &Each :
             Watcher(Of, Next, std::move(Settings), Arrays, Facts, OfWrites,
                     /*IsFirstBlock=*/true)
                 .run()) {
          InFullBlock.insert(Each.At);
          if (Each.IsUntouched || (Next.hasOwnBlock() && Next.fitsHost()))
            Found.push_back(std::move(Each));
        }
      });
  for (const Term *Split : ArrayRef(Splits).take_front(MaxSplits)) {
    bool IsSplit = false;
    Scenarios.attempt(
        Context, Sizes::Ragged, 0,
        [&](Scenario &Next) {
          Next.tryLastBlock();
          IsSplit = Next.tryToSplit(Split, {}, Next.lastThread());
        },
        [&](Scenario &Next, Machine::Setup Settings) {
          if (IsSplit && Next.fitsHost())
            for (UnwrittenRead &Each :
                 Watcher(Of, Next, std::move(Settings), Arrays, Facts, OfWrites,
                         /*IsFirstBlock=*/false)
                     .run())
              if (!InFullBlock.contains(Each.At))
                Found.push_back(std::move(Each));
        });
  }
}

} // namespace

std::vector<UnwrittenRead> findUnwrittenReads(const Trace &Kernel,
                                              Program &Unit) {
  constexpr unsigned MaxContexts = 2;
  const llvm::SmallPtrSet<Array, 4> Arrays = arraysInSight(Kernel);
  std::vector<UnwrittenRead> Found;
  if (Arrays.empty())
    return Found;
  Search Scenarios(Kernel, Unit);
  for (const LaunchContext &Context :
       Scenarios.contexts().take_front(MaxContexts))
    search(Kernel, Arrays, Scenarios, Context, Unit.terms(), Found);
  Scenarios.finish();
  return Found;
}

} // namespace cudatidy
