#include "source/Symbols.h"

#include "cuda/Spaces.h"
#include "link/Linker.h"
#include "source/LinkNames.h"
#include "support/Assert.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/Stmt.h"
#include "clang/Basic/SourceManager.h"

namespace cudatidy {
namespace {

int64_t sizeIfKnown(QualType Type, const ASTContext &Context) {
  const RecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return Type->isDependentType() || Type->isIncompleteType() ||
                 !Type->isObjectType() || Type->isUndeducedType() ||
                 Type->isPlaceholderType() || !Type->isConstantSizeType() ||
                 (Class && Class->isInvalidDecl())
             ? 0
             : Context.getTypeSizeInChars(Type).getQuantity();
}

/// False unless the value is made of numbers and arrays alone.
bool appendBytes(const APValue &Value, QualType Type, const ASTContext &Context,
                 std::string &Bytes) {
  const unsigned Width = Context.getTypeSize(Type);
  if (Value.isInt() || (Value.isFloat() && (Width == 32 || Width == 64))) {
    // APFloat::bitcastToAPInt refers to data that LLVM 19 lacks, so its
    // clang-tidy would drop the plugin before the version guard could run.
    const double Real = Value.isInt() ? 0 : Value.getFloat().convertToDouble();
    const llvm::APInt Bits =
        Value.isInt() ? Value.getInt().zextOrTrunc(Width)
        : Width == 64 ? llvm::APInt::doubleToBits(Real)
                      : llvm::APInt::floatToBits(static_cast<float>(Real));
    for (unsigned At = 0; At < Bits.getBitWidth(); At += 8)
      Bytes += static_cast<char>(Bits.extractBitsAsZExtValue(8, At));
    return true;
  }
  for (unsigned I = 0; Value.isArray() && I < Value.getArraySize(); ++I)
    if (!appendBytes(I < Value.getArrayInitializedElts()
                         ? Value.getArrayInitializedElt(I)
                         : Value.getArrayFiller(),
                     Context.getAsArrayType(Type)->getElementType(), Context,
                     Bytes))
      return false;
  return Value.isArray();
}

/// With neither a declaration nor a statement, it stands for a type.
class AstSymbol final : public Symbol {
public:
  AstSymbol(const ASTContext &Context, const NamedDecl *Declaration,
            const Stmt *Code)
      : Context(Context), Declaration(Declaration), Code(Code) {
    Traits = Code ? Statement : 0;
  }

  std::string name() const override {
    // A lambda's fields are named by what they capture.
    if (const auto *Field = dyn_cast_or_null<FieldDecl>(Declaration))
      if (const auto *Class = dyn_cast<CXXRecordDecl>(Field->getParent());
          Class && Class->isLambda() &&
          Field->getFieldIndex() < Class->capture_size()) {
        const LambdaCapture &Own = *Class->getCapture(Field->getFieldIndex());
        return Own.capturesVariable() ? Own.getCapturedVar()->getNameAsString()
                                      : "this";
      }
    return Declaration ? Declaration->getNameAsString() : "";
  }

  std::string fullName() const override {
    std::string Name;
    llvm::raw_string_ostream OS(Name);
    if (Declaration)
      Declaration->getNameForDiagnostic(OS, Context.getPrintingPolicy(),
                                        /*Qualified=*/true);
    return Name;
  }

  unsigned line() const override {
    const PresumedLoc Where = Context.getSourceManager().getPresumedLoc(
        Code          ? Code->getBeginLoc()
        : Declaration ? Declaration->getLocation()
                      : SourceLocation(),
        /*UseLineDirectives=*/false);
    return Where.isValid() ? Where.getLine() : 0;
  }

  int64_t offset() const override {
    const auto &Field = *cast<FieldDecl>(Declaration);
    const RecordDecl *Class = Field.getParent();
    // Without a layout, fields lie far apart.
    if (Class->isInvalidDecl() || !Class->isCompleteDefinition() ||
        Class->isDependentType())
      return int64_t{Field.getFieldIndex()} << 20;
    return static_cast<int64_t>(Context.getFieldOffset(&Field) / 8);
  }

