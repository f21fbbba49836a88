#include "ir/Term.h"

#include "ir/Trace.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace cudatidy {

/// Taller terms become unknown, which bounds every recursion over them.
constexpr unsigned MaxHeight = 250;

std::optional<int64_t> compute(Op Kind, int64_t L, int64_t R, IntType Type) {
  const auto UL = static_cast<uint64_t>(L), UR = static_cast<uint64_t>(R);
  switch (Kind) {
  case Op::Add:
    return UL + UR;
  case Op::Sub:
    return UL - UR;
  case Op::Mul:
    return UL * UR;
  case Op::Shl:
    return UR < 64 ? std::optional<int64_t>(UL << UR) : std::nullopt;
  case Op::BitAnd:
    return L & R;
  case Op::BitOr:
    return L | R;
  case Op::BitXor:
    return L ^ R;
  default:
    break;
  }
  L = Type.wrap(L);
  R = Type.wrap(R);
  const auto WL = static_cast<uint64_t>(L), WR = static_cast<uint64_t>(R);
  const bool Less = Type.Signed ? L < R : WL < WR;
  if ((Kind == Op::Div || Kind == Op::Rem) &&
      (R == 0 || (R == -1 && L == INT64_MIN)))
    return std::nullopt;
  switch (Kind) {
  case Op::Div:
    return Type.Signed ? L / R : static_cast<int64_t>(WL / WR);
  case Op::Rem:
    return Type.Signed ? L % R : static_cast<int64_t>(WL % WR);
  case Op::Shr:
    if (WR >= 64)
      return std::nullopt;
    return Type.Signed ? L >> R : static_cast<int64_t>(WL >> R);
  case Op::Min:
    return Less ? L : R;
  case Op::Max:
    return Less ? R : L;
  case Op::Lt:
    return Less;
  case Op::Eq:
    return L == R;
  default:
    return std::nullopt;
  }
}

const Term *ownerOf(const Term *Tensor) {
  for (const Term *T = Tensor; T->is(Op::With); T = T->A)
    if (T->B->is(Measure::Owner))
      return ownerOf(T->C);
  return Tensor;
}

void forEachTerm(const Term *Root,
                 llvm::function_ref<bool(const Term *)> Visit) {
  llvm::SmallPtrSet<const Term *, 32> Seen;
  SmallVector<const Term *, 32> Work{Root};
  while (!Work.empty()) {
    const Term *T = Work.pop_back_val();
    if (!T || !Seen.insert(T).second || !Visit(T))
      continue;
    if (T->is(Op::Carried))
      Work.append({T->carry().Next, T->carry().Initial});
    else
      Work.append({T->C, T->B, T->A});
  }
}

bool anyTerm(const Term *Root, llvm::function_ref<bool(const Term *)> Is) {
  bool Found = false;
  forEachTerm(Root, [&](const Term *T) { return !(Found = Found || Is(T)); });
  return Found;
}

bool anyOperand(const Term *Root, llvm::function_ref<bool(const Term *)> Is) {
  bool Found = false;
  forEachTerm(Root, [&](const Term *T) {
    Found = Found || Is(T);
    return !Found && T->isOperator();
  });
  return Found;
}

unsigned Term::hash() const {
  uint64_t Hash = static_cast<uint64_t>(Number) ^
                  (uint64_t{static_cast<uint8_t>(Kind)} << 56);
  const auto Add = [&](auto Word) {
    Hash = (Hash ^ (Hash >> 29) ^ llvm::bit_cast<uintptr_t>(Word)) *
           0x9E3779B97F4A7C15;
  };
  Add(A);
  Add(B);
  Add(C);
  Add(To);
  return Hash >> 32;
}

bool Term::equals(const Term &Other) const {
  return Kind == Other.Kind && A == Other.A && B == Other.B && C == Other.C &&
         Number == Other.Number &&
         llvm::bit_cast<uintptr_t>(To) == llvm::bit_cast<uintptr_t>(Other.To);
}

bool Terms::Hasher::isEqual(const Hashed &L, const Hashed &R) {
  return L.Hash == R.Hash &&
         (L.Value && R.Value ? L.Value->equals(*R.Value) : L.Value == R.Value);
}

