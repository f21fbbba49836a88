#include "simulate/Recorder.h"

#include "simulate/Layout.h"
#include "values/Origin.h"

namespace cudatidy {

constexpr unsigned Unsettled = Column::Unknown | Column::Data | Column::Vague;
constexpr Scope WarpgroupScope = 128;

/// Whether an event may wait for another thread in a way that has no steps.
static bool mayWait(const Event &E) {
  if (E.Kind == Event::OpaqueCall)
    return true;
  if (E.Kind != Event::Atomic && !(E.Kind == Event::Read && E.IsVolatile))
    return E.Operation.Kind == Collective::Handshake &&
           E.Operation.Threads == DynamicScope;
  const Guard *Around = iterationOf(E.Path);
  return Around && Around->Repeats->endDependsOn([&](const Term *T) {
    return T == E.Result || (T->is(Op::Load) && T->A == E.Value);
  });
}

/// Whether a block's barrier is part of it.
static bool meetsBlock(const Collective &Operation) {
  return Operation.ordersMemory() && Operation.Threads >= BlockScope;
}

namespace {

class Recorder {
public:
  Recorder(const Trace &Of, Lockstep::Setup Settings, Layout &Places,
           unsigned Rank, Recording &Out)
      : Places(Places), Rank(Rank), HasSmallSizes(Settings.Seed < BlockScope),
        Out(Out), Warps(Out.Blocks[Rank]),
        Block(Of, watched(std::move(Settings))) {
    for (const uint32_t Lanes : Block.everyThread().Warps)
      if (Lanes)
        Warps.emplace_back().Lanes = Lanes;
  }

  void run() {
    const Lockstep::Ending How = Block.run(
        [](const Event &E) {
          return E.Takes || mayWait(E) || E.Operation.waits() ||
                 E.Operation.ordersMemory() ||
                 (E.isAccess() && E.Value->mentions(Term::SharedMemory));
        },
        [&](const Event &E, const ThreadSet &Threads) {
          Now = &E;
          Present = Threads;
          if (E.Takes)
            step(*E.Takes);
          else if (mayWait(E))
            add(Action::Unordered);
          else if (E.isAccess())
            access();
          else
            synchronise(E.Operation);
        });
    Out.IsImpossible |= How == Lockstep::FailedAssertion;
    if (How == Lockstep::OutOfBudget)
      shorten(Block.everyThread());
  }

private:
  /// How far each thread has come in a cuda::pipeline.
  struct Pipeline {
    int64_t Stages;
    std::vector<unsigned> Committed, Released;
  };

  Lockstep::Setup watched(Lockstep::Setup Settings) {
    Settings.OnHalt = [this](const ThreadSet &Threads) { shorten(Threads); };
    Settings.PlaceShared = [this](const Symbol &Variable) {
      return (Rank << RankShift) + Places.offsetOf(Variable);
    };
    return Settings;
  }

  void shorten(const ThreadSet &Threads) {
    Present = Threads;
    add(Action::Halt);
    Out.IsShortened = true;
  }

  void giveUp() {
    add(Action::Halt);
    Block.halt(Present);
    Out.IsInDoubt = true;
  }

  bool isSure() { return !(Block.flagsOfPath(Now->Path) & Unsettled); }

  void add(Action::Kinds Kind, uint32_t Object = 0,
           int32_t Count = Action::NoCount,
           Step::Queues Queue = Step::NoQueue) {
    for (const auto [Warp, Lanes] : llvm::zip(Warps, Present.Warps))
      if (Lanes)
        Warp.Actions.push_back({Kind, Now, Lanes, Object, Count, Queue});
  }

  /// Lanes that do the same one after the other share an action.
  void add(unsigned Thread, Action New) {
    Script &Warp = Warps[Thread / WarpScope];
    New.Lanes = 1U << (Thread % WarpScope);
    New.FirstSpan = Warp.Spans.size();
    Action *Last = Warp.Actions.empty() ? nullptr : &Warp.Actions.back();
    const auto Key = [](const Action &Each) {
      return std::tie(Each.Kind, Each.By, Each.Object, Each.Count,
                      Each.Bytes.Value);
    };
    if (Last && Key(*Last) == Key(New) && Last->Lanes < New.Lanes)
      Last->Lanes |= New.Lanes;
    else
      Warp.Actions.push_back(New);
  }

  /// Adds to the action that the thread has just been given.
  void addSpan(unsigned Thread, uint32_t Address, uint32_t Bytes,
               ByteSpan::Uses Use) {
    Script &Warp = Warps[Thread / WarpScope];
    const uint32_t Lane = 1U << (Thread % WarpScope);
    Action &Own = Warp.Actions.back();
    if (Own.Spans && Warp.Spans.back().Address == Address) {
      Warp.Spans.back().Lanes |= Lane;
      return;
    }
    Warp.Spans.push_back({Address, Bytes, Lane, Use});
    ++Own.Spans;
  }

