#include "Check.h"
#include "fixes/Narrowing.h"
#include "source/Walk.h"

namespace cudatidy {
namespace {

bool is(QualType Type, BuiltinType::Kind Kind) {
  return Type->isSpecificBuiltinType(Kind);
}

/// The parts of an expression of type double.
class Arithmetic {
public:
  explicit Arithmetic(const ASTContext &Context) : Context(Context) {}

  /// Whether it computes with floats and constants alone, and the compiler
  /// cannot do that in float. It can for `x * 0.5`: one operation on exact
  /// operands rounds to the same result.
  bool isAccidental() const {
    return HasFloat && !HasDouble && Operations > 0 &&
           !(Operations == 1 && IsExact);
  }

  void add(const Expr *E) {
    E = E->IgnoreParens();
    const auto *Cast = dyn_cast<ImplicitCastExpr>(E);
    const auto *Binary = dyn_cast<BinaryOperator>(E);
    const auto *Unary = dyn_cast<UnaryOperator>(E);
    const auto *Call = dyn_cast<CallExpr>(E);
    if (!is(E->getType(), BuiltinType::Double)) {
      addOperand(*E);
    } else if (Cast &&
               !is(Cast->getSubExpr()->getType(), BuiltinType::Double)) {
      HasFloat |= is(Cast->getSubExpr()->getType(), BuiltinType::Float);
      IsExact &= is(Cast->getSubExpr()->getType(), BuiltinType::Float) ||
                 isExactConstant(*E);
    } else if (E->isEvaluatable(Context)) {
      addConstant(*E);
    } else if (Binary &&
               (Binary->isAdditiveOp() || Binary->isMultiplicativeOp())) {
      ++Operations;
      add(Binary->getLHS());
      add(Binary->getRHS());
    } else if (Unary && (Unary->getOpcode() == UO_Minus ||
                         Unary->getOpcode() == UO_Plus)) {
      add(Unary->getSubExpr());
    } else if (const auto *Choice = dyn_cast<ConditionalOperator>(E)) {
      IsExact = false;
      add(Choice->getTrueExpr());
      add(Choice->getFalseExpr());
    } else if (Call && Call->getDirectCallee() &&
               isLibrary(*Call->getDirectCallee()) &&
               !Call->getDirectCallee()->isCXXClassMember() &&
               !nameOf(*Call->getDirectCallee()).starts_with("__")) {
      ++Operations;
      IsExact = false;
      for (const Expr *Argument : Call->arguments())
        add(Argument);
    } else {
      HasDouble = true;
    }
  }

  /// An operand that is not converted first, as those of `pow(x, 2)`.
  void addOperand(const Expr &E) {
    HasFloat |= is(E.getType(), BuiltinType::Float);
    HasDouble |= !E.getType()->isArithmeticType();
    if (isa<IntegerLiteral>(E))
      Literals.push_back(&E);
  }

  /// Those that make it double.
  SmallVector<const Expr *> Literals;
  unsigned Operations = 0;

private:
  bool isExactConstant(const Expr &E) const {
    // Making an APFloat here would refer to data that LLVM 19 lacks, and its
    // clang-tidy would ignore the plugin before the version guard could run.
    Expr::EvalResult Result;
    if (!E.EvaluateAsRValue(Result, Context) || Result.HasSideEffects ||
        !Result.Val.isFloat())
      return false;
    const double Value = Result.Val.getFloat().convertToDouble();
    return static_cast<float>(Value) == Value;
  }

  /// A constant that is declared double, or cast to it, is meant to be.
  void addConstant(const Expr &E) {
    IsExact &= isExactConstant(E);
    walk(&E, [&](const Stmt &S) {
      const auto *Part = dyn_cast<Expr>(&S);
      if (!Part || !is(Part->getType(), BuiltinType::Double))
        return isa_and_nonnull<CallExpr>(Part);
      if (isa<FloatingLiteral>(Part))
        Literals.push_back(Part);
      HasDouble |= isa<DeclRefExpr, ExplicitCastExpr, MemberExpr>(Part);
      return true;
    });
  }

  const ASTContext &Context;
  bool HasFloat = false, HasDouble = false, IsExact = true;
};

class DoublePromotion : public Check {
public:
  using Check::Check;

private:
  void report(const Expr &Whole, const Arithmetic &Parts, QualType Result,
              const FunctionDecl &In, Index &Functions) {
    if (!Parts.isAccidental() ||
        !warn(Whole.getBeginLoc(),
              Twine("this is computed in double only because of ") +
                  (llvm::any_of(Parts.Literals, llvm::IsaPred<FloatingLiteral>)
                       ? "a literal"
                       : "an overload") +
                  ", and then rounded to float; keep it in float"))
      return;
    const std::string Type = spellingOfFloat(Result, In, Functions);
    if (const Fix Edits =
            narrow(Whole, Parts.Literals, Type, In.getASTContext());
        !Edits.empty())
      note(Parts.Literals.front()->getBeginLoc(),
           "give the constants the type '" + Type +
               "', which changes the rounding",
           Edits);
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : Unit.index().functions()) {
      if (!runsOnDevice(*Function) || Function->isDependentContext() ||
          !Unit.isAnalysed(*Function))
        continue;
      walk(Function->getBody(), [&](const Stmt &S) {
        Arithmetic Parts(Unit.context());
        const auto *Cast = dyn_cast<CastExpr>(&S);
        const auto *Update = dyn_cast<CompoundAssignOperator>(&S);
        if (Cast && Cast->getCastKind() == CK_FloatingCast &&
            is(Cast->getType(), BuiltinType::Float) &&
            is(Cast->getSubExpr()->getType(), BuiltinType::Double)) {
          Parts.add(Cast->getSubExpr());
          report(*Cast->getSubExpr(), Parts, Cast->getType(), *Function,
                 Unit.index());
        } else if (Update && is(Update->getType(), BuiltinType::Float) &&
                   is(Update->getComputationResultType(),
                      BuiltinType::Double)) {
          ++Parts.Operations;
          Parts.addOperand(*Update->getLHS());
          Parts.add(Update->getRHS());
          report(*Update->getRHS(), Parts, Update->getLHS()->getType(),
                 *Function, Unit.index());
        }
        return !isa<LambdaExpr>(S);
      });
    }
  }
};

} // namespace

DEFINE_CHECK(DoublePromotion)

} // namespace cudatidy
