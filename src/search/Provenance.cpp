#include "search/Provenance.h"

#include "ir/Spell.h"
#include "search/Inputs.h"
#include "search/Obligations.h"
#include "values/Origin.h"
#include <numeric>

namespace cudatidy {

static void makeExtent(FreeValue &Value) {
  if (Value.Role == FreeValue::Stride || Value.Role == FreeValue::GridSize)
    Value.Role = FreeValue::Extent;
}

/// 4 for `1024 * blockIdx.x + 4 * threadIdx.x`.
static int64_t commonFactor(const Term *Index) {
  LinearForm Sum;
  Sum.add(Index);
  int64_t Factor = Sum.Constant;
  for (const int64_t Each : llvm::make_second_range(Sum.Multiples))
    Factor = std::gcd(Factor, Each);
  return Factor;
}

LaunchSpace::LaunchSpace(const Plan &Code, const LaunchContext &Context,
                         Terms &Pool)
    : Of(Code.Of), Context(Context), Pool(Pool), Items(Code.Items),
      Bound(Context, Pool) {
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    First[Axis] = Pool.constant(0);
    Last[Axis] =
        Pool.binary(Op::Add, Pool.special(onAxis(Register::BlockDimX, Axis)),
                    Pool.constant(-1));
  }
  const auto Use = [&](const Term *Leaf) { Used.insert(Leaf); };
  for (const Term *Size :
       llvm::concat<const Term *const>(Context.Grid, Context.Block))
    forEachLeaf(Size, Use);
  for (const Slot Input : Code.Inputs)
    forEachLeaf(Bound(Code.Registers[Input].Of), Use);
  readLaunch();
  readKernel(Code);
  for (const ItemBound &Each : Items) {
    forEachLeaf(Each.Count, Use);
    mark(Each.Count, [](FreeValue &Value) {
      makeExtent(Value);
      Value.ProvidedStep = 1;
    });
  }
  addWishes(Code);
}

const Term *LaunchSpace::parameterFor(const Term *OfHost) {
  const auto *Found = llvm::find(Context.Arguments, OfHost);
  return Found == Context.Arguments.end()
             ? nullptr
             : Of.Frames.front().Arguments[Found - Context.Arguments.begin()];
}

std::string LaunchSpace::nameOf(const Term *OfHost) {
  const Term *Own = parameterFor(OfHost);
  return Own || (!OfHost->is(Op::Const) && OfHost->Height <= 3)
             ? spell(Own ? Own : OfHost).value_or("")
             : "";
}

SmallVector<const Term *> LaunchSpace::untestedCounts() {
  SmallVector<const Term *> All;
  if (isComputed(Context.Grid[0]))
    return All;
  for (const auto [Given, Own] :
       llvm::zip(Context.Arguments, Of.Frames.front().Arguments)) {
    const auto Is = [](const Term *Wanted) {
      return [=](const Term *T) { return T == Wanted; };
    };
    const auto Uses = [&, Own = Own](const Event &E) {
      return anyTerm(E.Value, Is(Own)) || anyTerm(E.Stored, Is(Own));
    };
    if (!isComputed(Given) && !isUsed(Given) &&
        llvm::any_of(Context.Extents,
                     [&, Given = Given](const auto &Each) {
                       return anyOperand(Each.second, Is(Given));
                     }) &&
        llvm::none_of(Of.Events, Uses))
      All.push_back(Given);
  }
  return All;
}

bool LaunchSpace::has(FreeValue::Roles Role) const {
  return llvm::any_of(
      Values, [&](const auto &Each) { return Each.second.Role == Role; });
}

bool LaunchSpace::isBlockGuessed() const {
  for (const auto [Size, Known] : llvm::zip(Context.Block, Of.Shape.Size))
    if (!Known && !isComputed(Size) &&
        !Values.lookup(Size).Accepted.isPoint() &&
        Values.lookup(Size).Listed.empty())
      return true;
  return false;
}

void LaunchSpace::mark(const Term *OfHost,
                       llvm::function_ref<void(FreeValue &)> Change) {
  forEachLeaf(OfHost, [&](const Term *Leaf) {
    if (Leaf->axisFrom(Register::BlockX))
      return;
    FreeValue &Value = Values[Leaf];
    const Symbol *Named = declarationOf(*Leaf);
    if (Named && Named->Holds != Symbol::Integer &&
        Named->Holds != Symbol::Char && Value.Role == FreeValue::Stride)
      Value.Role = FreeValue::Choice;
    Value.IsComputed = Leaf->is(Op::Apply) || Leaf->is(Op::AfterLoop);
    Change(Value);
  });
}

