#include "fixes/Qualifiers.h"

#include "analysis/Index.h"
#include "analysis/Text.h"
#include "cuda/Spaces.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/TypeLoc.h"

namespace cudatidy {

bool hasFreeSignature(const FunctionDecl &Written, Index &Functions) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Written);
  if (Functions.isAddressTaken(Written) || (Method && Method->isVirtual()) ||
      Written.getTemplateSpecializationKind() == TSK_ExplicitSpecialization)
    return false;
  const auto Overloads = Written.getDeclContext()->getRedeclContext()->lookup(
      Written.getDeclName());
  return llvm::all_of(Overloads, [&](const NamedDecl *Other) {
    const FunctionDecl *Function = Other->getAsFunction();
    // An overload with another number of parameters cannot compete.
    return !Function ||
           Function->getCanonicalDecl() == Written.getCanonicalDecl() ||
           Function->getMinRequiredArguments() > Written.getNumParams() ||
           (Function->getNumParams() < Written.getMinRequiredArguments() &&
            !Function->isTemplated());
  });
}

/// Whether the function's signature is repeated where the AST has no record.
static bool hasExplicitInstances(const FunctionDecl &Written) {
  const FunctionTemplateDecl *Template = Written.getDescribedFunctionTemplate();
  return Template &&
         llvm::any_of(Template->specializations(),
                      [](const FunctionDecl *Instance) {
                        return isTemplateExplicitInstantiationOrSpecialization(
                            Instance->getTemplateSpecializationKind());
                      });
}

Fix editEverywhere(const ParmVarDecl &Parameter,
                   llvm::function_ref<Fix(const ParmVarDecl &)> Edit) {
  const auto *Function = dyn_cast<FunctionDecl>(Parameter.getDeclContext());
  if (!Function || hasExplicitInstances(*Function))
    return {};
  Fix Result;
  for (const FunctionDecl *Declaration : Function->redecls()) {
    const unsigned Position = Parameter.getFunctionScopeIndex();
    if (Position >= Declaration->getNumParams() || isLibrary(*Declaration) ||
        Declaration->getLocation().isMacroID() ||
        hasConditionals(Declaration->getParametersSourceRange(),
                        Function->getASTContext()))
      return {};
    const Fix Edits = Edit(*Declaration->getParamDecl(Position));
    if (Edits.empty())
      return {};
    llvm::append_range(Result, Edits);
  }
  return Result;
}

static TypeLoc writtenType(const DeclaratorDecl &Declaration) {
  const TypeSourceInfo *Info = Declaration.getTypeSourceInfo();
  return Info ? Info->getTypeLoc().getUnqualifiedLoc() : TypeLoc();
}

/// Where a leading qualifier goes; invalid if a macro hides more than the type.
static SourceLocation qualifierPlace(const VarDecl &Variable) {
  const SourceLocation Begin = Variable.getBeginLoc();
  const SourceManager &Sources = Variable.getASTContext().getSourceManager();
  if (Begin.isFileID())
    return Begin;
  const SourceLocation Expansion = Sources.getExpansionLoc(Begin);
  return Variable.getLocation().isFileID() &&
                 Sources.isMacroBodyExpansion(Begin) &&
                 Sources.getExpansionRange(Begin).getEnd() == Expansion
             ? Expansion
             : SourceLocation();
}

static Fix leadingConst(const VarDecl &Variable) {
  const SourceLocation Where = qualifierPlace(Variable);
  if (Where.isInvalid())
    return {};
  return {FixItHint::CreateInsertion(Where, "const ")};
}

Fix addPointeeConst(const VarDecl &Variable) {
  TypeLoc Type = writtenType(Variable);
  if (const auto Decayed = Type.getAs<DecayedTypeLoc>())
    Type = Decayed.getOriginalLoc();
  // Through a typedef, const would apply to the pointer.
  const auto Pointer = Type.getAs<PointerTypeLoc>();
  return (Pointer && Pointer.getStarLoc().isFileID()) ||
                 Type.getAs<ArrayTypeLoc>()
             ? leadingConst(Variable)
             : Fix();
}

Fix addConst(const VarDecl &Variable) { return leadingConst(Variable); }

Fix makeConstReference(const VarDecl &Variable) {
  const bool IsConst = Variable.getType().isConstQualified();
  Fix Result = IsConst ? Fix() : leadingConst(Variable);
  if ((!IsConst && Result.empty()) || Variable.getLocation().isMacroID())
    return {};
  Result.push_back(FixItHint::CreateInsertion(
      Variable.getLocation(), Variable.getIdentifier() ? "&" : " &"));
  return Result;
}

Fix makeValue(const VarDecl &Variable, StringRef Qualifier) {
  const auto Reference = writtenType(Variable).getAs<LValueReferenceTypeLoc>();
  const SourceLocation Front = qualifierPlace(Variable);
  if (!Reference || Reference.getAmpLoc().isMacroID() || Front.isInvalid() ||
      isRestrict(Variable.getType()))
    return {};
  const ASTContext &Context = Variable.getASTContext();
  const SourceLocation Amp = Reference.getAmpLoc();
  const char *Text = Context.getSourceManager().getCharacterData(Amp);
  Fix Result = {FixItHint::CreateReplacement(
      Amp, llvm::isSpace(Text[-1]) || llvm::isSpace(Text[1]) ? "" : " ")};
  if (!Qualifier.empty() && textOf(Front, Context) == "const")
    Result.push_back(FixItHint::CreateInsertion(afterToken(Front, Context),
                                                (" " + Qualifier).str()));
  else if (!Qualifier.empty())
    Result.push_back(
        FixItHint::CreateInsertion(Front, (Qualifier + " ").str()));
  return Result;
}

Fix addRestrict(const VarDecl &Variable) {
  if (!writtenType(Variable).getAs<PointerTypeLoc>() ||
      Variable.getLocation().isMacroID())
    return {};
  return {FixItHint::CreateInsertion(
      Variable.getLocation(),
      Variable.getIdentifier() ? "__restrict__ " : " __restrict__")};
}

Fix dropRestrict(const DeclaratorDecl &Declaration) {
  const TypeLoc Type = writtenType(Declaration);
  if (!Type ||
      (!Type.getAs<PointerTypeLoc>() && !Type.getAs<ReferenceTypeLoc>()))
    return {};
  const SourceRange Range(Type.getLocalSourceRange().getEnd(),
                          Declaration.getLocation());
  if (!isWritten(Range))
    return {};
  // Between the * and the name stand only qualifiers.
  for (const RawToken &Token : rawTokens(Range, Declaration.getASTContext()))
    if (Token.Kind == tok::raw_identifier &&
        Token.Where != Declaration.getLocation() && Token.Text != "const" &&
        Token.Text != "volatile")
      return {removeTokens(Token.Where, Declaration.getASTContext())};
  return {};
}

} // namespace cudatidy
