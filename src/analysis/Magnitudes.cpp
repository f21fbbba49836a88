#include "analysis/Magnitudes.h"

#include "analysis/WideProducts.h"
#include "launch/Dependence.h"
#include "source/Uses.h"
#include "source/Walk.h"
#include "values/Origin.h"
#include "values/Range.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

SmallVector<const Term *> productsIn(const Term *Offset) {
  SmallVector<const Term *> Result;
  forEachTerm(Offset, [&](const Term *T) {
    if (T->is(Op::Mul) && T->mentions(Term::Block | Term::Memory))
      Result.push_back(T);
    return T->is(Op::Add) || T->is(Op::Sub) || T->is(Op::Carried);
  });
  return Result;
}

static bool hasFactor(const Term *Product,
                      llvm::function_ref<bool(const Term &)> Is) {
  bool Has = false;
  forEachTerm(Product, [&](const Term *T) {
    Has |= Is(*T);
    return (T->Kind >= Op::Add && T->Kind <= Op::Mul) || T->is(Op::Div) ||
           T->is(Op::Carried);
  });
  return Has;
}

bool hasBlockFactor(const Term *Product) {
  return hasFactor(Product, [](const Term &T) {
    return T.axisFrom(Register::BlockX).has_value();
  });
}

bool grows(const Term *Product) {
  return hasBlockFactor(Product) ||
         (hasFactor(Product, isInput) && hasFactor(Product, [](const Term &T) {
            return T.is(Op::Load) && !isInput(T) && !pointsToShared(T.A);
          }));
}

/// The widened product in `(size_t)head * stride + row * n`, if Use is that
/// sum's other part. Null for anything else.
static const Expr *castInSameSum(const Event &Use) {
  const auto *Offset = dyn_cast<ImplicitCastExpr>(stmtOf(Use.Site));
  const auto *Sum =
      Use.Kind == Event::Widened && Offset
          ? dyn_cast_or_null<BinaryOperator>(
                Uses(*functionOf(Use.In->Function)).parent(*Offset))
          : nullptr;
  const Expr *Found = nullptr;
  walk(Sum && Sum->isAdditiveOp() ? Sum : nullptr, [&](const Stmt &S) {
    if (const auto *Product = dyn_cast<BinaryOperator>(&S);
        Product && Product->getOpcode() == BO_Mul)
      for (const Expr *Side : {Product->getLHS(), Product->getRHS()})
        if (isa<ExplicitCastExpr>(Side->IgnoreParenImpCasts()))
          Found = Product;
    return &S != Offset && isa<BinaryOperator, ParenExpr>(S);
  });
  return Found;
}

Magnitudes::Sign Magnitudes::signOf(const Event &Use, const Term &Product) {
  const Expr &Site = *cast<Expr>(stmtOf(Use.Site));
  const bool IsSigned =
      (Use.Kind == Event::Widened ? *cast<CastExpr>(Site).getSubExpr() : Site)
          .getType()
          ->isSignedIntegerType();
  Ranges Hardware(Of.Shape);
  Hardware.assumeInsideLoops();
  if (Hardware.of(Use.Value).High <= INT32_MAX)
    return {Sign::Small};
  if (!Contexts)
    Contexts = contextsOf(Of, Unit);
  Terms &Pool = Unit.terms();
  bool IsSmall = true;
  for (const LaunchContext &Context : *Contexts) {
    InHostTerms Bound(Context, Pool);
    Ranges Plain(Of.Shape), InLaunch(Of.Shape);
    InLaunch.assumeInsideLoops();
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      InLaunch.assume(Pool.binary(Op::Lt,
                                  Pool.special(onAxis(Register::BlockX, Axis)),
                                  Context.Grid[Axis]),
                      Plain);
    bool IsTested = false;
    for (const Guard *G = Use.Path; G; G = G->Outer) {
      InLaunch.assume(Bound(G->Condition), Plain);
      IsTested |= G->Condition->mentions(Term::Block);
    }
    const Term *Offset = Bound(Use.Value);
    const int64_t High = InLaunch.of(Offset).High;
    IsSmall &= Context.Started && High <= INT32_MAX;
    const auto IsConstant = [](const Term *Size) {
      return Size->is(Op::Const);
    };
    if (Context.Started &&
        High > (IsSigned ? INT32_MAX : int64_t{UINT32_MAX}) &&
        High < Range::Infinity && !IsTested && !Offset->Loops &&
        llvm::all_of(Context.Grid, IsConstant) && Of.Shape.isKnown() &&
        !Offset->mentions(Term::Inputs | Term::Memory | Term::Unknowns))
      return {Sign::Launch, Context.Started->Site};
  }
  if (IsSmall)
    return {Sign::Small};
  if (const Symbol *Twin = wideTwinOf(Product, Of, Unit))
    return {Sign::WideProduct, Twin};
  // Only blockIdx.x counts: blockIdx.y and blockIdx.z are small, however many
  // rows there are.
  const Expr *Cast =
      hasFactor(&Product,
                [](const Term &T) { return T.is(Register::BlockX); }) &&
              hasFactor(&Product, isInput)
          ? castInSameSum(Use)
          : nullptr;
  return Cast ? Sign{Sign::WideSummand, Unit.symbols().of(Cast)}
              : Sign{Sign::None};
}

