#include "parse/Frontend.h"
#include "Checks.h"
#include "analysis/Gaps.h"
#include "clang-tidy/ClangTidy.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "compile/Dialect.h"
#include "compile/Files.h"
#include "parse/Diagnostics.h"
#include "parse/Functions.h"
#include "parse/Inputs.h"
#include "parse/LibraryBodies.h"
#include "parse/Survey.h"
#include "project/Config.h"
#include "project/TidyContext.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Tooling/Tooling.h"

using namespace clang;

namespace cudatidy {
namespace {

/// Calls a function when the unit has been parsed.
class AtEnd : public ASTConsumer {
public:
  explicit AtEnd(std::function<void(ASTContext &)> Call)
      : Call(std::move(Call)) {}
  void HandleTranslationUnit(ASTContext &Context) override { Call(Context); }

private:
  std::function<void(ASTContext &)> Call;
};

class FileFinder : public PPCallbacks {
public:
  FileFinder(const SourceManager &Sources, std::vector<FileID> &Files)
      : Sources(Sources), Files(Files) {}

  void FileChanged(SourceLocation Start, FileChangeReason Reason,
                   SrcMgr::CharacteristicKind, FileID) override {
    if (Reason == EnterFile)
      Files.push_back(Sources.getFileID(Start));
  }

private:
  const SourceManager &Sources;
  std::vector<FileID> &Files;
};

/// Runs Clang once, and collects its errors and the files that it reads.
class Parse : public tooling::FrontendActionFactory {
public:
  Parse(const CompileCommand &Command, const Shortcuts &Allowed,
        ArrayRef<Repair> Repairs = {})
      : Command(Command), Allowed(Allowed), Repairs(Repairs),
        Files(llvm::makeIntrusiveRefCnt<RecordingFileSystem>(
            Allowed.CacheFolder)),
        Errors(Converter) {}

  Result run() {
    // A database may outlive its build folder.
    std::ignore = llvm::sys::fs::set_current_path(Command.Directory);
    if (Allowed.Preamble) {
      for (const Input &Each : Allowed.Preamble->Inputs)
        Files->record(Each.Path, Each.Kind, Each.Hash);
      Made.ProjectFiles = Allowed.Preamble->ProjectFiles;
    }
    const auto Manager =
        llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), Files);
    tooling::ToolInvocation Invocation(
        Command.CommandLine, this, Manager.get(),
        std::make_shared<PCHContainerOperations>());
    Invocation.setDiagnosticConsumer(&Errors);
    Invocation.run();
    Made.Inputs = Files->inputs();
    Errors.report(Made);
    if (Made.ParseError.empty() && !HasFinished)
      Made.ParseError = "the parser stopped early";
    return std::move(Made);
  }

  /// Adds what every parse needs to the consumers of an action.
  std::unique_ptr<ASTConsumer> consumer(CompilerInstance &Compiler,
                                        std::unique_ptr<ASTConsumer> Own) {
    // After a fatal error, Clang would hide which functions are broken.
    Compiler.getDiagnostics().setFatalsAsError(true);
    Compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<FileFinder>(Compiler.getSourceManager(), Entered));
    applyRepairs(Repairs, Compiler.getPreprocessor());
    std::vector<std::unique_ptr<ASTConsumer>> All;
    if (Allowed.SkipLibraryBodies)
      All.push_back(skipLibraryBodies(Compiler));
    if (Own)
      All.push_back(std::move(Own));
    All.push_back(std::make_unique<AtEnd>([this, &Compiler](ASTContext &) {
      addFiles(Compiler.getSourceManager());
      finish(Compiler);
      HasFinished = true;
    }));
    return std::make_unique<MultiplexConsumer>(std::move(All));
  }

protected:
  virtual void configure(CompilerInvocation &) {}
  virtual void finish(CompilerInstance &Compiler) = 0;

  const CompileCommand &Command;
  const Shortcuts &Allowed;
  ArrayRef<Repair> Repairs;
  llvm::IntrusiveRefCntPtr<RecordingFileSystem> Files;
  DiagnosticConverter Converter;
  ParseErrors Errors;
  Result Made;