  /// Empty unless it is in the cluster's shared memory.
  std::optional<uint32_t> place(const Term *Address, int64_t Value,
                                int64_t Bytes) {
    constexpr int64_t MaxBlocks = 16;
    if (Value < 0 || Value >> RankShift >= MaxBlocks || Bytes < 0 ||
        Bytes > SharedWindow || !Places.holds(Address, offsetOf(Value), Bytes))
      return std::nullopt;
    if (blockAt(Value) < Out.Blocks.size())
      return Value;
    Out.LacksBlock = true;
    return std::nullopt;
  }

  /// Small sizes would make regions such as `cells` and `cells + n` overlap.
  bool mayBeCramped(const Term *Address) {
    return HasSmallSizes && Address->mentions(Term::Inputs) &&
           Block.values(Address).has(Column::Sized);
  }

  void access() {
    const Column &Addresses = Block.values(Now->Value);
    if (!isSure() || Addresses.has(Unsettled) || Now->IsVolatile ||
        mayBeCramped(Now->Value))
      return;
    Present.forEach([&](unsigned Thread) {
      if (const auto At = place(Now->Value, Addresses[Thread], Now->Bytes)) {
        add(Thread, {Action::Access, Now, 0});
        addSpan(Thread, *At, Now->Bytes,
                Now->Kind == Event::Read    ? ByteSpan::Reads
                : Now->Kind == Event::Write ? ByteSpan::Writes
                                            : ByteSpan::Updates);
      }
    });
  }

  void meet(Scope Size) {
    const unsigned Span = std::max(Size / WarpScope, 1U);
    for (unsigned First = 0; First < Warps.size(); First += Span) {
      const ArrayRef<uint32_t> Tile =
          ArrayRef(Present.Warps).slice(First).take_front(Span);
      int32_t Count = 0;
      for (const uint32_t Lanes : Tile)
        Count += llvm::popcount(Lanes);
      ++Meetings;
      for (const auto [I, Lanes] : llvm::enumerate(Tile))
        if (Lanes)
          Warps[First + I].Actions.push_back(
              {Action::Meet, Now, Lanes, Meetings, Count});
    }
  }

  /// A shuffle orders no memory, but the lanes that race for want of that are
  /// found by the analysis of plain barriers.
  void synchronise(const Collective &Operation) {
    if (!meetsBlock(Operation))
      return meet(std::max(Operation.Threads, WarpScope));
    if (!isSure())
      return giveUp();
    if (Operation.Threads == BlockScope)
      return add(Action::NamedSync);
    add(Action::ClusterArrive);
    add(Action::ClusterWait);
  }

  ByteCount countOf(const Term *Bytes, unsigned Thread) {
    if (!Bytes || Block.values(Bytes).has(Unsettled))
      return {0, std::nullopt};
    const auto [Entry, IsNew] = Sources.try_emplace(Bytes);
    if (IsNew)
      forEachTerm(Bytes, [&, &Sum = Entry->second](const Term *T) {
        const bool IsFree = isInput(*T) || T->is(Op::Load);
        Sum += IsFree ? static_cast<size_t>(llvm::hash_value(T)) : 0;
        return !IsFree;
      });
    return {Block.values(Bytes)[Thread], Entry->second};
  }

  /// Calls Visit with what to add to an address for each block that a step
  /// reaches.
  void forEachBlock(const Step &Taken, unsigned Thread,
                    llvm::function_ref<void(uint32_t)> Visit) {
    if (!Taken.Blocks)
      return Visit(0);
    const uint32_t Mask = Block.values(Taken.Blocks)[Thread] & 0xFFFF;
    Out.LacksBlock |= Mask >> Out.Blocks.size() != 0;
    for (unsigned Other = 0; Other < Out.Blocks.size(); ++Other)
      if (Mask >> Other & 1)
        Visit((Other - Rank) << RankShift);
  }

  void addSide(const Step &Taken, ByteSpan::Uses Use, unsigned Thread,
               uint32_t Shift) {
    const Term *Address = Use == ByteSpan::Reads ? Taken.From : Taken.To;
    // The source of a copy to shared memory is mostly in global memory.
    if (!Address ||
        (Use == ByteSpan::Reads && Taken.To && !pointsToShared(Address)))
      return;
    const Column &Values = Block.values(Address);
    const int64_t Value =
        Taken.HasDescriptor
            ? ((Values[Thread] & 0x3FFF) << 4) + (Rank << RankShift)
            : Values[Thread];
    const int64_t Bytes = Taken.HasDescriptor ? 16
                          : !Taken.Bytes      ? boxAt(Address)
                          : Block.values(Taken.Bytes).has(Unsettled)
                              ? 1
                              : Block.values(Taken.Bytes)[Thread];
    if (Values.has(Unsettled))
      Out.IsInDoubt = true;
    else if (const auto At = place(Address, Value, Bytes);
             At && !mayBeCramped(Address))
      addSpan(Thread, *At + Shift, Bytes, Use);
  }