/// Whether a kernel compares the threads' global index with a parameter.
static bool boundsThreads(const Trace &Kernel, const Term *Parameter) {
  bool Does = false;
  for (const Event &E : Kernel.Events)
    forEachTerm(E.Path && !Does ? E.Path->Condition : nullptr,
                [&](const Term *T) {
                  Does |= T->is(Op::Lt) && T->B == Parameter &&
                          T->A->mentions(Term::Thread) && hasBlockFactor(T->A);
                  return T->is(Op::And) || T->is(Op::Or) || T->is(Op::Not);
                });
  return Does;
}

/// Whether a 64-bit count may exceed INT32_MAX in some context of a launch.
static bool mayBeLarge(const Event &Started, unsigned Position, Program &Unit) {
  const Trace &Kernel = Unit.launchedTrace(*functionOf(Started.Start->Kernel));
  return llvm::any_of(
      contextsOf(Kernel, Unit), [&](const LaunchContext &Context) {
        const Term *Count = Context.Arguments[Position];
        FreeValues Own;
        addFreeValues(Count, Own);
        const bool IsWide = llvm::any_of(Own, [](const Term *Each) {
          const Symbol *Named = isInput(*Each) ? declarationOf(*Each) : nullptr;
          return Named && Named->holdsInteger() && Named->Type.Bits == 64;
        });
        const auto Limits = [&](const Term *Condition) {
          bool Does = Condition->mentions(Term::Unknowns) &&
                      Condition->mentions(Term::Inputs);
          forEachTerm(Condition, [&](const Term *T) {
            FreeValues Tested;
            if (T->is(Op::Lt) && T->A->constant().value_or(2) > 1 &&
                T->B->constant().value_or(2) > 1)
              addFreeValues(T, Tested);
            Does |= !llvm::set_intersection(Tested, Own).empty();
            return T->isOperator();
          });
          return Does;
        };
        return Context.Started == &Started && IsWide &&
               Ranges({}).of(Count).High > INT32_MAX &&
               llvm::none_of(Context.Conditions, Limits);
      });
}

/// Whether a grid is computed from a count before that is truncated.
static bool isMadeForAll(const Term *Blocks, const Term *Count) {
  const auto HasCount = [&](const Term *Value) {
    return anyOperand(Value, [&](const Term *T) { return T == Count; });
  };
  return HasCount(Blocks) && !anyOperand(Blocks, [&](const Term *T) {
           return (T->is(Op::Div) || T->is(Op::Shr)) && T->type().Bits == 32 &&
                  HasCount(T->A);
         });
}

std::vector<CutCount> findCutCounts(const Trace &Host, Program &Unit) {
  std::vector<CutCount> Found;
  llvm::DenseMap<const Term *, const Event *> Cuts;
  for (const Event &E : Host.Events) {
    if (E.Kind == Event::Narrowed)
      Cuts[E.Value] = &E;
    const FunctionDecl *Kernel =
        E.Start ? functionOf(E.Start->Kernel) : nullptr;
    if (!Kernel || !Kernel->hasBody() || Kernel->isDependentContext())
      continue;
    for (const auto [Position, Count] : llvm::enumerate(E.Start->Arguments)) {
      const Event *Cut = Cuts.lookup(Count);
      const Symbol *Parameter =
          Unit.symbols().of(Kernel->getParamDecl(Position));
      if (Cut && isMadeForAll(E.Start->Grid[0], Count) &&
          E.Start->Grid[1]->isConst(1) && Parameter->Type.Bits == 32 &&
          boundsThreads(Unit.launchedTrace(*Kernel),
                        Unit.terms().input(Parameter, /*OfKernel=*/true)) &&
          mayBeLarge(E, Position, Unit))
        Found.push_back({Cut, Parameter, &E});
    }
  }
  return Found;
}

} // namespace cudatidy