private:
  bool runInvocation(std::shared_ptr<CompilerInvocation> Invocation,
                     FileManager *Manager,
                     std::shared_ptr<PCHContainerOperations> Ops,
                     DiagnosticConsumer *Consumer) override {
    Invocation->getFrontendOpts().DisableFree = true;
    Invocation->getFrontendOpts().SkipFunctionBodies =
        Allowed.SkipLibraryBodies;
    Invocation->getDiagnosticOpts().ShowCarets =
        false; // No "1 error generated".
    PreprocessorOptions &Options = Invocation->getPreprocessorOpts();
    Options.SetUpStaticAnalyzer = true; // As in clang-tidy.
    // The errors that the dialect tolerates still count for Clang.
    Options.AllowPCHWithCompilerErrors = true;
    if (Allowed.Preamble) {
      Options.ImplicitPCHInclude = Allowed.Preamble->Precompiled;
      // The cache has compared contents, where Clang would compare times.
      Options.DisablePCHOrModuleValidation =
          DisableValidationForModuleKind::PCH;
      // These have had their effect. The prelude's name wakes the dialect.
      Options.Macros.clear();
      Options.MacroIncludes.clear();
      llvm::erase_if(Options.Includes, [](StringRef File) {
        return !File.ends_with(PreludeName);
      });
    }
    configure(*Invocation);
    return FrontendActionFactory::runInvocation(std::move(Invocation), Manager,
                                                std::move(Ops), Consumer);
  }

  void addFiles(const SourceManager &Sources) {
    llvm::StringSet<> Known;
    for (const ProjectFile &File : Made.ProjectFiles)
      Known.insert(File.Path);
    for (const FileID Id : Entered) {
      const OptionalFileEntryRef File = Sources.getFileEntryRefForID(Id);
      if (Id != Sources.getMainFileID())
        Made.HeaderBytes += Sources.getFileIDSize(Id);
      if (!File || Sources.isInSystemHeader(Sources.getLocForStartOfFile(Id)) ||
          File->getName().ends_with(PreludeName) ||
          isUnder(File->getName(), Allowed.CacheFolder))
        continue;
      const std::string &Path = Converter.pathOf(File->getName());
      if (Known.insert(Path).second)
        Made.ProjectFiles.push_back({Path, Files->hashOf(File->getName()),
                                     Files->spell(File->getName())});
    }
  }

  std::vector<FileID> Entered;
  bool HasFinished = false;
};

class Analysis : public Parse {
public:
  Analysis(const CompileCommand &Command, const Config &Settings,
           const Shortcuts &Allowed, ArrayRef<Repair> Repairs)
      : Parse(Command, Allowed, Repairs), Tidy(Settings.Options),
        Factory(Tidy.Context) {
    expectProofOfFixes();
  }

private:
  class Action : public ASTFrontendAction {
  public:
    explicit Action(Analysis &Owner) : Owner(Owner) {}
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                   StringRef File) override {
      Owner.Tidy.Consumer.BeginSourceFile(Compiler.getLangOpts(), nullptr);
      return Owner.consumer(
          Compiler, Owner.Allowed.SkipLibraryBodies
                        ? nullptr
                        : Owner.Factory.createASTConsumer(Compiler, File));
    }

  private:
    Analysis &Owner;
  };

  std::unique_ptr<FrontendAction> create() override {
    return std::make_unique<Action>(*this);
  }

  /// Our checks match only the unit itself, so the matchers' walk over all its
  /// nodes can be left out.
  void runCudaChecks(ASTContext &AST, Preprocessor &PP) {
    Tidy.Context.setSourceManager(&AST.getSourceManager());
    Tidy.Context.setCurrentFile(Command.Filename);
    Tidy.Context.setASTContext(&AST);
    tidy::ClangTidyCheckFactories Factories;
    registerChecks(Factories);
    const auto Checks = Factories.createChecksForLanguage(&Tidy.Context);
    ast_matchers::MatchFinder Finder;
    for (const auto &Check : Checks) {
      Check->registerMatchers(&Finder);
      Check->registerPPCallbacks(AST.getSourceManager(), &PP, &PP);
      Check->onStartOfTranslationUnit();
    }
    Finder.match(*AST.getTranslationUnitDecl(), AST);
    for (const auto &Check : Checks)
      Check->onEndOfTranslationUnit();
  }

  void addGaps(const SourceManager &Sources) {
    for (const auto &[Function, Reached] : takeGaps()) {
      // A parse error says more, and is reported already.
      if (Reached == Limit::Broken && !Errors.places().empty())
        continue;
      Made.Gaps.push_back(
          {Converter.locate(
               Converter.placeOf(Function->getLocation(), Sources)),
           Function->getQualifiedNameAsString(), describe(Reached).str(),
           Reached == Limit::NoInstance});
    }
  }

  void finish(CompilerInstance &Compiler) override {
    if (Allowed.SkipLibraryBodies) {
      if (Errors.getNumErrors() != 0)
        return; // The file will be parsed again, in full.
      runCudaChecks(Compiler.getASTContext(), Compiler.getPreprocessor());
    }
    addGaps(Compiler.getSourceManager());
    llvm::StringSet<> Project;
    for (const ProjectFile &File : Made.ProjectFiles)
      Project.insert(File.Path);
    for (const tidy::ClangTidyError &Each : Tidy.Consumer.take())
      if (Finding Next = Converter.convert(Each);
          Project.contains(Next.Warning.Where.File))
        Made.Findings.push_back(std::move(Next));
    const ProjectFunctions Functions(Compiler.getASTContext(), Converter);
    Functions.review(Made.Findings, Errors.places());
    Made.Declarations = Functions.declarations(Made.ProjectFiles);
  }

  TidyContext Tidy;
  tidy::ClangTidyASTConsumerFactory Factory;
};

class Surveying : public Parse {
public:
  Surveying(const CompileCommand &Command, const Inquiry &Asked,
            const Shortcuts &Allowed, ArrayRef<Repair> Repairs)
      : Parse(Command, Allowed, Repairs), Asked(Asked) {}

private:
  class Action : public ASTFrontendAction {
  public:
    explicit Action(Surveying &Owner) : Owner(Owner) {}
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                   StringRef) override {
      return Owner.consumer(Compiler, nullptr);
    }

