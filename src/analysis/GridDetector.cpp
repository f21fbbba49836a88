#include "analysis/GridDetector.h"

#include "analysis/Meetings.h"
#include "analysis/Scatter.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

/// One time that a block comes to an access.
struct Visit {
  const Event *Access;
  unsigned Block, Round;
  /// How many barriers of the grid, the block and a warp came before.
  std::array<unsigned, 3> Barriers;
  /// In the block's log.
  unsigned Time;
  /// Whether the address has a loaded part that the block shares.
  bool IsLoaded;
  bool KnowsStored;
};

struct WordTouch {
  /// The object in the high bits, and the word in it.
  uint64_t Word;
  uint32_t Stored;
  uint32_t Visit : 22, Thread : 10;
};

class GridDetector {
public:
  GridDetector(const Trace &Of, Scenario &Next, ArrayRef<Triple> Blocks,
               const GlobalSuspects &Suspects, const Flags &Known,
               Uniformity &Facts)
      : Of(Of), Next(Next), Blocks(Blocks), Suspects(Suspects), Known(Known),
        Paths(Known, Facts) {
    for (const Event *E : llvm::make_first_range(Suspects))
      WordBytes = std::min(WordBytes, E->Bytes & -E->Bytes);
  }

  GridRun run(const Machine::Setup &Settings) {
    for (unsigned Index = 0; Index < Blocks.size(); ++Index)
      if (!runBlock(Index, Settings))
        return {};
    llvm::sort(Touches, [](const WordTouch &A, const WordTouch &B) {
      return std::tuple(A.Word, +A.Visit, +A.Thread) <
             std::tuple(B.Word, +B.Visit, +B.Thread);
    });
    for (ArrayRef<WordTouch> Rest = Touches; !Rest.empty();) {
      const ArrayRef<WordTouch> Same = Rest.take_while(
          [&](const WordTouch &Each) { return Each.Word == Rest[0].Word; });
      if (llvm::any_of(Same, [&](const WordTouch &Each) {
            return !isOneThread(Each, Same[0]);
          }))
        compareAll(Same);
      Rest = Rest.drop_front(Same.size());
    }
    return std::move(Result);
  }

private:
  static constexpr size_t MaxTouches = 1 << 17;

  bool runBlock(unsigned Index, Machine::Setup Settings) {
    Settings.Input = [Given = Settings.Input, At = Blocks[Index]](
                         const Term &T) -> std::optional<Machine::Number> {
      if (const std::optional<unsigned> Axis = T.axisFrom(Register::BlockX))
        return {{At[*Axis], false}};
      return T.is(Register::ClusterRank) ? std::nullopt : Given(T);
    };
    Settings.Iterations = 3;
    Settings.LeavesDataOpen = true;
    Settings.OnSkip = [&](const Loop &L) {
      for (const Event &E : Of.eventsOf(L))
        count(E);
    };
    Barriers = {};
    Rounds.clear();
    BlockLog &Log = Logs.emplace_back(Known);
    Machine Block(Of, std::move(Settings));
    const Event *Last = *llvm::max_element(llvm::make_first_range(Suspects));
    const auto IsWanted = [&](const Event &E) {
      return E.Kind == Event::Sync
                 ? E.Operation.waits() ||
                       E.Operation.Kind == Collective::Fence ||
                       E.Operation.Kind == Collective::Handshake
                 : Suspects.contains(&E) || Known.isOnFlag(E);
    };
    const size_t Limit = Touches.size() + (MaxTouches / Blocks.size());
    return Block.run(IsWanted, [&](const Event &E, const ThreadSet &Present) {
      count(E);
      Log.add(E, Present);
      if (Suspects.contains(&E) && Touches.size() < Limit)
        access(Block, Index, E, Present);
      if (Known.empty() &&
          (&E > Last ? !iterationOf(E.Path) : Touches.size() >= Limit))
        Block.stop();
    }) != Machine::FailedAssertion;
  }