static unsigned ownMentions(const Term &T) {
  switch (T.Kind) {
  case Op::Special: {
    const auto Which = T.reg();
    if (Which <= Register::ThreadZ || Which == Register::Rank)
      return Term::Thread;
    return Which >= Register::BlockDimX && Which <= Register::BlockDimZ
               ? 0
               : Term::Block;
  }
  case Op::Input:
    return Term::Inputs;
  case Op::Unknown:
  case Op::Opaque:
  case Op::Undefined:
    return Term::Unknowns;
  case Op::Varying:
    return Term::Thread;
  case Op::Load:
    return Term::Memory;
  case Op::Variable:
    return T.symbol()->Space == MemorySpace::Shared ? Term::SharedMemory : 0;
  case Op::Carried:
    return T.carry().Initial->Mentions;
  default:
    return 0;
  }
}

/// Null if it would be too tall.
const Term *Terms::create(Term New) {
  New.Mentions = ownMentions(New);
  for (const Term *Operand : {New.A, New.B, New.C}) {
    if (!Operand)
      continue;
    New.Mentions |= Operand->Mentions;
    New.Loops |= Operand->Loops;
    New.Height = std::max<unsigned>(New.Height, Operand->Height + 1);
  }
  if (New.is(Op::Carried)) {
    const Carry &Variable = New.carry();
    New.Loops = Variable.In->bit() | Variable.Initial->Loops;
    New.Height = Variable.Initial->Height + 1;
  } else if (New.is(Op::AfterLoop)) {
    New.Loops = New.loop().bit() - 1;
  }
  return New.Height > MaxHeight ? nullptr : new (Arena) Term(New);
}

const Term *Terms::unique(Op Kind, Term::Link To, int64_t Number) {
  Term New;
  New.Kind = Kind;
  New.To = To;
  New.Number = Number;
  const Term *Made = create(New);
  return Made ? Made : unknown();
}

const Term *Terms::constant(int64_t Value) {
  if (static_cast<uint64_t>(Value) >= SmallConstants.size())
    return leaf(Op::Const, nullptr, Value);
  const Term *&Known = SmallConstants[Value];
  return Known ? Known : Known = unique(Op::Const, {}, Value);
}

// A term's tallest operand is mostly new, and so is in the processor's cache,
// which a bucket of one large table is not.
const Term *Terms::make(Op Kind, const Term *A, const Term *B, const Term *C,
                        Term::Link To, int64_t Number) {
  constexpr unsigned MaxUsers = 4;
  Term New;
  New.Kind = Kind;
  std::tie(New.A, New.B, New.C, New.To, New.Number) =
      std::tie(A, B, C, To, Number);
  const Term *Owner = A;
  for (const Term *Operand : {B, C})
    if (Operand &&
        (!Owner || Operand->Height > Owner->Height || Owner->is(Op::Const)))
      Owner = Operand;
  if (Owner) {
    unsigned Users = 0;
    for (const Term *Old = Owner->FirstUser; Old; Old = Old->NextUser, ++Users)
      if (Old->equals(New))
        return Old;
    if (Users < MaxUsers) {
      New.NextUser = Owner->FirstUser;
      const Term *Made = create(New);
      return Made ? Owner->FirstUser = Made : unknown();
    }
  }
  const unsigned Hash = New.hash();
  if (const auto Old = Interned.find({&New, Hash}); Old != Interned.end())
    return Old->Value;
  const Term *Made = create(New);
  return Made ? Interned.insert({Made, Hash}).first->Value : unknown();
}

static bool isCondition(const Term &T) {
  return (T.Kind >= Op::Lt && T.Kind <= Op::Or) || T.isConst(0) || T.isConst(1);
}

static bool isOwnAddress(const Term &T) {
  return T.is(Op::Variable) || T.is(Op::Temporary) || T.is(Op::Function);
}

bool mayWrap(const Term *Value) {
  constexpr int64_t Large = 1 << 16;
  bool May = false;
  forEachTerm(Value, [&](const Term *T) {
    const int64_t Operand = T->B ? T->B->constant().value_or(0) : 0;
    May |= T->is(Op::Shl) || (T->is(Op::Sub) && T->A->isConst(-1)) ||
           (T->is(Op::Mul) && (Operand >= Large || Operand <= -Large)) ||
           (T->is(Op::Add) &&
            (Operand >= Large << 14 || Operand <= -(Large << 14)));
    return !May && ((T->Kind >= Op::Add && T->Kind <= Op::BitXor &&
                     !(T->is(Op::BitAnd) && Operand > 0)) ||
                    T->is(Op::Select));
  });
  return May;
}

