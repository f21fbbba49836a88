#include "simulate/Simulation.h"

#include "source/Gaps.h"
#include "values/Origin.h"
#include "clang/AST/Decl.h"
#include "llvm/ADT/bit.h"

namespace cudatidy {

std::vector<ThreadIndex> firstThreads(const ThreadIndex &BlockSize,
                                      unsigned Count) {
  std::vector<ThreadIndex> Result;
  const auto [X, Y, Z] = BlockSize;
  for (unsigned Rank = 0; Rank < std::min(Count, X * Y * Z); ++Rank)
    Result.push_back({Rank % X, Rank / X % Y, Rank / X / Y});
  return Result;
}

QualType inputType(const Term &Input) {
  const Term *Named = Input.is(Op::Part)   ? Input.B
                      : Input.is(Op::Load) ? Input.A
                                           : &Input;
  const bool HasDeclaration = Input.is(Op::Input) || Named->is(Op::Key) ||
                              Named->is(Op::Field) ||
                              (Input.is(Op::Load) && Named->is(Op::Variable));
  if (!HasDeclaration || !Named->Ref)
    return {};
  if (Named->is(Op::Input))
    return Named->ref<ParmVarDecl>()->getType();
  return Named->is(Op::Variable) ? Named->ref<VarDecl>()->getType()
                                 : Named->ref<FieldDecl>()->getType();
}

static Column single(Cell Value) { return {{Value}}; }
static Cell known(int64_t Value) { return {Value, true}; }

static Cell hashed(Cell A, Cell B = {}, Cell C = {}) {
  uint64_t Hash = 0;
  for (const Cell &Part : {A, B, C})
    Hash = (Hash ^ (Hash >> 31) ^ static_cast<uint64_t>(Part.Value)) *
           0x9E3779B97F4A7C15;
  return {static_cast<int64_t>(Hash), false};
}

static Cell conjoin(Cell A, Cell B) {
  return A.isFalse() || B.isFalse() ? known(0)
         : A.Known && B.Known       ? known(1)
                                    : Cell();
}

unsigned Simulation::rank(unsigned I) const {
  const auto [X, Y, Z] = thread(I);
  return X + (Settings.BlockSize[0] * (Y + Settings.BlockSize[1] * Z));
}

/// Objects lie far apart.
int64_t Simulation::addressOf(const void *Object) {
  return Addresses.try_emplace(Object, int64_t{Addresses.size() + 1} << 40)
      .first->second;
}

Column Simulation::input(const Term &T) {
  const QualType Type = inputType(T);
  const bool IsThis = T.is(Op::Input) && !T.Ref;
  if (IsThis ||
      (!Type.isNull() && (Type->isPointerType() || Type->isReferenceType())))
    return single(known(addressOf(&T)));
  const std::optional<int64_t> Value =
      Type.isNull() || Type->isIntegralOrEnumerationType() ? Settings.Sample(T)
                                                           : std::nullopt;
  return single(Value ? known(*Value) : Cell());
}

Cell Simulation::combine(const Term &T, Cell A, Cell B, Cell C) const {
  switch (T.Kind) {
  case Op::Select:
    if (A.Known)
      return A.Value ? B : C;
    return hashed(A, B, C);
  case Op::And:
    return conjoin(A, B);
  case Op::Or:
    return A.isTrue() || B.isTrue() ? known(1)
           : A.Known && B.Known     ? known(0)
                                    : Cell();
  case Op::Not:
    return A.Known ? known(!A.Value) : A;
  case Op::Punned:
    return A;
  case Op::Field:
    return {A.Value + C.Value, A.Known};
  default:
    break;
  }
  if (!A.Known || !B.Known)
    return hashed(A, B, C);
  if (T.is(Op::Element) || T.is(Op::Offset)) {
    const uint64_t Address =
        static_cast<uint64_t>(A.Value) +
        (static_cast<uint64_t>(B.Value) * static_cast<uint64_t>(T.N));
    // A thread that indexes past an array's end is one that the launch lacks.
    const bool IsInside =
        !T.C || T.C->N <= 1 || (B.Value >= 0 && B.Value < T.C->N);
    return {static_cast<int64_t>(Address), IsInside};
  }
  const std::optional<int64_t> Result =
      T.Kind >= Op::Add ? cudatidy::compute(T.Kind, T.N, A.Value, B.Value)
                        : std::nullopt;
  return Result ? known(*Result) : hashed(A, B, C);
}

/// Whether a term is an argument or a field of one.
static bool isInputPart(const Term *T) {
  while (T->is(Op::Part) && !T->B->Loops && !T->B->mentions(Term::Thread))
    T = T->A;
  return T->is(Op::Input);
}

Column Simulation::compute(const Term &T) {
  switch (T.Kind) {
  case Op::Const:
    return single(known(T.N));
  case Op::Special: {
    if (!T.mentions(Term::Thread))
      return input(T);
    Column Result;
    for (unsigned I = 0; I < threads(); ++I)
      Result.Cells.push_back(known(T.N < 3 ? thread(I)[T.N] : rank(I)));
    return Result;
  }
  case Op::Variable: {
    // All extern shared arrays begin at the same place.
    const bool IsDynamic = T.mentions(Term::SharedMemory) &&
                           T.ref<VarDecl>()->hasExternalStorage();
    return single(
        known(addressOf(IsDynamic ? static_cast<const void *>(this) : &T)));
  }
  case Op::Allocation:
    return single(known(addressOf(&T)));
  case Op::Carried: {
    const auto Found = Carried.find(&T);
    return Found == Carried.end() ? single({}) : Found->second;
  }
  case Op::AfterLoop:
    return Loops[T.ref<Loop>()].EndedTogether ? values(T.A) : single({});
  case Op::Shuffled:
    // Only a broadcast of what the warp already agrees on.
    if (const Column &Own = values(T.A); T.B && T.N == WarpScope) {
      bool Agrees = true;
      for (unsigned I = 1; I < threads(); ++I)
        Agrees &= rank(I) / WarpScope != rank(I - 1) / WarpScope ||
                  Own[I].Value == Own[I - 1].Value;
      if (Agrees)
        return Own;
    }
    return single({});
  case Op::Input:
  case Op::Part:
  case Op::Load:
    if (isInputPart(&T) || (T.is(Op::Load) && !T.Loops &&
                            !T.mentions(Term::Thread | Term::Unknowns)))
      return input(T);
    break;
  case Op::With:
  case Op::Combined:
    return single({});
  default:
    break;
  }
  const Column None = single({});
  const Column Offset =
      T.is(Op::Field) ? single(known(fieldOffset(*T.ref<FieldDecl>()))) : None;
  const Column &A = T.A ? values(T.A) : None, &B = T.B ? values(T.B) : None;
  const Column &C = T.C ? values(T.C) : Offset;
  // With a sampled divisor, threads would fall together that never do.
  if ((T.is(Op::Div) || T.is(Op::Rem) || T.is(Op::Shr)) && A.Cells.size() > 1 &&
      T.B->mentions(Term::Inputs | Term::Memory))
    return single({});
  // One size divided by another is a size too, which their samples would make
  // 0.
  if (T.is(Op::Div) && !T.Loops && !T.mentions(Term::Thread | Term::Block) &&
      T.A->mentions(Term::Inputs) && T.B->mentions(Term::Inputs) &&
      combine(T, A[0], B[0], C[0]).isFalse())
    if (const std::optional<int64_t> Size = Settings.Sample(T))
      return single(known(*Size));
  Column Result;
  Result.Cells.resize(
      std::max({A.Cells.size(), B.Cells.size(), C.Cells.size()}));
  for (unsigned I = 0; I < Result.Cells.size(); ++I)
    Result.Cells[I] = combine(T, A[I], B[I], C[I]);
  return Result;
}

const Column &Simulation::values(const Term *Value) {
  Entry &Known = Terms[Value];
  const unsigned Needed =
      Value->Loops ? Changed[llvm::bit_width(Value->Loops) - 1] : 1;
  if (Known.Time < std::max(Needed, 1U)) {
    Known.Values = compute(*Value);
    Known.Time = Time;
    Spent += Known.Values.Cells.size() + 4;
  }
  return Known.Values;
}

Column Simulation::both(const Column &L, const Column &R) {
  Column Result;
  Result.Cells.resize(std::max(L.Cells.size(), R.Cells.size()));
  for (unsigned I = 0; I < Result.Cells.size(); ++I)
    Result.Cells[I] = conjoin(L[I], R[I]);
  Spent += Result.Cells.size();
  return Result;
}

Column Simulation::passes(const Guard &G) {
  if (G.Kind == Guard::Assertion)
    return single(known(1));
  return G.Repeats ? Loops[G.Repeats].Inside : values(G.Condition);
}

const Column &Simulation::reached(const Guard *Path) {
  SmallVector<const Guard *> Stale;
  for (; Path && Guards[Path].Time != Time; Path = Path->Outer)
    Stale.push_back(Path);
  const Column *Result = &Guards[Path].Values;
  for (const Guard *G : llvm::reverse(Stale)) {
    Entry &Known = Guards[G];
    Known = {both(*Result, passes(*G)), Time};
    Result = &Known.Values;
  }
  return *Result;
}

bool Simulation::isPastEnd(const Term *Address, unsigned Thread) {
  for (; Address->isDerived(); Address = Address->A)
    if (Address->is(Op::Element) && Address->C && Address->C->N > 1 &&
        !Address->B->mentions(Term::Inputs | Term::Memory))
      if (const Cell Index = values(Address->B)[Thread];
          Index.Known && Index.Value >= Address->C->N)
        return true;
  return false;
}

SmallVector<const Term *, 2> Simulation::doubts(const Guard *Path) {
  const Column &Threads = reached(Path);
  SmallVector<const Term *, 2> Result;
  const auto Add = [&](const Guard *G) {
    const Column &Outcomes = values(G->Condition);
    for (unsigned I = 0; I < threads() && G->Kind != Guard::Assertion; ++I)
      if (!Outcomes[I].Known && !Threads[I].isFalse())
        return Result.push_back(G->Condition);
  };
  for (; Path; Path = Path->Outer)
    llvm::for_each(
        Path->Repeats ? ArrayRef(Path->Repeats->Stays) : ArrayRef(Path), Add);
  return Result;
}

const Guard *Simulation::failedGuard(const Guard *Path, unsigned Thread) {
  const Guard *Result = nullptr;
  for (; Path; Path = Path->Outer)
    if (passes(*Path)[Thread].isFalse())
      Result = Path;
  return Result;
}

/// Finds the loops and carried variables that the wanted events depend on.
void Simulation::prepare(Filter Wanted) {
  llvm::DenseSet<const void *> Seen;
  SmallVector<const Term *> Work;
  const auto Need = [&](const Guard *Path) {
    for (; Path && Seen.insert(Path).second; Path = Path->Outer) {
      Work.push_back(Path->Condition);
      if (!Path->Repeats)
        continue;
      Loops[Path->Repeats].IsNeeded = true;
      for (const Guard *Stays : Path->Repeats->Stays)
        Work.push_back(Stays->Condition);
    }
  };
  for (const Event &E : Of.Events) {
    IsWanted.push_back(Wanted(E));
    if (!IsWanted.back())
      continue;
    Need(E.Path);
    Work.append({E.Value, E.Kind == Event::Sync ? E.Stored : nullptr});
  }
  while (!Work.empty()) {
    const Term *T = Work.pop_back_val();
    if (!T || !Seen.insert(T).second || T->is(Op::Load) || T->is(Op::Apply))
      continue;
    Work.append({T->A, T->B, T->C});
    if (!T->is(Op::Carried))
      continue;
    const Carry &Variable = *T->ref<Carry>();
    Loops[Variable.In].Variables.push_back(T);
    Loops[Variable.In].IsNeeded = true;
    Work.append({Variable.Initial, Variable.Next});
    for (const Guard *Stays : Variable.In->Stays)
      Work.push_back(Stays->Condition);
  }
}

void Simulation::advanceTime(unsigned Depth) {
  std::fill(Changed.begin() + Depth, Changed.end(), ++Time);
}

static bool isEmpty(const Column &Threads) {
  return llvm::all_of(Threads.Cells, [](const Cell &C) { return C.isFalse(); });
}

void Simulation::runLoop(const Loop &L, Visitor Visit) {
  LoopState &State = Loops[&L];
  State.EndedTogether = false;
  if (!State.IsNeeded)
    return;
  State.Inside = reached(Of.Events[L.Begin].Path);
  const auto Assign = [&](const Term *Carry::*Which) {
    SmallVector<Column> Values;
    for (const Term *Variable : State.Variables) {
      const Term *Value = Variable->ref<Carry>()->*Which;
      Values.push_back(Value ? values(Value) : single({}));
    }
    for (const auto [Variable, Value] : llvm::zip(State.Variables, Values))
      Carried[Variable] = std::move(Value);
    advanceTime(L.Depth);
  };
  Assign(&Carry::Initial);
  bool IsTogether = true;
  for (unsigned Left = Settings.Iterations(L); !isEmpty(State.Inside); --Left) {
    Column Staying = State.Inside;
    for (const Guard *Stays : L.Stays)
      Staying = both(Staying, passes(*Stays));
    // The iteration in which all threads fail the test is free.
    if ((Left == 0 && !isEmpty(Staying)) || Spent > Settings.Budget) {
      if (Settings.OnCut)
        Settings.OnCut(L);
      return;
    }
    runEvents(L.Begin + 1, L.End, Visit);
    if (isEmpty(Staying)) {
      State.EndedTogether = IsTogether;
      return;
    }
    for (unsigned I = 0; I < threads(); ++I)
      IsTogether &=
          Staying[I].Known && Staying[I].Value == State.Inside[I].Value;
    State.Inside = std::move(Staying);
    Assign(&Carry::Next);
  }
}

void Simulation::runEvents(unsigned First, unsigned Last, Visitor Visit) {
  for (unsigned I = First; I < Last && Spent <= Settings.Budget; ++I) {
    const Event &E = Of.Events[I];
    if (E.Kind == Event::LoopBegin) {
      runLoop(*E.Repeats, Visit);
      advanceTime(E.Repeats->Depth);
      I = E.Repeats->End;
    } else if (IsWanted[I]) {
      if (const Column &Threads = reached(E.Path); !isEmpty(Threads)) {
        Spent += 4 * threads();
        Visit(E, Threads);
      }
    }
  }
}

bool Simulation::run(Filter Wanted, Visitor Visit) {
  Guards[nullptr].Values = single(known(1));
  prepare(Wanted);
  runEvents(0, Of.Events.size(), Visit);
  if (Spent > Settings.Budget)
    noteGap(*Of.Function, Limit::Simulation);
  return Spent <= Settings.Budget;
}

} // namespace cudatidy