  /// A shuffle counts, as a lane's loads are done before another gets its
  /// result.
  void count(const Event &E) {
    if (!E.Operation.waits() && E.Operation.Kind != Collective::Handshake)
      return;
    const Scope Threads = E.Operation.Threads;
    Barriers[0] += Threads > BlockScope;
    Barriers[1] += Threads > WarpScope;
    ++Barriers[2];
  }

  void access(Machine &Block, unsigned Index, const Event &E,
              const ThreadSet &Present) {
    for (const Guard *G = E.Path; G && Block.flagsOfPath(G) > Column::Sized;
         G = G->Outer)
      if (G->Kind != Guard::Assertion && Block.flagsOf(*G) > Column::Sized)
        Paths.addDoubt(E, *G);
    const Column &Address = Block.values(E.Value);
    if (!Address.isNumber() || Address.has(Column::Data))
      return scatter(Block, Index, E, Present);
    Result.DependsOnSizes |= Address.has(Column::Sized);
    const Column *Stored =
        E.Kind == Event::Write ? &Block.values(E.Stored) : nullptr;
    Visits.push_back({&E, Index, Rounds[&E]++, Barriers, Logs.back().now(),
                      Address.has(Column::Loaded),
                      Stored && !Stored->has(Column::Unknown)});
    const GlobalSuspect Own = Suspects.lookup(&E);
    const int64_t Start = Block.values(baseOf(E.Value))[0] - Own.Shift;
    constexpr uint64_t Far = uint64_t{1} << 48;
    Present.forEach([&](unsigned Thread) {
      const uint64_t Offset = Address[Thread] - Start + (Far / 2);
      const uint64_t Value = Stored ? (*Stored)[Thread] : 0;
      for (int64_t Byte = 0;
           Offset < Far && Byte < std::min<int64_t>(E.Bytes, 16);
           Byte += WordBytes)
        Touches.push_back({(Own.Object * Far) + ((Offset + Byte) / WordBytes),
                           static_cast<uint32_t>(Value ^ (Value >> 32)),
                           static_cast<uint32_t>(Visits.size() - 1), Thread});
    });
  }

  /// An access through a loaded index.
  void scatter(Machine &Block, unsigned Index, const Event &E,
               const ThreadSet &Present) {
    const Term &Element = *E.Value;
    const bool IsNarrow = E.Kind == Event::Atomic && Blocks.size() > 1 &&
                          E.Operation.Threads == BlockScope;
    if (Index != 0 || !Known.empty() || !Element.isDerived() || !Element.B ||
        !(IsNarrow || isCount(E) || keepsBest(E)) || !isPureData(Element.B) ||
        Element.A->mentions(Term::Thread) || Element.A->Loops ||
        !Paths.isOpenToAll(E))
      return;
    SmallVector<Triple, 2> Ends;
    Present.forEach([&](unsigned Thread) {
      Ends.truncate(std::min<size_t>(Ends.size(), 1));
      Ends.push_back(Block.indexOf(Thread));
    });
    LinearForm Form;
    Form.add(&Element);
    const bool IsOfBlock = llvm::any_of(Form.Multiples, [](const auto &Each) {
      return Each.first->mentions(Term::Block) &&
             !Each.first->mentions(Term::Thread);
    });
    if (Ends.size() == 2 && !(IsNarrow && IsOfBlock))
      add({IsNarrow ? GlobalConflict::NarrowScope : GlobalConflict::LostUpdate,
           {&E, Blocks[0], Ends[0]},
           {&E, Blocks[IsNarrow], Ends[1]},
           /*IsWithinWarp=*/false,
           /*IsByData=*/true});
  }

  bool isOneThread(const WordTouch &A, const WordTouch &B) const {
    return A.Thread == B.Thread &&
           Visits[A.Visit].Block == Visits[B.Visit].Block;
  }