  /// The addresses and numbers of steps on an mbarrier and of copies.
  void addEach(Action::Kinds Kind, const Step &Taken) {
    bool IsLost = false;
    Present.forEach([&](unsigned Thread) {
      Action New{Kind, Now, 0, 0, Action::NoCount, Taken.Queue};
      if (Taken.Count)
        New.Count = Block.values(Taken.Count)[Thread] & INT32_MAX;
      if (Kind == Action::Arrive ? Taken.Bytes != nullptr : Taken.CountsBytes)
        New.Bytes = countOf(Taken.Bytes, Thread);
      const std::optional<uint32_t> Barrier =
          Taken.Object
              ? place(Taken.Object, Block.values(Taken.Object)[Thread], 8)
              : 0;
      IsLost |= !Barrier;
      if (Barrier)
        forEachBlock(Taken, Thread, [&](uint32_t Shift) {
          New.Object = Taken.Object ? *Barrier + Shift : 0;
          add(Thread, New);
          if (Kind == Action::Copy)
            for (const ByteSpan::Uses Use : {ByteSpan::Reads, ByteSpan::Writes})
              addSide(Taken, Use, Thread, Shift);
        });
    });
    if (IsLost)
      giveUp();
  }

  /// As in libcu++, each stage has an mbarrier for "full" and one for "empty".
  void usePipeline(const Step &Taken) {
    const Column &States = Block.values(Taken.Object);
    const std::optional<uint32_t> State = place(Taken.Object, States[0], 8);
    if (!States.isUniform() || !State)
      return giveUp();
    const auto Barrier = [&](int64_t Stage, bool IsEmpty) -> uint32_t {
      return *State + (16 * Stage) + (IsEmpty ? 8 : 0);
    };
    if (Taken.Kind == Step::PipelineInit) {
      const std::vector<unsigned> Zeros(Block.threads());
      const int64_t Stages = std::max<int64_t>(Taken.Count->value(), 1);
      Pipelines[*State] = {Stages, Zeros, Zeros};
      std::array<int32_t, 2> Counts = {};
      Present.forEach([&](unsigned Thread) {
        const int64_t Role = Taken.Role ? Block.values(Taken.Role)[Thread] : -1;
        Counts[0] += (Role & Step::Producer) != 0;
        Counts[1] += (Role & Step::Consumer) != 0;
      });
      for (int64_t Stage = 0; Stage < Stages; ++Stage)
        for (const bool IsEmpty : {false, true})
          add(Action::Init, Barrier(Stage, IsEmpty), Counts[IsEmpty]);
      return meet(BlockScope);
    }
    const auto Known = Pipelines.find(*State);
    if (Known == Pipelines.end())
      return giveUp();
    Pipeline &Own = Known->second;
    const bool Produces = Taken.Kind <= Step::PipelineCommit;
    Present.forEach([&](unsigned Thread) {
      unsigned &Done = (Produces ? Own.Committed : Own.Released)[Thread];
      const int64_t Stage = Done % Own.Stages;
      const int32_t Parity = Done / Own.Stages & 1;
      if (Taken.blocks())
        return add(Thread, {Action::Wait, Now, 0, Barrier(Stage, Produces),
                            Parity ^ Produces});
      add(Thread, {Action::Arrive, Now, 0, Barrier(Stage, !Produces), 1,
                   Produces ? Step::Plain : Step::NoQueue});
      ++Done;
    });
  }

  /// A barrier counts whole warps, so each must agree on it.
  void useNamedBarrier(const Step &Taken) {
    for (const auto [I, Lanes] : llvm::enumerate(Present.Warps)) {
      if (!Lanes)
        continue;
      const unsigned First = (I * WarpScope) + llvm::countr_zero(Lanes);
      const int64_t Id = Block.values(Taken.Object)[First],
                    Count = Taken.Count ? Block.values(Taken.Count)[First]
                                        : Action::NoCount;
      if (Id < 0 || Id > 15 || Count > BlockScope ||
          (Taken.Count &&
           (Lanes != Warps[I].Lanes || Count <= 0 || Count % WarpScope)))
        return giveUp();
      Warps[I].Actions.push_back(
          {Taken.blocks() ? Action::NamedSync : Action::NamedArrive, Now, Lanes,
           static_cast<uint32_t>(Id), static_cast<int32_t>(Count)});
    }
  }

