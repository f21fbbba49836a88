#include "fixes/Qualifiers.h"

#include "cuda/Spaces.h"
#include "source/Index.h"
#include "source/Text.h"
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

/// Whether something else spells the signature: an explicit instance or
/// specialisation, a declaration in dropped code, or a mangled name.
static bool isRepeatedElsewhere(const FunctionDecl &Written, Index &Functions) {
  const auto IsExplicit = [](const FunctionDecl *Instance) {
    return isTemplateExplicitInstantiationOrSpecialization(
        Instance->getTemplateSpecializationKind());
  };
  const FunctionTemplateDecl *Template = Written.getDescribedFunctionTemplate();
  if (Template && llvm::any_of(Template->specializations(), IsExplicit))
    return true;
  const Mentions &Names = Functions.mentions();
  return Names.unexplained(nameOf(Written)) > Mention::Call ||
         llvm::any_of(Names.of(nameOf(Written)), [&](const NameUse &Each) {
           // As in `template <> void Tile<int>::load(...)`.
           const FunctionDecl *Member =
               Each.Named->getAsFunction()->getInstantiatedFromMemberFunction();
           return Each.IsDeclaration && Member &&
                  declaresSameEntity(Member, &Written);
         });
}

/// The same parameter in each declaration, as often as one is written. Empty
/// if not all of them can be edited.
static SmallVector<const ParmVarDecl *>
everyDeclaration(const ParmVarDecl &Parameter, Index &Functions) {
  const auto *Function = dyn_cast<FunctionDecl>(Parameter.getDeclContext());
  if (!Function || isRepeatedElsewhere(*Function, Functions))
    return {};
  const auto Declarations = Function->redecls();
  // A friend in a class template is linked to the function only in an instance.
  for (const NameUse &Each : Functions.mentions().of(nameOf(*Function)))
    if (const FunctionDecl *Friend = Each.Named->getAsFunction();
        Each.IsDeclaration && Friend->getFriendObjectKind() &&
        llvm::none_of(Declarations,
                      [&](const FunctionDecl *Known) {
                        return Known->getLocation() == Friend->getLocation();
                      }) &&
        Friend->getLexicalDeclContext()->isDependentContext())
      return {};
  SmallVector<const ParmVarDecl *> Result;
  llvm::DenseSet<SourceLocation> Seen;
  for (const FunctionDecl *Declaration : Declarations) {
    const unsigned Position = Parameter.getFunctionScopeIndex();
    if (Position >= Declaration->getNumParams() || isSystem(*Declaration) ||
        Declaration->getLocation().isMacroID() ||
        hasConditionals(Declaration->getParametersSourceRange(),
                        Function->getASTContext()))
      return {};
    if (Seen.insert(Declaration->getLocation()).second)
      Result.push_back(Declaration->getParamDecl(Position));
  }
  return Result;
}

Fix editEverywhere(const ParmVarDecl &Parameter, Index &Functions,
                   llvm::function_ref<Fix(const ParmVarDecl &)> Edit) {
  Fix Result;
  for (const ParmVarDecl *Declared : everyDeclaration(Parameter, Functions)) {
    const Fix Edits = Edit(*Declared);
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

Fix addConst(const VarDecl &Variable) {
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
             ? addConst(Variable)
             : Fix();
}

Fix makeConstReference(const VarDecl &Variable) {
  const bool IsConst = Variable.getType().isConstQualified();
  Fix Result = IsConst ? Fix() : addConst(Variable);
  if ((!IsConst && Result.empty()) || Variable.getLocation().isMacroID())
    return {};
  // Without a name, the `=` of a default argument may follow.
  const bool HasDefault =
      *Variable.getASTContext().getSourceManager().getCharacterData(
          Variable.getLocation()) == '=';
  Result.push_back(FixItHint::CreateInsertion(Variable.getLocation(),
                                              Variable.getIdentifier() ? "&"
                                              : HasDefault             ? "& "
                                                                       : " &"));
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

static Fix dropOneRestrict(const DeclaratorDecl &Declaration) {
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

Fix dropRestrict(const DeclaratorDecl &Declaration, Index &Functions) {
  const auto *Parameter = dyn_cast<ParmVarDecl>(&Declaration);
  const auto *Function = dyn_cast<FunctionDecl>(Declaration.getDeclContext());
  if (!Parameter || !Function)
    return isSystem(Declaration) ? Fix() : dropOneRestrict(Declaration);
  const FunctionDecl &Written = writtenForm(*Function);
  if (Written.getNumParams() != Function->getNumParams())
    return {};
  Fix Result;
  for (const ParmVarDecl *Declared : everyDeclaration(
           *Written.getParamDecl(Parameter->getFunctionScopeIndex()),
           Functions)) {
    if (!isRestrict(Declared->getType()))
      continue;
    const Fix Edits = dropOneRestrict(*Declared);
    if (Edits.empty())
      return {};
    llvm::append_range(Result, Edits);
  }
  return Result;
}

} // namespace cudatidy