  /// Of many touches of one word, the first and the last of each visit stand
  /// for the rest.
  void compareAll(ArrayRef<WordTouch> Same) {
    constexpr size_t MaxTouchesOfWord = 48;
    SmallVector<WordTouch> Few;
    for (const auto [At, Each] : llvm::enumerate(Same))
      if (Visits[Each.Visit].Round < 2 || Same.size() <= MaxTouchesOfWord)
        if (At < 2 || At + 1 == Same.size() ||
            Same[At - 2].Visit != Each.Visit ||
            Same[At + 1].Visit != Each.Visit)
          Few.push_back(Each);
    Few.truncate(std::min(Few.size(), 4 * MaxTouchesOfWord));
    for (const auto [At, B] : llvm::enumerate(Few))
      if (Visits[B.Visit].Access->Kind != Event::Read)
        for (const auto [Other, A] : llvm::enumerate(Few))
          if (!isOneThread(A, B) &&
              (Other < At || Visits[A.Visit].Access->Kind == Event::Read))
            compare(A, B, Same);
  }

  bool mayStoreAlike(const WordTouch &A, const WordTouch &B) const {
    return !Visits[A.Visit].KnowsStored || !Visits[B.Visit].KnowsStored ||
           A.Stored == B.Stored ||
           Visits[A.Visit].Access->Bytes != Visits[B.Visit].Access->Bytes;
  }

  /// Whether a block that is only assumed, and not the code, makes them meet.
  bool isAccident(const WordTouch &A, const WordTouch &B) const {
    constexpr unsigned Near = 8;
    const Visit &L = Visits[A.Visit], &R = Visits[B.Visit];
    if (L.IsLoaded || R.IsLoaded)
      if (L.Block != R.Block || L.Round != R.Round ||
          L.Access->Value != R.Access->Value)
        return true;
    if (Next.hasOwnBlock())
      return false;
    const unsigned Low = std::min(A.Thread, B.Thread),
                   High = std::max(A.Thread, B.Thread);
    if (High >= Next.block()[0])
      return true;
    if (!L.Access->Value->mentions(Term::Thread) &&
        !R.Access->Value->mentions(Term::Thread))
      return L.Block == R.Block && !UsesThread;
    return L.Block != R.Block ? Low != High : High - Low >= Near;
  }

  /// B changes the word.
  void compare(const WordTouch &A, const WordTouch &B,
               ArrayRef<WordTouch> Same) {
    const Visit &L = Visits[A.Visit], &R = Visits[B.Visit];
    const Event &First = *L.Access, &Second = *R.Access;
    const bool IsOneBlock = L.Block == R.Block;
    const bool IsOneWarp =
        IsOneBlock && A.Thread / WarpScope == B.Thread / WarpScope;
    const unsigned Level = int{IsOneBlock} + int{IsOneWarp};
    if (L.Barriers[Level] != R.Barriers[Level] ||
        Counts.lookup({&First, &Second, Level}) >= 4 || isAccident(A, B))
      return;
    GlobalConflict Found{GlobalConflict::Unordered, partyOf(A), partyOf(B),
                         IsOneWarp};
    if (First.Kind == Event::Atomic && Second.Kind == Event::Atomic) {
      if (IsOneBlock || std::min(First.Operation.Threads,
                                 Second.Operation.Threads) > BlockScope)
        return;
      Found.Kind = GlobalConflict::NarrowScope;
      if (Second.Operation.Threads > BlockScope)
        std::swap(Found.First, Found.Second);
    } else if (Known.isOnFlag(First) || Known.isOnFlag(Second) ||
               (First.Kind == Event::Write && Second.Kind == Event::Write &&
                mayStoreAlike(A, B))) {
      return;
    } else if (Meetings::isUpdate(First, Second)) {
      Found.Kind = Second.Kind == Event::Atomic
                       ? GlobalConflict::TestBeforeAtomic
                       : GlobalConflict::LostUpdate;
    } else if (First.Kind == Event::Read && isHarmlessRead(A, B, Same)) {
      return;
    }
    if (!Known.isOnFlag(First)) {
      Found.Handoff = orderOf(A, B);
      if (Found.Handoff.Is == Order::Sound)
        return;
      if (Found.Handoff.Is != Order::None &&
          Found.Kind != GlobalConflict::NarrowScope)
        Found.Kind = GlobalConflict::BrokenHandoff;
    }
    // A volatile read says that any of the values will do.
    if ((Found.Kind == GlobalConflict::Unordered && First.Kind == Event::Read &&
         First.IsVolatile && (Known.empty() || Second.Kind == Event::Atomic)) ||
        !Paths.canMeet(First, Second, IsOneBlock ? BlockScope : GridScope))
      return;
    ++Counts[{&First, &Second, Level}];
    Result.Conflicts.push_back(std::move(Found));
  }