void LaunchSpace::markInputs(const Term *OfKernel,
                             llvm::function_ref<void(FreeValue &)> Change) {
  forEachTerm(OfKernel, [&](const Term *T) {
    if (isInput(*T))
      mark(Bound(T), Change);
    return !isInput(*T) && !T->is(Op::Load) &&
           (T->mentions(Term::Inputs | Term::Memory) || T->Loops);
  });
}

/// Narrows the range of a value that is compared with a constant.
void LaunchSpace::accept(const Term *Condition, bool Holds) {
  if (Condition->is(Op::Not))
    return accept(Condition->A, !Holds);
  if (Condition->is(Holds ? Op::And : Op::Or)) {
    accept(Condition->A, Holds);
    return accept(Condition->B, Holds);
  }
  forEachTerm(
      Holds && Condition->is(Op::Or) ? Condition : nullptr, [&](const Term *T) {
        if (T->is(Op::Eq) && T->B->is(Op::Const) && Values.contains(T->A))
          Values[T->A].Listed.push_back(T->B->value());
        return T->is(Op::Or);
      });
  if (!Condition->is(Op::Lt) && !(Condition->is(Op::Eq) && Holds))
    return;
  const bool IsLeft = Condition->B->is(Op::Const);
  const Term *Leaf = IsLeft ? Condition->A : Condition->B;
  const std::optional<int64_t> Limit =
      (IsLeft ? Condition->B : Condition->A)->constant();
  if (!Limit || !Values.contains(Leaf) || !Range().contains({*Limit, *Limit}))
    return;
  Range &Known = Values[Leaf].Accepted;
  const bool IsStrict = Holds && Condition->is(Op::Lt);
  if (Condition->is(Op::Eq) || IsLeft == Holds)
    Known.High = std::min(Known.High, *Limit - IsStrict);
  if (Condition->is(Op::Eq) || IsLeft != Holds)
    Known.Low = std::max(Known.Low, *Limit + IsStrict);
  if (!Condition->type().Signed)
    Known.Low = std::max<int64_t>(Known.Low, 0);
}

void LaunchSpace::readLaunch() {
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    for (const auto &[Size, Role] :
         {std::pair(Context.Grid[Axis], FreeValue::GridSize),
          {Context.Block[Axis], FreeValue::BlockSize}})
      if (!isComputed(Size)) {
        Values[Size].Role = Role;
        Values[Size].Axis = Axis;
      }
  for (const Term *Size :
       llvm::concat<const Term *const>(Context.Grid, Context.Block)) {
    if (isComputed(Size))
      mark(Size, makeExtent);
    // Rounding up provides for any remainder: `(n + 255) / 256`, `n / 256 + 1`
    // and `ceil(n / 256.f)`.
    forEachTerm(Size, [&](const Term *T) {
      const auto Divides = [](const Term *Each) {
        return Each->is(Op::Div) || Each->is(Op::Shr);
      };
      if ((Divides(T) && (T->A->is(Op::Add) || T->A->is(Op::Sub))) ||
          (T->is(Op::Add) && Divides(T->A)) ||
          (T->is(Op::Apply) && T->A &&
           T->computation().Kind == Computation::Ceil))
        mark(Divides(T) || !T->is(Op::Add) ? T->A : T->A->A,
             [](FreeValue &Value) { Value.ProvidedStep = 1; });
      return isComputed(T);
    });
  }
  // A value that only sizes dynamic shared memory keeps the role Stride, and so
  // starts large enough.
  forEachLeaf(Context.SharedBytes, [&](const Term *Leaf) {
    mark(Leaf, [&](FreeValue &Value) {
      if (isUsed(Leaf))
        makeExtent(Value);
    });
  });
  for (const Term *Condition : Context.Conditions) {
    mark(Condition, [](FreeValue &) {});
    accept(Condition, /*Holds=*/true);
    forEachLeaf(Condition, [&](const Term *Leaf) {
      if (Leaf->is(Op::Unknown) && Leaf->A)
        forEachTerm(Leaf->A, [&](const Term *T) {
          if (!T->is(Op::Opaque))
            mark(T, [](FreeValue &Value) { Value.IsTestedUnseen = true; });
          return T->is(Op::Opaque);
        });
    });
  }
}

