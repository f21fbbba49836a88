// The machine's control flow: guards, loops and the order of events.
#include "simulate/Machine.h"

#include "source/Gaps.h"

namespace cudatidy {

Lockstep::Lockstep(const Trace &Of, Setup Given)
    : Of(Of), Settings(std::move(Given)),
      Count(std::min(Settings.Block[0] * Settings.Block[1] * Settings.Block[2],
                     Settings.MaxThreads)),
      All(ThreadSet::first(Count)) {}

Triple Lockstep::indexOf(unsigned Thread) const {
  return positionIn(Settings.Block, Thread);
}

Lockstep::LoopState &Lockstep::stateOf(const Loop &L) { return Loops[&L]; }

const Column &Lockstep::values(const Term *Value) {
  Entry &Known = Values[Value];
  const unsigned Needed =
      Value->Loops ? Changed[llvm::bit_width(Value->Loops) - 1] : 1;
  if (Known.Time < std::max(Needed, 1U)) {
    compute(*Value, Known.Values);
    Known.Time = Time;
    Spent += (Known.Values.Cells.size() / 4) + 8;
  }
  return Known.Values;
}

const Lockstep::Reach &Lockstep::passes(const Guard &G) {
  if (G.Repeats)
    return stateOf(*G.Repeats).Inside;
  const Column &Outcomes = values(G.Condition);
  Reach &Known = Passing[&G];
  if (const unsigned Computed = Values[G.Condition].Time;
      Known.Time != Computed) {
    Known = {Outcomes.isUniform() && Outcomes[0] ? All : ThreadSet(),
             Outcomes.Flags, Computed};
    for (unsigned Thread = 0; !Outcomes.isUniform() && Thread < Count; ++Thread)
      Known.Threads.Warps[Thread / 32] |= uint32_t{Outcomes.Cells[Thread] != 0}
                                          << (Thread % 32);
  }
  return Known;
}

const Lockstep::Reach &Lockstep::reached(const Guard *Path) {
  SmallVector<const Guard *> Stale;
  for (; Path && Reached[Path].Time != Time; Path = Path->Outer)
    Stale.push_back(Path);
  const Reach *Result = &Reached[Path];
  for (const Guard *G : llvm::reverse(Stale)) {
    Reach Next{Result->Threads, Result->Flags, Time};
    if (!Next.Threads.empty()) {
      const Reach &Own = passes(*G);
      // Data is taken to be such that an assertion on it holds.
      if (G->Kind != Guard::Assertion)
        Next = {Next.Threads & Own.Threads,
                static_cast<uint8_t>(Next.Flags | Own.Flags), Time};
      else if (Own.Flags <= Column::Sized)
        HasFailed |= !(Next.Threads - Own.Threads).empty();
    }
    Result = &(Reached[G] = Next);
    Spent += 4;
  }
  return *Result;
}

const Guard *Lockstep::failedGuard(const Guard *Path, unsigned Thread) {
  const Guard *Result = nullptr;
  for (; Path && !reached(Path).Threads.contains(Thread); Path = Path->Outer)
    Result = Path;
  return Result && Result->Repeats ? stateOf(*Result->Repeats).LeftBy[Thread]
                                   : Result;
}

/// Finds the loops and carried variables that the wanted events depend on.
void Lockstep::prepare(Filter Wanted) {
  llvm::DenseSet<const void *> Seen;
  SmallVector<const Term *> Work;
  const std::function<void(const Guard *)> NeedPath = [&](const Guard *Path) {
    for (; Path && Seen.insert(Path).second; Path = Path->Outer) {
      Work.push_back(Path->Condition);
      if (!Path->Repeats)
        continue;
      stateOf(*Path->Repeats).IsNeeded = true;
      for (const Guard *Stays : Path->Repeats->Stays)
        Work.push_back(Stays->Condition);
    }
  };
  const auto NeedLoop = [&](const Loop &L) {
    stateOf(L).IsNeeded = true;
    NeedPath(Of.Events[L.Begin].Path);
    for (const Guard *Stays : L.Stays)
      Work.push_back(Stays->Condition);
  };
  for (const Event &E : Of.Events) {
    if (E.Result && E.Kind == Event::Sync)
      Makers[E.Result] = &E;
    IsWanted.push_back(Wanted(E));
    if (!IsWanted.back())
      continue;
    NeedPath(E.Path);
    Work.append({E.Value, E.Kind == Event::Sync ? E.Stored : nullptr});
    if (E.Takes)
      llvm::append_range(Work, E.Takes->operands());
    for (const Guard *G = E.isAccess() || E.Kind == Event::Local ? nullptr
                                                                 : E.Path;
         G; G = G->Outer)
      if (G->Repeats)
        stateOf(*G->Repeats).Synchronises = true;
  }
  while (!Work.empty()) {
    const Term *T = Work.pop_back_val();
    if (!T || !Seen.insert(T).second)
      continue;
    if (const Event *Maker = Makers.lookup(T)) {
      NeedPath(Maker->Path);
      Work.push_back(Maker->Stored);
    }
    Work.append({T->A, T->B, T->C});
    // Data should also be able to fall on either side of each test of it.
    if ((T->is(Op::Lt) || T->is(Op::Eq)) && T->A->mentions(Term::Memory) &&
        T->B->is(Op::Const) && T->B->value() < INT32_MAX &&
        !llvm::is_contained(Choices, T->B->value()))
      Choices.push_back(T->B->value());
    if (T->is(Op::AfterLoop)) {
      stateOf(T->loop()).Results.push_back(T);
      NeedLoop(T->loop());
    } else if (T->is(Op::Carried)) {
      const Carry &Variable = T->carry();
      stateOf(*Variable.In).Variables.push_back(T);
      NeedLoop(*Variable.In);
      Work.append({Variable.Initial, Variable.Next});
    }
  }
}

void Lockstep::advanceTime(unsigned Depth) {
  std::fill(Changed.begin() + Depth, Changed.end(), ++Time);
}

void Lockstep::assign(const Loop &L, const Term *Carry::*Which) {
  const LoopState &State = stateOf(L);
  if (Settings.OnAssign)
    Settings.OnAssign(L, Which == &Carry::Initial, State.Inside.Threads);
  SmallVector<Column> New;
  for (const Term *Variable : State.Variables) {
    const Term *Value = Variable->carry().*Which;
    New.push_back(Value ? values(Value) : Column{{0}, Column::Unknown});
  }
  for (const auto [Variable, Value] : llvm::zip(State.Variables, New))
    Kept[Variable] = std::move(Value);
  advanceTime(L.Depth);
}

void Lockstep::iterate(const Loop &L) {
  LoopState &State = stateOf(L);
  runEvents(L.Begin + 1, L.End);
  const ThreadSet Before = State.Inside.Threads;
  Reach After = State.Inside;
  for (const Guard *Stays : L.Stays) {
    if (Stays->Kind == Guard::Assertion || After.Threads.empty())
      continue;
    const Reach &Own = passes(*Stays);
    (After.Threads - Own.Threads).forEach([&](unsigned Thread) {
      State.LeftBy[Thread] = Stays;
    });
    After.Threads = After.Threads & Own.Threads;
    After.Flags |= Own.Flags;
  }
  const ThreadSet Leaving = Before - After.Threads;
  for (const Term *Result :
       Leaving.empty() ? ArrayRef<const Term *>() : State.Results) {
    const Column &Now = values(Result->A);
    Column &Into = Kept[Result];
    if (Into.Cells.empty()) {
      Into = Now;
    } else {
      Into.Cells.resize(Count, Into[0]);
      Leaving.forEach(
          [&](unsigned Thread) { Into.Cells[Thread] = Now[Thread]; });
    }
    Into.Flags |= Now.Flags | After.Flags;
  }
  State.Inside = After;
  if (!After.Threads.empty())
    assign(L, &Carry::Next);
  Spent += 16;
}

/// For a loop that counts up to a bound: sets the counters to its last
/// iteration, and the other variables to unknown.
bool Lockstep::jumpToEnd(const Loop &L) {
  LoopState &State = stateOf(L);
  const Term *Test = L.Test && L.Test->is(Op::Not) ? L.Test->A : L.Test;
  if (!Test || !Test->is(Op::Lt) || L.Stays.size() != 1)
    return false;
  SmallVector<std::pair<Column, Column>> Counters;
  for (const Term *Variable : State.Variables) {
    const Term *Next = Variable->carry().Next;
    const bool Counts = Next && (Next->is(Op::Add) || Next->is(Op::Offset)) &&
                        Next->A == Variable && !(Next->B->Loops >> L.Depth) &&
                        values(Next->B).isUniform();
    Column Step = Counts ? values(Next->B) : Column{{0}, Column::Unknown};
    Step.Cells[0] =
        cudatidy::compute(Op::Mul, Step[0],
                          Counts && Next->is(Op::Offset) ? Next->stride() : 1)
            .value_or(0);
    Counters.emplace_back(Kept[Variable], std::move(Step));
  }
  const auto GoesOnAfter = [&](uint64_t Iterations) {
    for (const auto [Variable, Counter] :
         llvm::zip(State.Variables, Counters)) {
      Column &Now = Kept[Variable] = Counter.first;
      Now.Flags |= Counter.second.Flags;
      for (int64_t &Cell : Now.Cells)
        Cell = static_cast<int64_t>(Cell + (Iterations * Counter.second[0]));
    }
    advanceTime(L.Depth);
    return !(State.Inside.Threads & passes(*L.Stays.front()).Threads).empty();
  };
  constexpr uint64_t Farthest = 1 << 24;
  uint64_t Inside = 0, Outside = 4;
  for (; Outside < Farthest && GoesOnAfter(Outside); Outside *= 4)
    Inside = Outside;
  if (Outside >= Farthest || values(Test).has(Column::Unknown))
    return false;
  while (Outside - Inside > 1)
    (GoesOnAfter((Inside + Outside) / 2) ? Inside : Outside) =
        (Inside + Outside) / 2;
  GoesOnAfter(Inside);
  // The values with which threads left in between are lost.
  if (!values(Test).isUniform())
    for (const Term *Result : State.Results)
      Kept[Result] = {{0}, Column::Unknown};
  return true;
}

/// Runs on unseen, and goes back to two iterations before the loop's end, of
/// which the second may only fail the test. False if the end is too far.
bool Lockstep::skipToEnd(const Loop &L) {
  LoopState &State = stateOf(L);
  const unsigned Limit =
      Spent + (Settings.Budget >> std::min(8 + (2 * L.Depth), 31U));
  std::array<std::pair<Reach, SmallVector<Column>>, 2> Saved;
  unsigned Steps = 0;
  ++Silence;
  for (; !State.Inside.Threads.empty() && Spent < Limit &&
         !(State.Inside.Flags & Column::Unknown);
       ++Steps) {
    auto &[Inside, Variables] = Saved[Steps % 2];
    Inside = State.Inside;
    Variables.clear();
    for (const Term *Variable : State.Variables)
      Variables.push_back(Kept[Variable]);
    iterate(L);
  }
  --Silence;
  const bool HasEnded = State.Inside.Threads.empty();
  if (Silence == 0 && Settings.OnSkip && (!HasEnded || Steps > 2))
    Settings.OnSkip(L);
  if (!HasEnded)
    return jumpToEnd(L);
  auto &[Inside, Variables] = Saved[Steps < 2 ? 0 : Steps % 2];
  State.Inside = Inside;
  for (const auto [Variable, Value] : llvm::zip(State.Variables, Variables))
    Kept[Variable] = std::move(Value);
  advanceTime(L.Depth);
  return true;
}

void Lockstep::runUnbroken(const Loop &L) {
  // A loop over the inputs ends sooner with smaller ones; any other does not.
  constexpr unsigned MaxOverInputs = 32, MaxOverConstants = 256;
  LoopState &State = stateOf(L);
  const unsigned Limit = Spent + (Settings.Budget / 8);
  for (unsigned Done = 0;
       !(State.Inside.Threads - Halted).empty() && isRunning(); ++Done) {
    if (Done > (State.Inside.Flags ? MaxOverInputs : MaxOverConstants) ||
        (Done > 1 && Spent > Limit)) {
      Settings.OnHalt(State.Inside.Threads - Halted);
      halt(State.Inside.Threads);
    } else {
      iterate(L);
    }
  }
  for (const Term *Result : State.Results)
    if (Kept[Result].Cells.empty())
      Kept[Result] = {{0}};
}

void Lockstep::runLoop(const Loop &L) {
  LoopState &State = stateOf(L);
  if (!State.IsNeeded || (Silence != 0 && State.Results.empty()))
    return;
  for (const Term *Result : State.Results)
    Kept[Result] = {};
  State.Inside = {reached(Of.Events[L.Begin].Path).Threads - Halted};
  if (!State.Inside.Threads.empty()) {
    State.LeftBy.assign(Count, nullptr);
    assign(L, &Carry::Initial);
  }
  if (Settings.Unbroken.contains(&L))
    return runUnbroken(L);
  // Always run two iterations, to show what one leaves to the next. Run more
  // only while the budget lasts.
  const unsigned Limit =
      Spent + (Settings.Budget >> std::min(4 + (2 * L.Depth), 31U));
  const auto IsInside = [&] {
    return !State.Inside.Threads.empty() && isRunning();
  };
  for (unsigned Done = 0;
       IsInside() &&
       (Done < 2 || (Done < Settings.Iterations && Spent < Limit));
       ++Done)
    iterate(L);
  if (!IsInside())
    return;
  const bool NeedsEnd =
      Settings.ShowsEnds || State.Synchronises || !State.Results.empty();
  if (NeedsEnd && skipToEnd(L)) {
    while (IsInside())
      iterate(L);
    return;
  }
  // The iteration in which all threads fail the test leaves nothing out.
  if (!NeedsEnd && Settings.OnSkip &&
      (L.Stays.empty() ||
       !(State.Inside.Threads & passes(*L.Stays.front()).Threads).empty()))
    Settings.OnSkip(L);
  for (const Term *Result : State.Results)
    Kept[Result] = {};
}

void Lockstep::runEvents(unsigned First, unsigned Last) {
  for (unsigned I = First; I < Last && isRunning(); ++I) {
    const Event &E = Of.Events[I];
    if (E.Kind == Event::LoopBegin) {
      runLoop(*E.Repeats);
      advanceTime(E.Repeats->Depth);
      I = E.Repeats->End;
    } else if (IsWanted[I] && Silence == 0) {
      if (const ThreadSet Threads = reached(E.Path).Threads - Halted;
          !Threads.empty() && isRunning()) {
        Spent += E.isAccess() || E.Kind == Event::Local ? 2 * Count : 32;
        Visit(E, Threads);
      }
    }
  }
}

Lockstep::Ending Lockstep::run(Filter Wanted, Visitor Given) {
  Visit = Given;
  Reached[nullptr].Threads = All;
  prepare(Wanted);
  runEvents(0, Of.Events.size());
  if (HasFailed)
    return FailedAssertion;
  if (isRunning() || IsStopped)
    return Finished;
  noteGap(*Of.Function, Limit::Simulation);
  return OutOfBudget;
}

} // namespace cudatidy
