// The machine's values: what a term is in each thread.
#include "simulate/Machine.h"

#include "values/Origin.h"

#include <numeric>

namespace cudatidy {

unsigned sourceLane(Collective::Kinds Kind, unsigned Lane, uint32_t Operand,
                    unsigned Width) {
  const unsigned First = Lane / Width * Width, Own = Lane - First;
  switch (Kind) {
  case Collective::ShuffleUp:
    return Operand <= Own ? Lane - Operand : Lane;
  case Collective::ShuffleDown:
    return Operand < Width - Own ? Lane + Operand : Lane;
  case Collective::ShuffleXor:
    return (Lane ^ Operand) < First + Width ? Lane ^ Operand : Lane;
  default:
    return First + (Operand % Width);
  }
}

static void setAll(Column &Into, int64_t Value, uint8_t Flags = 0) {
  Into.Cells.assign(1, Value);
  Into.Flags = Flags;
}

static void setUnknown(Column &Into) { setAll(Into, 1, Column::Unknown); }

static int64_t mix(uint64_t L, uint64_t R) {
  const uint64_t Hash = ((L * 0xD6E8FEB86659FD93) + R + 1) * 0x9E3779B97F4A7C15;
  return static_cast<int64_t>(Hash ^ (Hash >> 29));
}

/// Fills Into with a function of two columns, and their flags.
template <class Function>
static void combine(const Column &L, const Column &R, Column &Into,
                    const Function &Of) {
  const size_t Count = std::max(L.Cells.size(), R.Cells.size());
  Into.Cells.resize_for_overwrite(Count);
  Into.Flags = L.Flags | R.Flags;
  int64_t *Out = Into.Cells.data();
  const int64_t *Left = L.Cells.data(), *Right = R.Cells.data();
  if (R.isUniform())
    std::transform(Left, Left + Count, Out,
                   [&, B = *Right](int64_t A) { return Of(A, B); });
  else if (L.isUniform())
    std::transform(Right, Right + Count, Out,
                   [&, A = *Left](int64_t B) { return Of(A, B); });
  else
    std::transform(Left, Left + Count, Right, Out, Of);
}

static void compact(Column &Values) {
  if (llvm::all_equal(Values.Cells))
    Values.Cells.truncate(1);
}

/// Objects lie far apart.
int64_t Lockstep::addressOf(const void *Object) {
  auto &Addresses = *Settings.Addresses;
  return Addresses.try_emplace(Object, int64_t{Addresses.size() + 1} << 40)
      .first->second;
}

void Lockstep::input(const Term &T, Column &Into) {
  const Symbol *Named = declarationOf(T);
  const bool IsAddress =
      Named ? Named->Holds == Symbol::Address : T.is(Op::Input);
  if (Named && Named->Holds == Symbol::Other)
    return setAll(Into, mix(addressOf(&T), 0), Column::Vague);
  const std::optional<Number> Given = Settings.Input(T);
  if (IsAddress)
    return setAll(Into, Given && Given->Value == 0 ? 0 : addressOf(&T));
  if (!Given)
    return setUnknown(Into);
  setAll(Into, Given->Value, Given->IsChosen ? Column::Sized : 0);
}

/// What every value that the kernel stores at an address is a multiple of: 256
/// after `first = atomicAdd(next, 1) * 256`.
int64_t Lockstep::unitStoredAt(const Term *Address) {
  const auto [Known, IsNew] = Units.try_emplace(Address, 1);
  if (!IsNew)
    return Known->second;
  // Only powers of two up to the largest block decide how threads are split.
  constexpr int64_t Largest = 1024;
  int64_t Unit = 0;
  for (const Event &E : Of.Events)
    if (E.Kind == Event::Write && E.Value == Address && E.Stored) {
      LinearForm Form;
      Form.add(E.Stored);
      Unit = std::gcd(std::gcd(Unit, Largest), Form.Constant % Largest);
      for (const auto &[Part, Factor] : Form.Multiples)
        Unit = std::gcd(Unit, Factor % Largest);
    }
  return Known->second = std::max<int64_t>(Unit, 1);
}

/// Memory is taken to keep its contents, which depend on the address alone.
void Lockstep::load(const Term &T, Column &Into) {
  const Column &Address = values(T.A);
  if (Address.has(Column::Unknown) || Settings.LoadedSize == 0)
    return setUnknown(Into);
  const bool IsShared = pointsToShared(T.A);
  // A number that all threads load rises with its address, so that
  // `offsets[i] < offsets[i + 1]` mostly holds.
  if (!IsShared && Address.isUniform() &&
      !Address.has(Column::Data | Column::Vague))
    return setAll(Into, Settings.LoadedSize * (1 + (Address[0] / 4 & 15)),
                  Column::Sized | Column::Loaded);
  // What is in shared memory is the kernel's own work, and not free to choose.
  if (IsShared && !Settings.DecidesVague && Address.isUniform())
    return setUnknown(Into);
  const int64_t Unit = IsShared ? unitStoredAt(T.A) : 1;
  combine(Address, Address, Into, [&](int64_t At, int64_t) {
    return Unit * Choices[static_cast<uint64_t>(mix(At, Settings.Seed)) %
                          Choices.size()];
  });
  Into.Flags = Column::Data | (IsShared ? Column::Vague : 0);
}

/// For what is not computed: real numbers, library functions and aggregates.
void Lockstep::hash(const Term &T, Column &Into) {
  setAll(Into,
         mix(T.symbol() ? addressOf(T.symbol()) : 0,
             T.is(Op::Apply) ? T.tag() : 0),
         Column::Vague);
  for (const Term *Operand : {T.A, T.B, T.C})
    if (Operand)
      combine(Column(Into), values(Operand), Into, mix);
}

/// Real numbers are ordered by their hashes, so that `x < 0` and `x > 0`
/// exclude each other.
void Lockstep::below(const Term &T, Column &Into) {
  const Column &L = values(T.A), &R = values(T.B);
  combine(L, R, Into, [&](int64_t A, int64_t B) -> int64_t {
    return mix(A, Settings.Seed) < mix(B, Settings.Seed);
  });
  Into.Flags &= ~Column::Vague;
  if (Into.has(Column::Unknown) || Settings.LeavesDataOpen ||
      (!Settings.DecidesVague && !Into.has(Column::Data)))
    setUnknown(Into);
}

void Lockstep::arithmetic(const Term &T, Column &Into) {
  const Column &L = values(T.A), &R = values(T.B);
  const unsigned Flags = L.Flags | R.Flags;
  const bool Compares = T.is(Op::Lt) || T.is(Op::Eq);
  // Such as `beta == 0.0f`, which all threads find to be one way or the other.
  if (Settings.DecidesLoaded && T.is(Op::Eq) && T.A->is(Op::Apply) && T.A->B &&
      !T.A->symbol() && T.B->isConst(0) && L.isUniform() &&
      !L.has(Column::Unknown | Column::Data))
    return setAll(Into, mix(L[0], Settings.Seed) & 1, Column::Sized);
  // `threadIdx.x / n` is unknown if the scenario chose n: threads would share a
  // result that they need never share. So is a test of a number that all
  // threads load, which may go either way.
  const bool Divides =
      T.is(Op::Div) || T.is(Op::Rem) || T.is(Op::Shr) || T.is(Op::BitAnd);
  if (Flags & Column::Unknown ||
      (Compares && Settings.LeavesDataOpen && Flags > Column::Sized) ||
      (Divides && !L.isUniform() && R.has(Column::Sized) &&
       !Settings.DecidesVague) ||
      (Compares && L.isUniform() && R.isUniform() && !Settings.DecidesLoaded &&
       Flags & (Column::Loaded | (Settings.DecidesVague ? Column::Data : 0))) ||
      (Compares && Flags & Column::Vague && !(Flags & Column::Data) &&
       !Settings.DecidesVague))
    return setUnknown(Into);
  if (Compares && Flags & Column::Vague) {
    combine(L, R, Into, [&](int64_t A, int64_t B) -> int64_t {
      return T.is(Op::Lt) ? mix(A, Settings.Seed) < mix(B, Settings.Seed)
                          : A == B || (mix(A ^ B, Settings.Seed) & 1 &&
                                       Settings.DecidesVague);
    });
    Into.Flags &= ~Column::Vague;
    return;
  }
  // `keys[i] == key` can hold for any key. Large chosen numbers would never be
  // equal, so only their lowest bits are compared.
  if (T.is(Op::Eq) && Settings.DecidesVague && !T.B->is(Op::Const) &&
      Settings.LoadedSize > WarpScope &&
      Flags & (Column::Data | Column::Loaded) &&
      (T.A->is(Op::Load) || T.B->is(Op::Load)))
    return combine(L, R, Into, [](int64_t A, int64_t B) -> int64_t {
      return ((A ^ B) & 1) == 0;
    });
  const auto Each = [&](auto Of) { combine(L, R, Into, Of); };
  if (T.is(Op::Add) || T.is(Op::Element) || T.is(Op::Offset))
    Each([Size = T.is(Op::Add) ? 1 : T.stride()](
             uint64_t A, uint64_t B) -> int64_t { return A + (B * Size); });
  else if (T.is(Op::Mul))
    Each([](uint64_t A, uint64_t B) -> int64_t { return A * B; });
  else
    Each([&, Type = T.type()](int64_t A, int64_t B) {
      return cudatidy::compute(T.Kind, A, B, Type).value_or(0);
    });
  if (Compares || Divides)
    compact(Into);
}

void Lockstep::logic(const Term &T, Column &Into) {
  const Column &L = values(T.A);
  if (T.is(Op::Not)) {
    if (L.has(Column::Unknown))
      return setUnknown(Into);
    return combine(L, L, Into,
                   [](int64_t A, int64_t) -> int64_t { return A == 0; });
  }
  const bool IsAnd = T.is(Op::And);
  const auto Decides = [&](const Column &Side) {
    return Side.isUniform() && (Side[0] == 0) == IsAnd &&
           (IsAnd || !Side.has(Column::Unknown));
  };
  if (const Column &First = Decides(L) ? L : values(T.B); Decides(First))
    return setAll(Into, !IsAnd, First.Flags & ~Column::Unknown);
  combine(L, values(T.B), Into, [&](int64_t A, int64_t B) -> int64_t {
    return IsAnd ? A && B : A || B;
  });
  compact(Into);
}

void Lockstep::select(const Term &T, Column &Into) {
  const Column &Condition = values(T.A);
  if (Condition.has(Column::Unknown))
    return setUnknown(Into);
  if (Condition.isUniform()) {
    Into = values(Condition[0] ? T.B : T.C);
  } else {
    const Column &Then = values(T.B), &Else = values(T.C);
    Into.Cells.resize_for_overwrite(Count);
    for (unsigned Thread = 0; Thread < Count; ++Thread)
      Into.Cells[Thread] = Condition[Thread] ? Then[Thread] : Else[Thread];
    Into.Flags = Then.Flags | Else.Flags;
  }
  Into.Flags |= Condition.Flags;
  if (Into.has(Column::Unknown))
    setUnknown(Into);
}

/// Data can make a vote go any way, so its result is as good as a number.
void Lockstep::vote(const Event &E, Column &Into) {
  const Column &Votes = values(E.Result->A);
  const Reach Voters = reached(E.Path);
  if (E.Operation.Tally == Collective::NoTally || !Votes.isNumber() ||
      Voters.Flags & Column::Unknown)
    return setUnknown(Into);
  Into.Cells.resize_for_overwrite(Count);
  Into.Flags = Votes.Flags & Column::Sized;
  for (unsigned First = 0; First < Count; First += E.Operation.Threads) {
    const unsigned Last = std::min(First + E.Operation.Threads, Count);
    uint32_t Yes = 0, No = 0;
    for (unsigned Thread = First; Thread < Last; ++Thread)
      if (Voters.Threads.contains(Thread))
        (Votes[Thread] ? Yes : No) |= 1U << ((Thread - First) % 32);
    std::fill(&Into.Cells[First], Into.Cells.begin() + Last,
              E.Operation.Tally == Collective::Ballot ? Yes
              : E.Operation.Tally == Collective::Any  ? Yes != 0
                                                      : No == 0);
  }
  compact(Into);
}

void Lockstep::shuffle(const Event &E, Column &Into) {
  const Column &Own = values(E.Result->A), &Operand = values(E.Stored);
  // After `x += __shfl_xor_sync(mask, x, d)` for each d, all lanes have one
  // sum. Hashes would not show that, so only a broadcast moves them.
  const bool IsBroadcast = E.Operation.Kind == Collective::Shuffle;
  if (!Operand.isNumber() ||
      Own.has(IsBroadcast ? Column::Unknown
                          : Column::Unknown | Column::Vague | Column::Data) ||
      E.Width > int{WarpScope})
    return setUnknown(Into);
  Into.Cells.resize_for_overwrite(Count);
  Into.Flags = Own.Flags | Operand.Flags;
  for (unsigned Thread = 0; Thread < Count; ++Thread)
    Into.Cells[Thread] = Own[std::min(
        (Thread / 32 * 32) +
            sourceLane(E.Operation.Kind, Thread % 32, Operand[Thread], E.Width),
        Count - 1)];
  compact(Into);
}

void Lockstep::compute(const Term &T, Column &Into) {
  switch (T.Kind) {
  case Op::Const:
    return setAll(Into, T.value());
  case Op::Special:
  case Op::Varying:
    if (!T.mentions(Term::Thread))
      return input(T, Into);
    if (T.is(Op::Varying) && Settings.LeavesDataOpen)
      return setUnknown(Into);
    Into.Cells.resize_for_overwrite(Count);
    for (unsigned Thread = 0; Thread < Count; ++Thread) {
      const auto Axis = T.axisFrom(Register::ThreadX);
      Into.Cells[Thread] = Axis ? indexOf(Thread)[*Axis] : Thread;
    }
    Into.Flags = T.is(Op::Varying) ? Column::Data | Column::Vague : 0;
    return compact(Into);
  case Op::Unknown:
    if (const auto Given = Settings.Answers.find(&T);
        Given != Settings.Answers.end())
      return setAll(Into, Given->second);
    return setUnknown(Into);
  case Op::Variable:
    if (T.mentions(Term::SharedMemory) && Settings.PlaceShared)
      return setAll(Into, Settings.PlaceShared(*T.symbol()));
    // All extern shared arrays begin at the same place.
    if (T.mentions(Term::SharedMemory) && T.symbol()->IsExtern)
      return setAll(Into, addressOf(&Of));
    [[fallthrough]];
  case Op::Allocation:
  case Op::Key:
    return setAll(Into, addressOf(&T));
  case Op::Carried:
  case Op::AfterLoop: {
    const auto Found = Kept.find(&T);
    if (Found == Kept.end() || Found->second.Cells.empty() ||
        Found->second.has(Column::Unknown))
      return setUnknown(Into);
    Into = Found->second;
    return;
  }
  case Op::Input:
  case Op::Part:
  case Op::Load:
    if (isInput(T))
      return input(T, Into);
    return T.is(Op::Load) ? load(T, Into) : hash(T, Into);
  case Op::Apply:
  case Op::With:
  case Op::Overwritten:
    return hash(T, Into);
  case Op::Below:
    return below(T, Into);
  case Op::Cast:
    return combine(
        values(T.A), values(T.A), Into,
        [Type = T.type()](int64_t Value, int64_t) { return Type.wrap(Value); });
  case Op::Ones:
    return combine(values(T.A), values(T.A), Into,
                   [&](uint64_t Bits, int64_t) -> int64_t {
                     return llvm::popcount(Bits << (64 - T.type().Bits));
                   });
  case Op::Combined:
  case Op::Shuffled:
    if (const Event *Maker = Makers.lookup(&T))
      return T.is(Op::Combined) ? vote(*Maker, Into) : shuffle(*Maker, Into);
    return setUnknown(Into);
  case Op::Field:
  case Op::Punned: {
    const int64_t Offset = T.is(Op::Field) ? T.symbol()->offset() : 0;
    return combine(values(T.A), {{Offset}}, Into,
                   [](uint64_t A, uint64_t B) -> int64_t { return A + B; });
  }
  case Op::Not:
  case Op::And:
  case Op::Or:
    return logic(T, Into);
  case Op::Select:
    return select(T, Into);
  default:
    return T.isOperator() || T.isDerived() ? arithmetic(T, Into)
                                           : setUnknown(Into);
  }
}

} // namespace cudatidy