  int64_t size() const override {
    const auto *Named = dyn_cast_or_null<ValueDecl>(Declaration);
    return Named && !Named->isInvalidDecl()
               ? sizeIfKnown(
                     cast<ValueDecl>(Named->getMostRecentDecl())->getType(),
                     Context)
               : 0;
  }
  NumberType numberType() const override {
    const auto *Named = dyn_cast_or_null<ValueDecl>(Declaration);
    const auto *Field = dyn_cast_or_null<FieldDecl>(Named);
    return Named && !(Field && Field->isBitField())
               ? cudatidy::numberType(Named->getType(), Context)
               : NumberType();
  }
  std::string contents() const override {
    const auto *Table = dyn_cast_or_null<VarDecl>(Declaration);
    const Expr *Given =
        Table && size() ? Table->getAnyInitializer(Table) : nullptr;
    const APValue *Value =
        Given && !Given->isValueDependent() && !isa<CXXConstructExpr>(Given)
            ? Table->evaluateValue()
            : nullptr;
    std::string Bytes;
    return Value && appendBytes(*Value, Table->getType(), Context, Bytes)
               ? Bytes
               : "";
  }

  const ASTContext &Context;
  const NamedDecl *Declaration;
  const Stmt *Code;
};

} // namespace

IntType intType(QualType Type, const ASTContext &Context) {
  if (Type->isDependentType() || !Type->isIntegralOrEnumerationType())
    return {};
  return {std::min(Context.getIntWidth(Type), 64U),
          Type->isSignedIntegerOrEnumerationType()};
}

NumberType numberType(QualType Type, const ASTContext &Context) {
  if (Type.isNull())
    return {};
  if (Type->isPointerType() || Type->isReferenceType())
    return {NumberType::Pointer, 8};
  const int64_t Bytes = sizeIfKnown(Type, Context);
  if (Bytes == 0 || Bytes > 8)
    return {};
  return {Type->isRealFloatingType() && Bytes >= 4   ? NumberType::Real
          : !Type->isIntegralOrEnumerationType()     ? NumberType::Other
          : Type->isBooleanType()                    ? NumberType::Bool
          : Type->isSignedIntegerOrEnumerationType() ? NumberType::Signed
                                                     : NumberType::Unsigned,
          static_cast<uint8_t>(Bytes)};
}

static Symbol::Holdings holdingOf(QualType Type) {
  if (Type->isPointerType() || Type->isReferenceType())
    return Symbol::Address;
  if (!Type->isIntegralOrEnumerationType())
    return Symbol::Other;
  return Type->isBooleanType()    ? Symbol::Bool
         : Type->isEnumeralType() ? Symbol::Enum
         : Type->isCharType()     ? Symbol::Char
                                  : Symbol::Integer;
}

static bool isItem(const ValueDecl &Variable) {
  const auto *Lambda = dyn_cast<FunctionDecl>(Variable.getDeclContext());
  if (!isa<ParmVarDecl>(Variable) || !Lambda || !isLambdaCallOperator(Lambda))
    return false;
  const auto *Around = dyn_cast<FunctionDecl>(Lambda->getParent()->getParent());
  return Lambda->getNumParams() == 1 &&
         holdingOf(Variable.getType()) == Symbol::Integer &&
         runsOnDevice(*Lambda) && Around && !runsOnDevice(*Around);
}

static uint16_t traitsOf(const ValueDecl &Named) {
  uint16_t Traits = 0;
  const auto Add = [&](Symbol::Trait Which, bool Holds) {
    Traits |= Holds ? Which : 0;
  };
  if (const auto *Function = dyn_cast<FunctionDecl>(&Named)) {
    Add(Symbol::Kernel, isKernel(*Function));
    Add(Symbol::DeviceCode, runsOnDevice(*Function));
    Add(Symbol::Lambda, isLambdaCallOperator(Function));
  }
  if (!isa<VarDecl, FieldDecl>(Named))
    return Traits;
  Add(Symbol::Field, isa<FieldDecl>(Named));
  Add(Symbol::Item, isItem(Named));
  const QualType Type = Named.getType(), Pointee = Type->getPointeeType();
  if (Pointee.isNull())
    return Traits;
  Add(Symbol::Restrict, promisesRestrict(Named));
  Add(Symbol::RestrictByType, isRestrict(Type));
  Add(Symbol::ReadOnly, Pointee.isConstQualified());
  Add(Symbol::Reference, Type->isReferenceType());
  Add(Symbol::Unused,
      !isa<ParmVarDecl, FieldDecl>(Named) && !Named.isReferenced());
  return Traits;
}

const Symbol *Symbols::of(const NamedDecl *Declaration) {
  if (const Symbol *Old = Known.lookup(Declaration); Old || !Declaration)
    return Old;
  auto *New = new (Arena) AstSymbol(Context, Declaration, nullptr);
  if (isa<VarDecl, FieldDecl>(Declaration)) {
    const QualType Type = cast<ValueDecl>(Declaration)->getType();
    New->Holds = holdingOf(Type);
    New->Type = intType(Type, Context);
  }
  if (const auto *Field = dyn_cast<FieldDecl>(Declaration))
    New->IsInUnion = Field->getParent()->isUnion();
  if (const auto *Variable = dyn_cast<VarDecl>(Declaration)) {
    New->Space = memorySpace(*Variable);
    New->IsExtern = Variable->hasExternalStorage();
  }
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(Declaration))
    New->Position = Parameter->getFunctionScopeIndex();
  if (const auto *Value = dyn_cast<ValueDecl>(Declaration))
    New->Traits = traitsOf(*Value);
  const uint64_t Name = Joined && isa<VarDecl, FieldDecl>(Declaration)
                            ? sharedName(*Declaration)
                            : 0;
  return Known[Declaration] = Name ? Joined->share(Name, New) : New;
}