/// Identities for which R is the constant, if there is one.
const Term *Terms::simplify(Op Kind, const Term *L, const Term *R) {
  switch (Kind) {
  case Op::Add:
    if (R->is(Op::Const) && L->is(Op::Add) && L->B->is(Op::Const))
      return binary(Op::Add, L->A, binary(Op::Add, L->B, R));
    return R->isConst(0) ? L : nullptr;
  case Op::Sub:
    if (R->is(Op::Const))
      return binary(Op::Add, L, binary(Op::Sub, constant(0), R));
    if (L == R)
      return constant(0);
    if (L->is(Op::Add) && (L->A == R || L->B == R))
      return L->A == R ? L->B : L->A;
    // x - x % n and x - (x & m) round down.
    if (R->is(Op::Rem) && R->A == L)
      return binary(Op::Mul, binary(Op::Div, L, R->B, R->type()), R->B);
    if (R->is(Op::BitAnd) && R->A == L && R->B->is(Op::Const))
      return binary(Op::BitAnd, L, constant(~R->B->value()));
    return nullptr;
  case Op::Mul:
    return R->isConst(0) ? R : R->isConst(1) ? L : nullptr;
  case Op::Shl:
    return R->is(Op::Const) && R->value() >= 0 && R->value() < 62
               ? binary(Op::Mul, L, constant(int64_t{1} << R->value()))
               : nullptr;
  case Op::Div:
    return R->isConst(1) ? L : nullptr;
  case Op::Rem:
    return R->isConst(1) ? constant(0) : nullptr;
  case Op::BitAnd:
    if (isCondition(*L) && isCondition(*R))
      return both(L, R);
    return R->isConst(0) ? R : nullptr;
  case Op::BitOr:
    if (isCondition(*L) && isCondition(*R))
      return either(L, R);
    [[fallthrough]];
  case Op::BitXor:
  case Op::Shr:
    return R->isConst(0) ? L : nullptr;
  case Op::Lt:
    return L == R ? constant(0) : nullptr;
  case Op::Eq:
    if (L == R)
      return constant(1);
    if (isCondition(*L) && (R->isConst(0) || R->isConst(1)))
      return R->value() ? L : negate(L);
    if (isOwnAddress(*L) && (isOwnAddress(*R) || R->isConst(0)))
      return constant(0);
    return nullptr;
  default:
    return L == R ? L : nullptr;
  }
}

const Term *Terms::binary(Op Kind, const Term *L, const Term *R, IntType Type) {
  if (L->is(Op::Const) && R->is(Op::Const)) {
    const std::optional<int64_t> Value =
        compute(Kind, L->value(), R->value(), Type);
    return Value ? constant(Type.wrap(*Value)) : unknown();
  }
  const bool Commutes = Kind == Op::Add || Kind == Op::Mul || Kind == Op::Eq ||
                        (Kind >= Op::BitAnd && Kind <= Op::BitXor);
  if (Commutes && L->is(Op::Const))
    std::swap(L, R);
  // In a sum, 4294967295u stands for -1.
  if ((Kind == Op::Add || Kind == Op::Sub) && R->is(Op::Const))
    R = constant(IntType{Type.Bits, true}.wrap(R->value()));
  if (const Term *Simpler = simplify(Kind, L, R))
    return Simpler;
  // A test against zero is the same in every type, unless the value may wrap.
  const bool IsTyped =
      Kind >= Op::Div && !(Kind == Op::Eq && R->isConst(0) &&
                           !((L->Loops && Type.Bits < 64) || mayWrap(L)));
  return make(Kind, L, R, nullptr, {}, codeOf(IsTyped ? Type : IntType()));
}

const Term *Terms::apply(Computation What, const Term *A, const Term *B,
                         const Symbol *Callee) {
  const auto Bits = [](const Term *T) {
    return !T ? 0 : T->isRealConstant() ? T->tag() : T->constant();
  };
  if (Bits(A) && Bits(B))
    if (const std::optional<int64_t> Value = What(*Bits(A), *Bits(B)))
      return What.Result.isInteger() ? constant(*Value)
                                     : apply(nullptr, nullptr, nullptr, *Value);
  return apply(Callee, A, B, What.tag());
}

const Term *Terms::negate(const Term *Condition) {
  if (Condition->is(Op::Const))
    return constant(!Condition->value());
  return Condition->is(Op::Not) ? Condition->A : make(Op::Not, Condition);
}

