#include "fixes/Narrowing.h"

#include "cuda/Spaces.h"
#include "source/Index.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace cudatidy {
namespace {

/// A part of an expression, computed in both types. Data counts as 1, so a part
/// that has any tells only how far the constants scale it.
struct Estimate {
  double Wide = 1;
  float Narrow = 1;
  bool IsConstant = false;

  bool isFaithful() const {
    return Wide == 0 ? Narrow == 0
                     : std::isnormal(Narrow) &&
                           std::abs(Narrow - Wide) <= 1e-4 * std::abs(Wide);
  }
  /// Whether data of an ordinary size, on top of it, stays in a float's range.
  bool leavesRoom() const {
    return IsConstant || Wide == 0 || std::abs(std::log2(std::abs(Wide))) <= 64;
  }
};

template <class Real> Real combine(BinaryOperatorKind Kind, Real L, Real R) {
  return Kind == BO_Add   ? L + R
         : Kind == BO_Sub ? L - R
         : Kind == BO_Mul ? L * R
                          : L / R;
}

/// Nothing if a float may not do for some part.
class Estimator {
public:
  explicit Estimator(const ASTContext &Context) : Context(Context) {}

  std::optional<Estimate> of(const Expr &Written) const {
    const std::optional<Estimate> Result =
        compute(*Written.IgnoreParenImpCasts());
    return Result && Result->isFaithful() ? Result : std::nullopt;
  }

private:
  std::optional<Estimate> ofOperation(const BinaryOperator &E) const {
    const std::optional<Estimate> L = of(*E.getLHS()), R = of(*E.getRHS());
    if (!L || !R)
      return std::nullopt;
    const bool IsConstant = L->IsConstant && R->IsConstant;
    if (!IsConstant && E.isAdditiveOp()) {
      const Estimate &Larger = std::abs(L->Wide) > std::abs(R->Wide) ? *L : *R;
      return Estimate{Larger.Wide, Larger.Narrow};
    }
    if (!L->leavesRoom() || !R->leavesRoom())
      return std::nullopt;
    return Estimate{combine(E.getOpcode(), L->Wide, R->Wide),
                    combine(E.getOpcode(), L->Narrow, R->Narrow), IsConstant};
  }

  std::optional<Estimate> ofCall(const CallExpr &Call) const {
    SmallVector<Estimate, 2> Given;
    for (const Expr *Argument : Call.arguments()) {
      const std::optional<Estimate> Next = of(*Argument);
      if (!Next || !Next->leavesRoom())
        return std::nullopt;
      Given.push_back(*Next);
    }
    if (Given.empty() ||
        !llvm::all_of(Given, std::mem_fn(&Estimate::IsConstant)))
      return Estimate();
    using Function = double (*)(double, double);
    const auto Compute =
        llvm::StringSwitch<Function>(
            Call.getDirectCallee() ? nameOf(*Call.getDirectCallee()) : "")
            .Case("sqrt", [](double X, double) { return std::sqrt(X); })
            .Case("log", [](double X, double) { return std::log(X); })
            .Case("exp", [](double X, double) { return std::exp(X); })
            .Case("pow", [](double X, double Y) { return std::pow(X, Y); })
            .Default(nullptr);
    if (!Compute)
      return std::nullopt;
    return Estimate{
        Compute(Given.front().Wide, Given.back().Wide),
        static_cast<float>(Compute(Given.front().Narrow, Given.back().Narrow)),
        true};
  }

