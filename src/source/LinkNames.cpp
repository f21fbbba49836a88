#include "source/LinkNames.h"

#include "cuda/Spaces.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/Support/xxhash.h"

namespace cudatidy {

static void printName(const NamedDecl &Declaration,
                      const PrintingPolicy &Policy, llvm::raw_ostream &OS) {
  const auto *Function = dyn_cast<FunctionDecl>(&Declaration);
  const auto *Variable = dyn_cast<VarDecl>(&Declaration);
  if ((Function && (Function->isExternC() || Function->isMain())) ||
      (Variable && Variable->isExternC())) {
    OS << nameOf(Declaration);
    return;
  }
  Declaration.getNameForDiagnostic(OS, Policy, /*Qualified=*/true);
  if (const auto *Field = dyn_cast<FieldDecl>(&Declaration)) {
    // `typedef struct { ... } Sizes` has no name of its own.
    if (const auto *Alias = Field->getParent()->getTypedefNameForAnonDecl())
      OS << " in " << Alias->getName();
    OS << " at " << Field->getFieldIndex();
  }
  const auto *Signature =
      Function
          ? Function->getType().getCanonicalType()->getAs<FunctionProtoType>()
          : nullptr;
  if (!Signature)
    return;
  for (const QualType Parameter : Signature->param_types())
    Parameter.getUnqualifiedType().print(OS << ',', Policy);
  OS << (Signature->isConst() ? " const " : " ")
     << static_cast<int>(Signature->getRefQualifier());
}

uint64_t sharedName(const NamedDecl &Declaration) {
  const auto *Field = dyn_cast<FieldDecl>(&Declaration);
  const auto *Variable = dyn_cast<VarDecl>(&Declaration);
  if (!(Field ? *Field->getParent() : Declaration).isExternallyVisible() ||
      (Variable && Variable->isLocalVarDeclOrParm() &&
       !Variable->hasExternalStorage()))
    return 0;
  // Files of one program may differ in their language and its version.
  LangOptions Language;
  Language.CPlusPlus = Language.Bool = true;
  PrintingPolicy Policy(Language);
  Policy.AnonymousTagLocations = false;
  Policy.UsePreferredNames = false;
  SmallString<256> Name;
  llvm::raw_svector_ostream OS(Name);
  printName(Declaration, Policy, OS);
  return llvm::xxh3_64bits(Name.str());
}

static bool isVirtual(const FunctionDecl &Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  return Method && Method->isVirtual() && !isa<CXXDestructorDecl>(Method);
}

bool mayBeElsewhere(const FunctionDecl &Function) {
  return (isVirtual(Function) ||
          (!Function.isDefined() && !Function.isImplicit() &&
           !Function.isVariadic() && !Function.isNoReturn() &&
           !isa<CXXDestructorDecl>(Function) &&
           Function.isExternallyVisible())) &&
         !Function.isDependentContext() && !isLibrary(Function);
}

bool isExported(const FunctionDecl &Definition) {
  if (isVirtual(Definition))
    return true;
  const TemplateSpecializationKind Kind =
      Definition.getTemplateSpecializationKind();
  if (Kind == TSK_ExplicitInstantiationDefinition)
    return Definition.isExternallyVisible();
  return !Definition.isTemplateInstantiation() && !Definition.isInlined() &&
         Definition.isExternallyVisible();
}

} // namespace cudatidy