const Symbol *Symbols::of(const Stmt *Code) {
  if (!Code)
    return nullptr;
  const Symbol *&Entry = Known[Code];
  return Entry ? Entry : Entry = new (Arena) AstSymbol(Context, nullptr, Code);
}

const Symbol *Symbols::of(QualType Type) {
  const Symbol *&Entry = Known[Type.getCanonicalType().getTypePtr()];
  return Entry ? Entry
               : Entry = new (Arena) AstSymbol(Context, nullptr, nullptr);
}

SourceLocation Symbols::locate(const Symbol *Named) const {
  if (const NamedDecl *Declaration = namedOf(Named))
    return Declaration->getLocation();
  if (!Named->IsStored)
    return Named->is(Symbol::Statement) ? beginOf(Named) : SourceLocation();
  const auto &Stored = static_cast<const StoredSymbol &>(*Named);
  SourceManager &Sources = Context.getSourceManager();
  const OptionalFileEntryRef File =
      Sources.getFileManager().getOptionalFileRef(Stored.File);
  if (!File)
    return {};
  const FileID Id = Sources.getOrCreateFileID(*File, SrcMgr::C_User);
  return Stored.Byte < Sources.getFileIDSize(Id)
             ? Sources.getComposedLoc(Id, Stored.Byte)
             : SourceLocation();
}

const NamedDecl *namedOf(const Symbol *Named) {
  if (Named && Named->IsStored)
    Named = Named->InThisFile;
  return Named ? static_cast<const AstSymbol *>(Named)->Declaration : nullptr;
}

const Stmt *stmtOf(const Symbol *Code) {
  CUDA_TIDY_ASSERT(!Code || (!Code->IsStored && Code->is(Symbol::Statement)));
  return Code ? static_cast<const AstSymbol *>(Code)->Code : nullptr;
}

const ValueDecl *declOf(const Symbol *Declaration) {
  CUDA_TIDY_ASSERT(!Declaration ||
                   isa_and_nonnull<ValueDecl>(namedOf(Declaration)));
  return cast_or_null<ValueDecl>(namedOf(Declaration));
}

const FunctionDecl *functionOf(const Symbol *Function) {
  CUDA_TIDY_ASSERT(!Function || isa<FunctionDecl>(declOf(Function)));
  return cast_or_null<FunctionDecl>(declOf(Function));
}

const VarDecl *variableOf(const Symbol *Variable) {
  CUDA_TIDY_ASSERT(!Variable || isa<VarDecl>(declOf(Variable)));
  return cast_or_null<VarDecl>(declOf(Variable));
}

SourceLocation beginOf(const Symbol *Code) {
  return stmtOf(Code)->getBeginLoc();
}

} // namespace cudatidy
