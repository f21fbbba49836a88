#include "source/Names.h"

#include "cuda/Spaces.h"
#include "clang/AST/RecursiveASTVisitor.h"

namespace cudatidy {
namespace {

// The base class fixes the names of the methods.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
struct NameVisitor : RecursiveASTVisitor<NameVisitor> {
  NameVisitor(bool InInstances, llvm::function_ref<void(const NameUse &)> Visit)
      : InInstances(InInstances), Visit(Visit) {}

  bool shouldVisitTemplateInstantiations() const { return InInstances; }

  bool TraverseDecl(Decl *D) {
    return !D || (!isa<TranslationUnitDecl>(D) && isSystem(*D)) ||
           RecursiveASTVisitor::TraverseDecl(D);
  }
  bool VisitNamedDecl(NamedDecl *D) {
    return found({D->getLocation(), D, nullptr, /*IsDeclaration=*/true});
  }
  bool VisitDeclRefExpr(DeclRefExpr *E) {
    return found({E->getLocation(), E->getDecl(), E});
  }
  bool VisitMemberExpr(MemberExpr *E) {
    return found({E->getMemberLoc(), E->getMemberDecl(), E});
  }
  bool VisitOverloadExpr(OverloadExpr *E) {
    for (const NamedDecl *Each : E->decls())
      found({E->getNameLoc(), Each->getUnderlyingDecl(), E});
    return found({E->getNameLoc(), nullptr, E});
  }
  bool VisitCXXDependentScopeMemberExpr(CXXDependentScopeMemberExpr *E) {
    return found({E->getMemberLoc(), nullptr, E});
  }
  bool VisitDependentScopeDeclRefExpr(DependentScopeDeclRefExpr *E) {
    return found({E->getLocation(), nullptr, E});
  }
  bool VisitTypedefTypeLoc(TypedefTypeLoc Type) {
    return found({Type.getNameLoc(), Type.getTypePtr()->getDecl()});
  }
  bool VisitTagTypeLoc(TagTypeLoc Type) {
    return found({Type.getNameLoc(), Type.getTypePtr()->getAsTagDecl()});
  }

private:
  bool found(const NameUse &Name) const {
    if (Name.Where.isValid())
      Visit(Name);
    return true;
  }

  bool InInstances;
  llvm::function_ref<void(const NameUse &)> Visit;
};
// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

} // namespace

void forEachName(ASTContext &Context, bool InInstances,
                 llvm::function_ref<void(const NameUse &)> Visit) {
  NameVisitor(InInstances, Visit).TraverseAST(Context);
}

} // namespace cudatidy