void LaunchSpace::readKernel(const Plan &Code) {
  for (const PlanRegister &Each : Code.Registers) {
    const Term *T = Each.Of;
    // A divisor is an extent, which starts small: `bytes / size` must stay
    // large enough for a stride.
    forEachTerm(Each.Kind == PlanRegister::Given ? Bound(T) : nullptr,
                [&](const Term *Part) {
                  if (Part->is(Op::Div) || Part->is(Op::Rem))
                    mark(Part->B, makeExtent);
                  return isComputed(Part);
                });
    if (Each.Kind == PlanRegister::Given)
      mark(Bound(T), [&](FreeValue &Value) {
        if (!Each.Type.isInteger() && Value.Role == FreeValue::Stride)
          Value.Role = FreeValue::Choice;
      });
    if (const auto Axis = T ? T->axisFrom(Register::BlockX) : std::nullopt)
      UsesBlock[*Axis] = true;
    UsesThread |= T && T->mentions(Term::Thread);
    UsesCluster |= Code.UsesCluster || (T && T->is(Op::Special) &&
                                        T->reg() >= Register::ClusterRank);
    if (T && (T->is(Op::Div) || T->is(Op::Rem) || T->is(Op::Shr) ||
              T->is(Op::Shl) || T->is(Op::Select) || T->is(Op::BitAnd)))
      markInputs(T->is(Op::Select) ? T->A : T->B, makeExtent);
    if (T && (T->is(Op::Min) || T->is(Op::Max)))
      markInputs(T, makeExtent);
  }
  for (const PlanRegister &Each : Code.Registers) {
    const Term *T = Each.Of;
    const Term *Given = !T                                 ? nullptr
                        : Each.Kind == PlanRegister::Given ? Bound(T)
                                                           : nullptr;
    if (auto *Own = Values.find(Given);
        Own != Values.end() && Own->second.Role == FreeValue::GridSize)
      makeExtent(Own->second);
    if (T && (T->is(Op::Shr) || T->is(Op::BitAnd)) &&
        T->A->mentions(Term::Thread) && isInput(*T->B))
      if (auto *Own = Values.find(Bound(T->B));
          Own != Values.end() && Own->second.Role <= FreeValue::Extent)
        Own->second.Role =
            T->is(Op::Shr) ? FreeValue::Shift : FreeValue::LowBits;
  }
  for (const Guard *G : llvm::make_first_range(Code.Paths)) {
    const bool IsOfLoop = llvm::any_of(
        Code.Loops, [&](const PlanLoop &L) { return L.Of->Site == G->Cause; });
    const bool GuardsTail =
        !IsOfLoop && G->Kind != Guard::Assertion &&
        G->Condition->mentions(Term::Thread) &&
        anyOperand(G->Condition, [](const Term *T) { return T->is(Op::Lt); });
    markInputs(G->Condition, makeExtent);
    forEachTerm(GuardsTail ? G->Condition : nullptr, [&](const Term *T) {
      for (const auto &[Own, Limit] : {std::pair(T->A, T->B), {T->B, T->A}})
        if (T->is(Op::Lt) && Own->mentions(Term::Thread) &&
            !Limit->mentions(Term::Thread))
          markInputs(Limit, [Step = isInput(*Limit) && !isComputed(Bound(Limit))
                                        ? commonFactor(Own)
                                        : 1](FreeValue &Value) {
            Value.ProvidedStep = std::gcd(Value.ProvidedStep, Step);
          });
      return T->Kind >= Op::Not && T->Kind <= Op::Or;
    });
  }
  for (const PlanLoop &L : Code.Loops)
    for (const Guard *Stays : L.Of->Stays)
      markInputs(Stays->Condition, makeExtent);
  for (const Instruction &Each : Code.Code) {
    const Event &E = *Each.Of;
    UsesCluster |= E.Operation.Threads == ClusterScope;
    if (E.Operation.HasMask && isInput(*E.Value))
      mark(Bound(E.Value),
           [](FreeValue &Value) { Value.Role = FreeValue::Mask; });
    if (E.Operation.isShuffle() || E.Takes)
      markInputs(E.Takes ? E.Takes->Bytes : E.Stored, makeExtent);
    // threadIdx and blockIdx also count as used if they are only stored.
    UsesThread |= E.Stored && E.Stored->mentions(Term::Thread);
    forEachTerm(E.Kind == Event::Write ? E.Stored : nullptr,
                [&](const Term *T) {
                  if (const auto Axis = T->axisFrom(Register::BlockX))
                    UsesBlock[*Axis] = true;
                  return T->mentions(Term::Block) && !UsesBlock[0];
                });
  }
}

