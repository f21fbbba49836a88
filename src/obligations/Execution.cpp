#include "obligations/Execution.h"

#include "launch/Dependence.h"
#include "values/Origin.h"

namespace cudatidy {

std::optional<Target> targetOf(const Term *Address, const Subject &In) {
  const Term *Base = baseOf(Address);
  if (Base->is(Op::Variable)) {
    const bool IsShared = Base->symbol()->Space == MemorySpace::Shared;
    return Target{IsShared && Base->symbol()->IsExtern ? nullptr : Base, Base,
                  IsShared};
  }
  if (!isInput(*Base))
    return std::nullopt;
  const Term *Object = baseOf(InHostTerms(In.Context, In.Pool)(Base));
  // An optional buffer, `flag ? p : nullptr`, counts as `p`.
  if (Object->is(Op::Select) &&
      (Object->B->isConst(0) || Object->C->isConst(0)))
    Object = baseOf(Object->B->isConst(0) ? Object->C : Object->B);
  if (Object->is(Op::Select))
    return std::nullopt;
  return Target{Object->is(Op::Const) || Object->is(Op::Undefined) ? Base
                                                                   : Object,
                Base, false};
}

SmallVector<const Loop *> loopsAround(const Guard *Path) {
  SmallVector<const Loop *> All;
  for (; Path; Path = Path->Outer)
    if (Path->Repeats)
      All.insert(All.begin(), Path->Repeats);
  return All;
}

ThreadAt ThreadAt::at(const Guard *Path) const {
  ThreadAt Moved{Thread, Block, loopsAround(Path)};
  for (const auto [Depth, Own] : llvm::enumerate(Moved.Loops))
    Moved.Iterations.push_back(Depth < Loops.size() && Loops[Depth] == Own
                                   ? Iterations[Depth]
                                   : Thread[0].ctx().int_val(0));
  return Moved;
}

Execution::Execution(const Subject &In)
    : Arithmetic(In.Budget), In(In), Bound(In.Context, In.Pool) {
  assumeLaunch();
}

/// Assumes the hardware's limits on the grid and the block, as no other launch
/// runs, and the host's conditions.
void Execution::assumeLaunch() {
  const LaunchContext &Context = In.Context;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    const auto SizeOf = [&](const Term *Given, unsigned Fixed, int64_t Most) {
      const z3::expr Own = typed(Given, {32, false}, Host).simplify();
      assume(Own >= 1 && Own <= number(Most));
      if (Fixed)
        assume(Own == number(Fixed));
      return Fixed ? number(Fixed) : Own;
    };
    const unsigned Known = In.Of.Shape.Size[Axis];
    BlockSize.push_back(SizeOf(Context.Block[Axis],
                               Known ? Known : In.Given.Block[Axis],
                               In.Of.Shape.Limit));
    GridSize.push_back(SizeOf(Context.Grid[Axis], In.Given.Grid[Axis],
                              Axis == 0 ? INT32_MAX : 65535));
  }
  assume(threadsOfBlock() <= number(In.Of.Shape.Limit));
  // Launches with equal operands share a context, so only the conditions on
  // those operands hold for all of them.
  FreeValues Own;
  for (const Term *Each : llvm::concat<const Term *const>(
           Context.Grid, Context.Block, Context.Arguments))
    addFreeValues(Each, Own);
  for (const Term *Each : Context.Conditions)
    if (anyOperand(Each, [&](const Term *T) { return Own.contains(T); }))
      assume(holds(Each, Host));
}

std::string Execution::nameOf(const void *Entity) {
  return "v" +
         std::to_string(Names.try_emplace(Entity, Names.size()).first->second);
}

ThreadAt Execution::anyThread(const Guard *Path, const ThreadAt *InBlockOf) {
  const std::string Name = "thread" + std::to_string(++Threads);
  const auto Below = [&](const z3::expr &Size, const char *What,
                         unsigned Axis) {
    return constantOf(Size) == 1 ? number(0)
                                 : unknown(Name + What + "xyz"[Axis]);
  };
  ThreadAt Who{{}, {}, loopsAround(Path)};
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Who.Thread.push_back(Below(BlockSize[Axis], ".", Axis));
    Who.Block.push_back(InBlockOf ? InBlockOf->Block[Axis]
                                  : Below(GridSize[Axis], ".block.", Axis));
  }
  for (const Loop *Each : Who.Loops)
    Who.Iterations.push_back(unknown(Name + ".iteration." + nameOf(Each)));
  assume(exists(Who));
  Blocks.push_back(Who.Block);
  return Who;
}

