#include "parse/Survey.h"
#include "compile/Files.h"
#include "cuda/Spaces.h"
#include "parse/Functions.h"
#include "source/Index.h"
#include "source/Mentions.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/SourceManager.h"
#include <set>

namespace cudatidy {
namespace {

/// The declaration in the text that an instance or a redeclaration stands for.
const Decl &firstWritten(const NamedDecl &Named) {
  const Decl *Written = Named.getAsFunction()
                            ? &writtenForm(*Named.getAsFunction())
                            : static_cast<const Decl *>(&Named);
  return *Written->getCanonicalDecl();
}

class Surveyor {
public:
  Surveyor(const ASTContext &AST, const Inquiry &Asked,
           DiagnosticConverter &Converter)
      : Sources(AST.getSourceManager()), Converter(Converter) {
    for (const FileChange &Each : Asked.Changes)
      Maps.try_emplace(Each.Path, Each);
    for (const EditedFunction &Each : Asked.Functions) {
      Extents[Each.File][Each.End] = Each.Begin;
      if (Each.InParameters)
        Names.insert(Each.Name);
    }
  }

  void add(const NameUse &Name) {
    const std::optional<Place> Where = original(placeOf(Name.Where));
    if (!Where)
      return;
    const bool IsAskedFor = Name.Named && Name.Named->getAsFunction() &&
                            Names.contains(Name.Named->getNameAsString());
    if (Maps.empty()) {
      const SourceLocation Spelt = Sources.getSpellingLoc(Name.Where);
      if (Names.contains(wordAt(Spelt)))
        Explained.emplace(placeOf(Spelt).File, placeOf(Spelt).Offset);
    }
    if (const auto *Function = dyn_cast_or_null<FunctionDecl>(Name.Named);
        Function && Name.IsDeclaration && !Function->isTemplateInstantiation())
      addDeclaration(*Function, IsAskedFor);
    if (Name.Named && !Name.IsDeclaration &&
        (IsAskedFor || isInEditedFunction(*Where)))
      Bindings.insert({Where->File.str(), Where->Offset,
                       Name.Named->getNameAsString(), meaningOf(*Name.Named)});
  }

  void addErrors(const ParseErrors &Errors) {
    for (const ParseErrors::Error &Each : Errors.all()) {
      const Place Where = original(Each.Places.front())
                              .value_or(Place{Each.Places.front().File, 0});
      Made.Errors.push_back({Where.File.str(), Where.Offset, Each.Text});
    }
  }

  void addFindings(std::vector<Mark> Found) {
    for (Mark &Each : Found)
      Each.Offset = original({Each.File, Each.Offset}).value_or(Place()).Offset;
    Made.Findings = std::move(Found);
    llvm::sort(Made.Findings);
  }

  /// The unedited text tells as much as the edited one.
  void addStrays(ArrayRef<ProjectFile> Files) {
    llvm::StringSet<> Declared;
    for (const Signature &Each : Made.Signatures)
      Declared.insert(Each.At.Text);
    for (const ProjectFile &File :
         Maps.empty() && !Names.empty() ? Files : ArrayRef<ProjectFile>()) {
      const std::string Text =
          llvm::expectedToOptional(readBytes(File.Path)).value_or("");
      const auto IsExplained = [&](unsigned Offset) {
        return Explained.count({File.Path, Offset}) != 0;
      };
      MentionsInText InFile(Text);
      for (const StringRef Name : Names.keys())
        if (const Mention Worst = InFile.worst(Name, IsExplained);
            Worst.Kind >=
            (Declared.contains(Name) ? Mention::Other : Mention::Signature))
          Made.Strays.push_back({File.Path, Worst.Offset, Name.str()});
    }
  }

  Survey take() {
    Made.Bindings.assign(Bindings.begin(), Bindings.end());
    llvm::sort(Made.Errors);
    llvm::sort(Made.Strays);
    llvm::sort(Made.Strong);
    llvm::sort(Made.Signatures, [](const Signature &A, const Signature &B) {
      return A.At < B.At;
    });
    return std::move(Made);
  }

private:
  Place placeOf(SourceLocation Where) const {
    return Converter.placeOf(Where, Sources);
  }

