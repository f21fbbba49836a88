#include "Check.h"
#include "analysis/Magnitudes.h"
#include "analysis/host/HostOverflows.h"
#include "fixes/Widening.h"
#include "source/Uses.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

/// Whether a guard compares an offset with a bound that fits in 32 bits.
bool isBounded(const Term *Offset, const Guard *Path) {
  for (; Path; Path = Path->Outer) {
    bool Result = false;
    forEachTerm(Path->Condition, [&](const Term *T) {
      if (T->is(Op::Lt) && T->A == Offset) {
        const Symbol *Bound = declarationOf(*T->B);
        Result |= T->type().Bits == 32 || T->B->is(Op::Const) ||
                  (Bound && Bound->Type.Bits == 32 && Bound->Type.Signed);
      }
      return T->is(Op::And);
    });
    if (Result)
      return true;
  }
  return false;
}

/// What the unit's calls and launches pass, to any instance of a function.
SmallVector<const Term *> argumentsFor(const ParmVarDecl &Parameter,
                                       Program &Unit) {
  SmallVector<const Term *> Values;
  for (const Trace *Code : Unit.deviceTraces(Outline::ThreadState))
    for (const Frame &Call : Code->Frames)
      for (const auto [At, Own] :
           llvm::enumerate(functionOf(Call.Function)->parameters())) {
        if (Own->getLocation() != Parameter.getLocation())
          continue;
        if (Call.Caller)
          Values.push_back(Call.Arguments[At]);
        else if (isKernel(*functionOf(Call.Function)))
          for (const Event *Each : Unit.launchesOf(*functionOf(Call.Function)))
            Values.push_back(Each->Start->Arguments[At]);
      }
  return Values;
}

class IndexOverflow : public Check {
public:
  IndexOverflow(StringRef Name, tidy::ClangTidyContext *Context)
      : Check(Name, Context), AnySize(option("AnySize", true)) {}

private:
  /// Whether to report an offset where nothing shows that sizes are large.
  const bool AnySize;
  llvm::DenseMap<const FunctionDecl *, std::unique_ptr<Widener>> Wideners;

  void noteSign(const Magnitudes::Sign &Large) {
    if (Large.Kind == Magnitudes::Sign::Launch)
      note(Large.Where, "with this launch it passes 2^31");
    else if (Large.Kind == Magnitudes::Sign::WideProduct)
      note(Large.Where, "the same length is multiplied in 64 bits here");
    else if (Large.Kind == Magnitudes::Sign::WideSummand)
      note(Large.Where, "another part of the same sum is computed in 64 bits");
  }

  Widener &widenerOf(const FunctionDecl &Function, Program &Unit) {
    const FunctionDecl &Written = writtenAround(Function);
    std::unique_ptr<Widener> &Known = Wideners[&Written];
    if (!Known)
      Known = std::make_unique<Widener>(Written, Unit.index(),
                                        [&Unit](const ParmVarDecl &Parameter) {
                                          return argumentsFor(Parameter, Unit);
                                        });
    return *Known;
  }