const Term *LaunchSpace::inThread(const Term *Condition,
                                  const std::array<const Term *, 3> &Position,
                                  bool InLastBlock) {
  bool IsDecided = true;
  Terms::Memo Done;
  const auto Size = [&](Register First, unsigned Axis) {
    return Pool.special(onAxis(First, Axis));
  };
  const std::function<const Term *(const Term *)> Replace =
      [&](const Term *T) -> const Term * {
    if (isComputed(T) && IsDecided)
      return nullptr;
    if (const std::optional<unsigned> Axis = T->axisFrom(Register::ThreadX))
      return Position[*Axis];
    if (const std::optional<unsigned> Axis = T->axisFrom(Register::BlockX);
        Axis && InLastBlock)
      return Pool.binary(Op::Add, Size(Register::GridDimX, *Axis),
                         Pool.constant(-1));
    if (T->is(Register::Rank)) {
      const Term *Rank = Position[2];
      for (const unsigned Axis : {1, 0})
        Rank = Pool.binary(
            Op::Add, Position[Axis],
            Pool.binary(Op::Mul, Rank, Size(Register::BlockDimX, Axis)));
      return Rank;
    }
    if (T->is(Op::Carried) || T->is(Op::Shuffled))
      return Pool.substitute(T->is(Op::Carried) ? T->carry().Initial : T->A,
                             Replace, Done);
    const Symbol *Named = isInput(*T) ? declarationOf(*T) : nullptr;
    IsDecided &= (T->is(Op::Special) && T->reg() < Register::ClusterRank) ||
                 (isInput(*T) && !(Named && Named->Holds == Symbol::Other));
    return T;
  };
  const Term *Result = Pool.substitute(Condition, Replace, Done);
  return IsDecided ? Bound(Result) : nullptr;
}

void LaunchSpace::prefer(const Term *Condition) {
  if (Condition && !Condition->is(Op::Const) &&
      !llvm::is_contained(SoftConstraints, Condition))
    SoftConstraints.push_back(Condition);
}

void LaunchSpace::addWishes(const Plan &Code) {
  const Term *Threads = Pool.constant(1);
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Threads = Pool.binary(Op::Mul, Threads, Context.Block[Axis]);
    if (const Term *Blocks = Context.Grid[Axis];
        UsesBlock[Axis] || isComputed(Blocks))
      prefer(Pool.binary(Op::Lt, Pool.constant(1), Blocks));
  }
  prefer(Pool.binary(Op::Lt, Pool.constant(WarpScope), Threads));
  for (const PlanRegister &Each : Code.Registers)
    if (const Term *T = Each.Of;
        T && (T->is(Op::Div) || T->is(Op::Rem)) && !T->B->is(Op::Const))
      prefer(inFirstThread(Pool.truth(T->B, T->type())));
  for (const Guard *G : llvm::make_first_range(Code.Paths)) {
    if (G->Kind == Guard::Assertion)
      for (const Term *Each :
           {inFirstThread(G->Condition), inLastThread(G->Condition)})
        if (Each && !Each->is(Op::Const)) {
          Assertions.push_back(Each);
          if (guardsOf(G).empty() && !G->Condition->mentions(Term::Thread))
            accept(Each, /*Holds=*/true);
        }
    if (G->Repeats && G->Repeats->Test && has(FreeValue::Extent))
      prefer(inLastThread(Pool.substitute(G->Repeats->Test, [&](const Term *T) {
        return T->is(Op::Carried)
                   ? (T->carry().In == G->Repeats && T->carry().Next
                          ? T->carry().Next
                          : T)
                   : nullptr;
      })));
    else if (G->Kind != Guard::Assertion &&
             G->Condition->mentions(Term::Thread | Term::Block) &&
             has(FreeValue::Extent))
      prefer(inThread(G->Condition, Last, /*InLastBlock=*/true));
  }
  // A pipeline's faults show only when it reuses its stages, so ask for enough
  // iterations.
  constexpr int64_t Turns = 10;
  for (const PlanLoop &L : Code.Loops)
    if (L.Of->Test && L.Synchronises && Code.HasSteps)
      prefer(inLastThread(
          Pool.substitute(L.Of->Test, [&](const Term *T) -> const Term * {
            const Term *Next = T->is(Op::Carried) && T->carry().In == L.Of
                                   ? T->carry().Next
                                   : nullptr;
            const bool IsInnermost =
                llvm::none_of(Code.Loops, [&](const PlanLoop &Inner) {
                  return Inner.CountsArrivals && L.Begin < Inner.Begin &&
                         Inner.End < L.End && Inner.Of->Test &&
                         Inner.Of->Test->mentions(Term::Inputs);
                });
            if (!Next || Next->A != T ||
                (!Next->is(Op::Add) && !Next->is(Op::Sub)) || !IsInnermost)
              return T->is(Op::Carried) ? T : nullptr;
            return Pool.binary(
                Next->Kind, T,
                Pool.binary(Op::Mul, Next->B, Pool.constant(Turns)));
          })));
  for (const auto &[Leaf, Value] : Values)
    if (const Term *Base = baseOf(Leaf);
        Base->is(Op::Allocation) || Base->is(Op::Variable))
      Assertions.push_back(Pool.truth(Leaf));
}

} // namespace cudatidy
