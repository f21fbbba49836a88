#include "source/Symbols.h"

#include "cuda/Spaces.h"
#include "support/Assert.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Stmt.h"
#include "clang/Basic/SourceManager.h"

namespace cudatidy {
namespace {

/// With neither a declaration nor a statement, it stands for a type.
class AstSymbol final : public Symbol {
public:
  AstSymbol(const ASTContext &Context, const NamedDecl *Declaration,
            const Stmt *Code)
      : Context(Context), Declaration(Declaration), Code(Code) {}

  std::string name() const override {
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

  SourcePoint place() const override {
    const PresumedLoc Where = Context.getSourceManager().getPresumedLoc(
        Code          ? Code->getBeginLoc()
        : Declaration ? Declaration->getLocation()
                      : SourceLocation(),
        /*UseLineDirectives=*/false);
    return Where.isValid() ? SourcePoint{Where.getFilename(), Where.getLine(),
                                         Where.getColumn()}
                           : SourcePoint();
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
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(Declaration)) {
    New->Position = Parameter->getFunctionScopeIndex();
    New->Owner = of(dyn_cast<FunctionDecl>(Parameter->getDeclContext()));
  }
  return Known[Declaration] = New;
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

const Stmt *stmtOf(const Symbol *Code) {
  const auto *Node = static_cast<const AstSymbol *>(Code);
  CUDA_TIDY_ASSERT(!Node || Node->Code);
  return Node ? Node->Code : nullptr;
}

const ValueDecl *declOf(const Symbol *Declaration) {
  const auto *Node = static_cast<const AstSymbol *>(Declaration);
  CUDA_TIDY_ASSERT(!Node || isa_and_nonnull<ValueDecl>(Node->Declaration));
  return Node ? cast<ValueDecl>(Node->Declaration) : nullptr;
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