  void checkOffset(const Event &Use, Magnitudes &Sizes,
                   const llvm::DenseMap<const Term *, const Event *> &Earlier,
                   Program &Unit) {
    const bool IsWidened = Use.Kind == Event::Widened;
    const auto &Site = *cast<Expr>(stmtOf(Use.Site));
    const Expr &Offset = IsWidened ? *cast<CastExpr>(Site).getSubExpr() : Site;
    if (isBounded(Use.Value, Use.Path))
      return;
    for (const Term *Product : productsIn(Use.Value)) {
      const Event *Made = Earlier.lookup(Product);
      if (!Made || !grows(Product))
        continue;
      const bool IsInPlace =
          llvm::is_contained(writtenProducts(Offset), stmtOf(Made->Site));
      // `blockIdx.x * blockDim.x + threadIdx.x` only counts threads. It is
      // reported only if it is compared with a 64-bit size, or widened on the
      // spot.
      const bool HasLength = Product->mentions(Term::Inputs | Term::Memory);
      const bool HasWideBound =
          IsWidened && isComparedWithSize(Site, *functionOf(Use.In->Function));
      if (!HasLength && !HasWideBound && !(IsWidened && IsInPlace))
        continue;
      const Magnitudes::Sign Large = Sizes.signOf(Use, *Product);
      if (Large.Kind == Magnitudes::Sign::Small ||
          (!AnySize && Large.Kind == Magnitudes::Sign::None))
        return;
      const Stmt *First =
          IsInPlace ? writtenProducts(Offset).front() : stmtOf(Made->Site);
      const bool IsDivided = Use.Kind == Event::Divided;
      const Fix Edits =
          IsInPlace && !IsDivided && !hasWarned(First->getBeginLoc())
              ? widenerOf(*functionOf(Use.In->Function), Unit)
                    .widen(Offset, IsWidened ? Site.getType() : QualType())
              : Fix();
      if (!warn(First->getBeginLoc(),
                Twine(IsDivided
                          ? "before it is divided, this product grows with "
                          : "this offset grows with ") +
                    (hasBlockFactor(Product) ? "the grid" : "a loaded index") +
                    " and is computed in 32 bits, "
                    "where it can wrap; widen its first operand",
                Edits))
        return;
      if (!IsInPlace && !IsDivided)
        note(Site.getBeginLoc(), IsWidened ? "it is widened here, too late"
                                           : "it is added to a pointer here");
      noteSign(Large);
      return;
    }
  }

  static bool isComparedWithSize(const Expr &Widened,
                                 const FunctionDecl &Function) {
    const auto *Test =
        dyn_cast_or_null<BinaryOperator>(Uses(Function).parent(Widened));
    return isa<ImplicitCastExpr>(Widened) && Test && Test->isRelationalOp() &&
           llvm::none_of(Test->children(), [&](const Stmt *Side) {
             return cast<Expr>(Side)->isEvaluatable(Function.getASTContext());
           });
  }

  void checkNarrowing(const Event &Use, ArrayRef<const Event *> Narrowed,
                      Magnitudes &Sizes) {
    for (const Event *Cut : Narrowed) {
      bool IsPart = false;
      forEachTerm(Use.Value, [&](const Term *T) {
        IsPart |= T == Cut->Value;
        return T->is(Op::Add) || T->is(Op::Sub);
      });
      const SmallVector<const Term *> Products = productsIn(Cut->Value);
      const auto *Product = llvm::find_if(Products, grows);
      if (!IsPart || Product == Products.end() ||
          isBounded(Cut->Value, Use.Path))
        continue;
      const Magnitudes::Sign Large = Sizes.signOf(*Cut, **Product);
      if (Large.Kind == Magnitudes::Sign::Small ||
          (!AnySize && Large.Kind == Magnitudes::Sign::None) ||
          !warn(beginOf(Cut->Site),
                Twine("this 64-bit offset grows with ") +
                    (hasBlockFactor(*Product) ? "the grid" : "a loaded index") +
                    " and is cut to 32 bits; keep it in a 64-bit type"))
        continue;
      note(beginOf(Use.Site), "it is added to a pointer here");
      noteSign(Large);
    }
  }

  /// Whether the constants in every launch keep a counter's last step in range.
  static bool staysSmall(const Term *Bound, const Term *Step, const Trace &Code,
                         Program &Unit) {
    const ArrayRef<const Event *> Starts =
        Unit.launchesOf(*functionOf(Code.Function));
    const auto Fits = [](const Term *Value) {
      return Value->is(Op::Const) && Value->value() <= INT32_MAX / 2;
    };
    return Fits(Bound) ||
           (!Starts.empty() && llvm::all_of(Starts, [&](const Event *Started) {
             const auto Given = [&](const Term *T) -> const Term * {
               if (T->parameter())
                 return Started->Start->Arguments[T->symbol()->Position];
               return T->is(Register::GridDimX) ? Started->Start->Grid[0]
                                                : nullptr;
             };
             const Term *Stride = Unit.terms().substitute(Step, Given);
             return Fits(Unit.terms().substitute(Bound, Given)) &&
                    (!Stride->is(Op::Const) || Fits(Stride));
           }));
  }