z3::expr Execution::exists(const ThreadAt &Who) const {
  z3::expr All = Z.bool_val(true);
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    All = All && Who.Thread[Axis] >= 0 && Who.Thread[Axis] < BlockSize[Axis] &&
          Who.Block[Axis] >= 0 && Who.Block[Axis] < GridSize[Axis];
  for (const z3::expr &Each : Who.Iterations)
    All = All && Each >= 0;
  return All;
}

z3::expr Execution::rankOf(const ThreadAt &Who) {
  return Who.Thread[0] +
         times(BlockSize[0],
               Who.Thread[1] + times(BlockSize[1], Who.Thread[2]));
}

z3::expr Execution::threadsOfBlock() {
  return times(BlockSize[0], times(BlockSize[1], BlockSize[2]));
}

z3::expr Execution::areOne(const ThreadAt &A, const ThreadAt &B) const {
  z3::expr All = Z.bool_val(true);
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    All = All && A.Thread[Axis] == B.Thread[Axis] &&
          A.Block[Axis] == B.Block[Axis];
  return All;
}

z3::expr Execution::value(const Term *T, ThreadAt &Who) {
  if (const auto Old = Who.Known.find(T); Old != Who.Known.end())
    return Old->second;
  // A term is simplified with all its operands, so it may cost a step for each
  // term before it.
  In.Budget.LeftToEncode -= static_cast<int64_t>(Translated.size());
  if (In.Budget.LeftToEncode < 0)
    return unknown("undefined" + std::to_string(++Threads));
  const z3::expr New = translate(*T, Who);
  Translated.push_back(New);
  if ((T->Kind >= Op::Add && T->Kind <= Op::Shl) || T->is(Op::Carried)) {
    Unbounded.push_back(New);
    In.Taken.HasArithmetic = true;
  }
  return Who.Known.try_emplace(T, New).first->second;
}

z3::expr Execution::holds(const Term *Condition, ThreadAt &Who) {
  switch (Condition->Kind) {
  case Op::Not:
    return !holds(Condition->A, Who);
  case Op::And:
  case Op::Or: {
    const z3::expr L = holds(Condition->A, Who), R = holds(Condition->B, Who);
    return Condition->is(Op::And) ? L && R : L || R;
  }
  default:
    return (value(Condition, Who) != 0).simplify();
  }
}

z3::expr Execution::passes(const Guard *Path, ThreadAt &Who) {
  z3::expr All = Z.bool_val(true);
  for (; Path; Path = Path->Outer)
    All = All && holds(Path->Condition, Who);
  return All;
}

/// Whether the kernel writes no memory that an address may lead into.
bool Execution::isReadOnly(const Term *Address) const {
  const std::optional<Target> Own = targetOf(Address, In);
  return Own && !Own->IsShared && !isPrivateBase(Own->Base) &&
         llvm::none_of(In.Of.Events, [&](const Event &E) {
           if (E.Kind != Event::Write && E.Kind != Event::Atomic &&
               E.Kind != Event::OpaqueWrite &&
               (E.Value != Address || !E.IsVolatile))
             return E.Kind == Event::OpaqueCall;
           const std::optional<Target> Other = targetOf(E.Value, In);
           return !Other || Other->Object == Own->Object;
         });
}

/// Whether a value is an input from the host that is constant during the
/// launch.
bool Execution::isGiven(const Term &T) const {
  return isInput(T) && (!T.is(Op::Load) || isReadOnly(T.A));
}

