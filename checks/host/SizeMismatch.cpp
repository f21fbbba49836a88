#include "cuda/Library.h"
#include "host/HostCheck.h"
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
  bool examinesPlainFiles() const override { return true; }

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

  void checkRoom(const Event &Call, const Term *Pointer, const HostState &State,
                 const ASTContext &Context) {
    const Origin From = originOf(Pointer, State.Pool);
    const Event *Made = State.allocationOf(Pointer);
    const Term *Room =
        Made && Made->Asks->To == From.Base ? Made->Asks->Bytes : nullptr;
    if (const VarDecl *Array = From.Base->is(Op::Variable)
                                   ? variableOf(From.Base->symbol())
                                   : nullptr;
        Array && !Array->getType()->isIncompleteType() &&
        Array->getType()->isConstantSizeType())
      Room = State.Pool.constant(
          Context.getTypeSizeInChars(Array->getType()).getQuantity());
    // A test such as `typeid(T) == typeid(float)` may go with the size.
    const Guard *Test = Call.Path;
    while (Test && (Test->Kind != Guard::Branch ||
                    !Test->Condition->mentions(Term::Unknowns)))
      Test = Test->Outer;
    if (!Room ||
        (Test && Made && !(Made->Path && Made->Path->Depth >= Test->Depth)))
      return;
    LinearForm Excess, Whole;
    Excess.add(Call.Asks->Bytes);
    Excess.add(From.Offset);
    Excess.add(Room, -1);
    Whole.add(Room);
    // Copying `2 * n` bytes overruns an allocation of `n` for every n. With `m`
    // bytes, nothing is known.
    const bool Overruns =
        Excess.Constant >= (Excess.isConstant() ? 1 : 0) &&
        llvm::all_of(Excess.Multiples, [&](const auto &Part) {
          return Part.second > 0 &&
                 llvm::is_contained(llvm::make_first_range(Whole.Multiples),
                                    Part.first);
        });
    if (Overruns &&
        (Call.Behind || !hasWarned(beginOf(Call.Asks->BytesText))) &&
        !(Made && Made->Asks->BytesText &&
          hasWarned(beginOf(Made->Asks->BytesText))) &&
        warnAt(Call, Made ? Made : &Call,
               Twine("this ") +
                   (Pointer == Call.Asks->To ? "writes " : "reads ") +
                   (Excess.isConstant()
                        ? std::to_string(Excess.Constant) + " bytes "
                        : "") +
                   "past the end of its memory"))
      noteOrigin(Pointer, State);
  }

  void examine(const HostState &State, Program &Unit) override {
    for (const Event &E : State.Of.Events) {
      if (!E.Asks || !E.Asks->Bytes)
        continue;
      if (E.Asks->BytesText && !Unit.linkage().isPlain())
        checkUnit(E, State, Unit.context());
      for (const PointerUse &Use : State.usesOf(E))
        checkRoom(E, Use.Pointer, State, Unit.context());
    }
  }
};

} // namespace

DEFINE_CHECK(SizeMismatch)

} // namespace cudatidy
