#include "Evidence.h"
#include "cuda/Launches.h"
#include "cuda/Spaces.h"
#include "source/Walk.h"

namespace cudatidy {
namespace {

/// A launch from Python is such an array too: see src/python/reader.
class LaunchArguments : public Check {
public:
  using Check::Check;

private:
  enum Kind : uint8_t { Integer, Real, Pointer, Other };

  static Kind kindOf(QualType Type) {
    const RecordDecl *Class = Type->getAsRecordDecl();
    if (Type->isRealFloatingType() || (Class && nameOf(*Class) == "__half"))
      return Real;
    return Type->isIntegralOrEnumerationType() ? Integer
           : Type->isPointerType()             ? Pointer
                                               : Other;
  }

  int64_t bytesOf(QualType Type) const {
    return Type->isIncompleteType()
               ? 0
               : unit().context().getTypeSizeInChars(Type).getQuantity();
  }

  static bool isFromPython(QualType Type, StringRef Name) {
    return StringRef(Type.getAsString())
        .starts_with(("cuda_tidy::" + Name).str());
  }

  static std::string nameOfType(QualType Type) {
    return isFromPython(Type, "python_int") ? "a Python int, which has 64 bits,"
           : isFromPython(Type, "python_float")
               ? "a Python float, which is a double,"
               : "'" + Type.getCanonicalType().getAsString() + "'";
  }

  /// Bytes, and the bits of a half, are often read as another type on purpose.
  bool differInElements(QualType Given, QualType Taken) const {
    return kindOf(Given) <= Real && kindOf(Taken) <= Real &&
           bytesOf(Given) > 1 && bytesOf(Taken) > 1 &&
           (bytesOf(Given) != bytesOf(Taken) ||
            (kindOf(Given) != kindOf(Taken) && bytesOf(Given) > 2));
  }

  void compare(const Expr &Entry, const ParmVarDecl &Parameter, bool IsPacked) {
    const auto *Address = dyn_cast<UnaryOperator>(Entry.IgnoreParenCasts());
    if (!Address || Address->getOpcode() != UO_AddrOf)
      return;
    const QualType Given = Address->getSubExpr()->getType(),
                   Taken = Parameter.getType();
    if (Taken->isReferenceType() || Given->isArrayType() ||
        isFromPython(Given, "integer") || isFromPython(Given, "parameter"))
      return;
    const Kind From = kindOf(Given), To = kindOf(Taken);
    const bool IsNumberForReal =
        From != Other && To != Other && (From == Real) != (To == Real);
    StringRef Outcome;
    if (IsPacked && isFromPython(Given, "python_"))
      Outcome = "PyCUDA takes only NumPy's numbers";
    else if (From == Pointer && To == Pointer)
      Outcome =
          differInElements(Given->getPointeeType(), Taken->getPointeeType())
              ? "the kernel takes the elements' bits for another type"
              : "";
    else if (bytesOf(Given) < bytesOf(Taken))
      Outcome = "the kernel gets bytes that are not the argument's";
    else if ((IsNumberForReal && bytesOf(Taken) > 2) ||
             (bytesOf(Given) > bytesOf(Taken) &&
              (From != Integer || To != Integer) && From != Other))
      Outcome = "nothing converts it";
    else if (bytesOf(Given) > bytesOf(Taken))
      Outcome = IsPacked ? "the arguments no longer fit the parameters"
                         : "the kernel gets only its first bytes";
    if (Outcome.empty() ||
        !warn(Entry.getBeginLoc(),
              "this passes " + nameOfType(Given) +
                  " for a parameter of type '" +
                  Taken.getUnqualifiedType().getAsString() + "'; " + Outcome))
      return;
    note(Parameter.getLocation(), quoted(Parameter) + " is declared here");
    if (Outcome.ends_with("first bytes"))
      note(Entry.getBeginLoc(), "this " + OftenWorks +
                                    ", as the low bytes come first; a value "
                                    "that does not fit is cut off");
  }