/// Whether a value could overflow its type only because a size is huge; it is
/// then left unbounded. A mask, a hash or a loaded value may overflow on
/// purpose, and so wraps as on the GPU.
bool Execution::growsWithSizes(const Term *Root, bool IsOfHost) {
  constexpr int64_t Large = 1 << 24;
  const auto MayBeNegative = [](const Term *Value) {
    return anyOperand(Value, [](const Term *T) {
      return T->is(Op::Sub) || (T->is(Op::Const) && T->value() < 0);
    });
  };
  bool Grows = false, IsPlain = true;
  const auto Follow = [&](const Term *OfHost) {
    Grows |= !OfHost->is(Op::Const);
    IsPlain &= OfHost->is(Op::Const)
                   ? OfHost->value() <= INT32_MAX
                   : growsWithSizes(OfHost, /*IsOfHost=*/true);
  };
  forEachTerm(Root, [&](const Term *T) {
    const bool IsUnsigned =
        (T->isBinary() || T->is(Op::Cast)) && !T->type().Signed;
    if (T->is(Op::Const)) {
      IsPlain &= T->value() < Large && T->value() > -Large;
    } else if ((T->Kind >= Op::Lt && T->Kind <= Op::Or) || T->is(Op::Rem) ||
               T->is(Op::Ones)) {
      return false;
    } else if (T->isOperator()) {
      IsPlain &= !T->is(Op::Shl) && !T->is(Op::BitXor) && !T->is(Op::BitOr) &&
                 (IsOfHost || !IsUnsigned || !MayBeNegative(T->A));
    } else if (IsOfHost || T->is(Op::Carried)) {
      Grows = true;
      return !IsOfHost;
    } else if (T->is(Op::Special)) {
      for (const Register First : {Register::BlockX, Register::GridDimX})
        if (const auto Axis = T->axisFrom(First))
          Grows |= !In.Context.Grid[*Axis]->is(Op::Const);
    } else if (isGiven(*T)) {
      Follow(Bound(T));
    } else {
      IsPlain = false;
    }
    return T->isOperator();
  });
  return Grows && IsPlain;
}

z3::expr Execution::typed(const Term *Operand, IntType Type, ThreadAt &Who) {
  const z3::expr Value = value(Operand, Who);
  // `(int)flags < 0` tests the top bit, so it must wrap.
  const Symbol *Declared =
      Operand->isOperator() ? nullptr : declarationOf(*Operand);
  const bool IsReinterpreted = Declared && Type.Signed &&
                               !Declared->Type.Signed &&
                               Declared->Type.Bits == Type.Bits;
  if (Type.Bits < 32 || IsReinterpreted ||
      !growsWithSizes(Operand, &Who == &Host))
    return wrap(Value, Type);
  return Type.Signed
             ? Value
             : z3::ite(Value < 0,
                       Value + Z.int_val(llvm::maxUIntN(Type.Bits)) + 1, Value);
}

z3::expr Execution::operate(const Term &T, ThreadAt &Who) {
  const auto Bit = [&](const z3::expr &Is) {
    return z3::ite(Is, number(1), number(0));
  };
  if (T.is(Op::Not) || T.is(Op::And) || T.is(Op::Or))
    return Bit(holds(&T, Who));
  if (T.is(Op::Cast))
    return typed(T.A, T.type(), Who);
  if (T.is(Op::Select)) {
    const z3::expr Test = holds(T.A, Who), Then = value(T.B, Who);
    return z3::ite(Test, Then, value(T.C, Who));
  }
  const auto Operand = [&](const Term *Own) {
    return T.Kind >= Op::Div ? typed(Own, T.type(), Who) : value(Own, Who);
  };
  const z3::expr L = Operand(T.A), R = Operand(T.B);
  const std::optional<int64_t> Shift = constantOf(R);
  switch (T.Kind) {
  case Op::Add:
    return L + R;
  case Op::Sub:
    return L - R;
  case Op::Mul:
    return times(L, R);
  case Op::Shl:
    return times(L, power(R));
  case Op::BitAnd:
    return bitAnd(L, R);
  case Op::BitOr:
    return L + R - bitAnd(L, R);
  case Op::BitXor:
    return L + R - 2 * bitAnd(L, R);
  case Op::Div:
    return quotient(L, R);
  case Op::Rem:
    return remainder(L, R);
  case Op::Shr:
    if (Shift >= 0 && Shift < 62)
      return L / number(int64_t{1} << *Shift);
    return z3::ite(L >= 0, quotient(L, power(R)), arbitrary(T, Who));
  case Op::Min:
    return z3::ite(L < R, L, R);
  case Op::Max:
    return z3::ite(L < R, R, L);
  default:
    return Bit(T.is(Op::Lt) ? L < R : L == R);
  }
}

z3::expr Execution::special(Register Which, ThreadAt &Who) {
  const auto Index = static_cast<unsigned>(Which);
  if (Which == Register::Rank)
    return rankOf(Who);
  return (*std::array{&Who.Thread, &Who.Block, &BlockSize,
                      &GridSize}[Index / 3])[Index % 3];
}