const Term *Terms::truth(const Term *Value, IntType Type) {
  return isCondition(*Value) ? Value
                             : negate(binary(Op::Eq, Value, constant(0), Type));
}

static bool areOpposite(const Term *L, const Term *R) {
  return (L->is(Op::Not) && L->A == R) || (R->is(Op::Not) && R->A == L);
}

const Term *Terms::both(const Term *L, const Term *R) {
  if (L->is(Op::Const))
    return L->value() ? R : L;
  if (R->is(Op::Const))
    return R->value() ? L : R;
  if (areOpposite(L, R))
    return constant(0);
  return L == R ? L : make(Op::And, L, R);
}

const Term *Terms::either(const Term *L, const Term *R) {
  if (L->is(Op::Const))
    return L->value() ? L : R;
  if (R->is(Op::Const))
    return R->value() ? R : L;
  if (areOpposite(L, R))
    return constant(1);
  if (L->is(Op::And) && R->is(Op::And) && L->A == R->A)
    return both(L->A, either(L->B, R->B));
  return L == R ? L : make(Op::Or, L, R);
}

const Term *Terms::select(const Term *Condition, const Term *Then,
                          const Term *Else) {
  if (Condition->is(Op::Const))
    return Condition->value() ? Then : Else;
  if (Then == Else || Else->is(Op::Undefined))
    return Then;
  if (Then->is(Op::Undefined))
    return Else;
  if (Condition->is(Op::Not))
    return select(Condition->A, Else, Then);
  if (Then->isConst(1) && Else->isConst(0))
    return Condition;
  if (Then->isConst(0) && Else->isConst(1))
    return negate(Condition);
  return make(Op::Select, Condition, Then, Else);
}

const Term *Terms::cast(const Term *Value, IntType Type) {
  return Value->is(Op::Const)
             ? constant(Type.wrap(Value->value()))
             : make(Op::Cast, Value, nullptr, nullptr, {}, codeOf(Type));
}

const Term *Terms::offset(const Term *Pointer, const Term *Index,
                          int64_t Stride) {
  if (Index->isConst(0))
    return Pointer;
  if (Pointer->is(Op::Element) && Pointer->stride() == Stride)
    return element(Pointer->A, binary(Op::Add, Pointer->B, Index), Stride,
                   Pointer->C);
  if (Pointer->is(Op::Offset) && Pointer->stride() == Stride)
    return offset(Pointer->A, binary(Op::Add, Pointer->B, Index), Stride);
  return rawOffset(Pointer, Index, Stride);
}

const Term *Terms::with(const Term *Aggregate, const Term *Key,
                        const Term *Value) {
  // Drop the old value, so that an aggregate does not grow with each store.
  SmallVector<const Term *, 16> Later;
  const Term *Old = Aggregate;
  for (; Old->is(Op::With) && Old->B != Key; Old = Old->A)
    Later.push_back(Old);
  if (Old->is(Op::With)) {
    Aggregate = Old->A;
    for (const Term *Update : llvm::reverse(Later))
      Aggregate = make(Op::With, Aggregate, Update->B, Update->C);
  }
  return make(Op::With, Aggregate, Key, Value);
}

const Term *Terms::part(const Term *Aggregate, const Term *Key) {
  // What was just stored, as in `cells[i]` or in a member of a union.
  if (const Term *At = Aggregate->is(Op::Overwritten) ? Aggregate->C : nullptr;
      At == Key || (At && At->is(Op::Field) && Key->is(Op::Key) &&
                    At->symbol() == Key->symbol()))
    return Aggregate->B;
  if (!Key->is(Op::Key) && !Key->is(Op::Const) && !Key->is(Op::Measure))
    return make(Op::Part, Aggregate, Key);
  for (; Aggregate->is(Op::With); Aggregate = Aggregate->A)
    if (Aggregate->B == Key)
      return Aggregate->C;
  if (Aggregate->is(Op::Undefined) || Aggregate->isConst(0))
    return Aggregate;
  if (Aggregate->is(Op::Allocation) && Aggregate->C &&
      Key->is(Measure::Elements))
    return Aggregate->C;
  if (Aggregate->is(Op::Load) && Key->is(Op::Key))
    return load(field(Aggregate->A, Key->symbol()), Aggregate->version());
  if (!Aggregate->is(Op::Select) && !Aggregate->is(Op::AfterLoop))
    return make(Op::Part, Aggregate, Key);
  if (const Term *Known = Parts.lookup({Aggregate, Key}))
    return Known;
  const Term *Result =
      Aggregate->is(Op::Select)
          ? select(Aggregate->A, part(Aggregate->B, Key),
                   part(Aggregate->C, Key))
          : afterLoop(part(Aggregate->A, Key), Aggregate->loop());
  Parts[{Aggregate, Key}] = Result;
  return Result;
}

