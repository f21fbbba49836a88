#include "parse/LibraryBodies.h"
#include "cuda/Spaces.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace cudatidy {
namespace {

/// Has a library's templates kept as tokens until they are instantiated.
class TemplateDelayer : public PPCallbacks {
public:
  explicit TemplateDelayer(LangOptions &Language) : Language(Language) {}

  void FileChanged(SourceLocation, FileChangeReason,
                   SrcMgr::CharacteristicKind Kind, FileID) override {
    Language.DelayedTemplateParsing = SrcMgr::isSystem(Kind);
  }

private:
  LangOptions &Language;
};

/// Tells whether a declaration is the project's, or is a library's template
/// with something of the project's among its arguments.
class ProjectMentions {
public:
  explicit ProjectMentions(const SourceManager &Sources) : Sources(Sources) {}

  bool isInLibrary(const Decl *D) const {
    return D->getLocation().isInvalid() ||
           Sources.isInSystemHeader(D->getLocation());
  }

  bool in(const Decl *D) {
    if (!D || isa<TranslationUnitDecl, NamespaceDecl, LinkageSpecDecl>(D))
      return false;
    if (const auto [It, IsNew] = Known.try_emplace(D, false); !IsNew)
      return It->second;
    const TemplateArgumentList *Arguments = nullptr;
    if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(D))
      Arguments = &Class->getTemplateArgs();
    else if (const auto *Variable = dyn_cast<VarTemplateSpecializationDecl>(D))
      Arguments = &Variable->getTemplateArgs();
    else if (const auto *Function = dyn_cast<FunctionDecl>(D))
      Arguments = Function->getTemplateSpecializationArgs();
    // A friend that is defined in a class belongs to the namespace around it.
    const bool Found = !isInLibrary(D) ||
                       (Arguments && in(Arguments->asArray())) ||
                       in(cast<Decl>(D->getDeclContext())) ||
                       in(cast<Decl>(D->getLexicalDeclContext()));
    Known[D] = Found;
    return Found;
  }

private:
  bool in(ArrayRef<TemplateArgument> Arguments) {
    return llvm::any_of(Arguments, [&](const TemplateArgument &Each) {
      switch (Each.getKind()) {
      case TemplateArgument::Type:
        return in(Each.getAsType());
      case TemplateArgument::Declaration:
        return in(Each.getAsDecl());
      case TemplateArgument::Integral:
        return in(Each.getIntegralType());
      case TemplateArgument::Template:
        return in(Each.getAsTemplate().getAsTemplateDecl());
      case TemplateArgument::Pack:
        return in(Each.pack_elements());
      default:
        return true;
      }
    });
  }

  bool in(QualType Sugared) {
    const Type *T = Sugared.getCanonicalType().getTypePtr();
    if (const TagDecl *Tag = T->getAsTagDecl())
      return in(Tag);
    if (const auto *Function = dyn_cast<FunctionProtoType>(T))
      return in(Function->getReturnType()) ||
             llvm::any_of(Function->param_types(),
                          [&](QualType Each) { return in(Each); });
    if (const auto *Array = dyn_cast<ArrayType>(T))
      return in(Array->getElementType());
    if (T->isPointerType() || T->isReferenceType())
      return in(T->getPointeeType());
    return !T->isBuiltinType();
  }

  const SourceManager &Sources;
  llvm::DenseMap<const Decl *, bool> Known;
};

class BodySkipper : public ASTConsumer {
public:
  BodySkipper(CompilerInstance &Compiler, bool IsWholeUnit)
      : Compiler(Compiler), Mentions(Compiler.getSourceManager()),
        IsWholeUnit(IsWholeUnit) {}

  bool shouldSkipFunctionBody(Decl *D) override {
    // Clang also asks about the bodies that it is about to instantiate.
    const FunctionDecl *Function = D->getAsFunction();
    return Function && !Function->isTemplated() &&
           !Function->isTemplateInstantiation() && isLibrary(*Function) &&
           !isValueLibrary(*Function);
  }

  /// Clang has just queued Function. It may want a constexpr one at once, but
  /// then does not queue it.
  void HandleCXXImplicitFunctionInstantiation(FunctionDecl *Function) override {
    auto &Queue = Compiler.getSema().PendingInstantiations;
    if (!IsWholeUnit || Queue.empty() || Queue.back().first != Function ||
        !isLibrary(*Function) || isValueLibrary(*Function) ||
        Mentions.in(Function))
      return;
    SetAside.push_back(Queue.back());
    Queue.pop_back();
  }

  void HandleTranslationUnit(ASTContext &AST) override {
    if (SetAside.empty() || !hasHooks(*AST.getTranslationUnitDecl()))
      return;
    IsWholeUnit = false;
    Sema &Actions = Compiler.getSema();
    llvm::append_range(Actions.PendingInstantiations, SetAside);
    // Sema has forgotten the unit's scope, which delayed bodies are parsed in.
    const llvm::SaveAndRestore Scope(Actions.TUScope, Actions.getCurScope());
    Actions.PerformPendingInstantiations();
  }

private:
  /// Whether the project has a template that a library can reach with none but
  /// its own types: an operator on float2, say, or a trait of any std::pair.
  bool hasHooks(const DeclContext &Scope) {
    return llvm::any_of(Scope.decls(), [&](const Decl *D) {
      if (Mentions.isInLibrary(D))
        return false;
      if (const auto *Space = dyn_cast<NamespaceDecl>(D))
        return Mentions.isInLibrary(Space->getFirstDecl()) && hasHooks(*Space);
      if (const auto *Block = dyn_cast<LinkageSpecDecl>(D))
        return hasHooks(*Block);
      if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(D))
        return Mentions.isInLibrary(Class->getSpecializedTemplate());
      const auto *Function = dyn_cast<FunctionTemplateDecl>(D);
      const NamespaceDecl *Std = Compiler.getSema().getStdNamespace();
      return Function &&
             (!Scope.getRedeclContext()->isTranslationUnit() ||
              !Function->getIdentifier() ||
              (Std && !Std->lookup(Function->getDeclName()).empty()));
    });
  }

  CompilerInstance &Compiler;
  ProjectMentions Mentions;
  bool IsWholeUnit;
  std::vector<Sema::PendingImplicitInstantiation> SetAside;
};

} // namespace

std::unique_ptr<ASTConsumer> skipLibraryBodies(CompilerInstance &Compiler) {
  // Whoever reads a precompiled header would have to load all delayed tokens at
  // once, and might need what was set aside.
  const bool IsWholeUnit =
      Compiler.getFrontendOpts().ProgramAction != frontend::GeneratePCH;
  if (IsWholeUnit)
    Compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<TemplateDelayer>(Compiler.getLangOpts()));
  return std::make_unique<BodySkipper>(Compiler, IsWholeUnit);
}

} // namespace cudatidy