  /// The list that a local array is initialised with, if it is only launched
  /// with.
  static const InitListExpr *entriesOf(const Expr *Array, const Stmt &Body) {
    const auto *Name = dyn_cast<DeclRefExpr>(Array->IgnoreParenCasts());
    const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
    if (!Variable || !Variable->isLocalVarDecl() ||
        !Variable->getType()->isConstantArrayType() || !Variable->getInit())
      return nullptr;
    int OtherUses = 0;
    const auto IsArray = [&](const Expr *Node) {
      const auto *Use = dyn_cast<DeclRefExpr>(Node->IgnoreParenCasts());
      return Use && Use->getDecl() == Variable;
    };
    forEach<DeclRefExpr>(
        &Body, [&](const DeclRefExpr &Use) { OtherUses += IsArray(&Use); });
    forEach<CallExpr>(&Body, [&](const CallExpr &Call) {
      if (launchKind(Call))
        OtherUses -= llvm::count_if(Call.arguments(), IsArray);
    });
    return OtherUses == 0
               ? dyn_cast<InitListExpr>(Variable->getInit()->IgnoreImplicit())
               : nullptr;
  }

  void examineLaunch(const CallExpr &Call, unsigned Position,
                     const Stmt &Body) {
    const Expr *Target = Call.getArg(0)->IgnoreParenCasts();
    if (const auto *Address = dyn_cast<UnaryOperator>(Target))
      Target = Address->getSubExpr()->IgnoreParenCasts();
    const auto *Name = dyn_cast<DeclRefExpr>(Target);
    const auto *Kernel =
        Name ? dyn_cast<FunctionDecl>(Name->getDecl()) : nullptr;
    const InitListExpr *List = Kernel && isKernel(*Kernel)
                                   ? entriesOf(Call.getArg(Position), Body)
                                   : nullptr;
    if (!List)
      return;
    ArrayRef<Expr *> Entries = List->inits();
    while (!Entries.empty() &&
           Entries.back()->isNullPointerConstant(
               unit().context(), Expr::NPC_ValueDependentIsNotNull))
      Entries = Entries.drop_back();
    const bool IsPacked =
        StringRef(Call.getDirectCallee()->getQualifiedNameAsString())
            .starts_with("cuda_tidy::packed");
    const size_t Taken = Kernel->getNumParams();
    if (Entries.size() == Taken) {
      for (const auto [Entry, Parameter] :
           llvm::zip(Entries, Kernel->parameters()))
        compare(*Entry, *Parameter, IsPacked);
    } else if (warn(Call.getBeginLoc(),
                    "this passes " + Twine(Entries.size()) +
                        (Entries.size() == 1 ? " argument" : " arguments") +
                        ", but " + quoted(*Kernel) + " takes " +
                        Twine(Taken))) {
      note(Kernel->getLocation(), quoted(*Kernel) + " is declared here");
      if (Entries.size() > Taken && !IsPacked)
        note(Call.getBeginLoc(),
             "this " + OftenWorks + ", as the last ones are ignored");
    }
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : Unit.index().functions())
      if (!Function->isDependentContext() && !isSystem(*Function) &&
          !isKernel(*Function) && Function->getBody())
        forEach<CallExpr>(Function->getBody(), [&](const CallExpr &Call) {
          const std::optional<LaunchKind> How = launchKind(Call);
          const bool IsOfDriver =
              How == LaunchKind::Driver || How == LaunchKind::DriverCooperative;
          const unsigned Position = IsOfDriver ? 9 : 3;
          if ((How == LaunchKind::Runtime || How == LaunchKind::Cooperative ||
               IsOfDriver) &&
              Position < Call.getNumArgs())
            examineLaunch(Call, Position, *Function->getBody());
        });
  }
};

} // namespace

DEFINE_CHECK(LaunchArguments)

} // namespace cudatidy
