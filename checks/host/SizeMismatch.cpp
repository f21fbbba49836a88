#include "analysis/host/Overruns.h"
#include "cuda/Library.h"
#include "host/HostCheck.h"
#include "host/Names.h"
#include "source/Text.h"
#include "source/Walk.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {
namespace {

/// What a size is written with, through the locals that it names.
struct Spelling {
  Spelling(const Stmt &Size, const ASTContext &Context)
      : Sources(Context.getSourceManager()) {
    scan(&Size, 0);
  }

  /// Whether a literal comes from a macro such as `#define COUNT 16`, and does
  /// not just stand in the argument or the body of one such as `CHECK(...)`.
  bool isNamed(const Stmt &Literal) const {
    const SourceLocation Where =
        Sources.getTopMacroCallerLoc(Literal.getBeginLoc());
    if (Where.isFileID())
      return false;
    const CharSourceRange Use = Sources.getImmediateExpansionRange(Where);
    return Use.getBegin() == Use.getEnd();
  }

  /// Null unless the size is a product with one sizeof.
  const UnaryExprOrTypeTraitExpr *onlySizeof() const {
    return Sizeofs.size() == 1 && IsProduct ? Sizeofs.front() : nullptr;
  }

  void scan(const Stmt *Size, unsigned Depth) {
    walk(Size, [&](const Stmt &S) {
      if (const auto *Trait = dyn_cast<UnaryExprOrTypeTraitExpr>(&S)) {
        HasSizeof = true;
        Sizeofs.push_back(Trait);
        return false;
      }
      const auto *Binary = dyn_cast<BinaryOperator>(&S);
      IsProduct &= !Binary || Binary->getOpcode() == BO_Mul;
      HasLiteral |= isa<IntegerLiteral>(S) && !isNamed(S) && Depth == 0;
      HasName |= isa<IntegerLiteral>(S) && isNamed(S);
      if (const auto *Call = dyn_cast<CXXMemberCallExpr>(&S);
          Call && Call->getMethodDecl())
        HasLength |= isLength(*Call->getMethodDecl());
      const auto *Name = dyn_cast<DeclRefExpr>(&S);
      const auto *Member = dyn_cast<MemberExpr>(&S);
      if (const ValueDecl *Named = Name     ? Name->getDecl()
                                   : Member ? Member->getMemberDecl()
                                            : nullptr)
        scanName(*Named, Depth);
      return !Member;
    });
  }

  void scanName(const ValueDecl &Named, unsigned Depth) {
    const auto *Variable = dyn_cast<VarDecl>(&Named);
    HasName = true;
    SaysBytes |= nameOf(Named).contains_insensitive("byte") ||
                 nameOf(Named).contains("element_size") ||
                 nameOf(Named) == "itemsize";
    HasParameter |=
        !Variable || isa<ParmVarDecl>(Variable) || !Variable->getInit();
    if (Variable && !isa<ParmVarDecl>(Variable) && Depth < 3 &&
        !isSystem(*Variable)) {
      const llvm::SaveAndRestore Outer(IsProduct);
      const size_t Before = Sizeofs.size();
      scan(Variable->getInit(), Depth + 1);
      // `n = sizeof(table) / sizeof(*table)` is a count, of unknown standing.
      Sizeofs.append(Sizeofs.size() > Before && !IsProduct ? 2 : 0, nullptr);
    }
  }

  /// `size()` of a container of numbers wider than a byte, or a tensor's
  /// `numel()`.
  static bool isLength(const CXXMethodDecl &Method) {
    const auto *Class =
        dyn_cast<ClassTemplateSpecializationDecl>(Method.getParent());
    const TemplateArgument *Element =
        Class ? &Class->getTemplateArgs()[0] : nullptr;
    return isLibrary(Method) &&
           (nameOf(Method) == "numel" ||
            (nameOf(Method) == "size" && Element &&
             Element->getKind() == TemplateArgument::Type &&
             !Element->getAsType()->isCharType() &&
             !Element->getAsType()->isStdByteType()));
  }

  const SourceManager &Sources;
  SmallVector<const UnaryExprOrTypeTraitExpr *, 1> Sizeofs;
  bool HasSizeof = false, IsProduct = true, HasLiteral = false, HasName = false,
       HasParameter = false, HasLength = false, SaysBytes = false;
};

/// What a pointer points to before any cast; null if that has no size.
QualType elementOf(const Symbol *Pointer, bool IsHandle) {
  QualType Type =
      Pointer ? cast<Expr>(stmtOf(Pointer))->IgnoreParenCasts()->getType()
              : QualType();
  for (unsigned Level = 0; Level <= IsHandle && !Type.isNull(); ++Level)
    Type = Type->isArrayType() ? Type->getAsArrayTypeUnsafe()->getElementType()
                               : Type->getPointeeType();
  return Type.isNull() || Type->isIncompleteType() || !Type->isObjectType() ||
                 Type->isArrayType()
             ? QualType()
             : Type;
}

bool isNumber(QualType Type) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return Type->isArithmeticType() ||
         (Class && isNumberClass(*Class) && !nameOf(*Class).ends_with("2"));
}