  void checkLoop(const Loop &L, const Trace &Code, Program &Unit) {
    const auto *For = dyn_cast<ForStmt>(stmtOf(L.Site));
    const auto *Increment =
        For && For->getInc()
            ? dyn_cast<BinaryOperator>(For->getInc()->IgnoreParens())
            : nullptr;
    const Term *Counter =
        L.Test && L.Test->is(Op::Lt) && L.Test->A->is(Op::Carried) ? L.Test->A
                                                                   : nullptr;
    const Term *Next = Counter ? Counter->carry().Next : nullptr;
    if (!Increment || !Next || !Next->is(Op::Add) || Next->A != Counter ||
        !Next->B->mentions(Term::Block) || Increment->isTypeDependent() ||
        !Increment->getType()->isIntegerType() ||
        Unit.context().getIntWidth(Increment->getType()) != 32 ||
        productsIn(Next->B).empty())
      return;
    // An unsigned counter has room above an int bound.
    const Symbol *Bound = declarationOf(*L.Test->B);
    if ((Increment->getType()->isUnsignedIntegerType() && Bound &&
         Bound->Type.Bits == 32 && Bound->Type.Signed) ||
        staysSmall(L.Test->B, Next->B, Code, Unit))
      return;
    if (warn(For->getBeginLoc(),
             "the 32-bit counter of this grid-stride loop can wrap before it "
             "reaches the bound; count in 64 bits"))
      note(Increment->getBeginLoc(), "each step adds the size of the grid");
  }

  void report(const HostOverflow &Found) {
    static constexpr std::array Nouns = {"size", "offset", "entry"};
    if (!warn(beginOf((Found.Product ? Found.Product : Found.At)->Site),
              Found.Product
                  ? "this " + std::string(Nouns[Found.Kind]) +
                        " is computed in 32 bits, where it can wrap; widen its "
                        "first operand"
                  : "this 64-bit value is cut to 32 bits as it is stored in a "
                    "kernel's argument; store it in 64 bits, or check that it "
                    "fits"))
      return;
    noteCalls(Found.At->In);
    note(Found.Use->Site, Found.Use->Start ? "it gets to the kernel here"
                                           : "it gets to the runtime here");
    if (Found.Twin)
      noteSign({Magnitudes::Sign::WideProduct, Found.Twin});
  }

  void examine(Program &Unit) override {
    for (const Trace *Host : Unit.launchers())
      for (const CutCount &Cut : findCutCounts(*Host, Unit))
        if (warn(
                beginOf(Cut.Narrowed->Site),
                "this 64-bit count is cut to 32 bits on its way to the kernel, "
                "though the grid is made for all of it; pass it in 64 bits, or "
                "check that it fits")) {
          note(Cut.Parameter, "the kernel takes it here");
          Unit.linkage().askAbout(*Cut.Started);
        }
    for (const Trace *Host : Unit.hostTraces())
      for (const HostOverflow &Found : findHostOverflows(*Host, Unit))
        if (AnySize || Found.Twin)
          report(Found);
    for (const Trace *Code : Unit.deviceTraces(Outline::ThreadState)) {
      llvm::DenseMap<const Term *, const Event *> Products;
      SmallVector<const Event *> Narrowed;
      Magnitudes Sizes(*Code, Unit);
      for (const Event &E : Code->Events) {
        if (E.Kind == Event::Product && E.Bytes == 4)
          Products[E.Value] = &E;
        else if (E.Kind == Event::Narrowed)
          Narrowed.push_back(&E);
        else if (E.Kind == Event::LoopBegin && AnySize)
          checkLoop(*E.Repeats, *Code, Unit);
        else if (E.Kind >= Event::Indexed && E.Kind <= Event::Divided)
          checkOffset(E, Sizes, Products, Unit);
        if (E.Kind == Event::Indexed)
          checkNarrowing(E, Narrowed, Sizes);
      }
    }
    Wideners.clear();
  }
};

} // namespace

DEFINE_CHECK(IndexOverflow)

} // namespace cudatidy