  /// A thread may rely on a value that it wrote itself, and a compare-and-swap
  /// finds out if the value that it starts from is stale.
  bool isHarmlessRead(const WordTouch &Read, const WordTouch &Write,
                      ArrayRef<WordTouch> Same) const {
    const Event &Change = *Visits[Write.Visit].Access;
    if (Change.Kind == Event::Atomic)
      return Change.Does == Event::ReplacesIfEqual ||
             Change.Does == Event::OnlyReads;
    return llvm::any_of(Same, [&](const WordTouch &Own) {
      return Own.Visit < Read.Visit && isOneThread(Own, Read) &&
             Visits[Own.Visit].Access->Kind == Event::Write &&
             mayStoreAlike(Own, Write);
    });
  }

  BlockLog::Verdict orderOf(const WordTouch &A, const WordTouch &B) const {
    const Scope Reach =
        Visits[A.Visit].Block == Visits[B.Visit].Block ? BlockScope : GridScope;
    bool AreLocked = true;
    const auto Directed = [&](const WordTouch &From, const WordTouch &To) {
      const Visit &L = Visits[From.Visit], &R = Visits[To.Visit];
      const BlockLog::Verdict Signal = Logs[L.Block].release(
                                  L.Time, From.Thread, Reach),
                              Wait = Logs[R.Block].acquire(R.Time, To.Thread,
                                                           Reach);
      AreLocked &= Wait.At && Wait.At->Does == Event::ReplacesIfEqual;
      return Wait.Is < Signal.Is ? Wait : Signal;
    };
    const BlockLog::Verdict There = Directed(A, B), Back = Directed(B, A);
    // Either may get a lock first.
    return (There.Is < Back.Is) == AreLocked ? There : Back;
  }

  GlobalConflict::Party partyOf(const WordTouch &Of) const {
    const Visit &Own = Visits[Of.Visit];
    return {Own.Access, Blocks[Own.Block], positionIn(Next.block(), Of.Thread),
            Own.Round};
  }

  void add(GlobalConflict Found) {
    if (Counts[{Found.First.Access, Found.Second.Access, 0}]++ == 0)
      Result.Conflicts.push_back(std::move(Found));
  }

  const Trace &Of;
  Scenario &Next;
  ArrayRef<Triple> Blocks;
  const GlobalSuspects &Suspects;
  const Flags &Known;
  Meetings Paths;
  const bool UsesThread = llvm::any_of(Of.Events, [](const Event &E) {
    return (E.Value && E.Value->mentions(Term::Thread)) ||
           (E.Stored && E.Stored->mentions(Term::Thread)) ||
           (E.Path && E.Path->Condition->mentions(Term::Thread));
  });
  int64_t WordBytes = 16;
  std::deque<BlockLog> Logs;
  std::array<unsigned, 3> Barriers = {};
  llvm::DenseMap<const Event *, unsigned> Rounds;
  std::vector<Visit> Visits;
  std::vector<WordTouch> Touches;
  llvm::DenseMap<std::tuple<const Event *, const Event *, unsigned>, unsigned>
      Counts;
  GridRun Result;
};

} // namespace

GridRun detectGlobalRaces(const Trace &Of, Scenario &Next,
                          const Machine::Setup &Settings,
                          ArrayRef<Triple> Blocks,
                          const GlobalSuspects &Suspects, const Flags &Known,
                          Uniformity &Facts) {
  return GridDetector(Of, Next, Blocks, Suspects, Known, Facts).run(Settings);
}

} // namespace cudatidy