  std::optional<Estimate> compute(const Expr &E) const {
    const bool IsDouble =
        E.getType()->isSpecificBuiltinType(BuiltinType::Double);
    if (const auto *Binary = dyn_cast<BinaryOperator>(&E);
        Binary && IsDouble &&
        (Binary->isAdditiveOp() || Binary->isMultiplicativeOp()))
      return ofOperation(*Binary);
    if (const auto *Call = dyn_cast<CallExpr>(&E); Call && IsDouble)
      return ofCall(*Call);
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&E)) {
      const auto L = of(*Choice->getTrueExpr()),
                 R = of(*Choice->getFalseExpr());
      if (!L || !R || !L->leavesRoom() || !R->leavesRoom())
        return std::nullopt;
      const Estimate &Larger = std::abs(L->Wide) > std::abs(R->Wide) ? *L : *R;
      return Estimate{Larger.Wide, Larger.Narrow};
    }
    if (const auto *Sign = dyn_cast<UnaryOperator>(&E); Sign && IsDouble) {
      const std::optional<Estimate> Own = of(*Sign->getSubExpr());
      return Own && Sign->getOpcode() == UO_Minus
                 ? Estimate{-Own->Wide, -Own->Narrow, Own->IsConstant}
                 : Own;
    }
    Expr::EvalResult Known;
    if (!E.EvaluateAsRValue(Known, Context) ||
        !(Known.Val.isFloat() || Known.Val.isInt()))
      return Estimate();
    const double Value =
        Known.Val.isFloat()
            ? Known.Val.getFloat().convertToDouble()
            : Known.Val.getInt().roundToDouble(Known.Val.getInt().isSigned());
    return Estimate{Value, static_cast<float>(Value), true};
  }

  const ASTContext &Context;
};

/// Whether a template's parameter is float or double in each of its instances.
bool isAlwaysReal(const SubstTemplateTypeParmType &Parameter,
                  const FunctionDecl &In, Index &Functions) {
  const bool IsOfClass = isa<CXXRecordDecl>(Parameter.getAssociatedDecl());
  return llvm::all_of(
      Functions.instances(writtenForm(In)), [&](const FunctionDecl *Instance) {
        const auto *Class =
            dyn_cast<ClassTemplateSpecializationDecl>(Instance->getParent());
        const TemplateArgumentList *Given =
            !IsOfClass ? Instance->getTemplateSpecializationArgs()
            : Class    ? &Class->getTemplateInstantiationArgs()
                       : nullptr;
        if (!Given || Parameter.getIndex() >= Given->size())
          return false;
        const TemplateArgument &Own = Given->get(Parameter.getIndex());
        return Own.getKind() == TemplateArgument::Type &&
               (Own.getAsType()->isSpecificBuiltinType(BuiltinType::Float) ||
                Own.getAsType()->isSpecificBuiltinType(BuiltinType::Double));
      });
}

} // namespace

std::string spellingOfFloat(QualType Type, const FunctionDecl &In,
                            Index &Functions) {
  const auto *Parameter = Type->getAs<SubstTemplateTypeParmType>();
  if (Parameter && !isAlwaysReal(*Parameter, In, Functions))
    return "";
  if (const auto *Alias = Type->getAs<TypedefType>())
    return Alias->getDecl()->getDeclContext()->isTranslationUnit() ||
                   Alias->getDecl()->getDeclContext() == &In
               ? Alias->getDecl()->getName().str()
               : "";
  if (!Parameter)
    return "float";
  return Parameter->getAssociatedDecl() == &In ||
                 Parameter->getAssociatedDecl() == In.getPrimaryTemplate() ||
                 Parameter->getAssociatedDecl() ==
                     dyn_cast<Decl>(In.getParent())
             ? nameOf(*Parameter->getReplacedParameter()).str()
             : "";
}

Fix narrow(const Expr &Whole, ArrayRef<const Expr *> Literals, StringRef Type,
           const ASTContext &Context) {
  if (Type.empty() || !Estimator(Context).of(Whole))
    return {};
  Fix Edits;
  for (const Expr *Each : Literals) {
    const CharSourceRange Range = Lexer::makeFileCharRange(
        CharSourceRange::getTokenRange(Each->getSourceRange()),
        Context.getSourceManager(), Context.getLangOpts());
    if (Range.isInvalid() ||
        Context.getSourceManager().isMacroArgExpansion(Each->getBeginLoc()))
      return {};
    const bool TakesSuffix = Type == "float" && isa<FloatingLiteral>(Each) &&
                             isWritten(Each->getSourceRange());
    if (!TakesSuffix)
      Edits.push_back(
          FixItHint::CreateInsertion(Range.getBegin(), Type.str() + "("));
    Edits.push_back(
        FixItHint::CreateInsertion(Range.getEnd(), TakesSuffix ? "f" : ")"));
  }
  return Edits;
}

} // namespace cudatidy