const Term *Terms::carried(const Carry &Variable) {
  Term::Link To;
  To.Variable = &Variable;
  return unique(Op::Carried, To);
}

const Term *Terms::afterLoop(const Term *Value, const Loop &Left) {
  Term::Link To;
  To.Left = &Left;
  return Value->Loops & Left.bit()
             ? make(Op::AfterLoop, Value, nullptr, nullptr, To)
             : Value;
}

/// How many of A, B and C a term must have.
static unsigned neededOperands(Op Kind) {
  if (llvm::is_contained({Op::With, Op::Overwritten, Op::Select}, Kind))
    return 3;
  if ((Kind >= Op::Add && Kind <= Op::Or && Kind != Op::Not) ||
      llvm::is_contained({Op::Below, Op::Element, Op::Offset, Op::Part}, Kind))
    return 2;
  return Kind >= Op::Ones &&
         !llvm::is_contained(
             {Op::Variable, Op::Temporary, Op::Function, Op::Key, Op::Measure},
             Kind);
}

const Term *Terms::restore(Op Kind, const Term *A, const Term *B, const Term *C,
                           const Symbol *Named, int64_t Number) {
  const std::array Operands = {A, B, C};
  const auto IsUpTo = [&](auto Highest) {
    return Number >= 0 && Number <= static_cast<int64_t>(Highest);
  };
  const bool HasType = (Kind >= Op::Add && Kind <= Op::Eq) ||
                       Kind == Op::Cast || Kind == Op::Ones;
  if (Kind >= Op::Carried ||
      llvm::is_contained(ArrayRef(Operands).take_front(neededOperands(Kind)),
                         nullptr) ||
      (!Named && llvm::is_contained({Op::Variable, Op::Temporary, Op::Function,
                                     Op::Field, Op::Key},
                                    Kind)) ||
      (Kind == Op::Special && !IsUpTo(Register::ClusterRank)) ||
      (Kind == Op::Measure &&
       (Number & 0xFF) > static_cast<int>(Measure::Owner)) ||
      (HasType && (Number < codeOf({1, false}) || !IsUpTo(codeOf({})))))
    return nullptr;
  if (Kind == Op::Const)
    return constant(Number);
  const bool IsUnique =
      Kind == Op::Varying || Kind == Op::Temporary ||
      (Kind == Op::Unknown && !Named) ||
      (Kind == Op::Variable && Named->Space == MemorySpace::Private);
  return IsUnique ? unique(Kind, {Named})
                  : make(Kind, A, B, C, {Named}, Number);
}

const Term *Terms::rebuild(const Term &Old, const Term *A, const Term *B,
                           const Term *C) {
  if (Old.isBinary())
    return binary(Old.Kind, A, B, Old.type());
  switch (Old.Kind) {
  case Op::Not:
    return negate(A);
  case Op::And:
    return both(A, B);
  case Op::Or:
    return either(A, B);
  case Op::Select:
    return select(A, B, C);
  case Op::Cast:
    return cast(A, Old.type());
  case Op::Offset:
    return offset(A, B, Old.stride());
  case Op::Part:
    return part(A, B);
  case Op::Storage:
    return storage(A);
  default:
    return make(Old.Kind, A, B, C, Old.To, Old.Number);
  }
}

const Term *Terms::substitute(const Term *Root, Replacer Replace, Memo &Done) {
  if (!Root || Root->is(Op::Const))
    return Root;
  if (const Term *Known = Done.lookup(Root))
    return Known;
  const Term *Result = Replace(Root);
  if (!Result) {
    const Term *A = substitute(Root->A, Replace, Done);
    const Term *B = substitute(Root->B, Replace, Done);
    const Term *C = substitute(Root->C, Replace, Done);
    Result = A == Root->A && B == Root->B && C == Root->C
                 ? Root
                 : rebuild(*Root, A, B, C);
  }
  Done[Root] = Result;
  return Result;
}

const Term *Terms::substitute(const Term *Root, Replacer Replace) {
  Memo Done;
  return substitute(Root, Replace, Done);
}

} // namespace cudatidy