  private:
    Surveying &Owner;
  };

  std::unique_ptr<FrontendAction> create() override {
    return std::make_unique<Action>(*this);
  }

  void configure(CompilerInvocation &Invocation) override {
    for (const FileChange &Each : Asked.Changes)
      Invocation.getPreprocessorOpts().addRemappedFile(
          Each.Path,
          llvm::MemoryBuffer::getMemBufferCopy(Each.after(), Each.Path)
              .release());
  }

  void finish(CompilerInstance &Compiler) override {
    Made.Seen = takeSurvey(Compiler.getASTContext(), Asked, Made.ProjectFiles,
                           Errors, Converter);
    // One program's header may be another's system header.
    llvm::StringSet<> Edited;
    for (const EditedFunction &Each : Asked.Functions)
      Edited.insert(llvm::sys::path::filename(Each.File));
    for (const Input &Each : Files->inputs())
      if (Each.Kind == Input::Read &&
          Edited.contains(llvm::sys::path::filename(Each.Path)))
        Made.ProjectFiles.push_back(
            {realPath(Each.Path), Each.Hash, Each.Path});
  }

  const Inquiry &Asked;
};

/// Notes each macro that a conditional finds undefined.
class UndefinedMacros : public PPCallbacks {
public:
  explicit UndefinedMacros(std::function<void(const Token &)> Note)
      : Note(std::move(Note)) {}

  void Defined(const Token &Name, const MacroDefinition &Macro,
               SourceRange) override {
    if (!Macro)
      Note(Name);
  }
  void Ifdef(SourceLocation, const Token &Name,
             const MacroDefinition &Macro) override {
    Defined(Name, Macro, {});
  }
  void Ifndef(SourceLocation, const Token &Name,
              const MacroDefinition &Macro) override {
    Defined(Name, Macro, {});
  }

private:
  std::function<void(const Token &)> Note;
};

class Precompilation : public Parse {
public:
  Precompilation(const CompileCommand &Command, ArrayRef<std::string> Headers,
                 const Shortcuts &Allowed, StringRef Output)
      : Parse(Command, Allowed), Headers(Headers), Output(Output) {}

private:
  class Action : public GeneratePCHAction {
  public:
    explicit Action(Precompilation &Owner) : Owner(Owner) {}
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                   StringRef File) override {
      Owner.watchMacros(Compiler);
      auto Writer = GeneratePCHAction::CreateASTConsumer(Compiler, File);
      return Writer ? Owner.consumer(Compiler, std::move(Writer)) : nullptr;
    }

  private:
    Precompilation &Owner;
  };

  std::unique_ptr<FrontendAction> create() override {
    return std::make_unique<Action>(*this);
  }

  void watchMacros(CompilerInstance &Compiler) {
    if (Allowed.Preamble)
      Made.Undefined = Allowed.Preamble->Undefined;
    const SourceManager &Sources = Compiler.getSourceManager();
    Compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<UndefinedMacros>([this, &Sources](const Token &Name) {
          const SourceLocation Where = Name.getLocation();
          Made.Undefined.emplace_back(
              hashBytes(Name.getIdentifierInfo()->getName()),
              Sources.isInSystemHeader(Where)
                  ? 0
                  : hashBytes(Converter.placeOf(Where, Sources).File));
        }));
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
    llvm::sort(Made.Undefined);
    Made.Undefined.erase(llvm::unique(Made.Undefined), Made.Undefined.end());
    // The file will include each header again, which has to do nothing.
    HeaderSearch &Search = Compiler.getPreprocessor().getHeaderSearchInfo();
    for (const StringRef Header : Headers) {
      if (!Header.starts_with("\""))
        continue;
      const auto File =
          Compiler.getFileManager().getOptionalFileRef(Header.trim('"'));
      if (!File || !Search.isFileMultipleIncludeGuarded(*File))
        Made.ParseError = Header.str() + " has no include guard";
    }
  }

  ArrayRef<std::string> Headers;
  StringRef Output;
};

} // namespace

Result analyse(const CompileCommand &Command, const Config &Settings,
               const Shortcuts &Allowed, ArrayRef<Repair> Repairs) {
  return Analysis(Command, Settings, Allowed, Repairs).run();
}

Result survey(const CompileCommand &Command, const Inquiry &Asked,
              const Shortcuts &Allowed, ArrayRef<Repair> Repairs) {
  return Surveying(Command, Asked, Allowed, Repairs).run();
}

Result precompile(const CompileCommand &Command, ArrayRef<std::string> Headers,
                  const Shortcuts &Allowed, StringRef Output) {
  Result Made = Precompilation(Command, Headers, Allowed, Output).run();
  // Unlike an analysis, this does depend on the headers that it extends.
  if (Allowed.Preamble)
    for (const Input &Each : Allowed.Preamble->Inputs)
      if (isUnder(Each.Path, Allowed.CacheFolder))
        Made.Inputs.push_back(Each);
  return Made;
}

} // namespace cudatidy