class SizeMismatch : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  /// Whether the trace has the same number as a count of such elements.
  static bool isCountElsewhere(const Event &Call, int64_t Size,
                               const HostState &State,
                               const ASTContext &Context) {
    LinearForm Scaled;
    Scaled.add(Call.Asks->Bytes, Size);
    return llvm::any_of(State.Of.Events, [&](const Event &Other) {
      if (!Other.Asks || !Other.Asks->Bytes ||
          (Other.Asks->BytesText &&
           !Spelling(*stmtOf(Other.Asks->BytesText), Context).HasSizeof))
        return false;
      LinearForm Difference = Scaled;
      Difference.add(Other.Asks->Bytes, -1);
      return Difference.isConstant() && Difference.Constant == 0;
    });
  }

  /// Whether a call may pass the end of a buffer that is given to the function.
  /// An allocation in a larger unit than its pointer's loses nothing, and what
  /// is copied to or from one is compared with its size.
  static bool touchesGivenMemory(const HostCall &Own) {
    return Own.Kind != HostCall::Allocate &&
           ((!elementOf(Own.ToText, false).isNull() && Own.To &&
             isInput(*baseOf(Own.To))) ||
            (!elementOf(Own.FromText, false).isNull() && Own.From &&
             isInput(*baseOf(Own.From))));
  }

  void checkUnit(const Event &Call, const HostState &State,
                 const ASTContext &Context) {
    const HostCall &Own = *Call.Asks;
    const auto &Written = *cast<Expr>(stmtOf(Own.BytesText));
    SmallVector<QualType, 2> Types;
    for (const Symbol *Pointer : {Own.ToText, Own.FromText})
      if (const QualType Type =
              elementOf(Pointer, Own.Kind == HostCall::Allocate);
          !Type.isNull())
        Types.push_back(Type);
    const auto SizeOf = [&](QualType Type) {
      return Context.getTypeSizeInChars(Type).getQuantity();
    };
    if (Types.empty() || SizeOf(Types.front()) != SizeOf(Types.back()) ||
        SizeOf(Types.front()) == 1)
      return;
    const QualType Element = Types.front();
    const int64_t Size = SizeOf(Element);
    const std::string Name =
        Element.getUnqualifiedType().getAsString(Context.getPrintingPolicy());
    const std::string Each =
        "'" + Name + "' has " + std::to_string(Size) + " bytes";
    const Spelling Parts(Written, Context);
    if (const UnaryExprOrTypeTraitExpr *Unit = Parts.onlySizeof()) {
      const QualType Measured = Unit->getTypeOfArgument();
      if (Measured->isPointerType() && !Element->isPointerType() &&
          SizeOf(Measured) != Size)
        warn(Unit->getBeginLoc(),
             "this is the size of a pointer, but each " + Each);
      else if (isNumber(Measured) && isNumber(Element) &&
               SizeOf(Measured) != Size && SizeOf(Measured) > 1 &&
               Parts.HasName && !Parts.HasLiteral &&
               (SizeOf(Measured) < Size || touchesGivenMemory(Own)))
        warn(Unit->getBeginLoc(),
             "this is the size of another type than the pointer's; each " +
                 Each);
      return;
    }
    LinearForm Bytes;
    Bytes.add(Own.Bytes);
    const bool IsScaled =
        llvm::any_of(llvm::make_second_range(Bytes.Multiples),
                     [&](int64_t Factor) { return Factor % Size == 0; });
    // A wrapper's caller may have folded a sizeof into a constant.
    if (Parts.HasSizeof || Parts.SaysBytes || IsScaled || !Parts.HasName ||
        (Bytes.isConstant() && (Parts.HasParameter || Parts.HasLiteral)) ||
        !(Parts.HasLength || isCountElsewhere(Call, Size, State, Context)) ||
        !warn(Written.getBeginLoc(), "this is a number of elements, but the "
                                     "call takes bytes, and each " +
                                         Each))
      return;
    const Expr *Plain = Written.IgnoreImpCasts();
    const bool IsInstance =
        functionOf(Call.In->Function)->isTemplateInstantiation();
    if (isWritten(Written.getSourceRange()) && !IsInstance &&
        !isa<BinaryOperator, ConditionalOperator>(Plain))
      note(Written.getBeginLoc(), "multiply it by the size",
           {FixItHint::CreateInsertion(afterToken(Written.getEndLoc(), Context),
                                       " * sizeof(" + Name + ")")});
  }

  void checkRoom(const Event &Call, const PointerUse &Use,
                 const HostState &State) {
    const std::optional<HostOverrun> Found =
        findOverrun(Call, Use.Pointer, State);
    const Event *Made = State.allocationOf(Use.Pointer);
    const auto IsBlamed = [&](const Event *Each) {
      return Each && Each->Asks->BytesText &&
             hasWarned(beginOf(Each->Asks->BytesText));
    };
    if (Found && !IsBlamed(&Call) && !IsBlamed(Made) &&
        warnAt(Call, Made ? Made : &Call,
               Twine("this ") + (Use.Writes ? "writes " : "reads ") +
                   (Found->Bytes ? std::to_string(*Found->Bytes) + " bytes "
                                 : "") +
                   "past the end of " +
                   nameOfBuffer(Use.Pointer, {&Call}, State, "its memory")))
      noteOrigin(Use.Pointer, State);
  }

  void examine(const HostState &State, Program &Unit) override {
    for (const Event &E : State.Of.Events) {
      if (!E.Asks || !E.Asks->Bytes || E.Asks->Kind == HostCall::Run)
        continue;
      if (E.Asks->BytesText)
        checkUnit(E, State, Unit.context());
      for (const PointerUse &Use : State.usesOf(E))
        checkRoom(E, Use, State);
    }
  }
};

} // namespace

DEFINE_CHECK(SizeMismatch)

} // namespace cudatidy