  StringRef wordAt(SourceLocation Spelt) const {
    const auto [File, Offset] = Sources.getDecomposedLoc(Spelt);
    return Sources.getBufferData(File).substr(Offset).take_while(
        [](char C) { return isAsciiIdentifierContinue(C); });
  }

  /// Nothing for a place in the text that a fix adds.
  std::optional<Place> original(Place Where) const {
    const auto Map = Maps.find(Where.File);
    if (Map == Maps.end())
      return Where;
    if (const std::optional<unsigned> Offset =
            Map->second.original(Where.Offset))
      return Place{Where.File, *Offset};
    return std::nullopt;
  }

  bool isInEditedFunction(Place Where) const {
    const auto File = Extents.find(Where.File);
    if (File == Extents.end())
      return false;
    const auto Around = File->second.lower_bound(Where.Offset);
    return Around != File->second.end() && Around->second <= Where.Offset;
  }

  uint64_t meaningOf(const NamedDecl &Named) const {
    const Decl &Written = firstWritten(Named);
    // Clang declares a builtin wherever it is first used.
    if (Written.isImplicit())
      return 0;
    const Place Where =
        original(placeOf(Written.getLocation())).value_or(Place());
    return hashBytes(Where.File) + Where.Offset;
  }

  void addDeclaration(const FunctionDecl &Function, bool IsAskedFor) {
    const bool IsDefinition = Function.isThisDeclarationADefinition();
    if (IsDefinition && Function.isExternallyVisible() &&
        !Function.isInlined() && !Function.isTemplated() &&
        Sources.isInMainFile(Function.getLocation()))
      Made.Strong.push_back(linkName(Function));
    if (!IsAskedFor)
      return;
    const SourceRange Parameters = parenthesesOf(Function);
    const auto Begin = original(placeOf(Parameters.getBegin())),
               End = original(placeOf(Parameters.getEnd()));
    if (!Begin || !End)
      return;
    uint64_t Restricts = 0;
    for (const ParmVarDecl *Each : Function.parameters())
      if (isRestrict(Each->getType()))
        Restricts |= uint64_t{1} << (Each->getFunctionScopeIndex() % 64);
    Made.Signatures.push_back(
        {{Begin->File.str(), Begin->Offset, Function.getNameAsString(),
          linkName(Function)},
         End->Offset,
         hashBytes(Function.getType().getCanonicalType().getAsString()),
         Restricts,
         IsDefinition,
         Function.isExternallyVisible()});
  }

  const SourceManager &Sources;
  DiagnosticConverter &Converter;
  llvm::StringMap<OffsetMap> Maps;
  /// By file, from the end of each edited function to its start.
  llvm::StringMap<std::map<unsigned, unsigned>> Extents;
  llvm::StringSet<> Names;
  std::set<std::pair<StringRef, unsigned>> Explained;
  std::set<Mark> Bindings;
  Survey Made;
};

} // namespace

std::string Inquiry::digest() const {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  OS << RunsChecks << '\n';
  for (const FileChange &Each : Changes)
    OS << Each.Path << '\n'
       << hashBytes(Each.Before) << '\n'
       << hashBytes(Each.after()) << '\n';
  for (const EditedFunction &Each : Functions)
    OS << Each.Name << '\n'
       << Each.File << '\n'
       << Each.Begin << ' ' << Each.End << ' ' << Each.InParameters << '\n';
  return Text;
}

Survey takeSurvey(ASTContext &AST, const Inquiry &Asked,
                  ArrayRef<ProjectFile> Files, const ParseErrors &Errors,
                  DiagnosticConverter &Converter,
                  llvm::function_ref<std::vector<Mark>()> RunChecks) {
  Surveyor Notes(AST, Asked, Converter);
  forEachName(AST, /*InInstances=*/true,
              [&](const NameUse &Each) { Notes.add(Each); });
  Notes.addErrors(Errors);
  Notes.addStrays(Files);
  if (Asked.RunsChecks)
    Notes.addFindings(RunChecks());
  return Notes.take();
}

} // namespace cudatidy
