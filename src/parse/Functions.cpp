#include "parse/Functions.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;

namespace cudatidy {
namespace {

/// The names that a function uses. Clang drops a statement that it cannot
/// parse, so these come from the text as well as from the AST, which has those
/// that macros and operators hide.
llvm::StringSet<> namesIn(const FunctionDecl &Function) {
  llvm::StringSet<> Names;
  const ASTContext &AST = Function.getASTContext();
  const SourceManager &Sources = AST.getSourceManager();
  StringRef Text =
      Lexer::getSourceText(Sources.getExpansionRange(Function.getSourceRange()),
                           Sources, AST.getLangOpts());
  const auto InWord = [](char C) { return isAsciiIdentifierContinue(C); };
  while (!(Text = Text.drop_until(InWord)).empty()) {
    Names.insert(Text.take_while(InWord));
    Text = Text.drop_while(InWord);
  }
  SmallVector<const Stmt *> Pending = {Function.getBody()};
  while (!Pending.empty()) {
    const Stmt *Next = Pending.pop_back_val();
    if (!Next)
      continue;
    llvm::append_range(Pending, Next->children());
    if (const auto *Reference = dyn_cast<DeclRefExpr>(Next))
      Names.insert(Reference->getNameInfo().getAsString());
    else if (const auto *Member = dyn_cast<MemberExpr>(Next))
      Names.insert(Member->getMemberNameInfo().getAsString());
    else if (const auto *Overloads = dyn_cast<OverloadExpr>(Next))
      Names.insert(Overloads->getName().getAsString());
    else if (const auto *Construction = dyn_cast<CXXConstructExpr>(Next))
      Names.insert(Construction->getConstructor()->getNameAsString());
  }
  return Names;
}

} // namespace

ProjectFunctions::ProjectFunctions(const ASTContext &AST,
                                   DiagnosticConverter &Converter)
    : AST(AST), Converter(Converter) {
  for (const Decl *D : AST.getTranslationUnitDecl()->decls())
    add(D);
  for (auto &File : Extents)
    llvm::sort(File.second, [](const Extent &A, const Extent &B) {
      return A.Begin < B.Begin;
    });
}

void ProjectFunctions::add(const Decl *D) {
  const SourceManager &Sources = AST.getSourceManager();
  if (!D || D->isImplicit() || D->getLocation().isInvalid() ||
      Sources.isInSystemHeader(D->getLocation()))
    return;
  if (const auto *Template = dyn_cast<TemplateDecl>(D)) {
    add(Template->getTemplatedDecl());
  } else if (const auto *Friend = dyn_cast<FriendDecl>(D)) {
    add(Friend->getFriendDecl());
  } else if (const auto *Function = dyn_cast<FunctionDecl>(D)) {
    if (Function->isTemplateInstantiation())
      return;
    const CharSourceRange Range =
        Sources.getExpansionRange(Function->getSourceRange());
    const Place Begin = Converter.placeOf(Range.getBegin(), Sources);
    const Place End = Converter.placeOf(Range.getEnd(), Sources);
    Extents[Begin.File].push_back({Begin.Offset, End.Offset, Function});
    All.push_back(Function);
  } else if (const auto *Scope = dyn_cast<DeclContext>(D)) {
    for (const Decl *Member : Scope->decls())
      add(Member);
  }
}

const FunctionDecl *ProjectFunctions::enclosing(Place Where) const {
  const auto File = Extents.find(Where.File);
  if (File == Extents.end())
    return nullptr;
  const auto After =
      llvm::partition_point(File->second, [&](const Extent &Each) {
        return Each.Begin <= Where.Offset;
      });
  if (After == File->second.begin() || std::prev(After)->End < Where.Offset)
    return nullptr;
  return std::prev(After)->Function;
}

/// The functions that reach a broken one, and those that a broken one names.
ProjectFunctions::FunctionSet
ProjectFunctions::restingOn(const FunctionSet &Broken) const {
  if (Broken.empty())
    return {};
  llvm::StringMap<std::vector<const FunctionDecl *>> Users;
  for (const FunctionDecl *Function : All)
    for (const auto &Name : namesIn(*Function))
      Users[Name.getKey()].push_back(Function);
  FunctionSet Resting = Broken;
  SmallVector<const FunctionDecl *> Pending(Broken.begin(), Broken.end());
  while (!Pending.empty())
    for (const FunctionDecl *User :
         Users[Pending.pop_back_val()->getNameAsString()])
      if (Resting.insert(User).second)
        Pending.push_back(User);
  for (const FunctionDecl *Function : All)
    if (llvm::any_of(
            Users[Function->getNameAsString()],
            [&](const FunctionDecl *User) { return Broken.contains(User); }))
      Resting.insert(Function);
  return Resting;
}

SourceRange parenthesesOf(const FunctionDecl &Function) {
  const FunctionTypeLoc Type = Function.getFunctionTypeLoc();
  return Type ? Type.getParensRange() : Function.getLocation();
}

uint64_t linkName(const FunctionDecl &Function) {
  std::string Identity = Function.getQualifiedNameAsString();
  if (!Function.isExternC() && !Function.isMain())
    Identity += Function.getType().getCanonicalType().getAsString();
  return hashBytes(Identity);
}

std::vector<EditedFunction>
ProjectFunctions::editedBy(ArrayRef<Edit> Fix) const {
  const SourceManager &Sources = AST.getSourceManager();
  const auto OffsetOf = [&](SourceLocation Where) {
    return Converter.placeOf(Sources.getExpansionLoc(Where), Sources).Offset;
  };
  std::vector<EditedFunction> Found;
  for (const Edit &Each : Fix)
    if (const FunctionDecl *Function = enclosing({Each.File, Each.Offset})) {
      const SourceRange Parameters = parenthesesOf(*Function);
      Found.push_back({Function->getNameAsString(), Each.File,
                       OffsetOf(Function->getBeginLoc()),
                       OffsetOf(Function->getEndLoc()),
                       OffsetOf(Parameters.getBegin()) < Each.Offset &&
                           Each.Offset <= OffsetOf(Parameters.getEnd())});
    }
  return Found;
}

void ProjectFunctions::review(std::vector<Finding> &Findings,
                              ArrayRef<ParseErrors::Error> Errors) const {
  FunctionSet Broken;
  // Anything may rest on a missing header or a broken type.
  bool HasErrorOutsideFunctions = false;
  for (const ParseErrors::Error &Error : Errors) {
    const ArrayRef<Place> Places = Error.Places;
    const auto *Inside =
        llvm::find_if(Places, [&](Place Each) { return enclosing(Each); });
    if (Inside == Places.end())
      HasErrorOutsideFunctions |= !Error.Template;
    else
      Broken.insert(enclosing(*Inside));
  }
  const FunctionSet Resting = restingOn(Broken);
  const auto Withhold = [&](Message &Said) {
    if (HasErrorOutsideFunctions ||
        Resting.contains(enclosing({Said.Where.File, Said.Where.Offset})) ||
        llvm::any_of(Said.Fix, [&](const Edit &Each) {
          return Resting.contains(enclosing({Each.File, Each.Offset}));
        }))
      Said.Fix.clear();
    Said.Edited = editedBy(Said.Fix);
  };

  std::vector<Finding> Kept;
  for (Finding &Each : Findings) {
    const Location &Where = Each.Warning.Where;
    if (const FunctionDecl *Function = enclosing({Where.File, Where.Offset})) {
      // A kernel must not take the reference that this check asks for.
      if (Broken.contains(Function) ||
          (Each.Check == "performance-unnecessary-value-param" &&
           Function->hasAttr<CUDAGlobalAttr>()))
        continue;
      Each.Function = Function->getQualifiedNameAsString();
    }
    for (Message &Note : Each.Notes)
      if (const FunctionDecl *Function =
              enclosing({Note.Where.File, Note.Where.Offset}))
        Note.Function = Function->getQualifiedNameAsString();
    Withhold(Each.Warning);
    llvm::for_each(Each.Notes, Withhold);
    Kept.push_back(std::move(Each));
  }
  Findings = std::move(Kept);
}

std::vector<Declaration>
ProjectFunctions::declarations(ArrayRef<ProjectFile> Files) const {
  llvm::StringMap<unsigned> Indices;
  for (const auto &[Index, File] : llvm::enumerate(Files))
    Indices[File.Path] = Index;
  std::vector<Declaration> Found;
  for (const FunctionDecl *Function : All) {
    if (Function->isCXXClassMember() || Function->param_empty() ||
        Function->isInvalidDecl() || !Function->isExternallyVisible())
      continue;
    const SourceManager &Sources = AST.getSourceManager();
    const SourceRange Range = parenthesesOf(*Function);
    const Place Begin = Converter.placeOf(Range.getBegin(), Sources);
    if (!Indices.contains(Begin.File))
      continue;
    Found.push_back({linkName(*Function), Indices[Begin.File], Begin.Offset,
                     Converter.placeOf(Range.getEnd(), Sources).Offset,
                     Function->isThisDeclarationADefinition()});
  }
  return Found;
}

} // namespace cudatidy