/// An unconstrained value for a term that is not modelled. It may differ
/// between threads and iterations, unless it is known not to.
z3::expr Execution::arbitrary(const Term &T, ThreadAt &Who) {
  if (T.is(Op::Undefined))
    return unknown("undefined" + std::to_string(++Threads));
  // The host's terms may name the parameters of a caller.
  if (&Who == &Host)
    return unknown("host." + nameOf(&T));
  const bool IsSteady = !anyTerm(&T, [&](const Term *Part) {
    return !Part->isOperator() && !Part->is(Op::Const) &&
           !Part->is(Op::Apply) && !Part->is(Op::Below) && !Part->is(Op::Key) &&
           !(Part->is(Op::Special) && Part->reg() >= Register::BlockDimX &&
             Part->reg() <= Register::GridDimZ) &&
           !isGiven(*Part);
  });
  if (IsSteady)
    return unknown(nameOf(&T));
  std::string Name = nameOf(&T);
  std::vector<z3::expr> Arguments = Who.Block;
  if (!In.Facts.of(&T, BlockScope).isUniform())
    llvm::append_range(Arguments, Who.Thread);
  // A loaded value may change in a loop even if its address does not.
  const bool IsOfLoopsAlone = T.is(Op::Carried) || T.is(Op::AfterLoop);
  const unsigned Depth = T.is(Op::Carried) ? T.carry().In->Depth + 1
                         : IsOfLoopsAlone  ? T.loop().Depth
                                           : 32;
  for (const auto [Own, Iteration] : llvm::zip(Who.Loops, Who.Iterations))
    if (Own->Depth < Depth) {
      Name += "." + nameOf(Own);
      Arguments.push_back(Iteration);
    }
  return unknown(Name, Arguments);
}

z3::expr Execution::loaded(const Term &T, ThreadAt &Who) {
  const auto Read = llvm::find_if(
      In.Of.Events, [&](const Event &E) { return E.Result == &T; });
  if (Read == In.Of.Events.end() || !Read->Type.isInteger() ||
      Read->Type.Bytes == 0 || llvm::any_of(In.Of.Events, [&](const Event &E) {
        return E.Result == &T && E.Type.code() != Read->Type.code();
      }))
    return arbitrary(T, Who);
  const z3::expr Value = isReadOnly(T.A)
                             ? unknown(nameOf(baseOf(T.A)) + "." +
                                           std::to_string(Read->Type.code()),
                                       {offset(T.A, Who)})
                             : arbitrary(T, Who);
  assume(fits(Value,
              {8U * Read->Type.Bytes, Read->Type.Kind == NumberType::Signed}));
  return Value;
}

const Term *Execution::stepOf(const Term *Variable) const {
  const Carry &Own = Variable->carry();
  const Term *Next = Own.Next;
  if (!Next)
    return nullptr;
  LinearForm Gain;
  if (Next->is(Op::Offset) && Next->A == Variable) {
    Gain.add(Next->B, Next->stride());
  } else {
    Gain.add(Next);
    Gain.add(Variable, -1);
  }
  const Term *Step = Gain.toTerm(In.Pool);
  const bool Changes =
      Step->Loops & Own.In->bit() || anyOperand(Step, [&](const Term *T) {
        return !T->isOperator() && !T->is(Op::Const) && !T->is(Op::Special) &&
               !T->is(Op::Carried) && !isGiven(*T);
      });
  return Changes ? nullptr : Step;
}

z3::expr Execution::iterationIn(const Loop &L, const ThreadAt &Who) const {
  return Who.Iterations[llvm::find(Who.Loops, &L) - Who.Loops.begin()];
}

z3::expr Execution::counter(const Term &T, ThreadAt &Who) {
  const Carry &Own = T.carry();
  if (!llvm::is_contained(Who.Loops, Own.In))
    return arbitrary(T, Who);
  const z3::expr First = value(Own.Initial, Who),
                 Iteration = iterationIn(*Own.In, Who);
  if (const Term *Step = stepOf(&T))
    return First + times(Iteration, value(Step, Who));
  const z3::expr Now = arbitrary(T, Who);
  assume(z3::implies(Iteration == 0, Now == First));
  const int64_t By = Own.Next && Own.Next->isBinary() && Own.Next->A == &T
                         ? Own.Next->B->constant().value_or(0)
                         : 0;
  const bool Doubles = By > 1 && By <= 1024 && Own.Next->is(Op::Mul);
  if (!Doubles &&
      !(By > 0 && By < 32 && (Own.Next->is(Op::Div) || Own.Next->is(Op::Shr))))
    return Now;
  const z3::expr IsNatural = First >= 0 && First <= INT32_MAX;
  assume(z3::implies(IsNatural,
                     Doubles ? Now >= First : Now >= 0 && Now <= First));
  // With a constant start, a counter that doubles or halves takes few values,
  // so list them.
  if (int64_t Next = constantOf(First).value_or(0);
      Next > 0 && Next <= INT32_MAX) {
    int Count = 0;
    for (; Next > 0 && Next <= INT32_MAX && Count < 32; ++Count) {
      assume(z3::implies(Iteration == Count, Now == number(Next)));
      Next = compute(Own.Next->Kind, Next, By).value_or(0);
    }
    if (Doubles || Next == 0)
      assume(z3::implies(Iteration >= Count,
                         Doubles ? Now >= number(Next) : Now == 0));
  }
  return Now;
}