  void step(const Step &Taken) {
    Out.Taken.insert(Now);
    // A poll that no loop repeats is taken to fail.
    if (Taken.Kind == Step::Poll && Block.values(Now->Result)[0] == 0)
      return;
    if (Taken.Kind == Step::ProxyFence)
      return add(Action::ProxyFence);
    const bool IsKnown =
        isSure() &&
        llvm::none_of(
            std::array{Taken.Object, Taken.Count, Taken.Blocks, Taken.Role},
            [&](const Term *Operand) {
              return Operand && Block.values(Operand).has(Unsettled);
            });
    if (Taken.Kind == Step::Commit || Taken.Kind == Step::Drain) {
      // One that may or may not happen is taken to end the whole queue.
      if (Taken.Kind == Step::Commit || !IsKnown)
        add(Action::Commit, 0, Action::NoCount, Taken.Queue);
      if (!IsKnown)
        add(Action::Drain, 0, 0, Taken.Queue);
      else if (Taken.Kind == Step::Drain)
        addEach(Action::Drain, Taken);
      // A wgmma is one operation of four warps, and is done for all or none.
      if (Taken.Kind == Step::Drain && Taken.Queue == Step::Matrix)
        meet(WarpgroupScope);
      return;
    }
    if (!IsKnown && Taken.Kind == Step::Copy && !Taken.CountsBytes)
      return;
    if (!IsKnown || Taken.Kind == Step::Unknown)
      return giveUp();
    switch (Taken.Kind) {
    case Step::Init:
      return addEach(Action::Init, Taken);
    case Step::Arrive:
      return addEach(Action::Arrive, Taken);
    case Step::Wait:
    case Step::Poll:
      return addEach(Action::Wait, Taken);
    case Step::Copy:
      return addEach(Action::Copy, Taken);
    case Step::NamedSync:
    case Step::NamedArrive:
      return useNamedBarrier(Taken);
    case Step::ClusterArrive:
    case Step::ClusterWait:
      return add(Taken.blocks() ? Action::ClusterWait : Action::ClusterArrive);
    default:
      return usePipeline(Taken);
    }
  }

  Layout &Places;
  const unsigned Rank;
  const bool HasSmallSizes;
  Recording &Out;
  BlockScripts &Warps;
  Lockstep Block;
  /// The event that is being recorded, and its threads.
  const Event *Now = nullptr;
  ThreadSet Present;
  uint32_t Meetings = 0;
  llvm::DenseMap<const Term *, size_t> Sources;
  llvm::DenseMap<uint32_t, Pipeline> Pipelines;
};

} // namespace

Recording record(const Trace &Of, Lockstep::Setup Settings,
                 const Triple &Cluster) {
  Settings.Iterations = 8;
  Settings.Budget *= 4;
  Settings.DecidesLoaded = true;
  for (const Event &E : Of.Events) {
    if (E.Takes && E.Takes->Kind == Step::Poll) {
      const Guard *Around = iterationOf(E.Path);
      Settings.Answers[E.Result] =
          Around && Around->Repeats->endDependsOn(
                        [&](const Term *T) { return T == E.Result; });
    }
    // To leave out a copy of a queue only hides a fault.
    const bool MustRun = E.Takes
                             ? E.Takes->Kind != Step::Copy || E.Takes->Object
                             : meetsBlock(E.Operation);
    for (const Guard *G = MustRun ? E.Path : nullptr; G; G = G->Outer)
      if (G->Repeats)
        Settings.Unbroken.insert(G->Repeats);
  }
  Recording Out;
  Out.Blocks.resize(size_t{Cluster[0]} * Cluster[1] * Cluster[2]);
  Layout Places;
  for (unsigned Rank = 0;
       Rank < Out.Blocks.size() && !Out.IsImpossible && !Out.LacksBlock;
       ++Rank) {
    const Triple Index = positionIn(Cluster, Rank);
    Lockstep::Setup Own = Settings;
    Own.Input = [&](const Term &T) -> std::optional<Lockstep::Number> {
      if (T.is(Register::ClusterRank))
        return {{Rank, false}};
      if (const auto Axis = T.axisFrom(Register::BlockX))
        return {{Index[*Axis], false}};
      if (const auto Axis = T.axisFrom(Register::ClusterDimX))
        return {{Cluster[*Axis], false}};
      std::optional<Lockstep::Number> Given = Settings.Input(T);
      if (const auto Axis = T.axisFrom(Register::GridDimX); Axis && Given)
        Given->Value = llvm::alignTo(Given->Value, Cluster[*Axis]);
      return Given;
    };
    Recorder(Of, std::move(Own), Places, Rank, Out).run();
  }
  fitBoxes(Out.Blocks);
  return Out;
}

} // namespace cudatidy
