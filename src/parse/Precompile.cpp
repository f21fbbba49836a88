#include "compile/Files.h"
#include "parse/Parse.h"
#include "parse/Portable.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;

namespace cudatidy {
namespace {

/// Notes the names that each header of the main file mentions or changes.
class NameRecorder : public PPCallbacks {
public:
  NameRecorder(const Preprocessor &PP, const ParseErrors &Errors, Result &Made)
      : PP(PP), Errors(Errors), Made(Made) {}

  void InclusionDirective(SourceLocation Hash, const Token &, StringRef Name,
                          bool IsAngled, CharSourceRange,
                          OptionalFileEntryRef File, StringRef, StringRef,
                          const clang::Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    if (PP.getSourceManager().isWrittenInMainFile(Hash) &&
        std::exchange(HasBegun, true)) {
      addMentions();
      ++Header;
      if (Errors.getNumErrors() == 0)
        Made.BrokenHeader = Header;
    }
    if (IsAngled)
      add(("<" + Name + ">").str(), /*Changes=*/false);
    addInclude(Hash, Name, IsAngled, File);
  }
  void HasInclude(SourceLocation Where, StringRef Name, bool IsAngled,
                  OptionalFileEntryRef File,
                  SrcMgr::CharacteristicKind) override {
    addInclude(Where, Name, IsAngled, File);
  }
  void MacroDefined(const Token &Name, const MacroDirective *) override {
    add(Name.getIdentifierInfo()->getName(), /*Changes=*/true);
  }
  void MacroUndefined(const Token &Name, const MacroDefinition &Old,
                      const MacroDirective *) override {
    if (Old)
      add(Name.getIdentifierInfo()->getName(), /*Changes=*/true);
  }

  /// The preprocessor's table holds every identifier that it has read.
  void addMentions() {
    for (const auto &Entry : PP.getIdentifierTable())
      if (Mentioned.insert(Entry.second).second)
        add(Entry.first(), /*Changes=*/false);
  }

private:
  void addInclude(SourceLocation Where, StringRef Name, bool IsAngled,
                  OptionalFileEntryRef File) {
    namespace path = llvm::sys::path;
    const SourceManager &Sources = PP.getSourceManager();
    const StringRef Includer =
        Sources.getFilename(Sources.getExpansionLoc(Where));
    const bool IsBeside = !IsAngled && File &&
                          PP.getFileManager().getOptionalFileRef(joinPath(
                              path::parent_path(Includer), Name)) == File;
    if (!IsBeside && !Name.empty() && !path::is_absolute(Name))
      Made.Includes.push_back((IsAngled && File ? "<" : "\"") + Name.str());
  }

  void add(StringRef Name, bool Changes) {
    // Before the first header come the compiler's own macros.
    if (HasBegun || !Changes)
      Made.Names.push_back({hashName(Name), Header, Changes});
  }

  const Preprocessor &PP;
  const ParseErrors &Errors;
  Result &Made;
  llvm::DenseSet<const IdentifierInfo *> Mentioned;
  unsigned Header = 0;
  bool HasBegun = false;
};

class Precompilation : public Parse {
public:
  Precompilation(const CompileCommand &Command, ArrayRef<std::string> Headers,
                 const Shortcuts &Allowed, ArrayRef<Repair> Repairs,
                 StringRef Output)
      : Parse(Command, Allowed, Repairs), Headers(Headers), Output(Output) {}

private:
  class Action : public GeneratePCHAction {
  public:
    explicit Action(Precompilation &Owner) : Owner(Owner) {}
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                   StringRef File) override {
      Owner.recordNames(Compiler.getPreprocessor());
      auto Writer = GeneratePCHAction::CreateASTConsumer(Compiler, File);
      return Writer ? Owner.consumer(Compiler, std::move(Writer)) : nullptr;
    }

  private:
    Precompilation &Owner;
  };

  std::unique_ptr<FrontendAction> create() override {
    return std::make_unique<Action>(*this);
  }

  void recordNames(Preprocessor &PP) {
    auto Own = std::make_unique<NameRecorder>(PP, Errors, Made);
    Recorder = Own.get();
    PP.addPPCallbacks(std::move(Own));
  }

  void configure(CompilerInvocation &Invocation) override {
    std::string Source;
    for (const std::string &Header : Headers)
      Source += "#include " + Header + "\n";
    // The precompiled header embeds this file, which is on no disk.
    const std::string Name =
        joinPath(Allowed.CacheFolder, llvm::sys::path::filename(Output));
    Invocation.getPreprocessorOpts().addRemappedFile(
        Name + ".h", llvm::MemoryBuffer::getMemBufferCopy(Source).release());
    FrontendOptions &Options = Invocation.getFrontendOpts();
    Options.Inputs = {
        FrontendInputFile(Name + ".h", Options.Inputs.front().getKind())};
    Options.ProgramAction = frontend::GeneratePCH;
    Options.OutputFile = Output.str();
    Options.IncludeTimestamps = false;
    Invocation.getLangOpts().PCHInstantiateTemplates = true;
  }

  void finish(CompilerInstance &Compiler) override {
    Recorder->addMentions();
    llvm::sort(Made.Names);
    // The file will include each header again, which has to do nothing.
    HeaderSearch &Search = Compiler.getPreprocessor().getHeaderSearchInfo();
    for (unsigned Index = 0; Index < Headers.size(); ++Index) {
      const StringRef Header = Headers[Index];
      if (!Header.starts_with("\""))
        continue;
      const auto File =
          Compiler.getFileManager().getOptionalFileRef(Header.trim('"'));
      if (File && Search.isFileMultipleIncludeGuarded(*File))
        continue;
      Made.ParseError = Header.str() + " has no include guard";
      Made.BrokenHeader = std::min(Made.BrokenHeader, Index);
    }
  }

  ArrayRef<std::string> Headers;
  StringRef Output;
  NameRecorder *Recorder = nullptr;
};

} // namespace

Result precompile(const CompileCommand &Whole, bool IsPortable,
                  ArrayRef<std::string> Headers, const Shortcuts &Allowed,
                  ArrayRef<Repair> Repairs, StringRef Output) {
  const CompileCommand Command =
      IsPortable ? PortableCommand(Whole).Rest : Whole;
  Result Made =
      Precompilation(Command, Headers, Allowed, Repairs, Output).run();
  const Result None, &Base = Allowed.Preamble ? *Allowed.Preamble : None;
  Made.IsPortable = IsPortable;
  llvm::append_range(Made.Includes, Base.Includes);
  llvm::sort(Made.Includes);
  Made.Includes.erase(IsPortable ? llvm::unique(Made.Includes)
                                 : Made.Includes.begin(),
                      Made.Includes.end());
  Made.Repaired = Base.Repaired;
  llvm::copy_if(Repairs, std::back_inserter(Made.Repaired),
                [&](const Repair &Each) { return !Base.reads(Each); });
  // Unlike an analysis, this does depend on the headers that it extends.
  for (const Input &Each : Base.Inputs)
    if (isUnder(Each.Path, Allowed.CacheFolder))
      Made.Inputs.push_back(Each);
  return Made;
}

} // namespace cudatidy