z3::expr Execution::translate(const Term &T, ThreadAt &Who) {
  if (T.is(Op::Const))
    return number(T.value());
  if (T.isOperator())
    return operate(T, Who);
  if (&Who == &Host) {
    const z3::expr Value = arbitrary(T, Who);
    const Symbol *Declared = declarationOf(T);
    if (Declared && Declared->holdsInteger())
      assume(fits(Value, Declared->Type));
    if (In.Given.HasNaturalSizes || T.isMeasure())
      assume(Value >= 0);
    HostValues.emplace_back(&T, Value);
    return Value;
  }
  if (T.is(Op::Special) && T.reg() <= Register::Rank)
    return special(T.reg(), Who);
  if (isGiven(T))
    return value(Bound(&T), Host);
  if (T.is(Op::Carried))
    return counter(T, Who);
  return T.is(Op::Load) ? loaded(T, Who) : arbitrary(T, Who);
}

z3::expr Execution::offset(const Term *Address, ThreadAt &Who) {
  const Origin From = originOf(Address, In.Pool);
  z3::expr Own = value(From.Offset, Who);
  const Term *Base = From.Base;
  if (&Who != &Host && isInput(*Base))
    return Own +
           (isGiven(*Base) ? offset(Bound(Base), Host) : arbitrary(*Base, Who));
  if (Base == baseOf(Base) && !Base->is(Op::Select))
    return Own;
  const bool Advances =
      Base->is(Op::Carried) && llvm::is_contained(Who.Loops, Base->carry().In);
  const Term *Step = Advances ? stepOf(Base) : nullptr;
  if (!Step)
    return Own + arbitrary(*Base, Who);
  const z3::expr First = offset(Base->carry().Initial, Who);
  return Own + First +
         times(iterationIn(*Base->carry().In, Who), value(Step, Who));
}

/// Tries small positive sizes first, as they are plausible and give short runs.
std::optional<Counterexample> Execution::exampleOf(const z3::expr &Breach) {
  constexpr int64_t Largest = 1 << 24;
  for (const auto &[Least, Most] : {std::pair<int64_t, int64_t>(2, 4096),
                                    {64, 4096},
                                    {2048, 8192},
                                    {1, Largest},
                                    {0, Largest}}) {
    z3::expr_vector Sizes(Z);
    z3::expr Likely = Breach;
    for (const auto &[Leaf, Value] : HostValues)
      if (const Symbol *Declared = declarationOf(*Leaf);
          !Declared || Declared->Holds == Symbol::Integer) {
        Likely = Likely && Value >= number(Least) && Value <= number(Most);
        Sizes.push_back(Value);
      }
    const std::optional<z3::model> Numbers = realise(Likely, Sizes);
    if (!Numbers)
      continue;
    const auto Of = [&](const z3::expr &Value) {
      return constantOf(Numbers->eval(Value, true)).value_or(0);
    };
    Counterexample Found;
    for (const auto &[Leaf, Value] : HostValues)
      Found.Values.emplace_back(Leaf, Of(Value));
    for (const std::vector<z3::expr> &Block : Blocks)
      llvm::transform(Block, Found.Blocks.emplace_back().begin(), Of);
    return Found;
  }
  return std::nullopt;
}

std::optional<Obstacle> Execution::rulesOut(const z3::expr &Breach,
                                            Obstacle Danger) {
  const z3::check_result Answer = allows(Breach);
  if (In.Taken.Log)
    *In.Taken.Log << (Answer == z3::unsat ? "      ruled out: "
                      : Answer == z3::sat ? "      open: "
                                          : "      out of steps: ")
                  << describe(Danger) << '\n';
  In.Taken.Example = In.Taken.WantsExample && Answer == z3::sat
                         ? exampleOf(Breach)
                         : std::nullopt;
  if (Answer == z3::unknown)
    Danger.Kind = Obstacle::OutOfSteps;
  return Answer == z3::unsat ? std::nullopt : std::optional(Danger);
}

} // namespace cudatidy
